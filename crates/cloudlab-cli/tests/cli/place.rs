//! `cloudlab place`.
