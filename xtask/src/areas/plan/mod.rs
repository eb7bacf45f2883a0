//! The `plan` area: capacity plans from an inventory.

mod bench;
mod conformance;
mod replay;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "plan",
    figures: None,
    conformance: Some(conformance::check),
    bench: &[("estates", bench::measure)],
};
