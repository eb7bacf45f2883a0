//! Lease records as tables.

use cloud_types::Time;
use cloudlab_core::{Table, Value};
use haizea_lease::{Billing, LeaseKind, Price, Record, Site, State, Summary};
use itertools::Itertools;

use super::prepare::Setup;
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

/// Acceptance and use, for each node type of the site.
pub(super) fn node_types(site: &Site, summaries: &[Summary]) -> Table {
    let columns = [
        "node_type",
        "hosts",
        "leases",
        "rejected",
        "acceptance",
        "utilisation",
        "unserved",
    ];
    let rows = site
        .node_types()
        .iter()
        .zip(summaries)
        .map(|(node_type, summary)| {
            let hosts = node_type
                .classes
                .iter()
                .map(|&class| site.hosts_of(class).len());
            [
                node_type.name.as_str().into(),
                hosts.sum::<usize>().into(),
                summary.leases.into(),
                (summary.rejected + summary.rejected_by_user).into(),
                summary.acceptance.into(),
                summary.utilisation.into(),
                summary.unserved.into(),
            ]
        });
    Table::new("node_types", columns).with_rows(rows)
}

pub(super) fn leases(setup: &Setup, records: &[Record]) -> Table {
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
    by_lease("leases", setup, records, columns, |record| {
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
    })
}

/// What each lease got, at what price, or why it got nothing. Choices and classes count from 1.
pub(super) fn decisions(setup: &Setup, records: &[Record]) -> Table {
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
    by_lease("decisions", setup, records, columns, |record| {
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
    })
}

/// Each change of price. A row with no class is a quote of the pricing policy.
pub(super) fn prices(prices: &[Price], billing: Billing) -> Table {
    let rows = prices.iter().map(|price| {
        [
            instant(price.time),
            price.class.map(|class| class + 1).into(),
            price.amount.into(),
            price_unit(price, billing).into(),
        ]
    });
    Table::new("prices", ["time_s", "class", "price", "per"]).with_rows(rows)
}

/// What a price buys.
pub(super) fn price_unit(price: &Price, billing: Billing) -> &'static str {
    match price.class.is_some() && billing == Billing::PerLease {
        true => "VM",
        false => "VM-hour",
    }
}

/// A row for each lease. Its own name and its node type follow the `cells`, if any lease has one.
fn by_lease<const N: usize>(
    name: &str,
    setup: &Setup,
    records: &[Record],
    columns: [&str; N],
    cells: impl Fn(&Record) -> [Value; N],
) -> Table {
    let is_named = !setup.names.is_empty();
    let is_typed = records
        .iter()
        .any(|record| record.lease.node_type.is_some());
    let more = [is_named.then_some("name"), is_typed.then_some("node_type")];
    let row = |record: &Record| {
        let lease = &record.lease;
        let name = || (setup.names.get(&lease.id).cloned()).unwrap_or_else(|| lease.id.to_string());
        let node_type =
            (lease.node_type).map(|position| setup.site.node_types()[position].name.as_str());
        let more = [
            is_named.then(|| name().into()),
            is_typed.then(|| node_type.into()),
        ];
        cells(record)
            .into_iter()
            .chain(more.into_iter().flatten())
            .collect_vec()
    };
    Table::new(name, columns.into_iter().chain(more.into_iter().flatten()))
        .with_rows(records.iter().map(row))
}

fn instant(time: Time) -> Value {
    seconds(time - Time::ZERO)
}
