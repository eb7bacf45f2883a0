//! The one step, which has nothing left to do.

use std::sync::Arc;

use cloudlab_core::{Error, Live};

use super::prepare::Setup;

pub(super) fn start(_: &Arc<Setup>, _: &str, (): ()) -> Result<Live<()>, Error> {
    Ok(Live::one_step(|_| Ok(())))
}
