//! `cloudlab lease`.
