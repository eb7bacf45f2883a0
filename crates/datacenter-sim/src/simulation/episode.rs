//! A replay that stops at each tick, for an agent to order the migrations.

use std::fmt;

use cloud_types::{HostId, Span, Time, VmId, require};

use super::Simulation;
use crate::datacenter::Draft;
use crate::moves::{FEATURES, Pick, Stage};
use crate::workload::Workload;
use crate::{Controller, Datacenter, Error, Fleet, Results, Settings};

/// However few the hosts, there are actions for this many VMs on one.
const VMS_SHOWN: usize = 32;

/// A [`Replay`](crate::Replay) whose migrations are ordered from outside. The controller places new
/// VMs and sets the power mode, but its migrations are only advice.
///
/// At each tick the agent takes action 0 to end it, or makes a migration in three choices: the
/// source (action 1 + its id), a VM there (1 + its position among those that can move), and the
/// target (1 + its id). A VM moves at most once in a tick.
///
/// ```
/// use datacenter_sim::cloud_types::Span;
/// use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
/// use datacenter_sim::{Episode, Fleet, Settings, StaticPlacement};
///
/// let tick = Span::from_mins(5);
/// let day = Workload::new(Generator::new(8).generate(1)?, &PLANETLAB_VM_TYPES, tick)?;
/// let placement = Box::new(StaticPlacement::dvfs());
/// let mut episode = Episode::new(Fleet::planetlab(8)?, Settings::default(), placement, &day, tick)?;
/// while !episode.is_over() {
///     episode.act(0);
/// }
/// assert!(episode.finish().migrations.is_empty());
/// # Ok::<(), datacenter_sim::Error>(())
/// ```
pub struct Episode {
    simulation: Simulation<Box<dyn Controller + Send>>,
    end: Time,
    /// `None` once the run is over.
    stage: Option<Stage>,
    picks: Vec<Option<Pick>>,
    draft: Draft,
}

impl Episode {
    /// The columns of an observation, each from 0 to 4. The first four say what the row chooses.
    /// Loads and memory are shares of the row's host; means and peaks are over 30 samples; and what
    /// is `planned` counts migrations as done. `host_vms` is n / (n + 4), and `host_power` is the
    /// watts for 10 MIPS at full load.
    pub const FEATURES: &[&str] = &FEATURES;
    /// What [`cost`](Self::cost) measures. `denied` is in hours of 1,000 MIPS, and `overload_h` in
    /// hours of one host.
    pub const COSTS: &[&str] = &[
        "energy_kwh",
        "denied",
        "overload_h",
        "migrations",
        "carbon_kg",
        "cost",
    ];

    /// Runs up to the first tick. If the controller has no ticks, they are `tick` apart.
    ///
    /// # Errors
    ///
    /// As for [`Replay::new`](crate::Replay::new).
    pub fn new(
        fleet: Fleet,
        settings: Settings,
        controller: Box<dyn Controller + Send>,
        workload: &Workload,
        tick: Span,
    ) -> Result<Self, Error> {
        require(tick > Span::ZERO, "the tick interval", tick, "above 0")?;
        let picks = vec![None; 1 + fleet.host_count().max(VMS_SHOWN)];
        let settings = settings.with_sample_interval(workload.interval());
        let mut simulation = Simulation::new(fleet, settings, controller)?;
        simulation.ticks.get_or_insert((Time::ZERO + tick, tick));
        for request in workload.requests() {
            simulation.submit(request)?;
        }
        let mut episode = Self {
            simulation,
            end: workload.end(),
            stage: None,
            picks,
            draft: Draft::default(),
        };
        episode.run();
        Ok(episode)
    }

    /// The number of actions, and so of rows in an observation.
    pub fn actions(&self) -> usize {
        self.picks.len()
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.simulation.now()
    }

    /// The share of the workload's time that has passed.
    pub fn progress(&self) -> Option<f64> {
        Some((self.now() - Time::ZERO) / (self.end - Time::ZERO))
    }

    /// Whether no tick is left.
    pub fn is_over(&self) -> bool {
        self.stage.is_none()
    }

    /// Writes a row of [`FEATURES`](Self::FEATURES) for each action, and whether it is allowed.
    /// The rows of the others are zero.
    pub fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
        let outputs = rows.as_chunks_mut().0.iter_mut().zip(mask);
        for ((row, is_allowed), pick) in outputs.zip(&self.picks) {
            let describe = |(stage, pick): (Stage, Pick)| stage.describe(self.site(), pick);
            *row = self.stage.zip(*pick).map(describe).unwrap_or_default();
            *is_allowed = pick.is_some();
        }
    }

    /// The action that leads to the controller's next migration that can still be made, unless the
    /// run is over. With none, it is the first that is allowed.
    pub fn advice(&self) -> Option<usize> {
        let stage = self.stage?;
        let wanted = self.next_move(stage).and_then(|(vm, to)| match stage {
            Stage::Source => self.site().vm(vm).host().map(Pick::Host),
            Stage::Vm(_) => Some(Pick::Vm(vm)),
            Stage::Target(_) => Some(Pick::Host(to)),
        });
        let is_it =
            |pick: &Option<Pick>| pick.is_some() && wanted.is_none_or(|it| *pick == Some(it));
        self.picks.iter().position(is_it)
    }

    /// Takes an action, and runs up to the next choice. If the action is not allowed, this returns
    /// false and changes nothing.
    pub fn act(&mut self, action: usize) -> bool {
        let datacenter = &mut self.simulation.datacenter;
        match self.stage.zip(self.picks.get(action).copied().flatten()) {
            None => return false,
            Some((_, Pick::Stop)) => {
                datacenter.settle(std::mem::take(&mut self.draft));
                self.simulation.close_step(true);
                self.run();
            }
            Some((Stage::Target(vm), Pick::Host(to))) => {
                datacenter.migrate(vm, to).expect("it was checked");
                self.ask(Stage::Source);
            }
            Some((_, Pick::Host(host))) => self.ask(Stage::Vm(host)),
            Some((_, Pick::Vm(vm))) => self.ask(Stage::Target(vm)),
        }
        true
    }

    /// The total so far of one of the [`COSTS`](Self::COSTS), by its position, if it is measured.
    pub fn cost(&self, which: usize) -> Option<f64> {
        let costs = self.site().costs();
        match which {
            0 => Some(costs.bill.it_energy.as_kwh()),
            1 => Some(costs.cpu_denied / 3.6e6),
            2 => Some(costs.host_seconds_overloaded / 3600.0),
            3 => Some(costs.migrations as f64),
            4 => costs.bill.carbon_kg,
            5 => costs.bill.cost,
            _ => None,
        }
    }

    /// Takes the controller's advice for any choices that are left, and gives the results.
    pub fn finish(mut self) -> Results {
        while let Some(action) = self.advice() {
            self.act(action);
        }
        self.simulation.results()
    }

    fn site(&self) -> &Datacenter {
        &self.simulation.datacenter
    }

    /// The first of the controller's migrations that can be made, given what has been chosen.
    fn next_move(&self, stage: Stage) -> Option<(VmId, HostId)> {
        self.draft.moves.iter().copied().find(|&(vm, to)| {
            let follows = match stage {
                Stage::Source => true,
                Stage::Vm(host) => self.site().vm(vm).host() == Some(host),
                Stage::Target(chosen) => vm == chosen,
            };
            follows && self.site().check_migrate(vm, to).is_ok()
        })
    }

    fn ask(&mut self, stage: Stage) {
        let wanted = self.next_move(stage).map(|(vm, _)| vm);
        stage.offer(&self.simulation.datacenter, wanted, &mut self.picks);
        self.stage = Some(stage);
    }

    fn run(&mut self) {
        let simulation = &mut self.simulation;
        while let Some(now) = simulation.next_time().filter(|&next| next < self.end) {
            simulation.discard_events();
            if simulation.open_step(now) {
                self.draft = (simulation.datacenter).draft(|copy| simulation.controller.tick(copy));
                return self.ask(Stage::Source);
            }
            simulation.close_step(false);
        }
        simulation.run_before(self.end);
        self.stage = None;
        self.picks.fill(None);
    }
}

impl fmt::Debug for Episode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Episode")
            .field("now", &self.now())
            .field("stage", &self.stage)
            .finish_non_exhaustive()
    }
}
