//! Nodes that fail, drain, and power down and up.

use cloud_types::{Span, Time};

use super::Replay;
use super::event::{Event, Events};
use super::timers::Cause;
use crate::{Error, NodeState, Scheduler, Share, Site};

#[derive(Debug)]
pub(super) struct Machines {
    all: Vec<Machine>,
    suspend_timeout: Span,
    resume_time: Span,
}

#[derive(Clone, Debug, Default)]
struct Machine {
    /// How many outages it is in that drain it, and that kill its jobs.
    outages: [u32; 2],
    /// `Up`, or one of the states of power saving, and when that is next due to change.
    power: NodeState,
    due: Option<Time>,
    /// The state last recorded.
    shown: NodeState,
}

impl Machines {
    /// Sets the events of the site's outages, and starts every node idle at `now`.
    pub(super) fn new(
        site: &Site,
        scheduler: &Scheduler,
        events: &mut Events,
        now: Time,
    ) -> Result<Self, Error> {
        for outage in &site.outages {
            let node = (scheduler.node_named(&outage.node)).ok_or_else(|| Error::Unknown {
                owner: "an outage".to_owned(),
                kind: "node",
                name: outage.node.clone(),
            })?;
            if outage.end >= outage.start && outage.end > now {
                events.push(
                    outage.start.max(now),
                    Event::OutageStart(node, outage.kills),
                );
                events.push(outage.end, Event::OutageEnd(node, outage.kills));
            }
        }
        let machine = |node| {
            let due = scheduler.suspend_time(node).map(|idle| now + idle);
            due.inspect(|&due| events.push(due, Event::Power(node)));
            Machine {
                due,
                ..Machine::default()
            }
        };
        let saving = site.power_saving.clone().unwrap_or_default();
        Ok(Self {
            all: (0..site.nodes.len()).map(machine).collect(),
            suspend_timeout: saving.suspend_timeout,
            resume_time: saving.resume_time,
        })
    }
}

impl Replay {
    /// Puts a node in one more outage, or one fewer.
    pub(super) fn change_service(&mut self, node: usize, kills: bool, change: i32) {
        let outages = &mut self.machines.all[node].outages;
        outages[usize::from(kills)] = outages[usize::from(kills)].saturating_add_signed(change);
        let in_service = *outages == [0, 0];
        self.scheduler.set_in_service(node, in_service);
        if kills && change > 0 {
            let jobs: Vec<usize> = self.scheduler.jobs_on(node).collect();
            jobs.into_iter().for_each(|job| self.kill(job));
        }
        self.show(node);
        self.note(if in_service {
            Cause::Arrival
        } else {
            Cause::Other
        });
    }

    /// Takes a node to its next state of power, if that is still due.
    pub(super) fn step_power(&mut self, node: usize) {
        let machine = &self.machines.all[node];
        if machine.due != Some(self.now) {
            return;
        }
        match machine.power {
            NodeState::PoweringUp => {
                self.set_power(node, NodeState::Up, None);
                self.note_if_idle(node);
            }
            NodeState::PoweringDown => {
                self.scheduler.power_down(node, true);
                self.set_power(node, NodeState::PoweredDown, None);
                self.note(Cause::Other);
            }
            _ => {
                self.scheduler.power_down(node, false);
                self.set_power(
                    node,
                    NodeState::PoweringDown,
                    Some(self.machines.suspend_timeout),
                );
            }
        }
    }

    /// Notes that nodes have been given to a job.
    pub(super) fn wake(&mut self, shares: &[Share]) {
        for &Share { node, .. } in shares {
            match self.machines.all[node].power {
                NodeState::PoweringUp => {}
                NodeState::PoweredDown => {
                    self.set_power(node, NodeState::PoweringUp, Some(self.machines.resume_time));
                }
                _ => self.machines.all[node].due = None,
            }
        }
    }

    /// Starts the clocks of the nodes that a job has left empty.
    pub(super) fn note_idle_nodes(&mut self, job: usize) {
        let shares = self.schedule.jobs[job]
            .run
            .iter()
            .flat_map(|run| &run.shares);
        let sleepers = shares.filter(|share| self.scheduler.suspend_time(share.node).is_some());
        for node in sleepers.map(|share| share.node).collect::<Vec<_>>() {
            self.note_if_idle(node);
        }
    }

    fn note_if_idle(&mut self, node: usize) {
        let is_up = self.machines.all[node].power == NodeState::Up;
        if is_up && self.scheduler.jobs_on(node).next().is_none() {
            self.set_power(node, NodeState::Up, self.scheduler.suspend_time(node));
        }
    }

    fn set_power(&mut self, node: usize, power: NodeState, lasts: Option<Span>) {
        let machine = &mut self.machines.all[node];
        (machine.power, machine.due) = (power, lasts.map(|span| self.now + span));
        if let Some(due) = machine.due {
            self.events.push(due, Event::Power(node));
        }
        self.show(node);
    }

    fn show(&mut self, node: usize) {
        let machine = &mut self.machines.all[node];
        let state = match (machine.outages, machine.power) {
            ([_, down], _) if down > 0 => NodeState::Down,
            ([drains, _], NodeState::Up) if drains > 0 => NodeState::Drained,
            (_, power) => power,
        };
        if std::mem::replace(&mut machine.shown, state) != state {
            self.schedule.states.push((self.now, node, state));
        }
    }
}
