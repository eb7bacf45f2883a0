//! The one step: fitting.

use std::sync::Arc;

use cloudlab_core::{Error, Live};
use failure_model::{Fit, Sample};

use super::prepare::Setup;

/// Times, and the distributions that fit them, the best first.
pub(super) struct Fitted {
    pub(super) sample: Sample,
    pub(super) fits: Vec<Fit>,
}

/// Gives the uptimes, and then the repairs.
pub(super) fn start(setup: &Arc<Setup>, _: &str, (): ()) -> Result<Live<[Fitted; 2]>, Error> {
    let setup = Arc::clone(setup);
    let fit = |sample| Fitted {
        fits: Fit::all(&sample),
        sample,
    };
    Ok(Live::one_step(move |_| {
        Ok([setup.log.uptimes(), setup.log.repairs()].map(fit))
    }))
}
