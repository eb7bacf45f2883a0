//! The `consolidate` area.

mod bench;
mod conformance;
mod figures;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "consolidate",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: Some(bench::measure),
};

/// The day on which CloudSim's results and times were recorded.
const PLANETLAB_DAY: &str = "data/planetlab/20110303";
