//! `cloudlab lease`.

#[derive(Debug, clap::Args, serde::Serialize)]
pub(crate) struct Keys {}
