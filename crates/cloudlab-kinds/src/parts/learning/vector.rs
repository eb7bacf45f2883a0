//! Many copies of an environment, stepped together on threads.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use cloudlab_core::Error;
use itertools::izip;

use super::environment::{Environment, Start};
use super::workers::Workers;
use crate::parts::checks::out_of_range;

const MOST_COPIES: usize = 65_536;
/// The most numbers in the observations of one step: a gigabyte.
const MOST_NUMBERS: usize = 1 << 28;
/// The least work that is worth waking a thread for.
const WORK_PER_THREAD: Duration = Duration::from_micros(50);
/// A thread takes its work in about this many pieces, so that none waits long for another.
const PIECES_PER_THREAD: usize = 8;

/// Copies of an [`Environment`]. One whose episode is over takes its next step to reset, with no
/// reward. No result depends on the number of threads.
#[derive(Debug)]
pub struct VectorEnvironment {
    workers: Workers<Piece>,
    copies: usize,
    /// How many actions each has, and how many numbers in an observation.
    actions: usize,
    numbers: usize,
    /// Those of the last step. It is empty before the first reset, and after a failure.
    masks: Vec<bool>,
    /// About what the last step would have taken on one thread.
    work: Duration,
}

/// Some of the copies, what they are to do next, and what they last gave.
#[derive(Debug)]
struct Piece {
    copies: Vec<Environment>,
    /// If there are any, they are done in the place of the actions.
    starts: Vec<Start>,
    actions: Vec<i64>,
    batch: Batch,
    /// That of the first copy that failed.
    failure: Option<Error>,
    work: Duration,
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
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZeroUsize::get).min(copies);
        let size = copies.div_ceil(threads * PIECES_PER_THREAD);
        let piece = |first| Piece::new(environment, size.min(copies - first));
        let pieces = (0..copies).step_by(size).map(piece).collect();
        Ok(Self {
            workers: Workers::new(pieces, Piece::step, threads),
            copies,
            actions: environment.actions(),
            numbers,
            masks: Vec::new(),
            work: Duration::ZERO,
        })
    }

    /// Starts an episode in each copy, as its own entry of `starts` says.
    ///
    /// # Errors
    ///
    /// As for [`Environment::reset`], or unless there is one start for each copy.
    pub fn reset(&mut self, starts: &[Start]) -> Result<Batch, Error> {
        self.check_count("seed", starts.len())?;
        let mut starts = starts.iter().cloned();
        for mut piece in self.workers.pieces() {
            piece.starts = starts.by_ref().take(piece.copies.len()).collect();
        }
        self.run()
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
        let mut asked = self.masks.chunks(self.actions).zip(actions).enumerate();
        for mut piece in self.workers.pieces() {
            let Piece {
                copies, actions, ..
            } = &mut *piece;
            for (copy, own, (number, (mask, &action))) in izip!(copies, actions, &mut asked) {
                let is_allowed =
                    usize::try_from(action).is_ok_and(|at| mask.get(at) == Some(&true));
                if !is_allowed && !copy.is_over() {
                    let cause = format!("in copy {number}, {}", copy.refusal(action));
                    return Err(Error::setting("action", cause));
                }
                *own = action;
            }
        }
        self.run()
    }

    /// The action that the teacher would take in each copy, or 0 where the episode is over.
    pub fn advice(&mut self) -> Vec<usize> {
        let mut advice = Vec::with_capacity(self.copies);
        for mut piece in self.workers.pieces() {
            advice.extend(piece.copies.iter_mut().map(|it| it.advice().unwrap_or(0)));
        }
        advice
    }

    fn check_count(&self, key: &str, count: usize) -> Result<(), Error> {
        let copies = self.copies;
        let cause = || format!("give one for each of the {copies} copies, not {count}");
        (count == copies)
            .then_some(())
            .ok_or_else(|| Error::setting(key, cause()))
    }

    /// Has every copy do what it was given, and gathers what they give.
    fn run(&mut self) -> Result<Batch, Error> {
        self.masks.clear();
        let work = std::mem::take(&mut self.work);
        (self.workers).run((work.as_nanos() / WORK_PER_THREAD.as_nanos()) as usize);
        let mut batch = Batch {
            observations: Vec::with_capacity(self.copies * self.numbers),
            masks: Vec::with_capacity(self.copies * self.actions),
            rewards: Vec::with_capacity(self.copies),
            ended: Vec::with_capacity(self.copies),
        };
        let mut failure = None;
        for mut piece in self.workers.pieces() {
            batch.observations.extend(&piece.batch.observations);
            batch.masks.extend(&piece.batch.masks);
            batch.rewards.extend(&piece.batch.rewards);
            batch.ended.extend(&piece.batch.ended);
            failure = failure.or(piece.failure.take());
            self.work += piece.work;
        }
        failure.map_or(Ok(()), Err)?;
        self.masks.extend(&batch.masks);
        Ok(batch)
    }
}

impl Piece {
    fn new(environment: &Environment, count: usize) -> Self {
        let mut copies = vec![environment.clone(); count];
        copies.iter_mut().for_each(|copy| copy.is_measured = false);
        let actions = count * environment.actions();
        Self {
            copies,
            starts: Vec::new(),
            actions: vec![0; count],
            batch: Batch {
                observations: vec![0.0; actions * environment.features().len()],
                masks: vec![false; actions],
                rewards: vec![0.0; count],
                ended: vec![false; count],
            },
            failure: None,
            work: Duration::ZERO,
        }
    }

    fn step(&mut self) {
        let (began, batch) = (Instant::now(), &mut self.batch);
        let actions = batch.masks.len() / self.copies.len();
        let numbers = batch.observations.len() / self.copies.len();
        for (at, copy) in self.copies.iter_mut().enumerate() {
            let reward = match self.starts.get(at) {
                Some(start) => copy.reset(start).map(|()| 0.0),
                None if copy.is_over() => copy.reset(&Start::default()).map(|()| 0.0),
                None => copy.step(self.actions[at]),
            };
            match reward {
                Ok(reward) => batch.rewards[at] = reward,
                Err(error) => drop(self.failure.get_or_insert(error)),
            }
            let rows = &mut batch.observations[at * numbers..][..numbers];
            copy.observe(rows, &mut batch.masks[at * actions..][..actions]);
            batch.ended[at] = copy.is_over();
        }
        self.starts.clear();
        self.work = began.elapsed();
    }
}
