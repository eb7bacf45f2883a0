//! Sharing work among threads, under one cap.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

/// As much as a main thread has, so that what runs there runs on any other.
const STACK_BYTES: usize = 8 << 20;

/// A cap on the threads that are at work, the caller's among them. The default is one.
///
/// Clones share the cap, so work may be shared out within work that is shared out: a thread that
/// runs out of items goes to whoever asks next. Threads last only as long as the call that starts
/// them, which takes about 0.1 ms, so an item should be worth several times that.
///
/// ```
/// use std::num::NonZero;
///
/// let threads = sim_core::Threads::new(NonZero::new(4).unwrap());
/// let sums = threads.map(1..=3, |n| threads.map(1..=n, |k| k * k).iter().sum::<u32>());
/// assert_eq!(sums, [1, 5, 14]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Threads {
    /// How many more may start.
    spare: Arc<AtomicUsize>,
}

impl Threads {
    /// At most `count` threads at once.
    pub fn new(count: NonZero<usize>) -> Self {
        let spare = Arc::new(AtomicUsize::new(count.get() - 1));
        Self { spare }
    }

    /// One thread for each core that this process may use.
    pub fn available() -> Self {
        thread::available_parallelism().map_or_else(|_| Self::default(), Self::new)
    }

    /// Gives the result of `work` on each item, in the order of the items. Each thread takes the
    /// next item when it is free.
    ///
    /// # Panics
    ///
    /// If `work` does.
    pub fn map<I, R: Send>(&self, items: I, work: impl Fn(I::Item) -> R + Sync) -> Vec<R>
    where
        I: IntoIterator<IntoIter: Send>,
    {
        let items = items.into_iter();
        let wanted = (items.size_hint().1).map_or(usize::MAX, |most| most.saturating_sub(1));
        let helpers = self.take(wanted);
        if helpers == 0 {
            return items.map(work).collect();
        }
        let (items, done) = (Mutex::new(items.enumerate()), Mutex::new(Vec::new()));
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        let worker = || {
            let own = Vec::from_iter(std::iter::from_fn(next).map(|(at, item)| (at, work(item))));
            (done.lock().unwrap_or_else(PoisonError::into_inner)).extend(own);
        };
        self.beside(helpers, &worker, |_| worker());
        let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        done.sort_by_key(|&(at, _)| at);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Calls `work` on each item, as [`map`](Self::map) does.
    pub fn for_each<I>(&self, items: I, work: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<IntoIter: Send>,
    {
        self.map(items, work);
    }

    /// Whether a thread is free now, for work that is done more cheaply if it is not shared.
    pub fn has_spare(&self) -> bool {
        self.spare.load(Ordering::Relaxed) > 0
    }

    /// Does `own` on the caller's thread and, only if a thread is spare, `help` beside it. `own` is
    /// told whether it has that help.
    ///
    /// # Panics
    ///
    /// If either does.
    pub fn with_help<R>(&self, help: impl Fn() + Sync, own: impl FnOnce(bool) -> R) -> R {
        match self.take(1) {
            0 => own(false),
            helpers => self.beside(helpers, &help, |started| own(started > 0)),
        }
    }

    /// Takes up to `wanted` of the spare threads, and returns how many.
    fn take(&self, wanted: usize) -> usize {
        let less = |spare: usize| (spare.min(wanted) > 0).then(|| spare.saturating_sub(wanted));
        let before = (self.spare).fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
        before.map_or(0, |spare| spare.min(wanted))
    }

    /// Runs `help` on so many `helpers`, which have been taken, while `own` runs on this thread and
    /// is told how many of them started.
    fn beside<R>(
        &self,
        helpers: usize,
        help: &(dyn Fn() + Sync),
        own: impl FnOnce(usize) -> R,
    ) -> R {
        let at_work = AtomicUsize::new(helpers + 1);
        thread::scope(|scope| {
            // A system that grants fewer threads than were asked for only makes the work slower.
            let spawn = |_| {
                let leave = Leave(self, &at_work);
                let helper = thread::Builder::new().stack_size(STACK_BYTES);
                let work = move || {
                    let _leave = leave;
                    help();
                };
                helper.spawn_scoped(scope, work).ok()
            };
            let helpers = Vec::from_iter((0..helpers).filter_map(spawn));
            let leave = Leave(self, &at_work);
            let result = own(helpers.len());
            drop(leave);
            for helper in helpers {
                helper.join().unwrap_or_else(|panic| resume_unwind(panic));
            }
            result
        })
    }
}

/// A thread's end of a shared piece of work, with the count of those still at it. Each but the last
/// frees a place under the cap, and the last leaves its place to the caller.
struct Leave<'a>(&'a Threads, &'a AtomicUsize);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        if self.1.fetch_sub(1, Ordering::Relaxed) > 1 {
            self.0.spare.fetch_add(1, Ordering::Relaxed);
        }
    }
}
