//! Prices that follow demand, as demand passes from class to class.

use anyhow::{Context, Result};
use cloudlab::cloud_types::Time;
use cloudlab::haizea_lease::{
    Calendar, Capacity, Economy, HostClass, Mix, Price, Replay, Request, Settings, Site, Summary,
};
use cloudlab::sim_core::Streams;
use cloudlab::{Axis, Chart, Mark, Series};
use itertools::Itertools;

use crate::estimate::Estimate;
use crate::figures::Gallery;

/// The built-in site: each class's name, hosts, cores, memory in MiB and cost.
const CLASSES: [(&str, u32, u64, u64, f64); 3] = [
    ("small hosts", 8, 1, 1024, 10.0),
    ("medium hosts", 4, 2, 4096, 24.0),
    ("large hosts", 4, 4, 8192, 52.0),
];
const SEEDS: u64 = 10;
const LEASES: u32 = 3_000;
/// The share of its usual requests that a class gets while another is in favour.
const OUT_OF_FAVOUR: f64 = 0.2;
const SURGE: f64 = 1.0;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let classes = CLASSES.map(|(_, hosts, cores, memory, cost)| {
        HostClass::new(hosts, Capacity::new(100 * cores, memory)).with_cost(cost)
    });
    let site = Site::new(classes)?;
    let (mut revenue, mut acceptance, mut drawn) = (Vec::new(), Vec::new(), None);
    for seed in 1..=SEEDS {
        let requests = requests(&site, seed)?;
        let ((fixed, _), (surging, prices)) =
            (run(&site, &requests, 0.0)?, run(&site, &requests, SURGE)?);
        let share = |summary: &Summary| summary.acceptance.context("no leases");
        revenue.push(100.0 * (surging.revenue / fixed.revenue - 1.0));
        acceptance.push(100.0 * (share(&surging)? - share(&fixed)?));
        drawn.get_or_insert(prices);
    }

    let prices = drawn.context("no seed was run")?;
    let (x, unit) = Axis::time(prices.last().context("no price")?.time.as_secs_f64());
    let line = |(class, (name, .., cost)): (usize, &(&str, u32, u64, u64, f64))| {
        let own = prices.iter().filter(|price| price.class == Some(class));
        let points = own.map(|price| (price.time.as_secs_f64() / unit, price.amount / cost));
        Series::new(*name, Mark::Steps, points)
    };
    let series = CLASSES.iter().enumerate().map(line).collect_vec();
    let peak = |line: &Series| line.points.iter().map(|point| point.y).fold(0.0, f64::max);
    let peaks = series
        .iter()
        .map(|line| format!("{:.2}", peak(line)))
        .join(", ");
    let y = Axis::new("Price over cost", "");
    let chart = Chart::new("lease-prices", "Prices over time", x, y, series).with_caption(format!(
        "One seed, with a surge of {SURGE}. Each class in turn is asked for {} times as often as \
         each of the others. Budgets are 0.8 to 2 times the cost.",
        1.0 / OUT_OF_FAVOUR
    ));
    gallery
        .chart(chart)
        .we_get(format!(
            "The prices peak at {peaks} times cost. Against fixed prices, over {SEEDS} seeds, \
             revenue changes by {} % and acceptance by {} points.",
            Estimate::of(revenue)?,
            Estimate::of(acceptance)?
        ))
        .because(
            "A price follows its class's share of the last 100 requests. As it passes their \
             budgets, customers leave or take the next cheaper class, whose price then rises too.",
        );
    Ok(())
}

/// Economy leases, which in each third of the time mostly want one class.
fn requests(site: &Site, seed: u64) -> Result<Vec<Request>> {
    let mix = Mix::default().with_leases(LEASES).with_economy(1.0);
    let mut requests = mix.requests(site, seed)?;
    let mut random = Streams::new(seed).stream("favour", 0);
    let end = requests.last().map_or(Time::ZERO, |last| last.arrival);
    requests.retain(|request| {
        let third = 3.0 * request.arrival.as_secs_f64() / end.as_secs_f64();
        let favoured = site.classes()[(third as usize).min(2)].capacity;
        random.chance(OUT_OF_FAVOUR) || request.lease.choices[0].vms.capacity == favoured
    });
    Ok(requests)
}

fn run(site: &Site, requests: &[Request], surge: f64) -> Result<(Summary, Vec<Price>)> {
    let settings = Settings::default().with_economy(Economy::default().with_surge(surge));
    let replay = Replay::new(Calendar::new(site.clone(), settings)?, requests.to_vec())?;
    let (records, prices) = replay.finish_with_prices();
    Ok((Summary::new(site, &records), prices))
}
