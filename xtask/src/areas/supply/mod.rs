//! The `supply` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "supply",
    figures: None,
    conformance: None,
    bench: None,
};
