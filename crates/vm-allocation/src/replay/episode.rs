//! A replay that stops at each choice of a place, for an agent to make it.

use cloud_types::Time;
use node_pool::Slot;
use sim_core::Simulate;

use super::Replay;
use super::queue::Live;
use super::results::Results;
use crate::actions::{Actions, FEATURES};
use crate::error::Error;
use crate::request::Size;

/// A [`Replay`] whose places are chosen from outside. It stops whenever a request fits somewhere;
/// those that fit nowhere wait or are rejected by themselves. The replay's policy only advises.
///
/// With at most N NUMA nodes and G GPUs on a host, or G = 1 with none, the action
/// `(host × N + numa) × G + gpu` is the place whose first NUMA node and first GPU those are.
///
/// ```
/// use vm_allocation::policy::BestFit;
/// use vm_allocation::{Episode, Host, Node, Replay, Request, Settings, Size};
///
/// let hosts = Host::alike(2, &Node::new(4_000, 8_192));
/// let requests = (0..3).map(|id| Request::new(id, Size::new(3_000, 1_024)));
/// let mut episode = Episode::new(Replay::new(&hosts, requests, Box::new(BestFit), &Settings::default())?)?;
/// while let Some(action) = episode.advice() {
///     episode.act(action)?;
/// }
/// assert_eq!(episode.finish()?.summary.rejected, 1);
/// # Ok::<(), vm_allocation::Error>(())
/// ```
#[derive(Debug)]
pub struct Episode {
    replay: Replay,
    actions: Actions,
    /// `None` once the run is over.
    asked: Option<Asked>,
}

/// The request that needs a place.
#[derive(Debug)]
enum Asked {
    Arrival(Live),
    /// The first of a line of the queue.
    Waiting {
        line: usize,
        number: u64,
        size: Size,
    },
}

impl Asked {
    fn size(&self) -> &Size {
        match self {
            Self::Arrival(live) => &live.request.size,
            Self::Waiting { size, .. } => size,
        }
    }
}

/// What a step of the replay does next.
#[derive(Clone, Copy)]
enum Next {
    Open,
    RetryFrom(u64),
    Arrive,
    Close,
}

impl Episode {
    /// The columns of an observation, each from 0 to 1. Amounts are shares of the most that any
    /// host has, but `gpu_free` is of the one GPU.
    pub const FEATURES: &[&str] = &FEATURES;
    /// What [`cost`](Self::cost) measures.
    pub const COSTS: &[&str] = &[
        "rejected",
        "wait_h",
        "host_hours",
        "peak_hosts",
        "energy_kwh",
        "carbon_kg",
        "cost",
    ];

    /// Runs `replay` up to its next choice.
    ///
    /// # Errors
    ///
    /// If a step of the replay fails.
    pub fn new(replay: Replay) -> Result<Self, Error> {
        let mut episode = Self {
            actions: Actions::new(replay.allocator.pool()),
            replay,
            asked: None,
        };
        episode.run(Next::Open)?;
        Ok(episode)
    }

    /// The number of actions, and so of rows in an observation.
    pub fn actions(&self) -> usize {
        self.actions.len()
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.replay.now
    }

    /// The share of the run that is done, if the number of requests is known.
    pub fn progress(&self) -> Option<f64> {
        match self.is_over() {
            true => self.replay.progress(),
            false => self.replay.share_done(),
        }
    }

    /// Whether no choice is left.
    pub fn is_over(&self) -> bool {
        self.asked.is_none()
    }

    /// Writes a row of [`FEATURES`](Self::FEATURES) for each action, and whether it is allowed.
    /// Once the run is over they are all zero.
    ///
    /// # Panics
    ///
    /// If either output is too short.
    pub fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
        rows.fill(0.0);
        mask.fill(false);
        if let Some(asked) = &self.asked {
            (self.actions).describe(self.replay.allocator.pool(), asked.size(), rows, mask);
        }
    }

    /// The action that the replay's policy would take, unless the run is over.
    pub fn advice(&mut self) -> Option<usize> {
        let slot = self.replay.allocator.choose(self.asked.as_ref()?.size())?;
        Some(self.actions.number(slot))
    }

    /// Takes an action, and runs up to the next choice. If the action is not allowed, this returns
    /// false and changes nothing.
    ///
    /// # Errors
    ///
    /// If a step of the replay fails.
    pub fn act(&mut self, action: usize) -> Result<bool, Error> {
        let Some(slot) = self.actions.slot(action).filter(|_| !self.is_over()) else {
            return Ok(false);
        };
        let next = self.answer(Some(slot));
        self.run(next)?;
        Ok(true)
    }

    /// The total so far of one of the [`COSTS`](Self::COSTS), by its position, if it is measured.
    /// A wait counts when its request starts.
    pub fn cost(&mut self, which: usize) -> Option<f64> {
        let reading = || Some(self.replay.meter()?.reading());
        match which {
            0 => Some(self.replay.tally.rejected() as f64),
            1 => Some(self.replay.tally.total_wait_s() / 3600.0),
            2 => {
                let summary = self.replay.summary();
                Some(summary.mean_hosts_used * summary.makespan.as_hours_f64())
            }
            3 => Some(self.replay.summary().peak_hosts_used as f64),
            4 => Some(reading()?.it_energy.as_kwh()),
            5 => reading()?.carbon_kg,
            6 => reading()?.cost,
            _ => None,
        }
    }

    /// Takes the policy's advice for any choices that are left, and gives the results.
    ///
    /// # Errors
    ///
    /// If a step of the replay fails.
    pub fn finish(mut self) -> Result<Results, Error> {
        while let Some(action) = self.advice() {
            self.act(action)?;
        }
        self.replay.finish()
    }

    /// Gives the request that is asked about a place, or none.
    fn answer(&mut self, slot: Option<Slot>) -> Next {
        let next = match &self.asked {
            Some(Asked::Arrival(live)) => {
                self.replay.admit_at(live, slot);
                Next::Close
            }
            &Some(Asked::Waiting { line, number, .. }) => {
                self.replay.retry_at(line, slot);
                Next::RetryFrom(number + 1)
            }
            None => Next::Open,
        };
        self.asked = None;
        next
    }

    /// Leaves the choice to the agent, if there is one.
    #[inline]
    fn ask(&mut self, asked: Asked, is_its_turn: bool) -> Option<Next> {
        let size = self.asked.insert(asked).size();
        let has_choice = is_its_turn && self.actions.offer(self.replay.allocator.pool(), size);
        (!has_choice).then(|| self.answer(None))
    }

    fn run(&mut self, from: Next) -> Result<(), Error> {
        let mut next = Some(from);
        while let Some(part) = next {
            let replay = &mut self.replay;
            next = match part {
                Next::Open => replay.next_time().map(|time| match replay.open_step(time) {
                    true => Next::RetryFrom(0),
                    false => Next::Arrive,
                }),
                Next::RetryFrom(from) => match replay.queue.first_from(from) {
                    Some((line, live)) => {
                        let (number, size) = (live.number, live.request.size.clone());
                        self.ask(Asked::Waiting { line, number, size }, true)
                    }
                    None => Some(Next::Arrive),
                },
                Next::Arrive => match replay.take_arrival()? {
                    Some(live) => {
                        let is_open = replay.is_open();
                        self.ask(Asked::Arrival(live), is_open)
                    }
                    None => Some(Next::Close),
                },
                Next::Close => {
                    replay.close_step();
                    Some(Next::Open)
                }
            };
        }
        Ok(())
    }
}
