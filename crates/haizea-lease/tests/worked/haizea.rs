//! Schedules recorded from Haizea 1.1, and inputs on which it crashes or schedules badly.

use std::fs;
use std::path::{Path, PathBuf};

use haizea_lease::cloud_types::Time;
use haizea_lease::formats::{Config, WorkloadReader};
use haizea_lease::{Calendar, Record, Rejection, Replay, Rules, State, Stop};
use itertools::Itertools;

use crate::runs;

fn fixtures(group: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(group)
}

fn schedule(folder: &Path, rules: Option<Rules>) -> Vec<Record> {
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let mut config = Config::parse(&read("haizea.conf")).unwrap();
    config.settings.rules = rules.unwrap_or(config.settings.rules);
    let mut reader = WorkloadReader::default();
    reader
        .read_trace(&read(config.trace.as_ref().unwrap()))
        .unwrap();
    let workload = config.complete(reader).unwrap();
    assert_eq!(workload.notes, [""; 0]);
    let calendar = Calendar::new(workload.site.unwrap(), config.settings.clone()).unwrap();
    let calendar = calendar.with_policies(config.policies().unwrap());
    Replay::new(calendar, workload.requests).unwrap().finish()
}

fn defect<const LEASES: usize>(name: &str) -> [Record; LEASES] {
    schedule(&fixtures("defects").join(name), None)
        .try_into()
        .unwrap()
}

#[test]
fn recorded_schedules_match_in_every_cell() {
    let seconds =
        |time: Option<Time>| time.map_or(String::new(), |time| time.as_secs().to_string());
    let row = |record: &Record| {
        let (id, kind, state) = (
            record.lease.id,
            record.lease.kind().name(),
            record.state.name(),
        );
        let (start, end) = (seconds(record.start()), seconds(record.end));
        let (preemptions, suspensions) = (record.preemptions(), record.suspensions());
        format!(
            "{id},{kind},{state},{start},{end},{preemptions},{suspensions},{}",
            runs(record)
        )
    };
    let folders = fs::read_dir(fixtures("cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect_vec();
    assert_eq!(folders.len(), 28);
    for folder in folders {
        let expected = fs::read_to_string(folder.join("expected.csv")).unwrap();
        for (record, expected) in schedule(&folder, None)
            .iter()
            .zip_eq(expected.lines().skip(1))
        {
            assert_eq!(row(record), expected, "{}", folder.display());
        }
    }
}

/// It asks at 1:00 to start at 0:30, which no schedule can do.
#[test]
fn a_reservation_in_the_past_is_rejected() {
    let [lease] = defect("ar_in_the_past");
    assert_eq!(lease.state, State::Rejected(Rejection::StartInPast));
}

/// Lease 2 needs all four hosts from 3600 to 5400. Lease 1 has the slack to make way: it stops 32 s
/// before, resumes 32 s after, and runs its other 7200 - 2968 = 4232 s well before its deadline.
#[test]
fn deadline_leases_never_share_full_hosts() {
    let [loose, tight] = defect("deadline_greedy_overcommit");
    assert_eq!(runs(&tight), "3600-5400@1..4");
    assert_eq!(runs(&loose), "600-3568@1..4;5432-9664@1..4");
}

/// Two best-effort leases hold the site until 7200, and this policy lets only reservations preempt
/// them. An hour from then is past the deadline of 9000.
#[test]
fn a_deadline_lease_behind_best_effort_leases_is_rejected() {
    let [first, second, late] = defect("deadline_meets_best_effort");
    assert_eq!(
        [runs(&first), runs(&second)],
        ["0-3600@1..4", "3600-7200@1..4"]
    );
    assert_eq!(late.state, State::Rejected(Rejection::DeadlineTooSoon));
}

/// It needs an hour from 1800, and a reservation has the whole site from 3600.
#[test]
fn an_immediate_lease_that_would_be_cut_short_is_rejected() {
    let [reservation, immediate] = defect("immediate_suspended");
    assert_eq!(runs(&reservation), "3600-5400@1..4");
    assert_eq!(immediate.state, State::Rejected(Rejection::NoRoom));
}

/// Only host 2 is large enough for the reservation, so the lease on host 1 need not stop. Haizea
/// suspends it all the same, which is valid and so is kept for its files.
#[test]
fn a_needless_victim_is_spared_only_under_the_improved_rules() {
    let as_haizea: [_; 3] = defect("needless_victim");
    let improved = schedule(&fixtures("defects/needless_victim"), Some(Rules::Improved));
    assert_eq!(runs(&as_haizea[0]), "0-3568@1;3632-10864@1");
    assert_eq!(runs(&improved[0]), "0-10800@1");
    assert_eq!(runs(&improved[1]), "60-3472@2;5528-12916@2");
    assert_eq!(improved[1..], as_haizea[1..]);
}

/// With no suspension, no threshold is needed: the lease finds an empty site.
#[test]
fn no_suspension_needs_no_threshold() {
    let [lease] = defect("no_suspension_default_threshold");
    assert_eq!(
        (lease.state, runs(&lease)),
        (State::Done, "0-3600@1".into())
    );
}

/// The reservation needs all four hosts, and two are held by a lease that may not be interrupted.
#[test]
fn a_lease_that_is_not_preemptible_outranks_a_later_reservation() {
    let [running, reservation] = defect("nonpreemptible_ignored");
    assert_eq!(runs(&running), "0-7200@1..2");
    assert_eq!(reservation.state, State::Rejected(Rejection::NoRoom));
}

/// Five VMs never fit four hosts, and must not hold up the lease behind.
#[test]
fn an_oversized_lease_is_rejected_at_once() {
    let [oversized, next] = defect("oversized_best_effort");
    assert_eq!(oversized.state, State::Rejected(Rejection::TooLarge));
    assert_eq!(runs(&next), "60-3660@1");
}

/// With 10 s of notice there is no time for a suspension of 32 s. The victim is stopped at once, as
/// if it could not be suspended, and runs its full two hours after the reservation.
#[test]
fn a_victim_with_no_time_to_suspend_starts_again() {
    let [victim, reservation] = defect("short_notice_ar");
    assert_eq!(runs(&reservation), "3600-5400@3..4 1..2");
    assert_eq!(runs(&victim), "0-3590@1..2;5400-12600@1..2");
    assert_eq!(victim.runs[0].stop, Some(Stop::Preempted));
}
