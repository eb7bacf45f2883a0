//! The paper's claims of waiting and starvation, measured with jobs that arrive over time.

use anyhow::Result;
use cloudlab::cloud_types::Span;
use cloudlab::job_sched::{
    ArrivalOrder, KBackfill, PBackfill, Policy, PriorityBackfill, Replay, Synthetic,
};
use cloudlab::{Axis, Chart, Mark, Series, Table, Value};
use itertools::Itertools;

use crate::claims::Claim;
use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::in_parallel;

/// A longest wait varies much from seed to seed.
const SEEDS: u64 = 50;
const LOAD: f64 = 0.95;
const MEAN_BURST_S: f64 = 4.8;
/// The paper has its first and last classes rare, and gives no numbers.
const FREQUENCIES: [f64; 4] = [1.0, 4.0, 4.0, 1.0];
const EQUAL: [f64; 4] = [1.0; 4];

type Build = fn() -> Policy;
type Measure = fn(&Waits) -> f64;

const POLICIES: [(&str, Build); 5] = [
    ("FCFS", || Policy::new(ArrivalOrder)),
    ("\"Backfill\"", || Policy::new(PriorityBackfill::default())),
    ("P-Backfill", || Policy::new(PBackfill::default())),
    ("K-Backfill", || Policy::new(KBackfill::default())),
    ("K-Backfill, ageing 3 min", || {
        Policy::new(KBackfill::default()).with_ageing(Span::from_mins(3))
    }),
];
const FCFS: usize = 0;
const BACKFILL: usize = 1;
const P: usize = 2;
const K: usize = 3;
const AGED: usize = 4;

/// One run's waits, in seconds.
#[derive(Default)]
struct Waits {
    mean: f64,
    /// The mean and the longest of each class, and the longest of its big jobs.
    means: [f64; 4],
    longest: [f64; 4],
    longest_of_big: [f64; 4],
}

impl Waits {
    fn of(policy: Policy, frequencies: &[f64], seed: u64) -> Result<Self> {
        let jobs = Synthetic::new(10_000, 1)
            .with_load(LOAD)
            .with_mean_run(Span::from_secs_f64(MEAN_BURST_S))
            .with_overestimate(1.0)
            .generate_with_frequencies(frequencies, seed)?;
        let counts = jobs.iter().counts_by(|job| job.priority);
        let mut waits = Self::default();
        for done in Replay::new(&jobs[..], 1, policy)?.finish().completions() {
            let (class, wait) = (done.job.priority as usize - 1, done.wait().as_secs_f64());
            waits.mean += wait / jobs.len() as f64;
            waits.means[class] += wait / counts[&done.job.priority] as f64;
            waits.longest[class] = waits.longest[class].max(wait);
            if done.job.run.as_secs_f64() > MEAN_BURST_S {
                waits.longest_of_big[class] = waits.longest_of_big[class].max(wait);
            }
        }
        Ok(waits)
    }

    /// Starvation as the paper means it: of big jobs, in the classes above the lowest.
    fn starvation(&self) -> f64 {
        self.longest_of_big[..3].iter().copied().fold(0.0, f64::max)
    }

    fn longest_of_all(&self) -> f64 {
        self.longest.into_iter().fold(0.0, f64::max)
    }
}

/// For each policy, the waits under each seed.
struct Runs(Vec<Vec<Waits>>);

impl Runs {
    fn with(frequencies: &[f64]) -> Result<Self> {
        let seeds = (1..=SEEDS).collect_vec();
        let run = |(_, policy): &(_, Build)| {
            in_parallel(&seeds, |&seed| Waits::of(policy(), frequencies, seed))
        };
        POLICIES.iter().map(run).try_collect().map(Self)
    }

    fn estimate(&self, policy: usize, measure: impl Fn(&Waits) -> f64) -> Result<Estimate> {
        Estimate::of(self.0[policy].iter().map(measure))
    }

    /// The per cent by which K-Backfill's measure exceeds the `rival`'s, seed by seed.
    fn change(&self, rival: usize, measure: Measure) -> Result<Estimate> {
        let pairs = self.0[K].iter().zip(&self.0[rival]);
        Estimate::of(pairs.map(|(k, rival)| 100.0 * (measure(k) / measure(rival) - 1.0)))
    }

    fn by_class(
        &self,
        name: &str,
        title: &str,
        policies: &[usize],
        y: Axis,
        waits: fn(&Waits) -> [f64; 4],
    ) -> Result<Chart> {
        let series = |&policy: &usize| {
            let bar =
                |class| anyhow::Ok(self.estimate(policy, |w| waits(w)[class])?.at(class as f64));
            let bars: Vec<_> = (0..4).map(bar).try_collect()?;
            anyhow::Ok(Series::new(POLICIES[policy].0, Mark::Bars, bars))
        };
        let series: Vec<_> = policies.iter().map(series).try_collect()?;
        let x = Axis::categories("Priority class", ["1 (A)", "2 (B)", "3 (C)", "4 (D)"]);
        Ok(Chart::new(
            format!("k-backfill-{name}"),
            title,
            x,
            y,
            series,
        ))
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::KBackfill,
        "Starvation",
        &format!(
            "A fixed batch cannot starve, so we let 10,000 jobs arrive at one processor, at a load \
             of {LOAD}, with exponential bursts of the paper's mean, {MEAN_BURST_S} s. The paper \
             has classes A and D rare; here they are a tenth of the jobs each. Its starvation is \
             the long wait of a big job that is needed at a higher priority: here, the longest \
             wait of a job longer than the mean, in classes 1 to 3. Means are over {SEEDS} seeds."
        ),
    );
    let (runs, equal) = (Runs::with(&FREQUENCIES)?, Runs::with(&EQUAL)?);
    let mean = |policy, measure: Measure| anyhow::Ok(runs.estimate(policy, measure)?.mean);
    let theirs = [FCFS, BACKFILL, P, K];
    let y = Axis::new("Longest wait", "s").logarithmic().including(10.0);
    let title = "The longest wait of a big job, by class";
    gallery
        .chart(runs.by_class("starvation", title, &theirs, y, |w| w.longest_of_big)?)
        .paper_says("K-Backfill overcomes the starvation of \"Backfill\", and of P-Backfill.")
        .we_get(format!(
            "In classes 1 to 3 the longest wait is {:.0} s under K-Backfill, {:.0} s under \
             \"Backfill\" and {:.0} s under P-Backfill. In class 4 it is {:.0} s, against \
             \"Backfill\"'s {:.0} s.",
            mean(K, Waits::starvation)?,
            mean(BACKFILL, Waits::starvation)?,
            mean(P, Waits::starvation)?,
            mean(K, |w| w.longest_of_big[3])?,
            mean(BACKFILL, |w| w.longest_of_big[3])?,
        ))
        .because(
            "\"Backfill\" serves classes 2 to 4 in order of arrival, and the other two by class, \
             so the middle classes gain what the lowest loses; class 3 gains little while class 4 is rare. K-Backfill differs from P-Backfill \
             only within class 1, where it puts big jobs last.",
        );
    let (title, y) = (
        "The mean wait, by class",
        Axis::new("Mean wait", "s").logarithmic().including(1.0),
    );
    gallery
        .chart(runs.by_class("mean-wait-by-class", title, &theirs, y, |w| w.means)?)
        .paper_says("K-Backfill waits less than P-Backfill.")
        .we_get(format!(
            "Class 1 waits {:.2} s against {:.2} s, which changes the mean of all jobs by {:.3} %.",
            mean(K, |w| w.means[0])?,
            mean(P, |w| w.means[0])?,
            runs.change(P, |w| w.mean)?,
        ))
        .because("Shortest first helps only while two jobs of the rare top class wait together.");
    gallery.table(
        "With the paper's frequencies, and with equal ones",
        table([&runs, &equal])?,
    );
    let changes =
        |rival, measure| anyhow::Ok([runs.change(rival, measure)?, equal.change(rival, measure)?]);
    let starvation = [
        changes(BACKFILL, Waits::starvation)?,
        changes(P, Waits::starvation)?,
    ];
    for claim in judge(changes(P, |w| w.mean)?, starvation) {
        gallery.claim(claim);
    }

    gallery.introduce(
        Paper::Ours,
        "Queues: ageing",
        "With ageing, a job that has waited a set time is passed by no later arrival. The jobs \
         are those on which K-Backfill's starvation is judged.",
    );
    let (title, y) = (
        "The longest wait with and without ageing",
        Axis::new("Longest wait", "s"),
    );
    gallery
        .chart(runs.by_class("ageing", title, &[FCFS, K, AGED], y, |w| w.longest)?)
        .we_get(format!(
            "The longest wait of all falls from {:.0} s to {:.0} s, near FCFS's {:.0} s. The mean \
             wait of class 1 rises from {:.0} s to {:.0} s.",
            mean(K, Waits::longest_of_all)?,
            mean(AGED, Waits::longest_of_all)?,
            mean(FCFS, Waits::longest_of_all)?,
            mean(K, |w| w.means[0])?,
            mean(AGED, |w| w.means[0])?,
        ))
        .because("When the queue is long its old jobs go first, whatever their class.");
    Ok(())
}

fn table(runs: [&Runs; 2]) -> Result<Table> {
    let measures: [(&str, Measure); 5] = [
        ("Mean wait (s)", |w| w.mean),
        ("Mean, class 1 (s)", |w| w.means[0]),
        ("Mean, class 4 (s)", |w| w.means[3]),
        ("Longest of big jobs, classes 1 to 3 (s)", Waits::starvation),
        ("Longest of all (s)", Waits::longest_of_all),
    ];
    let columns = ["Frequencies", "Policy"]
        .into_iter()
        .chain(measures.map(|m| m.0));
    let mut table = Table::new("k-backfill-waits", columns);
    for (frequencies, runs) in [FREQUENCIES, EQUAL].iter().zip(runs) {
        for policy in [FCFS, BACKFILL, P, K] {
            let mut row: Vec<Value> = vec![
                frequencies.iter().join(":").into(),
                POLICIES[policy].0.into(),
            ];
            for (_, measure) in measures {
                row.push(runs.estimate(policy, measure)?.mean.into());
            }
            table.push(row);
        }
    }
    Ok(table)
}

/// Takes K-Backfill's changes in per cent, with the paper's frequencies and with equal ones: of the
/// mean wait from P-Backfill's, and of starvation from that of "Backfill" and of P-Backfill.
fn judge(wait: [Estimate; 2], starvation: [[Estimate; 2]; 2]) -> Vec<Claim> {
    let lower = |changes: [Estimate; 2]| changes.iter().all(|change| change.is_below(0.0));
    let mut claims = vec![Claim::statement(
        "K-Backfill waits less than P-Backfill",
        "less; by 1.1 % on the ten jobs",
        format!(
            "a change of {:.3} %; with equal classes {:.3} %",
            wait[0], wait[1]
        ),
        "under arrivals its mean wait is lower, beyond the paired interval, under both mixes of classes",
        lower(wait),
    )];
    for (rival, changes) in [BACKFILL, P].into_iter().zip(starvation) {
        let claim = Claim::statement(
            format!(
                "K-Backfill overcomes the starvation of {}",
                POLICIES[rival].0
            ),
            "overcome",
            format!(
                "a change of {} %; with equal classes {} %",
                changes[0], changes[1]
            ),
            "the longest wait of a big job in classes 1 to 3 is at least 10 % shorter, and shorter \
             beyond the paired interval, under both mixes of classes",
            lower(changes) && changes.iter().all(|change| change.mean <= -10.0),
        );
        claims.push(claim.or_same_trend("it is shorter by less", lower(changes)));
    }
    claims
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn each_rule_can_pass_and_fail() {
        let changes = [-20.0, 0.0].map(|change| [Estimate::near(change); 2]);
        assert_each_can_pass_and_fail(&changes.map(|change| judge(change, [change; 2])));
    }
}
