//! `cloudlab balance`.
