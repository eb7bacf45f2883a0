//! Why a job became eligible when it did. A time that a dependency or a throttle explains is an
//! outcome of the recorded schedule, so the cause takes its place.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use job_sched::{Format, Log, SacctField};

use super::Remarks;
use crate::read::submit_line::SubmitLine;
use crate::{After, Array, Dependency, Job};

/// How long Slurm may take to notice that a job is eligible.
const NOTICE: Span = Span::from_secs(5);
/// Each task of an array may depend on each of another's. Past so many, recorded times stand.
const MAX_DEPENDENCIES: usize = 5_000_000;

/// The numbers in `12`, `12_3` or `12+1`.
pub(super) fn numbers(name: &str) -> Option<(u64, Option<u32>)> {
    match name.split_once(['_', '+']) {
        Some((job, task)) => Some((job.parse().ok()?, Some(task.parse().ok()?))),
        None => Some((name.parse().ok()?, None)),
    }
}

pub(super) fn explain(
    jobs: &mut [Job],
    positions: &[usize],
    lines: &[SubmitLine],
    log: &Log,
    remarks: &mut Remarks,
) {
    if log.format() != Format::Sacct {
        return;
    }
    let mut records = Records {
        log,
        positions,
        lines,
        by_name: BTreeMap::new(),
        by_raw_id: BTreeMap::new(),
        by_title: BTreeMap::new(),
    };
    let (mut arrays, mut dependencies) = (BTreeMap::<u64, Vec<usize>>::new(), 0);
    for (index, job) in jobs.iter_mut().enumerate() {
        if let Some(text) = lines[index]
            .get("dependency")
            .filter(|text| !text.is_empty())
        {
            match (dependencies < MAX_DEPENDENCIES)
                .then(|| records.stated(index, job, text))
                .flatten()
            {
                Some(all) => {
                    dependencies += all.len();
                    (job.dependencies, job.any_dependency) = (all, text.contains('?'));
                    job.begin = job.begin.filter(|_| records.is_put_off(index));
                    remarks.add("Jobs with a stated dependency, which moves with the schedule");
                }
                None => remarks.add(
                    "Jobs that depend on one that the log lacks, and keep their Eligible time",
                ),
            }
        }
        records.add(index, job);
        if let Some((id, Some(_))) = records
            .numbers(index)
            .filter(|_| records.name(index).contains('_'))
        {
            arrays.entry(id).or_default().push(index);
        }
    }
    for (id, tasks) in arrays {
        records.throttle(jobs, id, &tasks, remarks);
    }
    records.discover_dependencies(jobs, remarks);
}

struct Records<'a> {
    log: &'a Log,
    positions: &'a [usize],
    lines: &'a [SubmitLine<'a>],
    /// These three have only the jobs submitted so far.
    by_name: BTreeMap<(u64, Option<u32>), usize>,
    by_raw_id: BTreeMap<u64, usize>,
    /// The latest job of each user and job name.
    by_title: BTreeMap<(String, &'a str), usize>,
}

impl<'a> Records<'a> {
    fn name(&self, index: usize) -> &'a str {
        self.log.name(self.positions[index]).unwrap_or_default()
    }

    fn numbers(&self, index: usize) -> Option<(u64, Option<u32>)> {
        numbers(self.name(index))
    }

    fn title(&self, index: usize, job: &Job) -> Option<(String, &'a str)> {
        let line = &self.lines[index];
        let title = self.log.field(self.positions[index], SacctField::JobName);
        Some((
            job.request.user.to_string(),
            title.or(line.get("job-name")).or(line.script)?,
        ))
    }

    fn eligible(&self, index: usize) -> Time {
        self.log.jobs()[self.positions[index]].submit
    }

    /// Its recorded start and end.
    fn run(&self, index: usize) -> Option<(Time, Time)> {
        let position = self.positions[index];
        let start = self.eligible(index) + self.log.real_wait(position)?;
        Some((start, start + self.log.jobs()[position].run))
    }

    fn is_put_off(&self, index: usize) -> bool {
        self.lines[index]
            .get("begin")
            .or(self.lines[index].get("hold"))
            .is_some()
    }

    fn add(&mut self, index: usize, job: &Job) {
        self.by_name
            .extend(self.numbers(index).map(|name| (name, index)));
        self.by_raw_id
            .insert(self.log.jobs()[self.positions[index]].id.0, index);
        self.by_title
            .extend(self.title(index, job).map(|title| (title, index)));
    }

    /// The dependencies of `--dependency=TEXT`, unless the log lacks a job that it names.
    fn stated(&self, index: usize, job: &Job, text: &str) -> Option<Vec<Dependency>> {
        let mut all = Vec::new();
        for clause in text.split([',', '?']) {
            let (kind, targets) = clause.split_once(':').unwrap_or(("afterany", clause));
            if clause == "singleton" {
                let earlier = self.by_title.get(&self.title(index, job)?);
                all.extend(earlier.map(|&earlier| Dependency::new(earlier, After::Any)));
                continue;
            }
            // The job did run, so how the other ended matters only in choosing among several.
            let after = match kind {
                "after" => After::Start,
                "afterok" if text.contains('?') => After::Ok,
                "afternotok" if text.contains('?') => After::NotOk,
                _ => After::Any,
            };
            for target in targets.split(':') {
                let (target, minutes) = target.split_once('+').unwrap_or((target, "0"));
                let delay = Span::from_mins(minutes.parse::<u32>().ok()?.into());
                let (id, task) = numbers(target)?;
                let task = task.or(self.numbers(index)?.1.filter(|_| kind == "aftercorr"));
                let named = self
                    .by_name
                    .range((id, task)..=(id, task.or(Some(u32::MAX))));
                let mut found: Vec<usize> = named.map(|(_, &other)| other).collect();
                if found.is_empty() {
                    found.push(*self.by_raw_id.get(&id).filter(|_| task.is_none())?);
                }
                all.extend(
                    found
                        .into_iter()
                        .map(|job| Dependency { job, after, delay }),
                );
            }
        }
        Some(all)
    }

    fn throttle(&self, jobs: &mut [Job], id: u64, tasks: &[usize], remarks: &mut Remarks) {
        let first = tasks[0];
        let on_line = self.lines[first]
            .get("array")
            .and_then(|range| range.split_once('%'));
        let stated = on_line.map(|(_, most)| most);
        let stated = stated.or(self
            .log
            .field(self.positions[first], SacctField::ArrayTaskThrottle));
        let stated = stated
            .and_then(|most| most.parse().ok())
            .filter(|&most| most > 0);
        let opens = tasks
            .iter()
            .map(|&task| self.eligible(task))
            .min()
            .unwrap_or_default();
        let is_held = tasks
            .iter()
            .any(|&task| jobs[task].begin > Some(opens.max(jobs[task].submit) + NOTICE));
        let shown = || {
            let at_once = tasks
                .iter()
                .filter(|&&task| self.eligible(task) <= opens + NOTICE)
                .count();
            // If its first tasks are not in the log, only the recorded runs show how many.
            let has_first = opens <= jobs[first].submit + NOTICE;
            let most = self.most_running(tasks).or(has_first.then_some(0))?;
            Some(most.max(at_once as u32))
        };
        let throttle = stated.or_else(|| is_held.then(shown).flatten());
        if throttle.is_some() {
            remarks.add(match stated {
                Some(_) => "Arrays with a stated throttle, which moves with the schedule",
                None => {
                    "Arrays whose Eligible times show a throttle, which moves with the schedule"
                }
            });
        }
        for &task in tasks {
            let job = &mut jobs[task];
            job.request.array = Some(Array::new(id, throttle));
            if throttle.is_some() {
                job.begin = job.begin.map(|_| opens).filter(|&begin| begin > job.submit);
            }
        }
    }

    fn most_running(&self, tasks: &[usize]) -> Option<u32> {
        let runs = tasks.iter().filter_map(|&task| self.run(task));
        let mut changes: Vec<(Time, i32)> = runs
            .flat_map(|(start, end)| [(start, 1), (end, -1)])
            .collect();
        changes.sort_unstable();
        let running = changes.iter().scan(0, |running, change| {
            *running += change.1;
            Some(*running as u32)
        });
        running.max()
    }

    /// A job that became eligible just as an earlier one of its user's ended depended on that one.
    fn discover_dependencies(&self, jobs: &mut [Job], remarks: &mut Remarks) {
        let is_unexplained = |index: usize, job: &Job| {
            job.begin > Some(job.submit + NOTICE)
                && !self.is_put_off(index)
                && self.lines[index].get("dependency").is_none()
        };
        let end = |(index, job): (usize, &Job)| {
            Some((job.request.user.clone(), self.run(index)?.1, index))
        };
        let mut ends: Vec<_> = jobs.iter().enumerate().filter_map(end).collect();
        ends.sort_unstable();
        for (index, job) in jobs
            .iter_mut()
            .enumerate()
            .filter(|(index, job)| is_unexplained(*index, job))
        {
            let (user, eligible) = (&job.request.user, job.begin.unwrap_or_default());
            let until = ends.partition_point(|end| (&end.0, end.1) <= (user, eligible));
            let just_before = ends[..until].iter().rev().take(100);
            let mut just_before =
                just_before.take_while(|end| end.0 == *user && eligible - end.1 <= NOTICE);
            let is_sibling = |other: usize| {
                self.numbers(other).map(|it| it.0) == self.numbers(index).map(|it| it.0)
            };
            match just_before.find(|end| end.2 < index && !is_sibling(end.2)) {
                Some(&(_, _, earlier)) => {
                    (job.begin, job.dependencies) =
                        (None, vec![Dependency::new(earlier, After::Any)]);
                    remarks.add("Jobs that became eligible as another of their user's ended, and are taken to depend on it");
                }
                None => remarks
                    .add("Jobs that became eligible late for no known reason, and keep that time"),
            }
        }
    }
}
