//! One policy on one site, under each seed. A policy is `slurm` or `slurm+ORDER`, perhaps with
//! `+shift` or `+delay`.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cloudlab_core::{Choice, Context, Error, Live, Policies, Table};
use job_sched::{QueueOrder, Shifting};
use slurm_model::{Replay, Schedule, Simulate, Site};

use super::charts::Drawn;
use super::figures::Figures;
use super::job_table;
use super::keys::Keys;
use super::served::{Replayed, View};
use super::setup::Setup;
use super::shifted::{self, Bound};
use super::what_if::{NAME, WhatIf};
use crate::parts::checks::out_of_range;

const MAX_SEEDS: u32 = 1000;
/// With more jobs than this, a comparison takes fewer seeds.
const MANY_JOBS: usize = 20_000;

pub(super) struct Rules {
    site_index: usize,
    site: Site,
    what_if: WhatIf,
    shifting: Option<Shifting>,
    /// Each seed, with a fresh order if one takes the place of the priority.
    seeds: Vec<(u64, Option<Box<dyn QueueOrder>>)>,
}

/// What is kept of a run.
pub(super) struct Kept {
    pub(super) site_index: usize,
    /// Whether it is the first site just as it ran the log.
    pub(super) is_twin: bool,
    pub(super) has_order: bool,
    pub(super) shifts: bool,
    pub(super) bound: Bound,
    pub(super) figures: Figures,
    /// How many jobs its time limit made chains of, under the first seed.
    pub(super) chains: usize,
    /// The first seed's jobs and charts, if detail is wanted.
    pub(super) detail: Option<(Table, Drawn)>,
}

pub(super) fn prepare(
    setup: &Setup,
    keys: &Keys,
    context: &Context,
) -> Result<Vec<(String, Rules)>, Error> {
    let usual = Policies::of(&[NAME]);
    let policies = keys.policies.as_ref().unwrap_or(&usual);
    let seeds = keys.seeds.map(NonZeroU32::get).unwrap_or(
        match setup.sites.len() * policies.labels().count() {
            1 => 1,
            _ if setup.shared.len() > MANY_JOBS => 4,
            _ => 10,
        },
    );
    if seeds > MAX_SEEDS {
        return Err(out_of_range("seeds", seeds, "at most 1000"));
    }
    let seed = |number: u32| context.streams().seed().wrapping_add(number.into());
    let mut runs = Vec::new();
    for (site_index, named) in setup.sites.iter().enumerate() {
        let built = context.build_each(policies, |choice| {
            let meter = setup.energy.as_ref().map(|energy| &energy.1);
            let (name, shifting) =
                (setup.deadlines).timing(choice, meter, setup.jobs.period.origin)?;
            let order = order_named(choice, name)?;
            let with_order = |number| {
                Ok((
                    seed(number),
                    order.map(|name| choice.build(name)).transpose()?,
                ))
            };
            Ok((
                *choice.build::<WhatIf>(NAME)?,
                shifting,
                (0..seeds).map(with_order).collect::<Result<_, Error>>()?,
            ))
        })?;
        for (label, (what_if, shifting, seeds)) in built {
            let (what_if, mut site) = (what_if.on_top_of(&keys.what_if), setup.site(site_index)?);
            what_if.check(&setup.jobs.workload)?;
            what_if.change_site(&mut site, setup.jobs.period, context)?;
            let label = if setup.sites.len() > 1 {
                format!("{}/{label}", named.name)
            } else {
                label
            };
            runs.push((
                label,
                Rules {
                    site_index,
                    site,
                    what_if,
                    shifting,
                    seeds,
                },
            ));
        }
    }
    let has_resume_time = runs.iter().any(|run| run.1.what_if.resume_time.is_some());
    if has_resume_time && runs.iter().all(|run| run.1.site.power_saving.is_none()) {
        let cause = "no node is ever powered down; give `power_down_after` too";
        return Err(Error::setting("resume_time", cause));
    }
    Ok(runs)
}

fn order_named<'a>(choice: &Choice, name: &'a str) -> Result<Option<&'a str>, Error> {
    let parts = name.split_once('+').map(|(a, b)| (a.trim(), b.trim()));
    match parts {
        None if name == NAME => Ok(None),
        Some((NAME, order) | (order, NAME)) => Ok(Some(order)),
        _ => Err(choice.error(
            "on a site, a policy is `slurm`, or has a queue order as `slurm+k-backfill` does",
        )),
    }
}

/// The first seed is the one that can be stepped. The others follow when it ends.
pub(super) fn start(setup: &Arc<Setup>, label: &str, rules: Rules) -> Result<Live<Kept>, Error> {
    let Rules {
        site_index,
        site,
        what_if,
        shifting,
        seeds,
    } = rules;
    let has_order = seeds[0].1.is_some();
    let mut seeds = seeds.into_iter();
    let (replay, replayed) = begin(
        setup,
        site_index,
        &site,
        (&what_if, shifting.as_ref()),
        seeds.next().expect("there is a seed"),
    )?;
    let (setup, label) = (Arc::clone(setup), label.to_owned());
    Ok(Live::new(
        replay,
        Error::failed,
        move |schedule: Schedule| {
            let view = View::new(&setup, &site, &replayed, &schedule);
            let mut kept = Kept {
                site_index,
                is_twin: site_index == 0
                    && !has_order
                    && shifting.is_none()
                    && what_if.is_as_recorded(),
                has_order,
                shifts: shifting.is_some(),
                bound: Bound::new(&site, &replayed),
                figures: Figures::default(),
                chains: view.owners[replayed.whole..]
                    .chunk_by(|a, b| a == b)
                    .count(),
                detail: setup
                    .detail
                    .then(|| (job_table::table(&view), Drawn::new(&label, &view))),
            };
            kept.figures.add(&view)?;
            drop(view);
            drop((schedule, replayed));
            for seed in seeds {
                let (mut replay, replayed) = begin(
                    &setup,
                    site_index,
                    &site,
                    (&what_if, shifting.as_ref()),
                    seed,
                )?;
                while let Ok(Some(_)) = Simulate::step(&mut replay) {
                    if setup.stop.load(Ordering::Relaxed) {
                        return Err(Error::Cancelled);
                    }
                }
                let schedule = Simulate::finish(replay).map_err(Error::failed)?;
                kept.figures
                    .add(&View::new(&setup, &site, &replayed, &schedule))?;
            }
            Ok(kept)
        },
    ))
}

fn begin(
    setup: &Setup,
    site_index: usize,
    site: &Site,
    (what_if, shifting): (&WhatIf, Option<&Shifting>),
    (seed, order): (u64, Option<Box<dyn QueueOrder>>),
) -> Result<(Replay, Replayed), Error> {
    let workload = &setup.jobs.workload;
    let replayed = match what_if.change_jobs(workload, seed) {
        Some((changed, whole)) => Replayed {
            jobs: changed.jobs.into(),
            positions: changed.positions,
            whole,
            deadlines: Arc::default(),
            is_held: Vec::new(),
        },
        None => Replayed {
            jobs: Arc::clone(&setup.shared),
            positions: workload.positions.clone(),
            whole: setup.shared.len(),
            deadlines: Arc::default(),
            is_held: Vec::new(),
        },
    };
    let replayed = shifted::with_deadlines(setup, site, replayed, shifting)?;
    let replay =
        Replay::new(site, Arc::clone(&replayed.jobs), seed).map_err(|error| match error {
            slurm_model::Error::Job { job, fault } => {
                let position = replayed.positions[job];
                let name = setup
                    .jobs
                    .name(position)
                    .map_or(setup.jobs.logged(position).id.to_string(), str::to_owned);
                Error::setting("trace", format!("job {name} {fault}"))
            }
            _ => Error::setting("site", format!("{}: {error}", setup.sites[site_index].name)),
        })?;
    let replay = match order {
        Some(order) => replay.with_order(order),
        None => replay,
    };
    Ok((replay, replayed))
}
