//! `cloudlab failures`.
