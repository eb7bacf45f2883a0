//! What is lost when each mechanism in turn is removed from the whole cloud.

use anyhow::{Context, Result};
use cloudlab::sim_core::RunningStats;
use cloudlab::whole_cloud::Mechanism;
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series, Table};
use itertools::Itertools;

use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, runner};

const SEEDS: u64 = 8;
const MOVE_COSTS_S: [u32; 5] = [0, 2, 10, 30, 120];

/// A metric as it is drawn.
struct Loss {
    key: &'static str,
    /// What a loss is called, and its unit.
    title: &'static str,
    unit: &'static str,
    /// The loss, from the full cloud's value and that without a mechanism.
    between: fn(f64, f64) -> f64,
    why: &'static str,
}

const SLOWDOWN: Loss = Loss {
    key: "mean_slowdown",
    title: "Job slowdown added",
    unit: "%",
    between: rise,
    why: "At 30 s a move, the many moves that reconfiguration causes cost more than they save. It acts \
          through ASSIGN-ROUTE, so removing either stops them. A job also waits for as long as its \
          lease is suspended, which makes this measure noisy.",
};

const LOSSES: [Loss; 6] = [
    Loss {
        key: "energy_kwh",
        title: "Energy added",
        unit: "%",
        between: rise,
        why: "Hosts sleep only when empty. Repacking empties them, backups keep them on, and moving a \
              process keeps a core busy.",
    },
    Loss {
        key: "profit",
        title: "Profit lost",
        unit: "%",
        between: |full, without| -rise(full, without),
        why: "Profit is revenue less refunds and energy. A backup takes a slot that could be sold, \
              which costs more than the refunds that it saves. Backfilling sells slots that would idle.",
    },
    Loss {
        key: "acceptance",
        title: "Acceptance lost",
        unit: "percentage points",
        between: |full, without| 100.0 * (full - without),
        why: "Leases ask for more than is on offer, so what counts is whether a booking can take \
              room from a best-effort lease, and how many slots there are.",
    },
    Loss {
        key: "availability",
        title: "Availability lost",
        unit: "parts per million",
        between: |full, without| 1e6 * (full - without),
        why: "Most of what is lost is the time of leases that were accepted, and failed because an \
              outage left a full site too few slots. That outweighs what a backup saves, which is \
              minutes. A full site must also use the hosts that have failed, so a flag can do little.",
    },
    SLOWDOWN,
    Loss {
        key: "mean_lease_wait_s",
        title: "Lease wait added",
        unit: "%",
        between: rise,
        why: "Best-effort leases get the room that bookings leave. Backfilling lets small ones pass, \
              and backups halve the slots.",
    },
];

fn rise(full: f64, without: f64) -> f64 {
    100.0 * (without / full - 1.0)
}

/// What a mechanism is called, and whose it is.
fn credit(mechanism: Mechanism) -> (&'static str, &'static str) {
    match mechanism {
        Mechanism::LeaseBackfilling => ("Lease backfilling", "Haizea"),
        Mechanism::Preemption => ("Preemption", "Haizea"),
        Mechanism::Topsis => ("TOPSIS", "The lease paper"),
        Mechanism::FailureFlag => ("FR's flag", "The supply paper"),
        Mechanism::Backups => ("Backups", "The supply paper"),
        Mechanism::Search => ("Hybrid search (ours)", "Ours"),
        Mechanism::Repacking => ("Repacking (ours)", "Ours"),
        Mechanism::KBackfill => ("K-Backfill's order", "The K-Backfill paper"),
        Mechanism::Easy => ("EASY backfilling", "Earlier work"),
        Mechanism::AssignRoute => ("ASSIGN-ROUTE", "The ASSIGN-ROUTE paper"),
        Mechanism::Reconfiguration => ("Reconfiguration", "The ASSIGN-ROUTE paper"),
        other => (other.name(), ""),
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let scenario = Scenario::from_toml(include_str!("ablation.toml"))?;
    let runs = Replicates::run(&runner(), &scenario.clone().with("ablate", true)?, SEEDS)?;
    let no_room = 100.0 * runs.mean("full", "leases_no_room")? / runs.mean("full", "leases")?;
    gallery.introduce(
        Paper::Ours,
        "The whole cloud: what each mechanism is worth",
        &format!(
            "The four papers as one system, which none of them measures: two days of `cloudlab \
             cloud --ablate` on 16 hosts, after one of warm-up, over {SEEDS} seeds. Each bar removes the one \
             mechanism that it names, and faces the same leases, jobs and outages. Jobs belong to \
             leases, downtime is refunded at 100 times its price, and moving a process costs 30 s. \
             Capacity binds: {no_room:.0} % of leases are rejected for lack of room. Below zero, the \
             cloud does better without the mechanism."
        ),
    );
    let columns = [
        "Mechanism removed",
        "Whose it is",
        "Measure",
        "Unit",
        "Mean",
        "95 % margin",
        "Without it",
    ];
    let mut table = Table::new("cloud-losses", columns);
    for loss in &LOSSES {
        let losses: Vec<_> = (Mechanism::ALL.iter())
            .map(|&mechanism| anyhow::Ok((credit(mechanism), loss.over(&runs, mechanism)?)))
            .try_collect()?;
        for ((name, whose), stats) in &losses {
            let (mean, margin) = (stats.mean().into(), stats.margin_95().into());
            let [name, whose, title, unit] = [*name, whose, loss.title, loss.unit].map(Into::into);
            table.push([
                name,
                whose,
                title,
                unit,
                mean,
                margin,
                verdict(stats).into(),
            ]);
        }
        let positions = (0..).map(f64::from).zip(&losses);
        let points = positions.filter_map(|(x, (_, stats))| Point::mean_of(x, stats));
        let chart = Chart::new(
            format!("cloud-{}", loss.key.replace('_', "-")),
            format!("{} without one mechanism", loss.title),
            Axis::categories(
                "The mechanism removed",
                losses.iter().map(|((name, _), _)| *name),
            ),
            Axis::new(loss.title, loss.unit).including(0.0),
            vec![Series::new(loss.title, Mark::Bars, points.collect_vec())],
        );
        let named = losses
            .iter()
            .map(|((name, _), stats)| ((*name).to_owned(), stats));
        gallery
            .chart(chart)
            .we_get(loss.summary(named))
            .because(loss.why);
    }
    gallery.table("Differences from the full cloud", table);
    draw_move_costs(gallery, &scenario)
}

/// The two mechanisms that move processes, as a move grows dearer.
fn draw_move_costs(gallery: &mut Gallery, scenario: &Scenario) -> Result<()> {
    let mechanisms = [Mechanism::AssignRoute, Mechanism::Reconfiguration];
    let policies = [
        "full".to_owned(),
        variant(mechanisms[0]),
        variant(mechanisms[1]),
    ];
    let (mut points, mut named) = (mechanisms.map(|_| Vec::new()), Vec::new());
    for cost in MOVE_COSTS_S {
        let scenario = (scenario.clone().with("policies", &policies)?)
            .with("datacenter.move_cost", format!("{cost} s"))?;
        let runs = Replicates::run(&runner(), &scenario, SEEDS)?;
        for (mechanism, points) in mechanisms.into_iter().zip(&mut points) {
            let stats = SLOWDOWN.over(&runs, mechanism)?;
            points.push(Point::mean_of(cost.into(), &stats).context("no seed was run")?);
            named.push((format!("{} at {cost} s", credit(mechanism).0), stats));
        }
    }
    let series = |(mechanism, points)| {
        Series::new(
            format!("Without {}", credit(mechanism).0),
            Mark::Line,
            points,
        )
    };
    let chart = Chart::new(
        "cloud-move-cost",
        "Job slowdown added without one mechanism, by the cost of a move",
        Axis::new("The cost of moving a process", "s"),
        Axis::new(SLOWDOWN.title, SLOWDOWN.unit).including(0.0),
        mechanisms.into_iter().zip(points).map(series).collect_vec(),
    );
    let named = named.iter().map(|(name, stats)| (name.clone(), stats));
    gallery
        .chart(chart)
        .we_get(SLOWDOWN.summary(named))
        .because(
            "Both mechanisms work by moving processes, and take no account of what a move costs. \
             Reconfiguration acts through ASSIGN-ROUTE, so removing either stops nearly all moves.",
        );
    Ok(())
}

fn variant(mechanism: Mechanism) -> String {
    format!("no-{}", mechanism.name())
}

/// How the cloud does without a mechanism, by the paired 95 % interval of its loss.
fn verdict(loss: &RunningStats) -> &'static str {
    match Point::mean_of(0.0, loss).and_then(|point| point.interval) {
        Some((low, _)) if low > 0.0 => "worse",
        Some((_, high)) if high < 0.0 => "better",
        Some((0.0, 0.0)) => "the same",
        _ => "within noise",
    }
}

impl Loss {
    /// The loss under each seed.
    fn over(&self, runs: &Replicates, mechanism: Mechanism) -> Result<RunningStats> {
        runs.paired(["full", &variant(mechanism)], self.key, self.between)
    }

    /// Names the losses and gains that are beyond noise.
    fn summary<'a>(
        &self,
        losses: impl Iterator<Item = (String, &'a RunningStats)> + Clone,
    ) -> String {
        let listed = |wanted: &str, opening: &str| {
            let found = losses.clone().filter(|(_, stats)| verdict(stats) == wanted);
            let mut amounts = found.map(|(name, stats)| {
                let (mean, margin) = (
                    stats.mean().unwrap_or(0.0),
                    stats.margin_95().unwrap_or(0.0),
                );
                format!("{name}, {mean:+.1} ± {margin:.1}")
            });
            let text = amounts.join("; ");
            (!text.is_empty()).then(|| format!("{opening} ({}): {text}. ", self.unit))
        };
        let parts = [
            listed("worse", "Worse without"),
            listed("better", "Better without"),
        ];
        match parts.into_iter().flatten().join("") {
            text if text.is_empty() => "No difference is beyond noise.".to_owned(),
            text => text + "No other difference is beyond noise.",
        }
    }
}
