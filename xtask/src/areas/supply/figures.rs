//! Liu et al.'s Figures 4 to 7, and their claim of reliability.

use anyhow::Result;
use cloudlab::{Axis, Chart, Mark, Point, Series, Table, Value};
use itertools::Itertools;

use super::claims::{self, ENERGY_AT_500, STEADY_USE, SWEEP_USE, name};
use super::samples::{
    BLIND, CPU, Change, DENIED, ENERGY, FR, INTERRUPTIONS, IQR, LR, RANDOM, Samples, TIME,
};
use super::sweep::{MOST_TASKS, SEEDS, STRATEGIES, Sweep, TIMELINE_TASKS, batch};
use super::{gains, ours};
use crate::figures::{Gallery, Paper};
use crate::runs::paired;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::ReliableSupply,
        "Figures 4 to 7, under the same rules for all",
        "The paper's 300 hosts and four VM types. It states no workload, so all tasks arrive at \
         once, with lengths uniform up to 40,000 s and CPU use uniform in each five minutes. Every \
         strategy faces the same tasks and failures, and none may promise more memory than a host \
         has. FR is fr, IQR is iqr-mmt and LR is lr-mmt.",
    );
    let sweep = Sweep::run()?;
    figure_4(gallery, &sweep)?;
    figure_5(gallery, &sweep)?;
    figure_6(gallery, &sweep)?;
    figure_7(gallery, &sweep)?;
    rules(gallery, sweep.at(MOST_TASKS)?)?;
    for claim in claims::judge(&sweep)? {
        gallery.claim(claim);
    }
    let logs = gains::on_each_log(|file| gallery.path(file))?;
    reliability(gallery, logs.as_deref())?;
    ours::draw(gallery, sweep.at(MOST_TASKS)?, logs.as_deref())
}

fn bands() -> String {
    format!("Means of {SEEDS} seeds, with 95 % intervals.")
}

/// A range that the paper gives for FR, as two levels from `left` to `right`.
fn published_range([low, high]: [f64; 2], (left, right): (f64, f64)) -> [Series; 2] {
    [("lowest", low), ("highest", high)].map(|(end, level)| {
        let line = [(left, level), (right, level)];
        Series::new(format!("fr, published {end}"), Mark::Reference, line).with_colour_of(FR)
    })
}

/// Each strategy's range, as `FR 36 to 41 %, IQR ...`.
fn ranges(range: impl Fn(&str) -> Result<[f64; 2]>) -> Result<String> {
    let words = |policy| {
        range(policy).map(|[low, high]| format!("{} {low:.0} to {high:.0} %", name(policy)))
    };
    Ok(STRATEGIES
        .map(words)
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .join(", "))
}

/// A line over the sizes for each of `policies`.
fn lines(
    sweep: &Sweep,
    policies: &[&str],
    point: impl Fn(f64, &Samples, &str) -> Result<Option<Point>>,
) -> Result<Vec<Series>> {
    let line = |policy: &&str| {
        let points = sweep
            .sizes
            .iter()
            .map(|(tasks, size)| point(f64::from(*tasks), size, policy));
        let points: Vec<Point> = points.flatten_ok().try_collect()?;
        Ok(Series::new(*policy, Mark::LineAndDots, points))
    };
    policies.iter().map(line).collect()
}

fn by_size(number: u32, what: &str, y: Axis, series: Vec<Series>) -> Chart {
    let (name, title) = (
        format!("supply-figure-{number}"),
        format!("Figure {number}: {what}"),
    );
    Chart::new(name, title, Axis::new("Tasks", ""), y, series).with_caption(bands())
}

fn figure_4(gallery: &mut Gallery, sweep: &Sweep) -> Result<()> {
    let (mut series, mut end) = (Vec::new(), 0.0_f64);
    for (policy, periods) in &sweep.timelines {
        end = periods.last().map_or(end, |last| end.max(last.end_s));
        let points = periods
            .iter()
            .filter_map(|period| Point::mean_of(period.end_s, &period.cpu_use));
        series.push(Series::new(*policy, Mark::Line, points));
    }
    series.extend(published_range(STEADY_USE, (0.0, end)));
    let title = format!("Figure 4: CPU use over time, {TIMELINE_TASKS} tasks");
    let y = Axis::new("Mean CPU use of active hosts", "%").including(0.0);
    let chart = Chart::new("supply-figure-4", title, Axis::new("Time", "s"), y, series);
    gallery
        .chart(chart.with_caption(format!("{} Each line ends with its shortest run.", bands())))
        .paper_says("FR is steady, at 40 to 70 %. FR and LR are above IQR.")
        .we_get(format!(
            "Until a tenth of the tasks are left: {}.",
            ranges(|policy| sweep.use_over_time(policy))?
        ))
        .because(
            "FR reserves each VM's maximum demand, as the paper's equation 4 says, and the VMs use \
             half of theirs. Memory and the speed of a core keep it from reserving all of a host.",
        );
    Ok(())
}

/// Process times differ far more between seeds than between strategies, so each is drawn against
/// the work of the same tasks.
fn figure_5(gallery: &mut Gallery, sweep: &Sweep) -> Result<()> {
    let series = lines(sweep, &STRATEGIES, |tasks, size, policy| {
        let work = size
            .values(policy, "completed_work_s")?
            .iter()
            .map(|work| work / tasks);
        let delays = paired(
            size.values(policy, TIME)?,
            &work.collect_vec(),
            |time, work| 100.0 * (time / work - 1.0),
        );
        let interval = delays.mean().zip(delays.margin_95());
        Ok(interval.map(|(mean, margin)| {
            Point::from((tasks, mean)).with_interval((mean - margin).max(0.0), mean + margin)
        }))
    })?;
    let y = Axis::new("Process time beyond the tasks' own work", "%").including(0.0);
    let gap = |other| Change::between(&sweep.pooled(FR, TIME)?, &sweep.pooled(other, TIME)?);
    gallery
        .chart(by_size(5, "process time", y, series))
        .paper_says("FR's mean process time is slightly the longest, and each grows by 3 to 5 % from 50 to 100 tasks.")
        .we_get(format!("Over all the sizes, FR's is {} against IQR's and {} against LR's.", gap(IQR)?, gap(LR)?))
        .because(
            "A task takes its own work, about 20,000 s, which is left out here. It takes longer only \
             when it is denied CPU, is migrated or restarts after a failure. FR's hosts are never \
             overloaded, and fewer of them fail.",
        );
    Ok(())
}

fn figure_6(gallery: &mut Gallery, sweep: &Sweep) -> Result<()> {
    let point = |tasks, size: &Samples, policy: &str| {
        Ok(Point::mean_of(tasks, &size.stats(policy, CPU, 100.0)?))
    };
    let mut series = lines(sweep, &STRATEGIES, point)?;
    series.extend(published_range(SWEEP_USE, (50.0, MOST_TASKS.into())));
    let y = Axis::new("Mean CPU use of active hosts", "%").including(0.0);
    gallery
        .chart(by_size(6, "CPU use", y, series))
        .paper_says("FR is at 48.1 to 51.24 %, just above LR and well above IQR.")
        .we_get(format!("{}.", ranges(|policy| sweep.use_by_size(policy))?))
        .because(
            "IQR and LR pack by what VMs use, until memory stops them. The paper's level for FR \
             suggests that its runs did so too, though its equations reserve the maximum.",
        );
    Ok(())
}

fn figure_7(gallery: &mut Gallery, sweep: &Sweep) -> Result<()> {
    let point = |tasks, size: &Samples, policy: &str| {
        Ok(Point::mean_of(tasks, &size.stats(policy, ENERGY, 1.0)?))
    };
    let mut series = lines(sweep, &[FR, IQR, LR, RANDOM], point)?;
    series.extend(ENERGY_AT_500.map(|(policy, kwh)| {
        let point = [(f64::from(MOST_TASKS), kwh)];
        Series::new(format!("{policy}, published"), Mark::Dots, point).with_colour_of(policy)
    }));
    let largest = sweep.at(MOST_TASKS)?;
    let [fr, iqr, lr, random] = [FR, IQR, LR, RANDOM].map(|policy| largest.mean(policy, ENERGY));
    gallery
        .chart(by_size(7, "energy", Axis::new("Energy", "kWh").including(0.0), series))
        .paper_says("At 500 tasks FR takes 92.13 kWh, IQR 120.33 and LR 94.16. It describes random allocation, and does not run it.")
        .we_get(format!("FR takes {:.1} kWh, IQR {:.1}, LR {:.1} and random allocation {:.1}.", fr?, iqr?, lr?, random?))
        .because(
            "An idle host draws 60 % of its peak, so energy follows the hosts that are on. Reserving \
             maximum demand takes a few more than packing by use, and random allocation wakes all it can.",
        );
    Ok(())
}

/// What the choice of rules is worth, and what each strategy pays for its energy.
fn rules(gallery: &mut Gallery, same: &Samples) -> Result<()> {
    let lifted =
        batch(MOST_TASKS)?.with("datacenter.memory_overcommit", "unlimited-after-placement")?;
    let lifted = Samples::run(lifted, &[IQR, LR], SEEDS)?;
    let columns = [
        "Memory",
        "Strategy",
        "Energy (kWh)",
        "CPU use (%)",
        "CPU denied (%)",
        "Migrations",
    ];
    let mut table = Table::new("supply-rules", columns);
    for (rules, samples, policies) in [
        ("enforced", same, &[FR, IQR, LR, RANDOM][..]),
        ("ignored after a VM's first placement", &lifted, &[IQR, LR]),
    ] {
        for &policy in policies {
            let mut row: Vec<Value> = vec![rules.into(), policy.into()];
            for (key, scale) in [
                (ENERGY, 1.0),
                (CPU, 100.0),
                (DENIED, 100.0),
                ("migrations", 1.0),
            ] {
                row.push((scale * samples.mean(policy, key)?).into());
            }
            table.push(row);
        }
    }
    let against =
        |samples: &Samples| Change::between(same.values(FR, ENERGY)?, samples.values(LR, ENERGY)?);
    gallery
        .table("The rules for memory, at 500 tasks", table)
        .paper_says("It ran on CloudSim, and does not say which limits IQR and LR obeyed.")
        .we_get(format!(
            "FR's energy is {} against LR's under the same rules, and {} if only FR keeps to the memory.",
            against(same)?,
            against(&lifted)?
        ))
        .because("CloudSim ignores memory when a VM migrates, so its baselines fill hosts that could not hold their VMs.");
    Ok(())
}

fn reliability(gallery: &mut Gallery, logs: Option<&[(&str, Samples)]>) -> Result<()> {
    let mut text = "The paper concludes that FR improves reliability, and never measures it. We replay two \
                    public failure logs, with whole-host tasks of about five days on half of the fleet."
        .to_owned();
    if logs.is_none() {
        text += " The logs are not in the repository and were not given, so there is no figure and no \
                 verdict here. Give their folder, as in `cargo xtask reproduce-figures DIR`.";
    }
    gallery.introduce(Paper::ReliableSupply, "Reliability on real logs", &text);
    gallery.claim(claims::reliability(logs)?);
    let Some(logs) = logs else {
        return Ok(());
    };
    let change = |(log, samples): &(&str, Samples)| {
        anyhow::Ok(format!(
            "{} on {log}",
            samples.change(FR, RANDOM, INTERRUPTIONS)?
        ))
    };
    let changes: Vec<String> = logs.iter().map(change).try_collect()?;
    gallery
        .chart(gains::chart("supply-logs", "Interruptions on real failure logs", logs, &[RANDOM, BLIND, FR])?)
        .paper_says("A node that has failed is likely to fail again, so FR, which avoids such nodes, is more reliable.")
        .we_get(format!("Against random allocation, FR's interruptions are {}.", changes.join(" and ")))
        .because(
            "Real failures do cluster on the same nodes. blind packs as FR does but has no flag, so its \
             distance from FR is the flag's worth.",
        );
    Ok(())
}
