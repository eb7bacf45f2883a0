//! `cloudlab consolidate`.
