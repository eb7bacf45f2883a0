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
use crate::sorted::Sorted;
use crate::{Error, Greedy, Problem, Proof, Solution, exact, genetic, plain};

/// How long repacking looks near the current placement before it tries a fresh one.
const NEARBY_STEPS: u64 = 200_000;

/// A placement to start from, and how many VMs may leave it.
#[derive(Clone, Copy)]
struct Start<'a> {
    current: &'a [usize],
    max_migrations: usize,
}

impl Start<'_> {
    /// Whether there is so much freedom that a placement made afresh may be within reach.
    fn is_loose(self) -> bool {
        self.max_migrations > 0 && self.max_migrations >= self.current.len() / 2
    }

    /// Offers the arrangement of `fresh` that moves the fewest VMs, if that is few enough.
    fn offer(self, model: &Model, fresh: &[usize], record: &mut Record, budget: &Budget) {
        let packing = closest_to(model, fresh, self.current);
        let hosts = packing.host_of().iter().zip(self.current);
        if hosts.filter(|(new, old)| new != old).count() <= self.max_migrations {
            record.offer(&packing, budget);
        }
    }
}

/// Finds a cheap placement, with a hybrid of a genetic algorithm, local search and relaxations.
///
/// It starts from the best [`Greedy`] placement and keeps that unless it finds a cheaper one, so
/// ties go to the hosts that come first. It stops at the lower bound, or when its steps run out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Solver {
    seed: u64,
    crossover: bool,
    relaxations: bool,
    sorting: bool,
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
            sorting: false,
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
    /// then unlimited unless they are set too. The greedy start is always completed.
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

    /// Sorts the hosts and VMs before the search, so that their order does not steer it. Order then
    /// decides only among those that are alike, and in the [`Greedy`] placements, which the answer
    /// is still never worse than. It is off by default.
    #[must_use]
    pub fn with_sorting(mut self, on: bool) -> Self {
        self.sorting = on;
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
        self.run(problem, None, &mut progress)
    }

    /// Places every VM with a textbook genetic algorithm in place of the hybrid: a gene for each
    /// VM, a random start, tournaments, one-point crossover and mutation. It is there to be compared
    /// with, and is often worse than the [`Greedy`] methods. Its lower bound is that of counting.
    ///
    /// It heeds the seed, the limits and [`with_crossover`](Self::with_crossover), and calls
    /// `progress` as [`solve_with_progress`](Self::solve_with_progress) does.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn solve_plain(
        &self,
        problem: &Problem,
        mut progress: impl FnMut(f64),
    ) -> Result<Solution, Error> {
        let (model, mut budget) = (
            Model::new(problem),
            self.budget().with_progress(&mut progress),
        );
        let mut record = Record::new(&model)?;
        let settings = (self.seed, self.crossover);
        plain::evolve(&model, settings, &mut record, &mut budget);
        record.into_solution(&model, &budget)
    }

    /// As [`Greedy::solve`], heeding the [stop flag](Self::with_stop_flag) and no other setting. It
    /// calls `progress` as [`solve_with_progress`](Self::solve_with_progress) does, though it takes no steps.
    ///
    /// # Errors
    ///
    /// As for [`Greedy::solve`].
    pub fn solve_greedy(
        &self,
        problem: &Problem,
        method: Greedy,
        mut progress: impl FnMut(f64),
    ) -> Result<Solution, Error> {
        method.solve_within(problem, &mut self.budget().with_progress(&mut progress))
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
        self.run(
            problem,
            Some(Start {
                current,
                max_migrations,
            }),
            &mut progress,
        )
    }

    fn run(
        &self,
        problem: &Problem,
        start: Option<Start>,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Solution, Error> {
        let mut budget = self.budget().with_progress(progress);
        let model = Model::new(problem);
        let record = match self.sorting {
            true => self.improve_sorted(&model, start, &mut budget)?,
            false => self.improve(&model, start, &mut budget)?,
        };
        record.into_solution(&model, &budget)
    }

    fn improve_sorted(
        &self,
        model: &Model,
        start: Option<Start>,
        budget: &mut Budget,
    ) -> Result<Record, Error> {
        // A proof that names a VM must do so by the caller's position.
        Record::new(model)?;
        let sorted = Sorted::new(model.problem, start.map(|start| start.current));
        let current = start.map_or(Vec::new(), |start| sorted.sort(start.current));
        let sorted_start = start.map(|start| Start {
            current: &current,
            ..start
        });
        let mut record = self.improve(&Model::new(&sorted.problem), sorted_start, budget)?;
        record.best = record.best.map(|best| sorted.restore(&best));
        if !record.is_optimal() && start.is_none_or(Start::is_loose) {
            let order = largest_first(model);
            for method in Greedy::ALL {
                match (method.pack(model, &order, budget), start) {
                    (Some(fresh), Some(start)) => {
                        start.offer(model, fresh.host_of(), &mut record, budget)
                    }
                    (Some(fresh), None) => record.offer(&fresh, budget),
                    (None, _) => {}
                }
                budget.report();
            }
        }
        Ok(record)
    }

    /// Looks near the start if there is one, and afresh if that may be of use.
    fn improve(
        &self,
        model: &Model,
        start: Option<Start>,
        budget: &mut Budget,
    ) -> Result<Record, Error> {
        let Some(
            start @ Start {
                current,
                max_migrations,
            },
        ) = start
        else {
            return self.search(model, budget);
        };
        let mut record = Record::new(model)?;
        record.offer(&Packing::of(model, current), budget);
        if max_migrations == 0 {
            return Ok(record);
        }
        let is_free = max_migrations >= model.vms();
        let end = if is_free { NEARBY_STEPS } else { u64::MAX };
        Repacking::new(model, current, max_migrations, self.seed, budget).improve(&mut record, end);
        if start.is_loose() && !record.is_optimal() && !budget.is_spent() {
            let fresh = self.search(model, budget)?;
            record.bound = fresh.bound;
            if let Some(best) = fresh.best {
                start.offer(model, &best, &mut record, budget);
            }
        }
        Ok(record)
    }

    /// Tries the greedy methods, then every arrangement if there are few, then evolution.
    fn search(&self, model: &Model, budget: &mut Budget) -> Result<Record, Error> {
        let mut record = Record::new(model)?;
        let order = largest_first(model);
        for method in Greedy::ALL {
            if record.is_optimal() || budget.is_stopped() {
                return Ok(record);
            }
            if let Some(packing) = method.pack(model, &order, budget) {
                record.offer(&packing, budget);
            }
            budget.report();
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
            genetic::evolve(model, settings, &mut record, budget);
            record.best = record.best.map(|best| model.on_first_hosts(&best));
        }
        Ok(record)
    }

    fn budget<'p>(&self) -> Budget<'p> {
        let unset = if self.time_limit.is_some() {
            u64::MAX
        } else {
            Self::DEFAULT_STEPS
        };
        Budget::new(self.steps.unwrap_or(unset), self.time_limit).with_stop_flag(self.stop.clone())
    }
}
