//! `events.txt`: the output of `sacctmgr --parsable2 show event`.

use std::collections::BTreeSet;

use cloud_tables::{Error, Field, Layout, Options};
use cloud_types::Time;

use super::values;
use crate::Outage;

pub(super) const FILE: &str = "events.txt";

const FIELDS: &[Field] = &[
    Field::required("node", &["NodeName"]),
    Field::required("start", &["TimeStart"]),
    Field::required("end", &["TimeEnd"]),
    Field::required("state", &[]),
];
const LAYOUTS: &[Layout] = &[Layout::new("sacctmgr's events", FIELDS)
    .unquoted()
    .with_free_text(&["Reason"])];

#[derive(Clone, Debug, Default)]
pub(super) struct Events {
    pub(super) outages: Vec<Outage>,
    /// When the cluster first registered.
    pub(super) controller_start: Option<Time>,
    /// The nodes that the site does not have.
    pub(super) strangers: BTreeSet<String>,
}

pub(super) fn read(text: &str, nodes: &BTreeSet<&str>, options: &Options) -> Result<Events, Error> {
    let mut rows = cloud_tables::open(text.as_bytes(), LAYOUTS, options)?;
    let [node, start, end, state] = ["node", "start", "end", "state"]
        .map(|name| rows.table().field(name).expect("it is required"));
    let mut events = Events::default();
    while let Some(row) = rows.next_row()? {
        let from = row.instant(start)?.time;
        if row.filled(node).is_none() {
            events.controller_start = Some(events.controller_start.unwrap_or(from).min(from));
            continue;
        }
        let to = row.given(end).map(|end| row.instant(end)).transpose()?;
        let to = to.map_or(Time::MAX, |to| {
            to.later.filter(|_| to.time < from).unwrap_or(to.time)
        });
        if to < from {
            return Err(row.error(end, "is before the start"));
        }
        let state = row.text(state)?.to_uppercase();
        let has = |stems: &[&str]| {
            state
                .split('+')
                .any(|part| stems.iter().any(|s| part.starts_with(s)))
        };
        let outage = match () {
            () if has(&["DOWN"]) => Outage::down,
            () if has(&["DRAIN", "DRNG", "FAIL", "INVAL", "NOT_RESP"]) || state.contains('*') => {
                Outage::drain
            }
            // It saves power, reboots or is in a reservation.
            () => continue,
        };
        let names = values::hosts(row.text(node)?).map_err(|problem| row.error(node, problem))?;
        for name in names.into_iter().filter(|_| from < to) {
            match nodes.contains(name.as_str()) {
                true => events.outages.push(outage(name, from, to)),
                false => drop(events.strangers.insert(name)),
            }
        }
    }
    Ok(events)
}
