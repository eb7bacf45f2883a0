//! `cloudlab rank`.
