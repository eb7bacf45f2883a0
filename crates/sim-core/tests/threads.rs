//! Work that is shared out keeps its order and its cap.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

use sim_core::Threads;

fn threads(count: usize) -> Threads {
    Threads::new(NonZero::new(count).unwrap())
}

/// Returns only if `count` threads work at once.
fn meet(threads: &Threads, count: usize) {
    let barrier = Barrier::new(count);
    threads.for_each(0..count, |_| _ = barrier.wait());
}

#[test]
fn nested_work_keeps_its_order_and_stays_under_the_cap() {
    for count in [1, 2, 3, 7] {
        let threads = threads(count);
        let (now, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let busy = |value: usize| {
            most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_micros(100));
            now.fetch_sub(1, SeqCst);
            value
        };
        let rows = threads.map(0..9, |row| {
            threads.map(0..row, |cell| {
                threads.with_help(|| _ = busy(0), |_| (row, busy(cell)))
            })
        });
        let plain = (0..9).map(|row| Vec::from_iter((0..row).map(|cell| (row, cell))));
        assert_eq!(rows, Vec::from_iter(plain));
        assert!(most.into_inner() <= count);
        meet(&threads, count);
    }
}

#[test]
fn one_thread_is_the_callers() {
    let (threads, id) = (Threads::default(), || thread::current().id());
    assert_eq!(threads.map(0..3, |_| id()), [id(); 3]);
    assert!(!threads.has_spare() && !threads.with_help(|| unreachable!(), |has_help| has_help));
}

#[test]
fn help_works_beside_the_caller() {
    let (sender, receiver) = mpsc::channel();
    let help = || sender.send(7).unwrap();
    let got = threads(2).with_help(help, |has_help| (has_help, receiver.recv()));
    assert_eq!(got, (true, Ok(7)));
}

#[test]
fn a_panic_reaches_the_caller_and_loses_no_thread() {
    let threads = threads(3);
    let fails = |item: usize| assert_ne!(item, 4, "the fifth");
    let panic = catch_unwind(AssertUnwindSafe(|| threads.for_each(0..8, fails))).unwrap_err();
    assert!(
        panic
            .downcast_ref::<String>()
            .unwrap()
            .contains("the fifth")
    );
    assert!(catch_unwind(AssertUnwindSafe(|| threads.with_help(|| fails(4), drop))).is_err());
    meet(&threads, 3);
}
