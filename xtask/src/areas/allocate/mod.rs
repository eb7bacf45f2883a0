//! The `allocate` area.

mod bench;
mod conformance;
mod fgd;
mod spane;
mod traces;
mod vmagent;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "allocate",
    figures: None,
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};
