//! What a file of requests or of their hosts holds, in figures.

use std::ops::RangeInclusive;
use std::path::Path;

use cloud_tables::{Clock, Description};
use cloud_types::Time;
use cloudlab_core::{Context, Error, Metric};
use vm_allocation::{Amount, Host, read};

/// The figures of one file.
pub(crate) struct Totals {
    /// The first and last arrivals, as dates if `is_dated`.
    pub(crate) span: Option<RangeInclusive<Time>>,
    pub(crate) is_dated: bool,
    pub(crate) metrics: Vec<Metric>,
    pub(crate) notes: Vec<String>,
}

/// Whether a table that the readers of `allocate` take is more than a job log or an inventory.
pub(crate) fn is_distinctive(table: &Description) -> bool {
    let has = |fields: &[&str]| {
        let mut read = table.columns.iter().filter_map(|it| it.field.as_deref());
        read.any(|field| fields.contains(&field))
    };
    let is_lifetime = |heading: &str| heading.to_lowercase().starts_with("life");
    let is_published = (table.layout).is_some_and(|layout| !layout.name().starts_with("a "));
    is_published
        || has(&[
            "numa_nodes",
            "gpu_milli",
            "gpu_model",
            "interruptible",
            "slack",
        ])
        || has(&["arrival"]) && has(&["gpus", "memory", "deadline"]) && has(&["lifetime", "end"])
        || table.columns.iter().any(|it| is_lifetime(&it.heading))
}

pub(crate) fn of_requests(context: &Context, path: &Path) -> Result<Totals, Error> {
    let trace = context.read_table(path, "requests", |input, options| {
        read::requests(input, options)
    })?;
    let is_dated = trace.clock() == Some(Clock::Date);
    let window = context.window(path, trace.arrivals(), is_dated.then_some(Time::ZERO))?;
    let (mut asked, mut span) = (Amount::default(), None::<RangeInclusive<Time>>);
    let [mut count, mut staying, mut with_deadlines] = [0_u64; 3];
    for request in trace.iter() {
        let request = request.map_err(Error::failed)?;
        if window.contains(request.arrival) {
            count += 1;
            staying += u64::from(request.lifetime.is_none());
            with_deadlines += u64::from(request.deadline.is_some());
            asked += request.size.amount();
            span = Some(span.map_or(request.arrival, |span| *span.start())..=request.arrival);
        }
    }
    let counts = [
        Metric::new("requests", "Requests", count),
        Metric::new("staying", "With no end", staying),
        Metric::new("with_deadlines", "With a deadline", with_deadlines),
    ];
    Ok(Totals {
        span: span.filter(|_| trace.clock().is_some()),
        is_dated,
        metrics: counts.into_iter().chain(amounts(asked)).collect(),
        notes: trace.notes().to_vec(),
    })
}

pub(crate) fn of_hosts(context: &Context, path: &Path) -> Result<Totals, Error> {
    let list = context.read_table(path, "nodes", |input, options| read::hosts(input, options))?;
    let all: Amount = list.hosts.iter().map(|host| host.node.capacity()).sum();
    let count = Metric::new("hosts", "Hosts", list.hosts.len());
    Ok(Totals {
        span: None,
        is_dated: false,
        metrics: [count].into_iter().chain(amounts(all)).collect(),
        notes: list.notes.clone(),
    })
}

fn amounts(all: Amount) -> impl Iterator<Item = Metric> {
    let memory = Metric::new("memory_gib", "Their memory", all.memory_mib as f64 / 1024.0);
    let metrics = [
        Some(Metric::new(
            "cores",
            "Their cores",
            all.cpu_milli as f64 / 1e3,
        )),
        (all.memory_mib < Host::UNLIMITED_MEMORY_MIB).then(|| memory.with_unit("GiB")),
        Some(Metric::new(
            "gpus",
            "Their GPUs",
            all.gpu_milli as f64 / 1e3,
        )),
    ];
    metrics.into_iter().flatten()
}
