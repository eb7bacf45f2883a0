//! `cloudlab sweep`.
