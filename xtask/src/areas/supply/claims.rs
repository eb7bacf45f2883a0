//! What Liu et al. say, judged. Only the paper's own strategies take part.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::samples::{
    BLIND, CPU, Change, ENERGY, FR, INTERRUPTIONS, IQR, LR, RANDOM, Samples, TIME,
};
use super::sweep::{MOST_TASKS, Sweep};
use crate::claims::{Claim, TOLERANCE, is_within};
use crate::runs::paired;

/// FR's CPU use over time in Figure 4, in per cent.
pub(super) const STEADY_USE: [f64; 2] = [40.0, 70.0];
/// FR's CPU use over the sizes of Figure 6, in per cent.
pub(super) const SWEEP_USE: [f64; 2] = [48.1, 51.24];
/// Figure 7 at 500 tasks, in kWh.
pub(super) const ENERGY_AT_500: [(&str, f64); 3] = [(FR, 92.13), (IQR, 120.33), (LR, 94.16)];
/// The growth of process time from 50 to 100 tasks in Figure 5, in per cent.
const GROWTH: [(&str, f64); 3] = [(FR, 3.75), (IQR, 3.41), (LR, 5.18)];
/// How near to a published change a measured one must be, relatively.
const CHANGE_TOLERANCE: f64 = 0.25;

pub(super) fn judge(sweep: &Sweep) -> Result<Vec<Claim>> {
    let is_halfway = |period: &&super::sweep::Period| period.end_s >= 20_000.0;
    let halfway = sweep.timeline(FR)?.iter().find(is_halfway);
    let left = halfway.and_then(|period| period.vms.mean()).unwrap_or(0.0);
    let mut claims = vec![
        Claim::value("Figure 4: tasks left at 20,000 s", 150.0, left, TOLERANCE).calibrated(),
        inside(
            "Figure 4: FR's CPU use over time (%)",
            STEADY_USE,
            sweep.use_over_time(FR)?,
            "every period until a tenth of the tasks are left",
        ),
        inside(
            "Figure 6: FR's CPU use (%)",
            SWEEP_USE,
            sweep.use_by_size(FR)?,
            "every size",
        ),
        above(
            "Figures 4 and 6: LR uses more of its hosts' CPU than IQR",
            sweep,
            LR,
            &[IQR],
            CPU,
        )?,
        above(
            "Figures 4 and 6: FR uses more of its hosts' CPU than IQR and LR",
            sweep,
            FR,
            &[IQR, LR],
            CPU,
        )?,
        above(
            "Figure 5: FR's process time is the longest",
            sweep,
            FR,
            &[IQR, LR],
            TIME,
        )?,
        growth(sweep)?,
    ];
    let largest = sweep.at(MOST_TASKS)?;
    for (policy, published) in ENERGY_AT_500 {
        let says = format!("Figure 7: {}'s energy at 500 tasks (kWh)", name(policy));
        claims.push(Claim::value(
            says,
            published,
            largest.mean(policy, ENERGY)?,
            TOLERANCE,
        ));
    }
    claims.push(savings(largest)?);
    let says = "Section 6: the traditional random allocation takes more energy than FR";
    claims.push(above(says, sweep, RANDOM, &[FR], ENERGY)?);
    Ok(claims)
}

/// The claim that the paper concludes with and never measures, judged on each of the real `logs`.
pub(super) fn reliability(logs: Option<&[(&str, Samples)]>) -> Result<Claim> {
    let (says, published) = ("Conclusion: FR improves reliability", "not measured");
    let rule = "on each real log, fewer interruptions than random allocation and than the same \
                packing with no flag, beyond the 95 % interval of the paired difference";
    let Some(logs) = logs else {
        return Ok(Claim::needs_data(says, published, rule));
    };
    let (mut measured, mut holds) = (Vec::new(), true);
    for (log, samples) in logs {
        let [random, blind] = [RANDOM, BLIND].map(|base| samples.change(FR, base, INTERRUPTIONS));
        let (random, blind) = (random?, blind?);
        measured.push(format!("{log}: {random} and {blind}"));
        holds &= random.is_fall() && blind.is_fall();
    }
    Ok(Claim::statement(
        says,
        published,
        measured.join("; "),
        rule,
        holds,
    ))
}

/// A strategy as the paper calls it.
pub(super) fn name(policy: &str) -> String {
    policy.trim_end_matches("-mmt").to_uppercase()
}

/// That the measured range lies in the published one, which helped to choose the workload.
fn inside(says: &str, [from, to]: [f64; 2], [low, high]: [f64; 2], over: &str) -> Claim {
    Claim::statement(
        says,
        format!("{from} to {to}"),
        format!("{low:.1} to {high:.1}"),
        format!("in the range, to 5 % of its ends, at {over}"),
        low >= from * (1.0 - TOLERANCE) && high <= to * (1.0 + TOLERANCE),
    )
    .calibrated()
}

/// That one strategy's metric is above each of the `others'`, over all the sizes together.
fn above(says: &str, sweep: &Sweep, policy: &str, others: &[&str], key: &str) -> Result<Claim> {
    let gap =
        |other: &&str| Change::between(&sweep.pooled(policy, key)?, &sweep.pooled(other, key)?);
    let gaps: Vec<Change> = others.iter().map(gap).try_collect()?;
    let rule = "above as a mean over the sizes, beyond the 95 % interval of the paired difference";
    let holds = gaps.iter().all(|gap| gap.is_rise());
    let is_noise = !holds && !gaps.iter().any(|gap| gap.is_fall());
    Ok(
        Claim::statement(says, "above", gaps.iter().join(" and "), rule, holds).untestable_if(
            "it is neither above nor below beyond that interval",
            is_noise,
        ),
    )
}

/// The paper's three figures come from one run each, so they are held against one run's noise.
fn growth(sweep: &Sweep) -> Result<Claim> {
    let (mut measured, mut holds, mut is_noise) = (Vec::new(), true, true);
    for (policy, published) in GROWTH {
        let (small, large) = (
            sweep.at(50)?.values(policy, TIME)?,
            sweep.at(100)?.values(policy, TIME)?,
        );
        let growths = paired(large, small, |large, small| 100.0 * (large / small - 1.0));
        let (mean, noise) = growths
            .mean()
            .zip(growths.deviation())
            .context("too few seeds")?;
        measured.push(format!("{mean:+.1} (runs vary by {noise:.1})"));
        holds &= is_within(mean, published, CHANGE_TOLERANCE);
        is_noise &= published < 2.0 * noise;
    }
    let claim = Claim::statement(
        "Figure 5: from 50 to 100 tasks, the process time of FR, IQR and LR grows (%)",
        GROWTH.map(|(_, growth)| format!("{growth:+}")).join(", "),
        measured.join(", "),
        "each within 25 % of the published change",
        holds,
    );
    Ok(claim.untestable_if(
        "each is under two standard deviations of one run's",
        is_noise,
    ))
}

fn savings(largest: &Samples) -> Result<Claim> {
    let (iqr, lr) = (
        largest.change(FR, IQR, ENERGY)?,
        largest.change(FR, LR, ENERGY)?,
    );
    let saves = iqr.is_fall() && lr.is_fall();
    let is_near = |change: Change, published| is_within(change.mean, published, CHANGE_TOLERANCE);
    let claim = Claim::statement(
        "Figure 7: FR's energy at 500 tasks, against IQR's and LR's",
        "-23.4 % and -2.2 %",
        format!("{iqr} and {lr}"),
        "each within 25 % of the published change, and beyond its paired 95 % interval",
        saves && is_near(iqr, -23.4) && is_near(lr, -2.2),
    );
    Ok(claim.or_same_trend("both are savings, beyond those intervals", saves))
}

#[cfg(test)]
mod tests {
    use super::super::sweep::Period;
    use super::*;
    use crate::claims::{Verdict, assert_each_can_pass_and_fail};

    /// Three seeds of the paper's own numbers, or with `upside_down` of their reciprocals.
    fn verdicts(upside_down: bool, noise: f64) -> Vec<Claim> {
        let turn = |value: f64| if upside_down { 1.0 / value } else { value };
        let rows = [
            (FR, [0.5, 92.13, 1100.0, 3.75, 10.0]),
            (IQR, [0.3, 120.33, 1000.0, 3.41, 20.0]),
            (LR, [0.45, 94.16, 1000.0, 5.18, 20.0]),
            (RANDOM, [0.2, 200.0, 1000.0, 0.0, 20.0]),
            (BLIND, [0.5, 92.0, 1000.0, 0.0, 20.0]),
        ];
        let size = |tasks: u32| {
            let mut samples = Samples::default();
            for ((policy, [cpu, energy, time, growth, stops]), seed) in
                rows.into_iter().cartesian_product([-1.0, 0.0, 1.0])
            {
                let growth = if tasks == 50 {
                    0.0
                } else {
                    growth + noise * seed
                };
                let time = time * (1.0 + growth / 100.0);
                for (key, value) in [
                    (CPU, cpu),
                    (ENERGY, energy),
                    (TIME, time),
                    (INTERRUPTIONS, stops),
                ] {
                    samples.push(policy, key, turn(value));
                }
            }
            (tasks, samples)
        };
        let period = |(end_s, vms)| Period {
            end_s,
            vms: [vms].into_iter().collect(),
            cpu_use: [turn(55.0)].into_iter().collect(),
        };
        let sweep = Sweep {
            sizes: [50, 100, 500].map(size).into(),
            timelines: vec![(
                FR,
                [(600.0, 300.0), (20_000.0, turn(150.0))].map(period).into(),
            )],
        };
        let mut claims = judge(&sweep).unwrap();
        claims.push(reliability(Some(&[("a log", size(50).1)])).unwrap());
        claims
    }

    #[test]
    fn every_rule_passes_on_the_papers_numbers_and_fails_on_others() {
        assert_each_can_pass_and_fail(&[verdicts(false, 0.1), verdicts(true, 0.1)]);
    }

    #[test]
    fn growth_inside_one_runs_noise_is_untestable_and_absent_logs_are_said_to_be() {
        let claims = verdicts(false, 6.0);
        let untestable = claims
            .iter()
            .filter(|claim| claim.verdict == Verdict::Untestable);
        assert!(untestable.exactly_one().unwrap().claim.contains("grows"));
        assert_eq!(reliability(None).unwrap().verdict, Verdict::NeedsData);
    }
}
