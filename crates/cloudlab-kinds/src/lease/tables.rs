//! Lease records as tables.

use cloud_types::Time;
use cloudlab_core::{Table, Value};
use haizea_lease::{LeaseKind, Record, State, Summary};
use itertools::Itertools;

use crate::parts::wording::seconds;

pub(super) fn kinds(by_kind: &[(LeaseKind, Summary)]) -> Table {
    let rows = by_kind.iter().map(|(kind, summary)| {
        [
            kind.name().into(),
            summary.leases.into(),
            summary.done.into(),
            (summary.rejected + summary.rejected_by_user).into(),
            summary.mean_wait_s.into(),
            summary.revenue.into(),
        ]
    });
    Table::new(
        "kinds",
        [
            "type",
            "leases",
            "done",
            "rejected",
            "mean_wait_s",
            "revenue",
        ],
    )
    .with_rows(rows)
}

pub(super) fn leases(records: &[Record]) -> Table {
    let columns = [
        "lease_id",
        "type",
        "state",
        "start_s",
        "end_s",
        "preemptions",
        "suspensions",
        "runs",
    ];
    Table::new("leases", columns).with_rows(records.iter().map(|record| {
        [
            record.lease.id.0.into(),
            record.lease.kind().name().into(),
            record.state.name().into(),
            record.start().map(instant).into(),
            record.end.map(instant).into(),
            record.preemptions().into(),
            record.suspensions().into(),
            record.runs.iter().join(";").into(),
        ]
    }))
}

/// What each lease got, at what price, or why it got nothing. Choices and classes count from 1.
pub(super) fn decisions(records: &[Record]) -> Table {
    let columns = [
        "lease_id",
        "type",
        "state",
        "arrival_s",
        "wait_s",
        "choice",
        "class",
        "price",
        "reason",
    ];
    Table::new("decisions", columns).with_rows(records.iter().map(|record| {
        let reason = match record.state {
            State::Rejected(rejection) => Some(rejection.to_string()),
            _ => None,
        };
        [
            record.lease.id.0.into(),
            record.lease.kind().name().into(),
            record.state.name().into(),
            instant(record.arrival),
            record.wait().map(seconds).into(),
            record.offer.map(|offer| offer.choice + 1).into(),
            record.offer.map(|offer| offer.class + 1).into(),
            reason.is_none().then_some(record.price).into(),
            reason.into(),
        ]
    }))
}

fn instant(time: Time) -> Value {
    seconds(time - Time::ZERO)
}
