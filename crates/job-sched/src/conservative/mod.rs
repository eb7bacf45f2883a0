//! Conservative backfilling: every waiting job holds a reservation, or the first so many do.

mod bounds;
mod exact;
mod gaps;
mod limited;
mod plan;
mod profile;

pub(crate) use exact::Conservative;
pub(crate) use limited::Limited;
