//! Policies by name: `ORDER`, `MODE` or `ORDER+MODE`.

use cloud_types::Span;
use itertools::Itertools;
use job_sched::{
    ArrivalOrder, Backfill, Classes, KBackfill, PBackfill, PriorityBackfill, QueueOrder,
    ShortestFirst,
};

use crate::{Choice, Context, Error, Parameters, PolicyError, Registry, Role};

pub(super) const OF_THE_PAPER: [&str; 6] = [
    "fcfs",
    "sjf",
    "rr",
    "priority-backfill",
    "p-backfill",
    "k-backfill",
];
pub(super) const PARALLEL: [&str; 4] = ["fcfs", "easy", "easy-sjbf", "conservative"];

impl Role for dyn QueueOrder {
    const NAME: &str = "queue order";
    const USED_BY: &[&str] = &["jobs", "cloud"];
}

/// How the queue is served, whatever its order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    pub(super) backfill: Backfill,
    pub(super) ageing: Option<Span>,
    pub(super) is_sliced: bool,
    pub(super) quantum: Option<Span>,
}

impl Role for Mode {
    const NAME: &str = "backfilling mode";
    const USED_BY: &[&str] = &["jobs"];
}

impl Mode {
    fn new(backfill: Backfill, parameters: &Parameters) -> Result<Self, PolicyError> {
        Ok(Self {
            backfill,
            ageing: parameters.optional("ageing")?,
            is_sliced: false,
            quantum: None,
        })
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry
        .register::<dyn QueueOrder>("fcfs", "By arrival", |_| Ok(Box::new(ArrivalOrder)))
        .register::<dyn QueueOrder>("sjf", "Shortest estimate first", |_| {
            Ok(Box::new(ShortestFirst))
        })
        .register::<dyn QueueOrder>(
            "priority-backfill",
            "The paper's \"Backfill\": the first job, the top class, the rest (sequence=1234)",
            |parameters| Ok(Box::new(PriorityBackfill::new(classes(parameters)?))),
        )
        .register::<dyn QueueOrder>(
            "p-backfill",
            "By class, then by arrival (sequence=1234)",
            |parameters| Ok(Box::new(PBackfill::new(classes(parameters)?))),
        )
        .register::<dyn QueueOrder>(
            "k-backfill",
            "By class; shortest first in the top class, by arrival in the others (sequence=1234)",
            |parameters| Ok(Box::new(KBackfill::new(classes(parameters)?))),
        );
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
        registry.register::<Mode>(name, &format!("{about} (ageing: off)"), move |parameters| {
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

/// The `sequence` parameter: `2341`, or `2-3-4-1` where a class may have two digits.
fn classes(parameters: &Parameters) -> Result<Classes, PolicyError> {
    let text: String = parameters.get("sequence", String::new())?;
    let sequence: Option<Vec<u32>> = if text.contains('-') {
        text.split('-').map(|n| n.trim().parse().ok()).collect()
    } else {
        text.chars().map(|digit| digit.to_digit(10)).collect()
    };
    let sequence = sequence.filter(|classes| classes.iter().all_unique());
    let problem =
        || format!("`sequence` cannot be {text:?}: list each class once, as 2341 or 2-3-4-1");
    Ok(Classes::new(sequence.ok_or_else(problem)?))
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

pub(super) struct Rules {
    pub(super) order: Box<dyn QueueOrder>,
    pub(super) mode: Mode,
}

impl Rules {
    pub(super) fn build(choice: &Choice, default_mode: &str) -> Result<Self, Error> {
        let name = choice.name();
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
        })
    }
}
