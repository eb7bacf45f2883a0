//! The `jobs` area.

use super::Area;

pub(super) const AREA: Area = Area {
    name: "jobs",
    figures: None,
    conformance: None,
    bench: None,
};
