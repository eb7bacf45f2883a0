//! `cloudlab supply`.
