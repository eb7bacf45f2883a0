//! The `sweep` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "sweep",
    figures: None,
    conformance: None,
    bench: None,
};
