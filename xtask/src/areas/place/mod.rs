//! The `place` area.

mod bench;
mod benchmarks;
mod conformance;
mod figures;
mod hybrid;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "place",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};
