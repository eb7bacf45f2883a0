//! What an agent on a site is shown, in an episode or in a run.

use std::num::NonZeroUsize;

use cloud_types::Time;
use cloudlab_core::Error;
use job_sched::Measurement;
use slurm_model::{Episode, Replay};

use super::served::Replayed;
use super::setup::Setup;
use super::what_if::NAME;
use crate::parts::learning::{Rules, Shape};

pub(super) const SHAPE: Shape = Shape {
    kind: "jobs",
    features: job_sched::Episode::FEATURES,
    costs: job_sched::Episode::COSTS,
    unit: "jobs",
    teacher: NAME,
    length: 1024,
    reward: &[("slowdown", 1.0)],
};

/// How many jobs are shown to an agent under these rules, unless its teacher shifts jobs.
pub(super) fn visible(rules: &Rules, shifts: bool) -> Result<NonZeroUsize, Error> {
    if shifts {
        return Err(Error::setting(
            "teacher",
            "an agent's jobs cannot be shifted",
        ));
    }
    if rules.final_picks {
        let cause = "on a site, the queue is put in order afresh for each pass";
        return Err(Error::setting("final_picks", cause));
    }
    Ok(rules.picking(Measurement::default())?.visible)
}

/// `replay` as an episode whose costs cover what its metrics do.
pub(super) fn episode(
    setup: &Setup,
    replay: Replay,
    replayed: &Replayed,
    visible: NonZeroUsize,
) -> Episode {
    let mut counts: Vec<bool> = Vec::with_capacity(replayed.jobs.len());
    for (index, job) in replayed.jobs.iter().enumerate() {
        counts.push(match index < replayed.whole {
            true => replayed.is_measured(setup, index),
            false => counts[job.dependencies[0].job],
        });
    }
    let start = Some(replayed.measurement.start()).filter(|&start| start > Time::ZERO);
    Episode::measuring(replay, visible, start, |job| counts[job])
}
