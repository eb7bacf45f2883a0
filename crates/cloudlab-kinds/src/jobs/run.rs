//! One policy's run. A policy is `ORDER`, `MODE` or `ORDER+MODE`, perhaps with `+shift` or `+delay`.

use std::num::NonZeroUsize;
use std::sync::Arc;

use cloud_types::{Job, Span};
use cloudlab_core::{Choice, Context, Error, Live, Parameters, Policies, PolicyError, PolicyTable};
use job_sched::{Backfill, Episode, Overrun, OwnedReplay, QueueOrder, Replay, Shifting, Simulate};

use super::prepare::Setup;
use super::present::{Kept, keep, slow_note};
use super::settings::OverrunRule;
use crate::parts::learning::{self, Player, Shape};
use crate::parts::policies::{Register, Role};

pub(super) const SHAPE: Shape = Shape {
    kind: "jobs",
    features: Episode::FEATURES,
    costs: Episode::COSTS,
    unit: "jobs",
    teacher: "fcfs",
    length: 1024,
    reward: &[("slowdown", 1.0)],
};

const OF_THE_PAPER: [&str; 6] = [
    "fcfs",
    "sjf",
    "rr",
    "priority-backfill",
    "p-backfill",
    "k-backfill",
];
const PARALLEL: [&str; 4] = ["fcfs", "easy", "easy-sjbf", "conservative"];
const SHIFTED: [&str; 2] = ["easy", "easy+shift"];

pub(super) fn policies(
    setup: &Setup,
    context: &Context,
) -> Result<Vec<(String, Player<Rules>)>, Error> {
    let mode = mode_named(context, &setup.settings.backfill)?;
    let usual = Policies::of(match setup.workload.processors {
        _ if setup.energy.could_shift() => &SHIFTED,
        1 => &OF_THE_PAPER,
        _ => &PARALLEL,
    });
    let policies = setup.settings.policies.as_ref().unwrap_or(&usual);
    learning::build_each(context, policies, &SHAPE, |choice| {
        Rules::build(choice, &mode, setup)
    })
}

pub(super) fn start(setup: &Arc<Setup>, label: &str, rules: Rules) -> Result<Live<Kept>, Error> {
    let shifts = rules.shifting.is_some();
    let (replay, quantum) = replay(setup, setup.workload.clone(), rules)?;
    let (setup, label) = (Arc::clone(setup), label.to_owned());
    let live = Live::concluding(replay, Error::failed, move |replay| {
        let note = slow_note(&replay);
        let Ok(schedule) = replay.finish();
        Ok(keep(&setup, &label, schedule, quantum, shifts)?.with_note(note))
    });
    Ok(live.with_slow_note(slow_note))
}

/// A replay of `jobs`, which are some or all of the workload's, and its quantum.
pub(super) fn replay(
    setup: &Setup,
    jobs: Arc<dyn AsRef<[Job]> + Send + Sync>,
    Rules {
        order,
        mode,
        shifting,
    }: Rules,
) -> Result<(OwnedReplay, Option<Span>), Error> {
    let (settings, processors) = (&setup.settings, setup.workload.processors);
    let mut policy = job_sched::Policy::new(order)
        .with_backfill(mode.backfill)
        .with_overrun(match settings.overrun {
            OverrunRule::Kill => Overrun::Kill,
            OverrunRule::Allow => Overrun::Allow,
        });
    if let Some(jobs) = mode.depth {
        policy = policy.with_depth(jobs);
    }
    if let Some(wait) = mode.ageing.or(settings.ageing) {
        policy = policy.with_ageing(wait);
    }
    let quantum = mode.is_sliced.then(|| {
        let chosen = mode.quantum.or(settings.quantum);
        chosen.unwrap_or_else(|| Replay::default_quantum(setup.workload.jobs()))
    });
    let replay = match quantum {
        Some(quantum) => OwnedReplay::sliced(jobs, processors, policy, quantum),
        None => OwnedReplay::new(jobs, processors, policy),
    };
    let replay = replay.map_err(|error| match (&error, &settings.trace) {
        (job_sched::Error::NoQuantum(_) | job_sched::Error::TooManySlices { .. }, _) => {
            Error::setting("quantum", error)
        }
        (_, Some(path)) => Error::input(path, error),
        (_, None) => Error::setting("synthetic", error),
    })?;
    let replay = replay.with_maintenance(&setup.maintenance, setup.notice);
    Ok((setup.energy.apply(replay, shifting)?, quantum))
}

pub(super) struct Rules {
    order: Box<dyn QueueOrder>,
    mode: Mode,
    shifting: Option<Shifting>,
}

impl Rules {
    /// The same, if an agent can take their place.
    pub(super) fn for_agent(self) -> Result<Self, Error> {
        match self.shifting {
            Some(_) => Err(Error::setting(
                "teacher",
                "an agent's jobs cannot be shifted",
            )),
            None => Ok(self),
        }
    }

    pub(super) fn build(choice: &Choice, default_mode: &str, setup: &Setup) -> Result<Self, Error> {
        let (name, shifting) = setup.energy.timing(choice)?;
        if name.split('+').any(|part| part.trim() == "slurm") {
            return Err(choice.error("this needs `--site DIR`, or `--example-site`"));
        }
        let (order, mode) = match name.split_once('+') {
            Some((order, mode)) => (order.trim(), mode.trim()),
            None if choice.has::<dyn QueueOrder>(name) => (name, default_mode),
            None if choice.has::<Mode>(name) => ("fcfs", name),
            None => {
                let orders = choice.names::<dyn QueueOrder>();
                return Err(choice.unknown(orders.chain(choice.names::<Mode>())));
            }
        };
        Ok(Self {
            order: choice.build(order)?,
            mode: *choice.build(mode)?,
            shifting,
        })
    }
}

/// How the queue is served, whatever its order.
#[derive(Clone, Copy, Debug)]
struct Mode {
    backfill: Backfill,
    depth: Option<NonZeroUsize>,
    ageing: Option<Span>,
    is_sliced: bool,
    quantum: Option<Span>,
}

impl Role for Mode {
    const NAME: &str = "backfilling mode";
    const USED_BY: &[&str] = &["jobs"];
}

impl Mode {
    fn new(backfill: Backfill, parameters: &Parameters) -> Result<Self, PolicyError> {
        let depth = match backfill {
            Backfill::Conservative => parameters.optional("depth")?,
            _ => None,
        };
        let depth = depth.map(|jobs| NonZeroUsize::new(jobs).ok_or("`depth` must be at least 1"));
        Ok(Self {
            backfill,
            depth: depth.transpose()?,
            ageing: parameters.optional("ageing")?,
            is_sliced: false,
            quantum: None,
        })
    }
}

pub(super) fn register(registry: &mut PolicyTable) {
    let modes = [
        (
            "none",
            Backfill::None,
            "No job passes the head of the queue",
        ),
        (
            "easy",
            Backfill::Easy,
            "Jobs pass if the head is not delayed",
        ),
        (
            "easy-sjbf",
            Backfill::EasySjbf,
            "EASY, trying the shortest first",
        ),
        (
            "conservative",
            Backfill::Conservative,
            "Jobs pass if nobody ahead is delayed",
        ),
    ];
    for (name, backfill, about) in modes {
        let about = match backfill {
            Backfill::Conservative => format!("{about} (depth: the whole queue; ageing: off)"),
            _ => format!("{about} (ageing: off)"),
        };
        registry.register::<Mode>(name, &about, move |parameters| {
            Ok(Box::new(Mode::new(backfill, parameters)?))
        });
    }
    let about = "Round robin: time slices, and no backfilling (quantum=4s; ageing: off)";
    registry.register::<Mode>("rr", about, |parameters| {
        Ok(Box::new(Mode {
            is_sliced: true,
            quantum: parameters.optional("quantum")?,
            ..Mode::new(Backfill::None, parameters)?
        }))
    });
}

/// Checks the `backfill` setting.
pub(super) fn mode_named(context: &Context, name: &str) -> Result<String, Error> {
    if name.contains(':') {
        let cause = "give a mode's name alone; parameters go after a policy's";
        return Err(Error::setting("backfill", cause));
    }
    context.build("backfill", name, |choice| {
        choice.build::<Mode>(choice.name())?;
        Ok(choice.name().to_owned())
    })
}
