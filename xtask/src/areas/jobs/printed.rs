//! What the K-Backfill paper prints of its ten jobs, judged.

use anyhow::Result;
use cloudlab::cloud_types::{Job, Span};
use cloudlab::job_sched::{
    ArrivalOrder, KBackfill, PBackfill, Policy, PriorityBackfill, Replay, ShortestFirst, Slice,
};
use itertools::Itertools;

use crate::claims::{Claim, show};

/// What the paper prints of one policy.
pub(super) struct Printed {
    pub(super) label: &'static str,
    pub(super) name: &'static str,
    pub(super) table: u32,
    pub(super) order: &'static str,
    /// The table's row of "waiting times", which are the times at which its slices start.
    pub(super) starts: &'static [i64],
    pub(super) mean_wait: f64,
    pub(super) policy: fn() -> Policy,
}

pub(super) const PRINTED: [Printed; 6] = [
    Printed {
        label: "fcfs",
        name: "FCFS",
        table: 2,
        order: "ABCDEFGHIJ",
        starts: &[0, 5, 11, 13, 17, 26, 27, 34, 37, 47],
        // The mean of the row above, which the text does not state.
        mean_wait: 21.7,
        policy: || Policy::new(ArrivalOrder),
    },
    Printed {
        label: "sjf",
        name: "SJF",
        table: 3,
        order: "FJCHDABGEI",
        starts: &[0, 1, 2, 4, 7, 11, 16, 22, 29, 38],
        mean_wait: 13.0,
        policy: || Policy::new(ShortestFirst),
    },
    Printed {
        label: "rr",
        name: "Round robin",
        table: 4,
        order: "ABCDEFGHIJABEGIEI",
        starts: &[
            0, 4, 8, 10, 14, 18, 19, 23, 26, 30, 31, 32, 34, 38, 41, 45, 46,
        ],
        mean_wait: 24.64,
        policy: || Policy::new(ArrivalOrder),
    },
    Printed {
        label: "priority-backfill",
        name: "\"Backfill\"",
        table: 5,
        order: "ACFJBDEGHI",
        starts: &[0, 5, 7, 8, 9, 15, 19, 28, 35, 38],
        mean_wait: 16.4,
        policy: || Policy::new(PriorityBackfill::default()),
    },
    Printed {
        label: "p-backfill",
        name: "P-Backfill",
        table: 6,
        order: "CFJAGBEIDH",
        starts: &[0, 2, 3, 4, 9, 16, 22, 31, 41, 45],
        mean_wait: 17.29,
        policy: || Policy::new(PBackfill::default()),
    },
    Printed {
        label: "k-backfill",
        name: "K-Backfill",
        table: 7,
        order: "FJCAGBEIDH",
        starts: &[0, 1, 2, 4, 9, 16, 22, 31, 41, 45],
        mean_wait: 17.1,
        policy: || Policy::new(KBackfill::default()),
    },
];
/// Figure 4: the start of the first job in CloudSim, and then each job's finish.
pub(super) const CLOUDSIM_TIMES: [f64; 11] =
    [0.1, 1.1, 2.1, 4.1, 9.1, 16.1, 22.1, 31.1, 41.1, 45.1, 48.1];
/// The paper cuts its means off at two decimals.
const LAST_DIGIT: f64 = 0.0101;

/// The positions in [`PRINTED`] of round robin and of K-Backfill.
pub(super) const ROUND_ROBIN: usize = 2;
pub(super) const K_BACKFILL: usize = 5;

/// Our schedule under one policy.
#[derive(Clone)]
pub(super) struct Ours {
    /// In order of time.
    pub(super) slices: Vec<Slice>,
    pub(super) mean_wait: f64,
}

impl Ours {
    pub(super) fn of(printed: &Printed, jobs: &[Job]) -> Result<Self> {
        let replay = match printed.label {
            "rr" => Replay::sliced(jobs, 1, (printed.policy)(), Span::from_secs(4)),
            _ => Replay::new(jobs, 1, (printed.policy)()),
        };
        let schedule = replay?.finish();
        let waits = schedule.completions().map(|job| job.wait().as_secs_f64());
        Ok(Self {
            mean_wait: waits.sum::<f64>() / jobs.len() as f64,
            slices: schedule
                .slices()
                .sorted_by_key(|slice| slice.start)
                .collect(),
        })
    }

    pub(super) fn is_schedule_of(&self, printed: &Printed) -> bool {
        let ours = self
            .slices
            .iter()
            .map(|s| (letter(s.job), s.start.as_secs()));
        ours.eq(printed.order.chars().zip(printed.starts.iter().copied()))
    }

    pub(super) fn mean_start(&self) -> f64 {
        let starts = self.slices.iter().map(|slice| slice.start.as_secs_f64());
        starts.sum::<f64>() / self.slices.len() as f64
    }
}

impl Printed {
    pub(super) fn has_mean(&self, value: f64) -> bool {
        (value - self.mean_wait).abs() <= LAST_DIGIT
    }
}

pub(super) fn letter(position: usize) -> char {
    char::from(b'A' + position as u8)
}

/// Takes our schedule for each of [`PRINTED`].
pub(super) fn judge(ours: &[Ours]) -> Vec<Claim> {
    let pairs = || PRINTED.iter().zip_eq(ours);
    let same = pairs()
        .filter(|(printed, ours)| ours.is_schedule_of(printed))
        .count();
    let ends = ours[K_BACKFILL]
        .slices
        .iter()
        .map(|slice| slice.end.as_secs_f64());
    let is_cloudsims = (ends.zip(&CLOUDSIM_TIMES[1..]))
        .all(|(ours, printed)| (ours + CLOUDSIM_TIMES[0] - printed).abs() < 1e-9);
    // The text states no mean for FCFS.
    let stated = || pairs().filter(|(printed, _)| !["fcfs", "rr"].contains(&printed.label));
    let (printed, sliced) = (&PRINTED[ROUND_ROBIN], &ours[ROUND_ROBIN]);
    vec![
        Claim::statement(
            "Tables 2 to 7 and Figure 4: the schedules",
            format!("{} schedules", PRINTED.len()),
            format!("{same} are the same"),
            "every slice has the printed job and start, and Figure 4 is K-Backfill 0.1 s late",
            same == PRINTED.len() && is_cloudsims,
        ),
        Claim::statement(
            "The mean waits of SJF, \"Backfill\", P-Backfill and K-Backfill (s)",
            stated().map(|(printed, _)| printed.mean_wait).join(", "),
            stated().map(|(_, ours)| show(ours.mean_wait)).join(", "),
            "each is within 0.01, the last digit printed",
            stated().all(|(printed, ours)| printed.has_mean(ours.mean_wait)),
        ),
        Claim::statement(
            "The mean wait of round robin (s)",
            printed.mean_wait,
            show(sliced.mean_wait),
            "within 0.01",
            printed.has_mean(sliced.mean_wait),
        )
        .or_error_in_paper(
            "it is the mean start of the slices",
            printed.has_mean(sliced.mean_start()),
        ),
    ]
}

#[cfg(test)]
mod tests {
    use cloudlab::job_sched::paper_jobs;

    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn each_rule_can_pass_and_fail() -> Result<()> {
        let run = |printed| Ours::of(printed, &paper_jobs());
        let mut right: Vec<Ours> = PRINTED.iter().map(run).try_collect()?;
        let wrong = vec![right[0].clone(); PRINTED.len()];
        right[ROUND_ROBIN].mean_wait = PRINTED[ROUND_ROBIN].mean_wait;
        assert_each_can_pass_and_fail(&[judge(&right), judge(&wrong)]);
        Ok(())
    }
}
