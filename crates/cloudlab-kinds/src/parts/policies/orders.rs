//! Queue orders by name.

use cloudlab_core::{Parameters, PolicyError, PolicyTable};
use itertools::Itertools;
use job_sched::{
    ArrivalOrder, Classes, F1, KBackfill, PBackfill, PriorityBackfill, QueueOrder, ShortestFirst,
    Unicep, Wfp3,
};

use super::role::{Register, Role};

impl Role for dyn QueueOrder {
    const NAME: &str = "queue order";
    const USED_BY: &[&str] = &["jobs", "cloud"];
}

pub(super) fn register(registry: &mut PolicyTable) {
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
    let about = "Lowest log10(estimate) x width + 870 log10(arrival) first";
    registry.register::<dyn QueueOrder>("f1", about, |_| Ok(Box::new(F1)));
    let about = "Highest (wait / estimate)^3 x width first";
    registry.register::<dyn QueueOrder>("wfp3", about, |_| Ok(Box::new(Wfp3)));
    let about = "Highest wait / (log2(width) x estimate) first";
    registry.register::<dyn QueueOrder>("unicep", about, |_| Ok(Box::new(Unicep)));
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
