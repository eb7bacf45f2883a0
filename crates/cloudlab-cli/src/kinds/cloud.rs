//! `cloudlab cloud`.

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {}
