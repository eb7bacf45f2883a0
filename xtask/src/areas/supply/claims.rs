//! What Liu et al. say of their figures, judged.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::sweep::{FR, IQR, IQR_ENFORCED, LR, LR_ENFORCED, Size, Strategy, Sweep, TIMELINE_TASKS};
use crate::claims::{Claim, TOLERANCE, is_within};
use crate::runs::paired;

/// FR's CPU use over time in Figure 4, in per cent.
pub(super) const STEADY_USE: [f64; 2] = [40.0, 70.0];
/// FR's CPU use over the sizes of Figure 6, in per cent.
pub(super) const SWEEP_USE: [f64; 2] = [48.1, 51.24];
/// Figure 7 at 500 tasks, in kWh.
pub(super) const ENERGY_AT_500: [(Strategy, f64); 3] = [(FR, 92.13), (IQR, 120.33), (LR, 94.16)];

const CPU: &str = "cpu_utilisation";
const TIME: &str = "mean_process_time_s";

pub(super) fn judge(sweep: &Sweep) -> Result<Vec<Claim>> {
    let mut claims = timeline(sweep.at(TIMELINE_TASKS)?)?;
    for other in [IQR, LR] {
        let says = format!(
            "Figure 5: FR's process time is longer than {}'s",
            other.name
        );
        claims.push(exceeds(&says, &sweep.0, (FR, other), TIME)?);
    }
    for (strategy, published) in [(FR, 3.75), (IQR, 3.41), (LR, 5.18)] {
        let name = strategy.name;
        let says = format!("Figure 5: {name}'s process time grows from 50 to 100 tasks (%)");
        let [small, large] = [50, 100].map(|tasks| sweep.at(tasks)?.values(strategy, TIME));
        claims.push(change(&says, published, &large?, &small?)?);
    }

    let uses: Vec<f64> = sweep
        .0
        .iter()
        .map(|size| size.mean(FR, CPU))
        .try_collect()?;
    let (low, high) = uses.into_iter().minmax().into_option().context("no size")?;
    for (end, published, measured) in [
        ("lowest", SWEEP_USE[0], low),
        ("highest", SWEEP_USE[1], high),
    ] {
        let says = format!("Figure 6: FR's {end} CPU use (%)");
        claims.push(Claim::value(says, published, 100.0 * measured, TOLERANCE).calibrated());
    }
    for other in [IQR, LR, IQR_ENFORCED, LR_ENFORCED] {
        let says = format!(
            "Figure 6: FR uses more of its hosts' CPU than {}",
            other.name
        );
        claims.push(exceeds(&says, &sweep.0, (FR, other), CPU)?);
    }

    let largest = sweep.at(500)?;
    for (strategy, published) in ENERGY_AT_500 {
        let says = format!("Figure 7: {}'s energy at 500 tasks (kWh)", strategy.name);
        claims.push(Claim::value(
            says,
            published,
            largest.mean(strategy, "energy_kwh")?,
            TOLERANCE,
        ));
    }
    for (other, published) in [
        (IQR, -23.4),
        (LR, -2.2),
        (IQR_ENFORCED, -23.4),
        (LR_ENFORCED, -2.2),
    ] {
        let says = format!(
            "Figure 7: FR's energy at 500 tasks against {} (%)",
            other.name
        );
        let [fr, other] = [FR, other].map(|strategy| largest.values(strategy, "energy_kwh"));
        claims.push(change(&says, published, &fr?, &other?)?);
    }
    Ok(claims)
}

fn timeline(size: &Size) -> Result<Vec<Claim>> {
    let means = |key| -> Result<Vec<(f64, f64)>> {
        let periods = size.timeline(FR, key)?.into_iter();
        Ok(periods
            .filter_map(|(end, stats)| Some((end, stats.mean()?)))
            .collect())
    };
    let (tasks_left, uses) = (means("vms")?, means(CPU)?);
    let halfway = tasks_left.iter().find(|(end, _)| *end >= 20_000.0);
    let halfway = halfway.map_or(0.0, |&(_, left)| left);

    let busy = tasks_left
        .iter()
        .take_while(|(_, left)| *left >= 0.1 * f64::from(size.tasks));
    let uses = busy.zip(uses).map(|(_, (_, share))| 100.0 * share);
    let (low, high) = uses.minmax().into_option().context("no period")?;
    let says = "Figure 4: tasks left at 20,000 s";
    let mut claims = vec![
        Claim::value(says, 150.0, halfway, TOLERANCE).calibrated(),
        Claim::statement(
            "Figure 4: FR's CPU use is steady (%)",
            format!("{} to {}", STEADY_USE[0], STEADY_USE[1]),
            format!("{low:.1} to {high:.1}"),
            "every period is in the range, to 5 % of its ends, until a tenth of the tasks are left",
            low >= STEADY_USE[0] * (1.0 - TOLERANCE) && high <= STEADY_USE[1] * (1.0 + TOLERANCE),
        )
        .calibrated(),
    ];
    for strategy in [FR, LR] {
        let says = format!(
            "Figure 4: {} uses more of its hosts' CPU than IQR",
            strategy.name
        );
        claims.push(exceeds(
            &says,
            std::slice::from_ref(size),
            (strategy, IQR),
            CPU,
        )?);
    }
    Ok(claims)
}

/// The per cent by which `values` exceed `bases`, seed by seed: its mean and 95 % margin.
fn percent_above(values: &[f64], bases: &[f64]) -> Result<(f64, f64)> {
    let stats = paired(values, bases, |value, base| 100.0 * (value / base - 1.0));
    stats.mean().zip(stats.margin_95()).context("too few seeds")
}

/// That one strategy's metric is above another's at every size.
fn exceeds(
    says: &str,
    sizes: &[Size],
    (upper, lower): (Strategy, Strategy),
    key: &str,
) -> Result<Claim> {
    let gap = |size: &Size| percent_above(&size.values(upper, key)?, &size.values(lower, key)?);
    let gaps: Vec<(f64, f64)> = sizes.iter().map(gap).try_collect()?;
    let clear = gaps.iter().filter(|(mean, margin)| mean > margin).count();
    let mean = gaps.iter().map(|(mean, _)| mean).sum::<f64>() / gaps.len() as f64;
    let measured = format!("{mean:+.1} %; above at {clear} of {} sizes", gaps.len());
    let rule = "above at every size, beyond the 95 % interval of the paired difference";
    let claim = Claim::statement(says, "above", measured, rule, clear == gaps.len());
    Ok(claim.or_same_trend("so at most sizes", 2 * clear > gaps.len()))
}

/// A relative change. Its sign counts only when it is beyond noise.
fn change(says: &str, published: f64, values: &[f64], bases: &[f64]) -> Result<Claim> {
    let (mean, margin) = percent_above(values, bases)?;
    let same_sign = mean * published > 0.0 && mean.abs() > margin;
    let claim = Claim::statement(
        says,
        format!("{published:+}"),
        format!("{mean:+.1} ± {margin:.1}"),
        "within 25 % of the published change, and beyond its own 95 % interval",
        same_sign && is_within(mean, published, 0.25),
    );
    Ok(claim.or_same_trend("it has the same sign, beyond that interval", same_sign))
}
