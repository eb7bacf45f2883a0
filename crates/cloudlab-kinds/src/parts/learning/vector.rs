//! Many copies of an environment, stepped together on threads.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use cloudlab_core::Error;
use itertools::izip;

use super::environment::{Environment, Start};
use crate::parts::checks::out_of_range;

const MOST_COPIES: usize = 65_536;
/// The most numbers in the observations of one step: a gigabyte.
const MOST_NUMBERS: usize = 1 << 28;
/// The least work that is worth starting a thread for.
const WORK_PER_THREAD: Duration = Duration::from_micros(150);
/// A thread takes its work in about this many pieces, so that none waits long for another.
const PIECES_PER_THREAD: usize = 8;
/// How many steps do without threads after one came too late to help, as on a busy machine.
const STEPS_ALONE: u32 = 64;

/// Copies of an [`Environment`]. One whose episode is over takes its next step to reset, with no
/// reward. No result depends on the number of threads.
#[derive(Debug)]
pub struct VectorEnvironment {
    copies: Vec<Environment>,
    /// Those of the last step. It is empty before the first reset, and after a failure.
    masks: Vec<bool>,
    threads: usize,
    /// About what the last step would have taken on one thread.
    work: Duration,
    /// How many more steps do without threads.
    steps_alone: u32,
}

/// What each copy gave, one after another.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// Its observation.
    pub observations: Vec<f32>,
    /// Its mask.
    pub masks: Vec<bool>,
    /// Its reward.
    pub rewards: Vec<f64>,
    /// Whether its episode is over.
    pub ended: Vec<bool>,
}

impl VectorEnvironment {
    /// So many `copies`, on at most so many `threads`: by default one for each core. Steps that are
    /// too short to gain from threads take fewer.
    ///
    /// # Errors
    ///
    /// If there would be no copy, over 65,536, or over a gigabyte of observations.
    pub fn new(
        environment: &Environment,
        copies: usize,
        threads: Option<NonZeroUsize>,
    ) -> Result<Self, Error> {
        let numbers = environment.actions() * environment.features().len();
        let most = MOST_COPIES.min(MOST_NUMBERS / numbers).max(1);
        if !(1..=most).contains(&copies) {
            return Err(out_of_range(
                "num_envs",
                copies,
                &format!("from 1 to {most}"),
            ));
        }
        let mut copies = vec![environment.clone(); copies];
        copies.iter_mut().for_each(|copy| copy.is_measured = false);
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        Ok(Self {
            copies,
            masks: Vec::new(),
            threads: threads.map_or(1, NonZeroUsize::get),
            work: Duration::ZERO,
            steps_alone: 0,
        })
    }

    /// Starts an episode in each copy, as its own entry of `starts` says.
    ///
    /// # Errors
    ///
    /// As for [`Environment::reset`], or unless there is one start for each copy.
    pub fn reset(&mut self, starts: &[Start]) -> Result<Batch, Error> {
        self.check_count("seed", starts.len())?;
        self.run(&|number, copy| copy.reset(&starts[number]).map(|()| 0.0))
    }

    /// Takes an action in each copy.
    ///
    /// # Errors
    ///
    /// Unless there is one allowed action for each copy. No copy then changes.
    pub fn step(&mut self, actions: &[i64]) -> Result<Batch, Error> {
        self.check_count("action", actions.len())?;
        if self.masks.is_empty() {
            return Err(Error::setting(
                "action",
                "no episode is under way; reset first",
            ));
        }
        let masks = self.masks.chunks(self.copies[0].actions());
        for (number, (mask, &action)) in masks.zip(actions).enumerate() {
            let is_allowed = usize::try_from(action).is_ok_and(|at| mask.get(at) == Some(&true));
            if !is_allowed && !self.copies[number].is_over() {
                let cause = self.copies[number].refusal(action);
                return Err(Error::setting(
                    "action",
                    format!("in copy {number}, {cause}"),
                ));
            }
        }
        self.run(&|number, copy| match copy.is_over() {
            true => copy.reset(&Start::default()).map(|()| 0.0),
            false => copy.step(actions[number]),
        })
    }

    /// The action that the teacher would take in each copy, or 0 where the episode is over.
    pub fn advice(&mut self) -> Vec<usize> {
        let advice = |copy: &mut Environment| copy.advice().unwrap_or(0);
        self.copies.iter_mut().map(advice).collect()
    }

    fn check_count(&self, key: &str, count: usize) -> Result<(), Error> {
        let copies = self.copies.len();
        let cause = || format!("give one for each of the {copies} copies, not {count}");
        (count == copies)
            .then_some(())
            .ok_or_else(|| Error::setting(key, cause()))
    }

    /// Does `work`, which gives a reward, on every copy, and observes it.
    fn run(&mut self, work: &Work<'_>) -> Result<Batch, Error> {
        let (count, actions) = (self.copies.len(), self.copies[0].actions());
        let numbers = actions * self.copies[0].features().len();
        let mut batch = Batch {
            observations: vec![0.0; count * numbers],
            masks: vec![false; count * actions],
            rewards: vec![0.0; count],
            ended: vec![false; count],
        };
        let worth = (self.work.as_nanos() / WORK_PER_THREAD.as_nanos()) as usize;
        self.steps_alone = self.steps_alone.saturating_sub(1);
        let threads = match self.steps_alone {
            0 => worth.clamp(1, self.threads.min(count)),
            _ => 1,
        };
        let size = count.div_ceil(threads * PIECES_PER_THREAD);
        let pieces = Mutex::new(izip!(
            (0..count).step_by(size),
            self.copies.chunks_mut(size),
            batch.observations.chunks_mut(size * numbers),
            batch.masks.chunks_mut(size * actions),
            batch.rewards.chunks_mut(size),
            batch.ended.chunks_mut(size),
        ));
        let next = || pieces.lock().ok()?.next();
        // Gives the time that it worked, and the first copy that failed.
        let worker = || {
            let (began, mut worked, mut failure) = (Instant::now(), Duration::ZERO, None);
            while let Some((first, copies, rows, masks, rewards, ended)) = next() {
                for (at, copy) in copies.iter_mut().enumerate() {
                    match work(first + at, copy) {
                        Ok(reward) => rewards[at] = reward,
                        Err(error) => failure = failure.or(Some((first + at, error))),
                    }
                    let rows = &mut rows[at * numbers..][..numbers];
                    copy.observe(rows, &mut masks[at * actions..][..actions]);
                    ended[at] = copy.is_over();
                }
                worked = began.elapsed();
            }
            (worked, failure)
        };
        self.masks.clear();
        let reports = std::thread::scope(|scope| {
            // If a thread cannot be had, the others do its share.
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
            let others = Vec::from_iter((1..threads).filter_map(spawn));
            let mut reports = vec![worker()];
            for other in others {
                reports.push(
                    other
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                );
            }
            reports
        });
        self.work = reports.iter().map(|(time, _)| *time).sum();
        if reports.iter().any(|(time, _)| time.is_zero()) {
            self.steps_alone = STEPS_ALONE;
        }
        let failures = reports.into_iter().filter_map(|(_, failure)| failure);
        if let Some((_, error)) = failures.min_by_key(|(number, _)| *number) {
            return Err(error);
        }
        self.masks.extend_from_slice(&batch.masks);
        Ok(batch)
    }
}

type Work<'a> = dyn Fn(usize, &mut Environment) -> Result<f64, Error> + Sync + 'a;
