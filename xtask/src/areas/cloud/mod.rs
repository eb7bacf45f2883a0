//! The `cloud` area.

mod bench;
mod figures;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "cloud",
    figures: Some(figures::draw),
    conformance: None,
    bench: bench::PARTS,
};
