//! The `lease-request` and `lease-annotation` elements.

use cloud_types::{Span, Time};

use super::nodes::{NodeSet, Owner, Types};
use super::xml::{Element, Ignored};
use super::{BOOLEAN, NUMBER, Problem, ReadError, TIME, Value, WHOLE};
use crate::{Choice, Image, Lease, LeaseId, Request, Start, VmGroup};

/// Logs write -1 for a user who is not known.
const USER: Value<Option<u64>> = Value {
    parse: |text| text.parse::<i64>().ok().map(|user| user.try_into().ok()),
    expected: "a whole number",
};

/// Reads a request. A lease without an id takes `next_id`, which then moves on.
/// `id_offset` is added to either.
pub(super) fn request(
    request: Element<'_>,
    next_id: &mut u64,
    id_offset: u64,
    types: &mut Types,
    ignored: &mut Ignored,
) -> Result<Request, ReadError> {
    request.expect(&["arrival", "realduration", "lease"], ignored);
    let arrival = Time::ZERO + request.get("arrival", &TIME)?;
    let element = request.child("lease")?;
    let attributes = ["id", "preemptible", "user", "state", "submit-time"];
    let children = [
        "nodes", "start", "duration", "deadline", "software", "extra",
    ];
    element.expect([&attributes[..], &children].concat().as_slice(), ignored);
    let id = element
        .optional("id", &WHOLE)?
        .unwrap_or_else(|| std::mem::replace(next_id, *next_id + 1));

    let mut lease = resources(
        element,
        LeaseId(id.saturating_add(id_offset)),
        types,
        ignored,
    )?;
    lease.preemptible = element.get("preemptible", &BOOLEAN)?;
    lease.user = element.optional("user", &USER)?.flatten();
    lease.real_duration = time_of(request, "realduration")?;
    element.child("start")?;
    element.child("software")?;
    set_terms(&mut lease, element, Time::ZERO)?;
    Ok(Request { arrival, lease })
}

/// Sets the start, deadline, software and extras that `element` gives, with times from `origin`.
pub(super) fn set_terms(
    lease: &mut Lease,
    element: Element<'_>,
    origin: Time,
) -> Result<(), ReadError> {
    if let Some(start) = element.optional_child("start")? {
        let mut ways = start.elements();
        lease.start = match (ways.next(), ways.next()) {
            (None, _) if start.0.attributes().len() == 0 && is_blank(start) => Start::Whenever,
            (Some(now), None) if now.name() == "now" => Start::Now,
            (Some(exact), None) if exact.name() == "exact" => {
                Start::At(origin + exact.get("time", &TIME)?)
            }
            _ => {
                return Err(
                    start.missing("to be empty, or to hold one <now/> or <exact time=\"...\"/>")
                );
            }
        };
    }
    if let Some(deadline) = time_of(element, "deadline")? {
        lease.deadline = Some(origin + deadline);
    }
    if let Some(software) = element.optional_child("software")? {
        lease.image = match (
            software.optional_child("none")?,
            software.optional_child("disk-image")?,
        ) {
            (Some(_), None) => None,
            (None, Some(image)) => Some(Image {
                name: image.text("id")?.into(),
                size_mb: image.get("size", &WHOLE)?,
            }),
            _ => return Err(software.missing("either <none/> or a <disk-image>")),
        };
    }
    for extra in element.all("extra").flat_map(Element::elements) {
        if extra.text("name")? == "simul_userrate" {
            lease.user_rate = Some(extra.get("value", &NUMBER)?);
        }
    }
    lease.validate().map_err(|error| element.error(error))
}

fn is_blank(element: Element<'_>) -> bool {
    element
        .0
        .children()
        .filter(|child| child.is_text())
        .all(|child| child.text().is_none_or(|text| text.trim().is_empty()))
}

fn time_of(parent: Element<'_>, child: &'static str) -> Result<Option<Span>, ReadError> {
    parent
        .optional_child(child)?
        .map(|child| child.get("time", &TIME))
        .transpose()
}

/// Node sets with budgets are alternatives. Without, they add up.
fn resources(
    element: Element<'_>,
    id: LeaseId,
    types: &mut Types,
    ignored: &mut Ignored,
) -> Result<Lease, ReadError> {
    let duration = time_of(element, "duration")?;
    let nodes = element.child("nodes")?;
    nodes.expect(&["node-set"], ignored);
    let economy = nodes
        .all("node-set")
        .any(|set| set.0.has_attribute("budget"));
    let (mut groups, mut choices, mut unplaced) = (Vec::new(), Vec::new(), Vec::new());
    for set in nodes.all("node-set") {
        set.expect(&["numnodes", "budget", "duration", "res"], ignored);
        let NodeSet {
            count,
            capacity,
            numbers,
            further,
            ..
        } = types.node_set(set, Owner::Lease, ignored)?;
        unplaced.push(further);
        let own_duration = set.optional("duration", &TIME)?;
        if economy {
            let duration = own_duration
                .or(duration)
                .ok_or_else(|| set.missing("a duration"))?;
            let choice = Choice::new(count, capacity, duration, set.get("budget", &NUMBER)?);
            choices.push(Choice {
                weights: numbers,
                ..choice
            });
        } else if own_duration.is_some() {
            let (within, what) = ("a <node-set> with a duration".into(), "a budget too".into());
            return Err(set.error(Problem::Missing { within, what }));
        } else {
            groups.push(VmGroup { count, capacity });
        }
    }
    if unplaced.iter().any(|further| !further.is_empty()) {
        types.defined.of_leases.insert(id, unplaced);
    }
    if let Some(first) = choices.first().cloned() {
        return Ok(Lease {
            choices,
            ..Lease::economy(id, first)
        });
    }
    let duration = duration.ok_or_else(|| element.missing("a <duration> element"))?;
    groups.shrink_to_fit();
    Ok(Lease::of_groups(id, groups, duration))
}
