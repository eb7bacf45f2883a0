//! Runs side by side, and what a waiting user is told.

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::{Arc, Barrier, Mutex};
use std::thread::{self, ThreadId};

use cloudlab::cloud_types::Time;
use cloudlab::job_sched::{QueueOrder, Rank, Request};
use cloudlab::{CancelToken, Error, Notice, Registry, Runner, Threads};

use crate::scenario;

type Seen = Arc<Mutex<HashSet<ThreadId>>>;

fn threads(count: usize) -> Threads {
    Threads::new(NonZero::new(count).unwrap())
}

/// Notes its thread. The first time that it is asked, it waits for the others at a meeting.
#[derive(Debug)]
struct Witness(Seen, Option<Arc<Barrier>>);

impl QueueOrder for Witness {
    fn rank(&mut self, _: &Request, _: Time) -> Rank {
        self.0.lock().unwrap().insert(thread::current().id());
        self.1.take().inspect(|meeting| _ = meeting.wait());
        Rank::default()
    }
}

/// The threads on which two policies run, given four. `together` of them must run at once.
fn threads_of_two_policies(lines: &str, together: usize, has_reporter: bool) -> HashSet<ThreadId> {
    let (seen, meeting, mut registry) = (
        Seen::default(),
        Arc::new(Barrier::new(together)),
        Registry::new(),
    );
    let noted = Arc::clone(&seen);
    registry.register::<dyn QueueOrder>("witness", "", move |given| {
        drop(has_reporter.then(|| given.metric_reporter()));
        Ok(Box::new(Witness(
            Arc::clone(&noted),
            Some(Arc::clone(&meeting)),
        )))
    });
    let jobs = scenario(
        "jobs",
        &format!("policies = 'witness+easy,witness+conservative'\n{lines}"),
    );
    Runner::new(&registry)
        .with_threads(threads(4))
        .run(&jobs)
        .unwrap();
    seen.lock().unwrap().clone()
}

#[test]
fn policies_run_side_by_side_unless_the_key_or_a_reporter_forbids_it() {
    assert_eq!(threads_of_two_policies("", 2, false).len(), 2);
    let own = HashSet::from([thread::current().id()]);
    assert_eq!(threads_of_two_policies("threads = 1", 1, false), own);
    assert_eq!(threads_of_two_policies("", 1, true), own);
}

#[test]
fn the_first_policy_to_fail_is_the_first_in_the_list_even_if_it_takes_longest() {
    let short = scenario("consolidate", "policies = 'iqr-mc,dvfs,npa'\nhosts = 60");
    let registry = Registry::new();
    let error = |count| {
        Runner::new(&registry)
            .with_threads(threads(count))
            .run(&short)
            .unwrap_err()
    };
    assert!(
        error(1).to_string().contains("under iqr-mc"),
        "{}",
        error(1)
    );
    assert_eq!(error(3), error(1));
}

#[test]
fn reading_a_long_file_is_reported_and_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("jobs.csv");
    let rows = String::from_iter((0..70_000).map(|id| format!("{id},{id}00,60\n")));
    std::fs::write(&log, format!("id,arrival,burst\n{rows}")).unwrap();
    let jobs = scenario("jobs", "policies = 'fcfs'")
        .with("trace", &log)
        .unwrap();
    let registry = Registry::new();
    for (count, cancel_at) in [(1, 2.0), (2, 2.0), (1, 0.5), (2, 0.5)] {
        let (token, shares) = (CancelToken::new(), Mutex::new(Vec::new()));
        let listen = |notice: Notice| {
            let Notice::Reading { path, share, .. } = notice else {
                panic!("{notice:?}")
            };
            assert_eq!(path, log);
            shares.lock().unwrap().push(share);
            if share > cancel_at {
                token.cancel();
            }
        };
        let runner = Runner::new(&registry).with_threads(threads(count));
        let checked = (runner.with_notices(&listen).with_cancel(token.clone())).check(&jobs);
        let shares = shares.into_inner().unwrap();
        assert!(shares.len() > 5 && shares.is_sorted());
        assert_eq!(shares.last() == Some(&1.0), cancel_at > 1.0);
        assert_eq!(checked.err(), (cancel_at < 1.0).then_some(Error::Cancelled));
    }
}
