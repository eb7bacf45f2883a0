//! The `lease` area.

mod bench;
mod catalogues;
mod conformance;
mod figures;
mod prices;
mod search;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "lease",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};

const RECORDED: &str = "reference/haizea";
const SDSC_BLUE: &str = "data/swf/SDSC-BLUE-2000-4.1-cln.swf.gz";
