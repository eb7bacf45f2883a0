//! Sharing work among threads.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

/// As much as the main thread has, so that what runs alone also runs in a sweep.
const STACK_BYTES: usize = 8 << 20;

/// Calls `work` on each item, on up to `threads` threads that each take the next item when free.
///
/// This is how a [`Sweep`](crate::Sweep) makes its runs. It fails only if no thread can be
/// started, and panics if `work` does.
///
/// ```
/// let mut squares = [0; 5];
/// let threads = std::thread::available_parallelism()?;
/// let items = squares.iter_mut().enumerate();
/// cloudlab_study::for_each_parallel(items, threads, |(n, square)| *square = n * n)?;
/// assert_eq!(squares, [0, 1, 4, 9, 16]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn for_each_parallel<T>(
    items: impl Iterator<Item = T> + Send,
    threads: NonZero<usize>,
    work: impl Fn(T) + Sync,
) -> io::Result<()> {
    let items = Mutex::new(items);
    let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, worker)
        };
        // A system that grants fewer threads than were asked for only makes the work slower.
        let mut spawned = (0..threads.get()).map(spawn);
        let first = spawned.next().transpose();
        spawned.map_while(Result::ok).for_each(drop);
        first.map(drop)
    })
}
