//! The `place` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "place",
    figures: None,
    conformance: None,
    bench: None,
};
