//! The `slurm` area.

mod bench;
mod case;
mod conformance;
mod history;
mod workload;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "slurm",
    figures: None,
    conformance: Some(conformance::check),
    bench: &[("months", bench::measure)],
};
