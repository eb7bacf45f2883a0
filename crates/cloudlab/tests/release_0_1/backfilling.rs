//! Job logs replayed with and without backfilling.

use cloudlab::job_sched::{Backfill, KBackfill, Policy, Replay, Synthetic, paper_jobs};

#[test]
fn runs() -> Result<(), cloudlab::job_sched::Error> {
    // The paper's ten jobs, on one processor.
    let jobs = paper_jobs();
    let schedule = Replay::new(&jobs, 1, Policy::new(KBackfill::default()))?.finish();
    let summary = schedule.summary().expect("there are jobs");
    assert_eq!(summary.wait.mean_s, 17.1);

    // A busy machine of 128 processors, with and without backfilling.
    let jobs = Synthetic::new(2_000, 128).with_load(0.8).generate(1)?;
    let mean_wait = |backfill| -> Result<f64, cloudlab::job_sched::Error> {
        let policy = Policy::new(KBackfill::default()).with_backfill(backfill);
        let summary = Replay::new(&jobs, 128, policy)?.finish().summary();
        Ok(summary.expect("there are jobs").wait.mean_s)
    };
    assert!(mean_wait(Backfill::Easy)? < mean_wait(Backfill::None)?);
    Ok(())
}
