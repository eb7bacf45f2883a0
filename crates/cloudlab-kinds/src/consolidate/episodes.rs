//! Stretches of time as episodes, in which an agent orders the migrations.

use std::iter::successors;
use std::ops::Range;
use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Live, Metric, from_table};
use datacenter_sim::workload::Workload;
use datacenter_sim::{Constraints, Episode, Fleet, Settings};
use power_model::{Signal, Tariff};

use super::prepare::Setup;
use super::present;
use super::run::{self, Finished, Policy, SHAPE};
use crate::parts::learning::{self, Player, Rules, Shape, Source};

pub(crate) fn source(keys: toml::Table, context: &Context) -> Result<Box<dyn Source>, Error> {
    Ok(Box::new(Setup::new(from_table(keys)?, context)?))
}

impl Source for Setup {
    fn shape(&self) -> &'static Shape {
        &SHAPE
    }

    fn rows(&self) -> usize {
        self.workload.intervals()
    }

    fn time_of(&self, row: usize) -> Span {
        self.workload.interval() * row as i64
    }

    fn start(
        &self,
        rows: Range<usize>,
        rules: &Rules,
        _: Option<&[(usize, f64)]>,
        context: &Context,
    ) -> Result<Box<dyn learning::Episode>, Error> {
        let teacher = rules.teacher.as_deref().unwrap_or(SHAPE.teacher);
        let teacher = context.build("teacher", teacher, |it| run::build(it, self, context))?;
        if rows.len() == self.rows() {
            return Ok(Box::new(episode(
                self,
                teacher,
                self.physics.clone(),
                &self.workload,
            )?));
        }
        let [from, to] = [rows.start, rows.end].map(|row| Time::ZERO + self.time_of(row));
        let (workload, physics) = cut(self, from..to.min(self.workload.end()))?;
        if physics.warm_up >= to - from {
            return Err(learning::all_warm_up(&rows));
        }
        Ok(Box::new(episode(self, teacher, physics, &workload)?))
    }

    fn metrics(
        &self,
        _: Range<usize>,
        episode: Box<dyn learning::Episode>,
    ) -> Result<Vec<Metric>, Error> {
        let run = (String::new(), finish(learning::downcast(episode)));
        Ok(present::findings(self, vec![run])?.runs.remove(0).metrics)
    }
}

/// The VMs, their rules and the tariffs of a `window`, on a clock that starts with it.
fn cut(setup: &Setup, window: Range<Time>) -> Result<(Workload, Settings), Error> {
    let (interval, mut physics) = (setup.workload.interval(), setup.physics.clone());
    let (mut ids, mut vms) = (Vec::new(), Vec::new());
    for (id, (trace, size)) in setup.workload.vms().iter().enumerate() {
        if let Some(part) = trace.cut(window.clone(), interval).map_err(Error::failed)? {
            ids.push(id);
            vms.push((part, *size));
        }
    }
    let workload = Workload::with_types(vms, interval).map_err(|_| {
        let Range { start, end } = window;
        Error::setting("length", format!("no VM is there from {start} to {end}"))
    })?;
    physics.constraints = physics.constraints.map(|all| {
        let vms = ids.iter().map_while(|&id| all.vms.get(id).cloned());
        Arc::new(Constraints::new(all.hosts.clone(), vms.collect()))
    });
    let moved = |signal: &Signal| {
        let tariff = signal.tariff();
        let steps = successors(Some(window.start), |&time| tariff.next_step(time));
        let steps = steps.take_while(|&time| time < window.end);
        let steps = steps.map(|time| (Time::ZERO + (time - window.start), tariff.at(time)));
        Tariff::series(steps).map_err(Error::failed)
    };
    if let Some(price) = setup.physics.meter.price() {
        physics.meter = physics.meter.with_price(moved(price)?);
    }
    if let Some(carbon) = setup.physics.meter.carbon() {
        physics.meter = physics.meter.with_carbon(moved(carbon)?);
    }
    Ok((
        workload.lasting_until(Time::ZERO + (window.end - window.start)),
        physics,
    ))
}

fn episode(
    setup: &Setup,
    teacher: Policy,
    physics: Settings,
    workload: &Workload,
) -> Result<Episode, Error> {
    let Policy::Physical(controller) = teacher else {
        let cause = "an agent cannot act under the cloudsim rules; use the physical rules";
        return Err(Error::setting("rules", cause));
    };
    let tick = (setup.settings.tick_interval).unwrap_or(setup.settings.sample_interval);
    Episode::new(
        Fleet::clone(&setup.fleet),
        physics,
        controller,
        workload,
        tick,
    )
    .map_err(|error| Error::setting("policies", error))
}

fn finish(episode: Episode) -> Finished {
    Finished {
        results: episode.finish(),
        consolidates: true,
    }
}

/// The whole run of a policy, or of an agent in its place.
pub(super) fn start(
    setup: &Arc<Setup>,
    label: &str,
    (policy, agent): Player<Policy>,
) -> Result<Live<Finished>, Error> {
    let Some(agent) = agent else {
        return run::start(setup, label, policy);
    };
    let episode = episode(setup, policy, setup.physics.clone(), &setup.workload)?;
    let name = label.to_owned();
    Ok(learning::play(
        (label, agent),
        (episode, &SHAPE),
        move |episode| {
            let finished = finish(episode);
            run::check_every_vm_ran(&name, &finished).map(|()| finished)
        },
    ))
}
