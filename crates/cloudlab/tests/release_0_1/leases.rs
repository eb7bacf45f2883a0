//! A reservation that suspends a best-effort lease.

use cloudlab::haizea_lease::cloud_types::{Span, Time};
use cloudlab::haizea_lease::policy::{Policies, ReservationsFirst};
use cloudlab::haizea_lease::{
    Calendar, Capacity, Lease, LeaseId, Settings, Site, Start, State, Suspension,
};

#[test]
fn runs() -> Result<(), cloudlab::haizea_lease::Error> {
    let vm = Capacity::new(100, 1024); // one core, 1024 MB
    let settings = Settings::default().with_suspension(Suspension::All);
    let mut calendar = Calendar::new(Site::uniform(4, vm)?, settings)?
        .with_policies(Policies::default().with_preemption(ReservationsFirst));

    // A batch job takes the whole site for two hours, and then a lecture reserves the second hour.
    calendar.request(Lease::new(LeaseId(1), 4, vm, Span::from_hours(2)))?;
    let lecture = Lease::new(LeaseId(2), 4, vm, Span::from_hours(1));
    calendar.request(lecture.with_start(Start::At(Time::from_hours(1))))?;
    while let Some(time) = calendar.next_change() {
        calendar.advance(time)?;
    }

    // The job was suspended for the lecture: 32 s to save its memory, and 32 s to restore it.
    let job = calendar.record(LeaseId(1)).unwrap();
    assert_eq!((job.state, job.suspensions()), (State::Done, 1));
    assert_eq!(job.end, Some(Time::from_secs(3 * 3600 + 64)));
    Ok(())
}
