//! The `consolidate` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "consolidate",
    figures: None,
    conformance: None,
    bench: None,
};
