//! The solver's settings, and the order in which it tries things.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::budget::{Budget, StopFlag};
use crate::greedy::largest_first;
use crate::model::Model;
use crate::packing::Packing;
use crate::record::Record;
use crate::repack::{Repacking, closest_to};
use crate::{Error, Greedy, Problem, Proof, Solution, exact, genetic};

/// How long repacking looks near the current placement before it tries a fresh one.
const NEARBY_STEPS: u64 = 200_000;

/// Finds a cheap placement.
///
/// It starts from the best [`Greedy`] placement and keeps that unless it finds a cheaper one, so
/// ties go to the hosts that come first. It stops at the lower bound, or when its steps run out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Solver {
    seed: u64,
    crossover: bool,
    relaxations: bool,
    steps: Option<u64>,
    time_limit: Option<Duration>,
    stop: Option<StopFlag>,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            seed: 0,
            crossover: true,
            relaxations: true,
            steps: None,
            time_limit: None,
            stop: None,
        }
    }
}

impl Solver {
    /// The steps allowed when neither steps nor a time limit is set.
    pub const DEFAULT_STEPS: u64 = 2_000_000;

    /// Sets the seed of the search. The default is 0.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets how much work the search may do after its greedy start. A step is a fixed amount of
    /// work, roughly a microsecond's: allow about 200 for a request inside a simulation.
    #[must_use]
    pub fn with_steps(mut self, steps: u64) -> Self {
        self.steps = Some(steps);
        self
    }

    /// Stops the search by the wall clock, so that results may differ from run to run. Steps are
    /// then unlimited unless they are set too.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = Some(limit);
        self
    }

    /// Ends the search soon after `flag` is set, from any thread, with the best placement so far.
    /// If there is none yet, [`solve`](Self::solve) gives [`Error::NoneFound`]. A flag that is
    /// never set changes nothing. Solvers are equal only if they share their flag.
    #[must_use]
    pub fn with_stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.stop = Some(StopFlag(flag));
        self
    }

    /// Turns crossover off or on, to measure what it adds. It is on by default.
    #[must_use]
    pub fn with_crossover(mut self, on: bool) -> Self {
        self.crossover = on;
        self
    }

    /// Turns off or on the linear relaxations that seed the population and tighten the bound, to
    /// measure what they add. They are on by default.
    #[must_use]
    pub fn with_relaxations(mut self, on: bool) -> Self {
        self.relaxations = on;
        self
    }

    /// Places every VM.
    ///
    /// # Errors
    ///
    /// [`Error::Impossible`] if there is proved to be no placement, and [`Error::NoneFound`] if
    /// the search ends without one.
    pub fn solve(&self, problem: &Problem) -> Result<Solution, Error> {
        self.solve_with_progress(problem, |_| {})
    }

    /// As [`solve`](Self::solve), calling `progress` now and then with the share of the steps or
    /// of the time that is gone.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn solve_with_progress(
        &self,
        problem: &Problem,
        mut progress: impl FnMut(f64),
    ) -> Result<Solution, Error> {
        let mut budget = self.budget();
        let model = Model::new(problem);
        self.search(&model, &mut budget, &mut progress)?
            .into_solution(&model, &budget)
    }

    /// Improves on `current`, the host of each VM, moving at most `max_migrations` of them.
    ///
    /// The lower bound takes no account of that limit. Only the final placement is checked: two VMs
    /// may have to change places, which takes a spare host or a pause.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidStart`] if `current` fails [`Problem::check`].
    pub fn repack(
        &self,
        problem: &Problem,
        current: &[usize],
        max_migrations: usize,
    ) -> Result<Solution, Error> {
        self.repack_with_progress(problem, current, max_migrations, |_| {})
    }

    /// As [`repack`](Self::repack), calling `progress` now and then with the share of the steps or
    /// of the time that is gone.
    ///
    /// # Errors
    ///
    /// As for [`repack`](Self::repack).
    pub fn repack_with_progress(
        &self,
        problem: &Problem,
        current: &[usize],
        max_migrations: usize,
        mut progress: impl FnMut(f64),
    ) -> Result<Solution, Error> {
        problem.check(current).map_err(Error::InvalidStart)?;
        let mut budget = self.budget();
        let model = Model::new(problem);
        let mut record = Record::new(&model)?;
        record.offer(&Packing::of(&model, current), &budget);
        if max_migrations == 0 {
            return record.into_solution(&model, &budget);
        }
        let is_free = max_migrations >= model.vms();
        let end = if is_free { NEARBY_STEPS } else { u64::MAX };
        Repacking::new(&model, current, max_migrations, self.seed, &mut budget).improve(
            &mut record,
            end,
            &mut progress,
        );
        // With so much freedom, a placement made afresh may be within reach.
        if max_migrations >= model.vms() / 2 && !record.is_optimal() && !budget.is_spent() {
            let fresh = self.search(&model, &mut budget, &mut progress)?;
            record.bound = fresh.bound;
            if let Some(best) = fresh.best {
                let packing = closest_to(&model, &best, current);
                let hosts = packing.host_of().iter().zip(current);
                if hosts.filter(|(new, old)| new != old).count() <= max_migrations {
                    record.offer(&packing, &budget);
                }
            }
        }
        record.into_solution(&model, &budget)
    }

    /// Tries the greedy methods, then every arrangement if there are few, then evolution.
    fn search(
        &self,
        model: &Model,
        budget: &mut Budget,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Record, Error> {
        let mut record = Record::new(model)?;
        let order = largest_first(model);
        for method in Greedy::ALL {
            let is_over = budget.is_stopped() || (record.best.is_some() && budget.is_late());
            if record.is_optimal() || is_over {
                return Ok(record);
            }
            if let Some(packing) = method.pack(model, &order, budget) {
                record.offer(&packing, budget);
            }
        }
        if !record.is_optimal() && model.vms() <= exact::MAX_VMS {
            let verdict = exact::search(model, &order, record.cost, record.bound, budget);
            if let Some(packing) = &verdict.better {
                record.offer(packing, budget);
            }
            match (verdict.complete, &record.best) {
                (true, None) => return Err(Error::Impossible(Proof::Exhausted)),
                (true, Some(_)) => record.bound = record.cost,
                (false, _) => {}
            }
        }
        if !record.is_optimal() && !budget.is_spent() {
            let settings = genetic::Settings {
                seed: self.seed,
                crossover: self.crossover,
                relaxations: self.relaxations,
            };
            genetic::evolve(model, settings, &mut record, budget, progress);
            record.best = record.best.map(|best| model.on_first_hosts(&best));
        }
        Ok(record)
    }

    fn budget(&self) -> Budget {
        let unset = if self.time_limit.is_some() {
            u64::MAX
        } else {
            Self::DEFAULT_STEPS
        };
        Budget::new(self.steps.unwrap_or(unset), self.time_limit).with_stop_flag(self.stop.clone())
    }
}
