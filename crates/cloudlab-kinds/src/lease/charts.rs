//! Lease records as chart data.

use std::cmp::Reverse;

use cloud_types::Time;
use cloudlab_core::{Axis, Block, Blocks, Chart, Mark, Series};
use haizea_lease::{Billing, Lease, LeaseKind, Price, Record, Site, Summary, Tile};
use itertools::Itertools;

use super::tables::price_unit;

/// The schedule is drawn until this many leases have started.
const MOST_DRAWN: usize = 2000;
/// With more tiles than this, their labels would be clutter.
const MOST_LABELLED: usize = 100;
/// More classes' prices than this could not be told apart.
const MOST_PRICED: usize = 8;

/// Each run's acceptance of each kind of lease, if there are several kinds.
pub(super) fn acceptance<'a>(
    runs: impl Iterator<Item = (&'a str, &'a [(LeaseKind, Summary)])> + Clone,
) -> Option<Chart> {
    let kinds = runs.clone().flat_map(|(_, summaries)| summaries);
    let kinds = kinds.map(|&(kind, _)| kind).unique().collect_vec();
    let bar = |(kind, summary): &(LeaseKind, Summary)| {
        let position = kinds.iter().take_while(|&other| other != kind).count();
        (position as f64, 100.0 * summary.acceptance.unwrap_or(0.0))
    };
    let bars =
        runs.map(|(label, summaries)| Series::new(label, Mark::Bars, summaries.iter().map(bar)));
    let x = Axis::categories("Kind of lease", kinds.iter().map(|&kind| title(kind)));
    let y = Axis::new("Accepted", "%").including(100.0);
    (kinds.len() > 1)
        .then(|| Chart::new("acceptance", "Acceptance by kind", x, y, bars.collect_vec()))
}

pub(super) fn schedule(label: &str, site: &Site, records: &[Record]) -> Option<Chart> {
    let cut = records
        .iter()
        .filter_map(Record::start)
        .sorted_unstable()
        .dedup()
        .nth(MOST_DRAWN);
    let tiles = Tile::all(site, records, cut.unwrap_or(Time::MAX));
    let (x, unit) = Axis::time(tiles.iter().map(|tile| tile.time.end).max()?.as_secs_f64());
    let colour = |tile: &Tile| colour(&records[tile.record].lease);
    let legend = tiles
        .iter()
        .map(colour)
        .sorted_unstable()
        .dedup()
        .collect_vec();
    let blocks = tiles.iter().map(|tile| {
        let x = (
            tile.time.start.as_secs_f64() / unit,
            tile.time.end.as_secs_f64() / unit,
        );
        let class = legend.partition_point(|&other| other < colour(tile));
        // Hosts count from 1, as in the tables, and each is centred on its number.
        let block = Block::new(x, (tile.hosts.start + 0.5, tile.hosts.end + 0.5), class);
        match tiles.len() {
            0..=MOST_LABELLED => block.with_label(records[tile.record].lease.id.to_string()),
            _ => block,
        }
    });
    let blocks = blocks.collect();
    let names = legend
        .iter()
        .map(|&(economy, kind)| if economy { "economy" } else { title(kind) });
    let y = Axis::new("Host", "")
        .including(0.5)
        .including(site.host_count() as f64 + 0.5);
    let mut caption =
        "A lease's height on a host is its share of the CPU. Overheads are left blank.".to_owned();
    if cut.is_some() {
        caption += " Only the beginning is shown.";
    }
    let (name, title) = (format!("schedule-{label}"), format!("Schedule: {label}"));
    Some(
        Chart::new(name, title, x.including(0.0), y, Blocks::new(names, blocks))
            .with_caption(caption),
    )
}

/// The classes' prices and the pricing policy's rate, each if there is any, until the last arrival.
pub(super) fn prices(
    label: &str,
    prices: &[Price],
    billing: Billing,
    records: &[Record],
) -> Vec<Chart> {
    let last_arrival = records.iter().map(|record| record.arrival).max();
    let end = last_arrival.unwrap_or(Time::ZERO).as_secs_f64();
    let (x, unit) = Axis::time(end);
    let line = |changes: &&[&Price]| {
        let name = changes[0]
            .class
            .map_or("Price".to_owned(), |class| format!("class {}", class + 1));
        let points = changes
            .iter()
            .map(|price| (price.time.as_secs_f64() / unit, price.amount));
        let last = changes.last().map(|price| (end / unit, price.amount));
        Series::new(name, Mark::Steps, points.chain(last))
    };
    let chart = |name: &str, title: &str, caption: String, lines: &[&[&Price]]| {
        let y = Axis::new(
            "Price",
            format!("for a {}", price_unit(lines.first()?[0], billing)),
        );
        let (name, title) = (format!("{name}-{label}"), format!("{title}: {label}"));
        let (x, lines) = (
            x.clone().including(0.0),
            lines.iter().map(line).collect_vec(),
        );
        Some(Chart::new(name, title, x, y.including(0.0), lines).with_caption(caption))
    };

    let sorted = prices
        .iter()
        .sorted_by_key(|price| price.class)
        .collect_vec();
    let (quotes, mut classes): (Vec<_>, Vec<_>) = (sorted.chunk_by(|a, b| a.class == b.class))
        .partition(|changes| changes[0].class.is_none());
    let mut caption =
        "What economy leases pay. With economy.surge above 0, prices follow demand.".to_owned();
    if classes.len() > MOST_PRICED {
        caption +=
            &format!(" These are the {MOST_PRICED} classes whose prices changed most often.");
        classes.sort_by_key(|changes| Reverse(changes.len()));
        classes.truncate(MOST_PRICED);
        classes.sort_by_key(|changes| changes[0].class);
    }
    let quoted = "What leases without budgets were asked, whether or not they took it.".to_owned();
    let charts = [
        chart("prices", "Prices of the classes", caption, &classes),
        chart("rates", "Rate quoted", quoted, &quotes),
    ];
    charts.into_iter().flatten().collect()
}

/// Economy leases share one colour, whatever their start.
fn colour(lease: &Lease) -> (bool, LeaseKind) {
    if lease.is_economy() {
        (true, LeaseKind::BestEffort)
    } else {
        (false, lease.kind())
    }
}

fn title(kind: LeaseKind) -> &'static str {
    match kind {
        LeaseKind::Reservation => "reservation",
        LeaseKind::BestEffortDeadline => "queued deadline",
        kind => kind.name(),
    }
}
