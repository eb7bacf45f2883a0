//! The `jobs` area.

mod bench;
mod conformance;
mod figures;
mod printed;
mod sites;
mod starvation;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "jobs",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};

const BLUE: &str = "data/swf/SDSC-BLUE-2000-4.1-cln.swf.gz";
