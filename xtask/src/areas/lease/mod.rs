//! The `lease` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "lease",
    figures: None,
    conformance: None,
    bench: None,
};
