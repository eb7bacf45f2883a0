//! Jobs with deadlines on a site, and holding them for better hours.
//!
//! Slurm books nothing for a job that is not yet eligible. So the hours are chosen on a pool of the
//! site's CPUs, and each job that is held there gets `--begin`, or becomes a chain if it pauses.

use std::sync::Arc;

use cloud_types::{JobId, Span};
use cloudlab_core::{Error, Metric};
use job_sched::{Backfill, OwnedReplay, Policy, Shifting, Simulate, Slice, Terms};
use power_model::{Signal, Tariff};
use slurm_model::{After, Dependency, Job, Site};

use super::served::{Replayed, View};
use super::setup::Setup;
use crate::parts::shifting::deadline_metrics;

/// A job is planned to end this long before its deadline, since Slurm starts jobs by timers.
const MARGIN: Span = Span::from_mins(5);

/// Each job of a replay as the pool sees it, and its terms. One that is tied to another has none.
fn pooled(setup: &Setup, replayed: &Replayed) -> (Vec<cloud_types::Job>, Vec<Terms>) {
    let mut is_tied = vec![false; replayed.jobs.len()];
    for (index, job) in replayed.jobs.iter().enumerate() {
        is_tied[index] |= !job.dependencies.is_empty()
            || job.request.reservation.is_some()
            || job.request.array.is_some_and(|it| it.throttle.is_some());
        (job.dependencies.iter()).for_each(|other| is_tied[other.job] = true);
    }
    let pool = |(index, job): (usize, &Job)| {
        let (position, shape) = (replayed.positions[index], &job.request.shape);
        let (logged, run) = (setup.jobs.logged(position), job.run_time);
        let asked = shape.tasks.saturating_mul(shape.cpus_per_task).max(1);
        let held = setup.jobs.log.as_ref().map_or(0, |_| logged.width);
        let [run, limit] = [run, job.request.time_limit.unwrap_or(run)]
            .map(|span| span.clamp(Span::from_secs(1), Span::from_days(3650)));
        let mut pooled = cloud_types::Job::new(JobId(index as u64), logged.submit, run)
            .with_estimate(limit)
            .with_width(asked.max(held));
        let mut terms = setup.deadlines.terms(position, &pooled);
        pooled.submit = job.begin.unwrap_or(job.submit).max(job.submit);
        let moved = |deadline| deadline + (pooled.submit - logged.submit);
        terms.deadline = terms.deadline.filter(|_| !is_tied[index]).map(moved);
        (pooled, terms)
    };
    replayed.jobs.iter().enumerate().map(pool).unzip()
}

/// The jobs with their deadlines and, under `shifting`, held.
pub(super) fn with_deadlines(
    setup: &Setup,
    site: &Site,
    mut replayed: Replayed,
    shifting: Option<&Shifting>,
) -> Result<Replayed, Error> {
    if setup.deadlines.is_empty() {
        return Ok(replayed);
    }
    let (mut jobs, terms) = pooled(setup, &replayed);
    replayed.deadlines = Arc::new((jobs.clone(), terms.into()));
    let Some(mut shifting) = shifting.cloned() else {
        return Ok(replayed);
    };
    let with_margin = |mut terms: Terms| {
        terms.deadline = terms.deadline.map(|deadline| deadline - MARGIN);
        terms
    };
    shifting.terms = replayed
        .deadlines
        .1
        .iter()
        .copied()
        .map(with_margin)
        .collect();
    let cpus = (site.nodes.iter()).fold(0_u32, |cpus, node| cpus.saturating_add(node.cpus));
    (jobs.iter_mut()).for_each(|job| job.width = job.width.min(cpus));
    let policy = Policy::default().with_backfill(Backfill::Easy);
    let replay = OwnedReplay::new(Arc::new(jobs), cpus, policy);
    let replay = replay.and_then(|replay| replay.with_shifting(shifting));
    let Ok(plan) = replay.map_err(Error::failed)?.finish();
    let schedule = plan.schedule();
    let mut slices = Vec::from_iter(schedule.slices().filter(|it| plan.was_booked(it.job)));
    slices.sort_by_key(|slice| slice.job);
    let mut jobs = replayed.jobs.to_vec();
    replayed.is_held = vec![false; jobs.len()];
    for own in slices.chunk_by(|a, b| a.job == b.job) {
        if own.len() > 1 || own[0].start > replayed.deadlines.0[own[0].job].submit {
            hold(&mut jobs, &mut replayed, own);
        }
    }
    replayed.jobs = jobs.into();
    Ok(replayed)
}

/// Makes the job of these `slices` begin with the first, and adds a part for each of the others.
fn hold(jobs: &mut Vec<Job>, replayed: &mut Replayed, slices: &[Slice]) {
    let (index, mut rest) = (slices[0].job, jobs[slices[0].job].clone());
    for (number, slice) in slices.iter().enumerate() {
        let (mut part, length) = (rest.clone(), slice.end - slice.start);
        part.begin = Some(slice.start);
        if number + 1 < slices.len() {
            (part.run_time, part.request.time_limit) = (length, Some(length));
            rest.run_time -= length;
            rest.request.time_limit = rest.request.time_limit.map(|limit| limit - length);
        }
        let at = if number == 0 {
            (jobs[index], replayed.is_held[index]) = (part, true);
            index
        } else {
            jobs.push(part);
            replayed.is_held.push(true);
            replayed.positions.push(replayed.positions[index]);
            jobs.len() - 1
        };
        rest.dependencies = vec![Dependency::new(at, After::Any)];
    }
}

/// `late` and `interruptions`, if any job has a deadline.
pub(super) fn metrics(view: &View) -> Vec<Metric> {
    let (replayed, terms) = (view.replayed, &view.replayed.deadlines.1);
    if terms.is_empty() {
        return Vec::new();
    }
    let late = view.measured().filter(|it| {
        let times = it.times.ok().zip(terms[it.index].deadline);
        times.is_some_and(|(times, deadline)| times.end > deadline)
    });
    let parts = replayed.whole..replayed.is_held.len();
    let pauses =
        parts.filter(|&part| replayed.is_held[part] && view.served[view.owners[part]].is_measured);
    deadline_metrics(late.count() as u64, pauses.count() as u64).into()
}

/// What is needed of a run to tell the most that it could save.
pub(super) struct Bound {
    /// Each one's width is the most watts that it could add.
    jobs: Vec<cloud_types::Job>,
    terms: Arc<[Terms]>,
}

impl Bound {
    pub(super) fn new(site: &Site, replayed: &Replayed) -> Self {
        let (mut per_cpu, mut per_gpu) = (0.0_f64, 0.0_f64);
        for node in &site.nodes {
            if let Some(power) = &node.power {
                let rise = power.curve[power.curve.len() - 1] - power.curve[0];
                per_cpu = per_cpu.max(rise.0 / f64::from(node.cpus));
                per_gpu = per_gpu.max(power.per_gpu.0);
            }
        }
        let (mut jobs, terms) = (*replayed.deadlines).clone();
        for (pooled, job) in jobs.iter_mut().zip(&*replayed.jobs) {
            let shape = &job.request.shape;
            let gpus = shape
                .gpus
                .as_ref()
                .map_or(0.0, |gpus| f64::from(gpus.count));
            let gpus = gpus * f64::from(shape.nodes.unwrap_or(1));
            pooled.width = (per_cpu * f64::from(pooled.width) + per_gpu * gpus).ceil() as u32;
        }
        Self { jobs, terms }
    }

    /// Under `tariff`, before PUE.
    pub(super) fn saving(&self, setup: &Setup, tariff: &Tariff) -> f64 {
        let mut shifting = Shifting::new(Signal::new(tariff.clone()), Arc::clone(&self.terms));
        shifting.origin = setup.jobs.period.origin;
        shifting.saving_bound(&self.jobs, setup.jobs.measurement) / 1000.0
    }
}
