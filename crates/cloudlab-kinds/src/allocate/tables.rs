//! A run by request, and over time.

use cloud_types::{Span, Time};
use cloudlab_core::{Table, Value};
use itertools::Itertools;
use vm_allocation::{Drawn, Fate, Record, Results};

use super::prepare::Setup;
use crate::parts::wording::seconds;

pub(super) fn all(setup: &Setup, results: &Results) -> Vec<Table> {
    let power = results.drawn.as_ref().map(power);
    let power = power.filter(|table| !table.rows.is_empty());
    [requests(setup, results), timeline(results)]
        .into_iter()
        .chain(power)
        .collect()
}

fn time(time: Time) -> Value {
    seconds(time - Time::ZERO)
}

fn thousandths(count: u64) -> Value {
    match count % 1000 {
        0 => (count / 1000).into(),
        _ => (count as f64 / 1000.0).into(),
    }
}

fn requests(setup: &Setup, results: &Results) -> Table {
    let columns = [
        "request",
        "arrival_s",
        "start_s",
        "end_s",
        "wait_s",
        "state",
        "host",
        "numa_nodes",
        "gpu_indices",
        "cores",
        "memory_mib",
        "gpus",
        "lifetime_s",
        "deadline_s",
        "interruptions",
    ];
    let row = |record: &Record| {
        let (request, slot) = (&record.request, record.slot);
        let span = |span: Option<Span>| span.map_or(Value::BLANK, seconds);
        let text = |text: Option<String>| text.map_or(Value::BLANK, Value::from);
        let state = match record.fate {
            Fate::Finished => "finished",
            Fate::Running => "running",
            Fate::Waiting => "waiting",
            _ => "rejected",
        };
        let amount = request.size.amount();
        [
            request.label().into(),
            time(request.arrival),
            record.start.map_or(Value::BLANK, time),
            record.end.map_or(Value::BLANK, time),
            span(record.start.map(|start| start - request.arrival)),
            state.into(),
            text(slot.map(|slot| setup.hosts[slot.node()].name.clone())),
            text(slot.map(|slot| slot.numa_nodes().join(" "))),
            text(slot.map(|slot| slot.gpus().join(" "))),
            thousandths(amount.cpu_milli),
            amount.memory_mib.into(),
            thousandths(amount.gpu_milli),
            span(request.lifetime),
            request.deadline.map_or(Value::BLANK, time),
            record.interruptions.into(),
        ]
    };
    Table::new("requests", columns).with_rows(results.records.iter().map(row))
}

fn timeline(results: &Results) -> Table {
    let columns = [
        "time_s",
        "requests",
        "rejected",
        "running",
        "waiting",
        "hosts_used",
        "cores",
        "memory_mib",
        "gpus",
    ];
    Table::new("timeline", columns).with_rows(results.samples.iter().map(|sample| {
        [
            time(sample.time),
            sample.requests.into(),
            sample.rejected.into(),
            sample.running.into(),
            sample.waiting.into(),
            sample.hosts_used.into(),
            thousandths(sample.allocated.cpu_milli),
            sample.allocated.memory_mib.into(),
            thousandths(sample.allocated.gpu_milli),
        ]
    }))
}

fn power(drawn: &Drawn) -> Table {
    let rows = drawn
        .periods()
        .map(|(times, power)| [time(times.start), time(times.end), power.0.into()]);
    Table::new("power", ["start_s", "end_s", "power_w"]).with_rows(rows)
}
