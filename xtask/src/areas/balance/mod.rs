//! The `balance` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "balance",
    figures: None,
    conformance: None,
    bench: None,
};
