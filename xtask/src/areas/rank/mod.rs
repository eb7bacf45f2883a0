//! The `rank` area.

mod bench;
mod conformance;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "rank",
    figures: None,
    conformance: Some(conformance::check),
    bench: &[("topsis", bench::measure)],
};
