//! The `cloud` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "cloud",
    figures: None,
    conformance: None,
    bench: None,
};
