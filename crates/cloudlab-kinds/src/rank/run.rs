//! The one step: how far each weight can move.

use std::sync::Arc;

use cloudlab_core::{Error, Live};
use topsis::{Ranking, Sensitivity};

use super::prepare::Setup;

pub(super) type Ranked = (Ranking, Vec<Sensitivity>);

/// The ranking is made at once, since it is quick and is what checks the weights.
pub(super) fn start(setup: &Arc<Setup>, _: &str, (): ()) -> Result<Live<Ranked>, Error> {
    let refused = |setup: &Setup, error| setup.settings.explain(error, &setup.sheet);
    let ranking =
        (setup.topsis.rank(&setup.sheet.matrix)).map_err(|error| refused(setup, error))?;
    let setup = Arc::clone(setup);
    Ok(Live::one_step(move |_| {
        let sensitivity = setup.topsis.sensitivity(&setup.sheet.matrix);
        Ok((
            ranking,
            sensitivity.map_err(|error| refused(&setup, error))?,
        ))
    }))
}
