//! `cloudlab cloud`.
