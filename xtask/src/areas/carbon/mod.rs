//! The `carbon` area: energy, batteries and shifting, against OpenDC and Let's Wait Awhile.

mod bench;
mod conformance;
mod lets_wait_awhile;
mod opendc;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "carbon",
    figures: None,
    conformance: Some(conformance::check),
    bench: &[("surf", bench::measure)],
};
