//! Threads that outlast a step, for work that comes thousands of times a second.
//!
//! [`sim_core::Threads`] starts its threads for each call, which takes as long as stepping a
//! hundred environments. These wait for the next round instead, so they own what they work on.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread with nothing to do stays awake, since waking it takes about half as long.
const AWAKE: Duration = Duration::from_micros(100);

/// Pieces of work, each of which is done once in every round.
#[derive(Debug)]
pub(super) struct Workers<P> {
    shared: Arc<Shared<P>>,
    /// Those started so far. They are never waited for, so a forked process does without them.
    helpers: Vec<Thread>,
}

#[derive(Debug)]
struct Shared<P> {
    /// Each with whether it is still to be taken in this round.
    pieces: Vec<(AtomicBool, Mutex<P>)>,
    work: fn(&mut P),
    most_threads: usize,
    unfinished: AtomicUsize,
    round: AtomicUsize,
    /// How many threads this round is for. At zero, the helpers end.
    threads: AtomicUsize,
}

impl<P: Send + 'static> Workers<P> {
    pub(super) fn new(pieces: Vec<P>, work: fn(&mut P), most_threads: usize) -> Self {
        let idle = |piece| (AtomicBool::new(false), Mutex::new(piece));
        let shared = Arc::new(Shared {
            most_threads: most_threads.min(pieces.len()),
            pieces: pieces.into_iter().map(idle).collect(),
            work,
            unfinished: AtomicUsize::new(0),
            round: AtomicUsize::new(0),
            threads: AtomicUsize::new(1),
        });
        let helpers = Vec::new();
        Self { shared, helpers }
    }

    /// Each piece, in order.
    ///
    /// # Panics
    ///
    /// If the work on one did.
    pub(super) fn pieces(&self) -> impl Iterator<Item = MutexGuard<'_, P>> {
        self.shared.pieces.iter().map(|(_, piece)| lock(piece))
    }

    /// Does a round on up to so many threads. This one does whatever no other has come to take.
    pub(super) fn run(&mut self, threads: usize) {
        let (shared, threads) = (&self.shared, threads.clamp(1, self.shared.most_threads));
        (shared.unfinished).store(shared.pieces.len(), Ordering::SeqCst);
        (shared.pieces.iter()).for_each(|(is_due, _)| is_due.store(true, Ordering::Release));
        shared.threads.store(threads, Ordering::SeqCst);
        shared.round.fetch_add(1, Ordering::SeqCst);
        self.helpers
            .iter()
            .take(threads - 1)
            .for_each(Thread::unpark);
        for number in self.helpers.len() + 1..threads {
            let shared = Arc::clone(shared);
            match thread::Builder::new().spawn(move || shared.help(number)) {
                Ok(helper) => self.helpers.push(helper.thread().clone()),
                Err(_) => break,
            }
        }
        shared.take_pieces(0);
        let is_over = || shared.unfinished.load(Ordering::SeqCst) == 0;
        wait_until(is_over, || self.pieces().for_each(drop));
    }
}

impl<P> Drop for Workers<P> {
    fn drop(&mut self) {
        self.shared.threads.store(0, Ordering::SeqCst);
        self.helpers.iter().for_each(Thread::unpark);
    }
}

impl<P> Shared<P> {
    fn help(&self, number: usize) {
        let threads = || self.threads.load(Ordering::SeqCst);
        while threads() > 0 {
            let round = self.round.load(Ordering::SeqCst);
            self.take_pieces(number);
            let is_wanted = || self.round.load(Ordering::SeqCst) != round && number < threads();
            wait_until(|| is_wanted() || threads() == 0, thread::park);
        }
    }

    /// Each thread starts at its own place, and pairs work towards each other. So a piece tends to
    /// stay with one thread, and in one core's cache.
    fn take_pieces(&self, thread: usize) {
        let count = self.pieces.len();
        let start = (thread + thread % 2) * count / self.most_threads;
        for step in 0..count {
            let at = match thread % 2 {
                0 => start + step,
                _ => start + count - 1 - step,
            };
            let (is_due, piece) = &self.pieces[at % count];
            if is_due.swap(false, Ordering::AcqRel) {
                let _finish = Finish(&self.unfinished);
                (self.work)(&mut lock(piece));
            }
        }
    }
}

/// Counts a piece as finished, even if its work panics.
struct Finish<'a>(&'a AtomicUsize);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

fn lock<P>(piece: &Mutex<P>) -> MutexGuard<'_, P> {
    piece.lock().expect("the work on a piece has panicked")
}

fn wait_until(is_so: impl Fn() -> bool, sleep: impl Fn()) {
    let began = Instant::now();
    while !is_so() {
        if began.elapsed() > AWAKE {
            sleep();
        }
        thread::yield_now();
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn each_piece_is_done_once_a_round_and_the_helpers_end() {
        let mut workers = Workers::new(vec![0; 13], |count| *count += 1, 5);
        for round in 1..=300 {
            workers.run(round % 7);
            assert!(workers.pieces().all(|count| *count == round));
            if round % 50 == 0 {
                thread::sleep(5 * AWAKE);
            }
        }
        assert_eq!(workers.helpers.len(), 4);
        let shared = Arc::downgrade(&workers.shared);
        drop(workers);
        wait_until(|| shared.strong_count() == 0, || thread::sleep(AWAKE));
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let work = |fails: &mut bool| match fails {
            true => panic!("as asked"),
            false => thread::sleep(20 * AWAKE),
        };
        let mut workers = Workers::new(vec![false, false, true], work, 2);
        let round = AssertUnwindSafe(|| {
            workers.run(2);
            workers.pieces().count()
        });
        assert!(catch_unwind(round).is_err());
    }
}
