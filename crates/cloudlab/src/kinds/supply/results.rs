//! The runs as metrics, tables, charts and notes.

use cloud_types::{Span, Time};
use datacenter_sim::{Length, Results, TaskRecord, TaskState};

use super::super::consolidate::results::{energy_metrics, over_time, timeline};
use super::Stage;
use crate::{Axis, Chart, Findings, Mark, Metric, Run, Series, Table, Value};

/// One policy's run.
pub(super) struct Simulated {
    pub(super) label: String,
    pub(super) results: Results,
    /// When each running primary's host failed.
    pub(super) interruptions: Vec<Time>,
}

pub(super) fn of(stage: &Stage, runs: Vec<Simulated>, detail: bool) -> Findings {
    let (tasks, hosts) = (stage.tasks, stage.fleet.host_count());
    let backups = match stage.backups {
        0 => "no backups".to_owned(),
        1 => "1 backup each".to_owned(),
        backups => format!("{backups} backups each"),
    };
    let mut findings = Findings {
        summary: format!("{tasks} tasks with {backups} on {hosts} hosts"),
        ..Findings::default()
    };
    if let Some(duration) = stage.duration {
        let days = duration.as_hours_f64() / 24.0;
        findings.summary += &format!(", kept requested for {days:.1} days");
    }
    for Simulated { label, results, .. } in &runs {
        let tables = detail.then(|| [tasks_table(results), timeline(results)]);
        let run = Run::new(label, metrics(results)).with_tables(tables.into_iter().flatten());
        findings.runs.push(run);
        findings.notes.extend(shortfall(stage, label, results));
    }
    if runs.iter().all(|run| run.interruptions.is_empty()) {
        let note = "No host failed under a running task, so this run says nothing of reliability. \
                    Keep the fleet busy for longer, as with --load 0.5.";
        findings.notes.push(note.to_owned());
    }
    if detail {
        findings.charts = charts(runs);
    }
    findings
}

fn metrics(results: &Results) -> Vec<Metric> {
    let seconds = |key, title, value: Value| Metric::new(key, title, value).with_unit("s");
    let total = |span: fn(&TaskRecord) -> Span| results.total_secs(span);
    let (interruptions, hours) = (results.interruptions(), total(|task| task.uptime) / 3600.0);
    let rate = (hours > 0.0).then(|| 1000.0 * interruptions as f64 / hours);
    let rate = Value::or_undefined(rate, "no task ran");
    let availability = Value::or_undefined(results.availability(), "no task ran");
    let process_time = results.mean_process_time().map(Span::as_secs_f64);
    let process_time = Value::or_undefined(process_time, "no task finished");
    let cpu = Value::or_undefined(results.cpu_utilisation, "no host was ever on");
    let takeovers: u64 = results
        .tasks
        .iter()
        .map(|task| u64::from(task.takeovers))
        .sum();

    let mut metrics = energy_metrics(results);
    metrics.extend([
        Metric::new("availability", "Availability", availability)
            .fraction()
            .higher_is_better(),
        Metric::new("interruptions", "Interruptions", interruptions).lower_is_better(),
        Metric::new(
            "interruptions_per_1000_h",
            "Interruptions in 1,000 task-hours",
            rate,
        )
        .lower_is_better(),
        Metric::new("takeovers", "Takeovers by a backup", takeovers),
        seconds("downtime_s", "Downtime", total(|task| task.downtime).into()).lower_is_better(),
        seconds(
            "lost_work_s",
            "Lost work",
            total(|task| task.lost_work).into(),
        )
        .lower_is_better(),
        seconds(
            "completed_work_s",
            "Completed work",
            total(|task| task.work_done).into(),
        ),
        seconds("mean_process_time_s", "Mean process time", process_time).lower_is_better(),
        seconds(
            "makespan_s",
            "Length of the run",
            results.end.as_secs_f64().into(),
        ),
        Metric::new("cpu_utilisation", "CPU use of active hosts", cpu).fraction(),
        Metric::new(
            "mean_active_hosts",
            "Mean active hosts",
            results.mean_active_hosts,
        ),
        Metric::new("migrations", "Migrations", results.migrations.len()).lower_is_better(),
        Metric::new("tasks", "Tasks", results.tasks.len()),
        Metric::new("tasks_finished", "Tasks finished", finished(results)),
    ]);
    metrics
}

fn finished(results: &Results) -> usize {
    let tasks = results.tasks.iter();
    tasks
        .filter(|task| task.state == TaskState::Finished)
        .count()
}

/// Says where a run gave less than was asked, which would flatter its energy.
fn shortfall(stage: &Stage, label: &str, results: &Results) -> Option<String> {
    let count =
        |test: &dyn Fn(&TaskRecord) -> bool| results.tasks.iter().filter(|t| test(t)).count();
    let wake_time = stage.wake_time();
    let waited = count(&|task| task.started.unwrap_or(results.end) > task.arrival + wake_time);
    let unprotected = count(&|task| stage.backups > 0 && task.takeovers < task.interruptions);
    let unfinished = count(&|task| stage.duration.is_none() && task.state.is_live());
    let clauses = [
        (waited, "waited for a host"),
        (unprotected, "had no backup left when their host failed"),
        (unfinished, "were unfinished when the run was stopped"),
    ];
    let clauses = clauses.iter().filter(|(count, _)| *count > 0);
    let clauses: Vec<_> = clauses
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let tasks = results.tasks.len();
    (!clauses.is_empty())
        .then(|| format!("Under {label}, of {tasks} tasks, {}.", clauses.join("; ")))
}

fn tasks_table(results: &Results) -> Table {
    let columns = "task request state arrival_s start_s end_s work_s work_done_s lost_work_s \
                   downtime_s interruptions takeovers";
    Table::new("tasks", columns.split(' ')).with_rows(results.tasks.iter().map(|task| {
        let work = match task.length {
            Length::Work(work) => Some(work.as_secs_f64()),
            _ => None,
        };
        [
            task.id.0.into(),
            task.request.0.into(),
            format!("{:?}", task.state).to_lowercase().into(),
            task.arrival.as_secs_f64().into(),
            task.started.map(Time::as_secs_f64).into(),
            task.ended.map(Time::as_secs_f64).into(),
            work.into(),
            task.work_done.as_secs_f64().into(),
            task.lost_work.as_secs_f64().into(),
            task.downtime.as_secs_f64().into(),
            task.interruptions.into(),
            task.takeovers.into(),
        ]
    }))
}

fn charts(runs: Vec<Simulated>) -> Vec<Chart> {
    let interruptions = interruptions_so_far(&runs);
    let runs: Vec<_> = runs
        .into_iter()
        .map(|run| (run.label, run.results))
        .collect();
    let (power, cpu) = (Axis::new("Power", "kW"), Axis::new("CPU use", "%"));
    vec![
        interruptions,
        over_time("power", "Power", power.including(0.0), &runs, |period| {
            Some(period.power.0 / 1000.0)
        })
        .with_caption("The mean draw of all hosts in each interval, backups included, before PUE."),
        over_time(
            "cpu-use",
            "CPU use of active hosts",
            cpu.including(0.0),
            &runs,
            |period| Some(100.0 * period.cpu_utilisation?),
        ),
    ]
}

fn interruptions_so_far(runs: &[Simulated]) -> Chart {
    let end = runs.iter().map(|run| run.results.end).max();
    let (x, unit) = Axis::time(end.unwrap_or_default().as_secs_f64());
    let line = |run: &Simulated| {
        let steps = [&Time::ZERO]
            .into_iter()
            .chain(&run.interruptions)
            .enumerate();
        let steps = steps.chain([(run.interruptions.len(), &run.results.end)]);
        let points = steps.map(|(count, time)| (time.as_secs_f64() / unit, count as f64));
        Series::new(&run.label, Mark::Steps, points)
    };
    let lines: Vec<Series> = runs.iter().map(line).collect();
    let y = Axis::new("Interruptions so far", "").including(1.0);
    Chart::new("interruptions", "Interruptions", x, y, lines)
        .with_caption("Running primaries whose host failed. Every policy faces the same outages.")
}
