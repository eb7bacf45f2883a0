//! Limits on counts and sizes. They lie above real use, and keep all sums far from overflow.

use cloud_types::{OutOfRange, Span, Time, require};

/// The most hosts in a site, and the most VMs in a lease.
pub const MAX_NODES: u32 = 1_000_000;
/// The most groups of VMs in a lease, and the most choices.
pub const MAX_SETS: usize = 1_000;
/// The most types of resource that Haizea's files may define.
pub const MAX_RESOURCE_TYPES: usize = 1_000;
/// The largest amount of one resource in a host or a VM.
pub const MAX_AMOUNT: u64 = 1_000_000_000_000;
/// The longest duration or overhead, and the latest time that a lease may name.
pub const MAX_SPAN: Span = Span::from_days(36_500);
/// The largest cost, budget, rate or weight.
pub const MAX_NUMBER: f64 = 1e15;
/// The most elements and comments in an XML file, which is room for over a million leases.
pub const MAX_XML_ELEMENTS: u32 = 15_000_000;
/// The deepest nesting of XML elements. Workloads need 8.
pub const MAX_XML_DEPTH: u32 = 64;
/// The most attributes of one XML element.
pub const MAX_XML_ATTRIBUTES: u32 = 64;

/// Nothing is booked past this, so that no sum of times saturates.
pub(crate) const HORIZON: Time = Time::from_days(36_500_000);

pub(crate) fn check_nodes(name: &'static str, count: u64) -> Result<(), OutOfRange> {
    let valid = (1..=u64::from(MAX_NODES)).contains(&count);
    require(valid, name, count, "from 1 to 1,000,000")
}

pub(crate) fn check_span(name: &'static str, span: Span) -> Result<(), OutOfRange> {
    require(
        (Span::ZERO..=MAX_SPAN).contains(&span),
        name,
        span,
        "from 0 to 100 years",
    )
}

pub(crate) fn check_time(name: &'static str, time: Time) -> Result<(), OutOfRange> {
    check_span(name, time - Time::ZERO)
}

pub(crate) fn check_number(name: &'static str, number: f64) -> Result<(), OutOfRange> {
    require(
        (0.0..=MAX_NUMBER).contains(&number),
        name,
        number,
        "from 0 to 1e15",
    )
}

pub(crate) fn check_rate(name: &'static str, rate: f64) -> Result<(), OutOfRange> {
    require(
        rate > 0.0 && rate <= MAX_NUMBER,
        name,
        rate,
        "above 0 and at most 1e15",
    )
}
