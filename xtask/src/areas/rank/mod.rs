//! The `rank` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "rank",
    figures: None,
    conformance: None,
    bench: None,
};
