//! `cloudlab jobs`.
