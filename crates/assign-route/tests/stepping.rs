//! Pausing a run changes neither its report nor its timeline.

use assign_route::{
    Cluster, Cost, Error, Policy, Replay, Settings, Simulate, Simulation, Synchronisation,
};
use cloud_types::{Job, JobId, Span, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CORES: usize = 4;

/// In order of arrival. Times are whole seconds, so that samples often fall on events.
fn jobs() -> impl Strategy<Value = Vec<Job>> {
    vec((0..=16_i64, 0..400_i64, 1..5_u32), 1..30).prop_map(|mut rows| {
        rows.sort_unstable();
        let job = |(id, (slot, run, width)): (u64, (i64, i64, u32))| {
            Job::new(JobId(id), Time::from_secs(101 * slot), Span::from_secs(run)).with_width(width)
        };
        (0..).zip(rows).map(job).collect()
    })
}

fn simulation(jobs: &[Job]) -> Simulation {
    let policy = Policy::reconfigure(Cost::default());
    let mut cluster = Cluster::new(policy, Settings::default()).unwrap();
    cluster.add_cores(CORES, 2).unwrap();
    Simulation::new(cluster, jobs).unwrap()
}

/// Runs until each pause and takes one more step, then finishes.
fn paused<S>(mut run: S, pauses: &[i64]) -> S::Output
where
    S: Simulate<Time = Time, Error = Error> + Send + 'static,
{
    let mut progress = 0.0;
    for &pause in pauses {
        run.run_until(Time::from_secs(pause)).unwrap();
        let next = run.next_time();
        assert_eq!(run.step(), Ok(next));
        assert!(next.map_or(run.progress() == Some(1.0), |next| next == run.now()));
        assert!(run.progress().unwrap() >= progress);
        progress = run.progress().unwrap();
    }
    run.finish().unwrap()
}

/// The mean number of processes in each period, by stopping at every sample.
fn processes_by_stopping(jobs: &[Job]) -> Vec<f64> {
    let share = |job: &Job| job.run.mul_f64(f64::from(job.width) / CORES as f64);
    let (first, last) = (jobs[0].submit, jobs[jobs.len() - 1].submit);
    let length = jobs.iter().map(share).sum::<Span>().max(last - first);
    let mut simulation = simulation(jobs);
    let mut means = vec![0.0; 100];
    for (period, mean) in means.iter_mut().enumerate() {
        for sample in 0..8 {
            let share = (period as f64 + (f64::from(sample) + 0.5) / 8.0) / 100.0;
            simulation.run_until(first + length.mul_f64(share)).unwrap();
            *mean += simulation.cluster().cores().jobs() as f64 / 8.0;
        }
    }
    means
}

#[test]
fn a_sample_sees_what_happened_at_its_own_instant() {
    // Over 1,600 s, samples fall on the odd seconds.
    let job = |id, submit, run| Job::new(JobId(id), Time::from_secs(submit), Span::from_secs(run));
    let jobs = [job(0, 0, 0), job(1, 15, 2), job(2, 1600, 0)];
    let replay = Replay::new(simulation(&jobs)).with_timeline(true);
    let (_, timeline) = replay.finish().unwrap();
    let [first, second] = [0, 1].map(|period| &timeline.periods[period]);
    assert_eq!(timeline.seconds, 1600.0);
    assert_eq!((first.processes, first.busy), (1.0 / 8.0, 1.0 / 32.0));
    assert_eq!((second.processes, second.loads.len()), (0.0, CORES));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn pausing_and_sampling_change_nothing(jobs in jobs(), pauses in vec(0..4000_i64, 0..10)) {
        let report = simulation(&jobs).finish().unwrap();
        prop_assert_eq!(&paused(simulation(&jobs), &pauses), &report);

        let (unsampled, timeline) = paused(Replay::new(simulation(&jobs)), &pauses);
        prop_assert!(unsampled == report && timeline.periods.is_empty());

        let replay = || Replay::new(simulation(&jobs)).with_timeline(true);
        let (sampled, timeline) = paused(replay(), &pauses);
        let processes: Vec<_> = timeline.periods.iter().map(|period| period.processes).collect();
        prop_assert_eq!(processes, processes_by_stopping(&jobs));
        prop_assert_eq!(sampled, report.clone());
        prop_assert_eq!(replay().finish().unwrap(), (report, timeline));
    }
}

#[test]
fn progress_moves_within_one_job() {
    let mut cluster = Cluster::new(Policy::least_loaded(), Settings::default()).unwrap();
    cluster.add_cores(2, 1).unwrap();
    let job = Job::new(JobId(0), Time::ZERO, Span::from_secs(4)).with_width(2);
    let rules = Synchronisation::barrier(4).unwrap();
    let mut run = Simulation::synchronised(cluster, &[job], rules).unwrap();
    run.run_until(Time::from_secs(1)).unwrap();
    assert_eq!(run.progress(), Some(0.25));
}
