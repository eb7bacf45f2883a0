//! Stretches of the requests as episodes, in which an agent chooses each place.

use std::ops::Range;
use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Live, Metric, from_table};
use vm_allocation::{Episode, Request, WhenFull};

use super::prepare::Setup;
use super::present;
use super::run::{self, Chosen, Finished, SHAPE};
use crate::parts::learning::{self, Player, Rules, Shape, Source};

const WAITING: Shape = Shape {
    reward: &[("wait_h", 1.0)],
    ..SHAPE
};

const METERED: [&str; 3] = ["energy_kwh", "carbon_kg", "cost"];

struct Trace {
    setup: Setup,
    requests: Arc<Vec<Request>>,
}

pub(crate) fn source(keys: toml::Table, context: &Context) -> Result<Box<dyn Source>, Error> {
    let setup = Setup::new(from_table(keys)?, context)?;
    let requests: Result<_, _> = setup.requests.stream().collect();
    let requests = Arc::new(requests.map_err(Error::failed)?);
    Ok(Box::new(Trace { setup, requests }))
}

impl Source for Trace {
    fn shape(&self) -> &'static Shape {
        match self.setup.rules.when_full {
            WhenFull::Reject => &SHAPE,
            _ => &WAITING,
        }
    }

    fn rows(&self) -> usize {
        self.requests.len()
    }

    fn time_of(&self, row: usize) -> Span {
        self.requests[row].arrival - Time::ZERO
    }

    fn start(
        &self,
        rows: Range<usize>,
        rules: &Rules,
        only: Option<&[(usize, f64)]>,
        context: &Context,
    ) -> Result<Box<dyn learning::Episode>, Error> {
        let teacher = rules.teacher.as_deref().unwrap_or(SHAPE.teacher);
        let chosen = context.build("teacher", teacher, |choice| run::build(choice, &self.setup))?;
        let mut rules = self.setup.rules.clone();
        if let Some(costs) = only {
            // What neither decides nor is paid for need not be measured.
            let is_paid = |&(which, _): &(usize, f64)| METERED.contains(&SHAPE.costs[which]);
            let is_needed = chosen.shifting.is_some() || costs.iter().any(is_paid);
            rules.meter = (rules.meter).filter(|meter| is_needed || meter.power_cap().is_some());
            rules.mix = None;
        }
        if rules.warm_up > Span::ZERO && rows.start > 0 {
            rules.warm_up += self.time_of(rows.start);
        }
        if rules.warm_up > self.time_of(rows.end - 1) {
            return Err(learning::all_warm_up(&rows));
        }
        let requests = Arc::clone(&self.requests);
        let stream = Box::new(rows.map(move |row| Ok(requests[row].clone())));
        let replay = run::replay(&self.setup, stream, rules, chosen)?;
        Ok(Box::new(Episode::new(replay).map_err(Error::failed)?))
    }

    fn metrics(
        &self,
        _: Range<usize>,
        episode: Box<dyn learning::Episode>,
    ) -> Result<Vec<Metric>, Error> {
        let run = (String::new(), finish(learning::downcast(episode), false)?);
        Ok(present::findings(&self.setup, vec![run])?
            .runs
            .remove(0)
            .metrics)
    }
}

fn finish(episode: Episode, shifts: bool) -> Result<Finished, Error> {
    let results = episode.finish().map_err(Error::failed)?;
    Ok(Finished { results, shifts })
}

/// The whole run of a policy, or of an agent in its place.
pub(super) fn start(
    setup: &Arc<Setup>,
    label: &str,
    (chosen, agent): Player<Chosen>,
) -> Result<Live<Finished>, Error> {
    let Some(agent) = agent else {
        return run::start(setup, label, chosen);
    };
    let shifts = chosen.shifting.is_some();
    let replay = run::replay(setup, setup.requests.stream(), setup.rules.clone(), chosen)?;
    let episode = Episode::new(replay).map_err(Error::failed)?;
    Ok(learning::play(
        (label, agent),
        (episode, &SHAPE),
        move |episode| finish(episode, shifts),
    ))
}
