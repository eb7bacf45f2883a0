//! What we add to FR: hazard, racks and packing by measured use.

use anyhow::Result;
use cloudlab::{Axis, Chart, Mark, Point, Series, Table, Value};
use itertools::Itertools;

use super::gains::{self, EXPIRING};
use super::samples::{
    BLIND, DENIED, DOWNTIME, ENERGY, FORECAST, FR, HAZARD, INTERRUPTIONS, IQR, LR, Samples,
};
use super::sweep::{MOST_TASKS, SEEDS, batch};
use super::trials::{self, STREAM_SEEDS};
use crate::figures::{Gallery, Paper};

/// Given the paper's strategies at 500 tasks, and the runs on the real logs if there are any.
pub(super) fn draw(
    gallery: &mut Gallery,
    largest: &Samples,
    logs: Option<&[(&str, Samples)]>,
) -> Result<()> {
    gallery.introduce(
        Paper::Ours,
        "Reliable supply: fr-hazard and fr-forecast",
        "fr-hazard replaces FR's flag by a learnt chance of failing, and keeps a task's copies in \
         different racks. fr-forecast also fills hosts by what their VMs use. Memory is enforced for all.",
    );
    trade(gallery, largest)?;
    stream(gallery)?;
    backups(gallery)?;
    logs.map_or(Ok(()), |logs| on_logs(gallery, logs))
}

/// Energy against denied CPU, in the paper's experiment.
fn trade(gallery: &mut Gallery, largest: &Samples) -> Result<()> {
    const RISKS: [&str; 5] = [
        "fr-forecast:risk=0",
        "fr-forecast:risk=0.02",
        "fr-forecast:risk=0.05",
        FORECAST,
        "fr-forecast:risk=0.2",
    ];
    let point = |samples: &Samples, policy| {
        anyhow::Ok((
            100.0 * samples.mean(policy, DENIED)?,
            samples.mean(policy, ENERGY)?,
        ))
    };
    let mut overcommitted = vec![point(largest, FR)?];
    for ratio in [1.15, 1.3, 1.5] {
        let scenario = batch(MOST_TASKS)?.with("cpu_overcommit", ratio)?;
        overcommitted.push(point(&Samples::run(scenario, &[FR], SEEDS)?, FR)?);
    }
    let forecast = Samples::run(batch(MOST_TASKS)?, &RISKS, SEEDS)?;
    let by_risk: Vec<_> = RISKS
        .iter()
        .map(|policy| point(&forecast, policy))
        .try_collect()?;
    let [(our_denied, ours), (lr_denied, lr)] = [point(&forecast, FORECAST)?, point(largest, LR)?];
    let (fr_denied, fr) = overcommitted[2];
    let series = vec![
        Series::new("fr, overcommitted", Mark::LineAndDots, overcommitted).with_colour_of(FR),
        Series::new(FORECAST, Mark::LineAndDots, by_risk),
        Series::new(IQR, Mark::Dots, [point(largest, IQR)?]),
        Series::new(LR, Mark::Dots, [(lr_denied, lr)]),
    ];
    let (x, y) = (
        Axis::new("CPU denied", "%").including(0.0),
        Axis::new("Energy", "kWh"),
    );
    let caption = format!(
        "From the top left, fr promises 1, 1.15, 1.3 and 1.5 times a host's CPU, and fr-forecast takes \
         a risk of 0, 0.02, 0.05, 0.1 and 0.2. Means of {SEEDS} seeds."
    );
    let chart = Chart::new(
        "supply-trade",
        "Energy against denied CPU, 500 tasks",
        x,
        y,
        series,
    );
    gallery
        .chart(chart.with_caption(caption))
        .we_get(format!(
            "fr-forecast takes {ours:.1} kWh at its default risk and denies {our_denied:.2} % of the CPU. \
             lr-mmt takes {lr:.1} kWh and denies {lr_denied:.2} %. fr at 1.3 times takes {fr:.1} kWh and \
             denies {fr_denied:.2} %."
        ))
        .because(
            "VMs seldom peak together, so a little risk frees many hosts, until memory is what fills them. \
             Overcommit breaks the paper's equation 4, so it counts in no verdict.",
        );
    Ok(())
}

fn stream(gallery: &mut Gallery) -> Result<()> {
    let samples = trials::stream()?;
    let mut table = Table::new("supply-stream", ["Metric", LR, FORECAST, "Paired change"]);
    for (title, key, scale) in [
        ("Energy (kWh)", ENERGY, 1.0),
        ("Interruptions", INTERRUPTIONS, 1.0),
        ("Lost work (h)", "lost_work_s", 1.0 / 3600.0),
        ("CPU denied (%)", DENIED, 100.0),
        ("Mean process time (h)", "mean_process_time_s", 1.0 / 3600.0),
        ("Migrations", "migrations", 1.0),
    ] {
        let mean = |policy| anyhow::Ok(Value::from(scale * samples.mean(policy, key)?));
        let change = samples.change(FORECAST, LR, key)?.to_string();
        table.push([title.into(), mean(LR)?, mean(FORECAST)?, change.into()]);
    }
    let change = |key| samples.change(FORECAST, LR, key);
    gallery
        .table("A month of 100 day-long tasks on 100 hosts", table)
        .we_get(format!(
            "Over {STREAM_SEEDS} seeds, fr-forecast's energy is {} against lr-mmt's, and its interruptions {}.",
            change(ENERGY)?,
            change(INTERRUPTIONS)?
        ))
        .because("It keeps to the hosts that have been up longest, and packs them tighter. The price is the CPU denied.");
    Ok(())
}

fn backups(gallery: &mut Gallery) -> Result<()> {
    const POLICIES: [&str; 5] = [FR, HAZARD, FORECAST, BLIND, LR];
    let runs: Vec<Samples> = (0..=2)
        .map(|backups| trials::racks(backups, &POLICIES, SEEDS))
        .try_collect()?;
    let columns = [
        "Policy",
        "Backups",
        "Energy (kWh)",
        "Downtime (s)",
        "Interruptions",
        "Takeovers",
        "Lost work (s)",
    ];
    let (mut table, mut series) = (Table::new("supply-backups-means", columns), Vec::new());
    for policy in POLICIES {
        let mut points = Vec::new();
        for (backups, samples) in runs.iter().enumerate() {
            let mut row: Vec<Value> = vec![policy.into(), backups.into()];
            for key in [ENERGY, DOWNTIME, INTERRUPTIONS, "takeovers", "lost_work_s"] {
                row.push(samples.mean(policy, key)?.into());
            }
            table.push(row);
            points.push(Point::from((
                samples.mean(policy, ENERGY)?,
                samples.mean(policy, DOWNTIME)? / 60.0,
            )));
        }
        series.push(Series::new(policy, Mark::LineAndDots, points));
    }
    let (x, y) = (
        Axis::new("Energy", "kWh"),
        Axis::new("Downtime of all tasks", "min").logarithmic(),
    );
    let caption = format!(
        "Each line runs from no backups, on the left, to two. 32 tasks of about five days are kept \
         requested on 100 hosts for a year; hosts fail singly and in racks of 20. Means of {SEEDS} seeds."
    );
    let change = |policy| runs[1].change(policy, BLIND, DOWNTIME);
    gallery
        .chart(Chart::new("supply-backups", "Downtime against energy", x, y, series).with_caption(caption))
        .we_get(format!(
            "With one backup, downtime against blind's is {} under fr, {} under fr-hazard and {} under fr-forecast.",
            change(FR)?,
            change(HAZARD)?,
            change(FORECAST)?
        ))
        .because(
            "A takeover costs ten seconds and a restart five minutes. A task restarts only if one outage \
             takes all its copies, which it cannot when they are in different racks.",
        );
    gallery.table("What backups cost and save", table);
    Ok(())
}

fn on_logs(gallery: &mut Gallery, logs: &[(&str, Samples)]) -> Result<()> {
    let words = |(log, samples): &(&str, Samples)| {
        let change = |policy| {
            anyhow::Ok(format!(
                "{policy} {}",
                samples.change(policy, BLIND, INTERRUPTIONS)?
            ))
        };
        let changes: Vec<String> = [FR, EXPIRING, HAZARD, FORECAST]
            .into_iter()
            .map(change)
            .try_collect()?;
        anyhow::Ok(format!("Against blind on {log}: {}.", changes.join(", ")))
    };
    let words: Vec<String> = logs.iter().map(words).try_collect()?;
    let policies = [BLIND, FR, EXPIRING, HAZARD, FORECAST];
    gallery
        .chart(gains::chart("supply-logs-ours", "Our rankings on real failure logs", logs, &policies)?)
        .we_get(words.join(" "))
        .because(
            "Over a long log most nodes fail at some time, and a flag no longer tells them apart. The time \
             since repair still does.",
        );
    Ok(())
}
