//! Lease records as metrics and tables.

use cloud_types::{Span, Time};
use haizea_lease::{LeaseKind, Record, Site, State, Summary};
use itertools::Itertools;

use crate::{Metric, Run, Table, Value};

/// With no more leases than this, each one's fate is part of the answer.
const FEW_LEASES: usize = 20;

pub(super) fn run(label: &str, site: &Site, records: &[Record], detail: bool) -> Run {
    let few = records.len() <= FEW_LEASES;
    let overview = if few {
        decisions(records).headline()
    } else {
        kinds(site, records).headline()
    };
    Run::new(label, metrics(&Summary::new(site, records)))
        .with_tables([overview])
        .with_tables(detail.then(|| leases(records)))
        .with_tables(detail.then(|| {
            if few {
                kinds(site, records)
            } else {
                decisions(records)
            }
        }))
}

fn metrics(summary: &Summary) -> Vec<Metric> {
    let wait = |seconds| Value::or_undefined(seconds, "no lease of a kind that waits has started");
    let acceptance = Value::or_undefined(summary.acceptance, "there are no leases");
    let slowdown = Value::or_undefined(summary.mean_slowdown, "no best-effort lease is done");
    let utilisation = Value::or_undefined(
        summary.utilisation,
        "no time passed, or the site has no CPU",
    );
    vec![
        Metric::new("leases", "Leases", summary.leases),
        Metric::new("done", "Done", summary.done).higher_is_better(),
        Metric::new("rejected", "Rejected", summary.rejected).lower_is_better(),
        Metric::new(
            "rejected_by_user",
            "Rejected by the user",
            summary.rejected_by_user,
        )
        .lower_is_better(),
        Metric::new("unfinished", "Unfinished", summary.unfinished).lower_is_better(),
        Metric::new("acceptance", "Acceptance", acceptance)
            .fraction()
            .higher_is_better(),
        Metric::new("mean_wait_s", "Mean wait", wait(summary.mean_wait_s))
            .with_unit("s")
            .lower_is_better(),
        Metric::new("max_wait_s", "Longest wait", wait(summary.max_wait_s))
            .with_unit("s")
            .lower_is_better(),
        Metric::new("mean_slowdown", "Mean slowdown", slowdown).lower_is_better(),
        Metric::new("utilisation", "CPU utilisation", utilisation)
            .fraction()
            .higher_is_better(),
        Metric::new("revenue", "Revenue", summary.revenue).higher_is_better(),
        Metric::new(
            "later_choices",
            "Leases on a later choice",
            summary.fell_back,
        ),
        Metric::new("preemptions", "Preemptions", summary.preemptions).lower_is_better(),
        Metric::new("suspensions", "Suspensions", summary.suspensions),
        Metric::new("lost_work_vm_h", "Lost work", summary.lost_vm_hours)
            .with_unit("VM-h")
            .lower_is_better(),
        Metric::new("makespan_s", "Makespan", summary.end.as_secs_f64())
            .with_unit("s")
            .lower_is_better(),
    ]
}

/// The summary of each kind that occurs.
pub(super) fn by_kind(site: &Site, records: &[Record]) -> Vec<(LeaseKind, Summary)> {
    let of_kind = |kind| {
        records
            .iter()
            .filter(move |record| record.lease.kind() == kind)
    };
    let summaries = LeaseKind::ALL
        .iter()
        .map(|&kind| (kind, Summary::new(site, of_kind(kind))));
    summaries
        .filter(|(_, summary)| summary.leases > 0)
        .collect()
}

fn kinds(site: &Site, records: &[Record]) -> Table {
    let rows = by_kind(site, records).into_iter().map(|(kind, summary)| {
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

fn leases(records: &[Record]) -> Table {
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
fn decisions(records: &[Record]) -> Table {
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

/// Whole seconds are written as Haizea writes them, with no point.
fn seconds(span: Span) -> Value {
    match span.as_secs() {
        whole if Span::from_secs(whole) == span => whole.into(),
        _ => span.as_secs_f64().into(),
    }
}
