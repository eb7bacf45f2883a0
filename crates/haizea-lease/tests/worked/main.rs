//! Cases whose answers are worked out by hand, or were recorded from Haizea.

mod calendar;
mod economy;
mod haizea;
mod loading;
mod readers;

use haizea_lease::{Calendar, LeaseId, Record};
use itertools::Itertools;

/// A lease's runs, as `FROM-TO@HOSTS` in seconds with hosts from 1.
fn runs(record: &Record) -> String {
    record.runs.iter().join(";")
}

/// Lets everything that is booked happen, and gives one lease's runs.
fn runs_at_the_end(calendar: &mut Calendar, id: u64) -> String {
    while let Some(time) = calendar.next_change() {
        calendar.advance(time).unwrap();
    }
    runs(calendar.record(LeaseId(id)).unwrap())
}
