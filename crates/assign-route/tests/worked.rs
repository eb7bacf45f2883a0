//! Small cases worked by hand, the paper's experiment, and refusals.

use assign_route::{
    Balancer, Cluster, CoreId, Cost, Demand, Error, Policy, Report, Settings, Simulation,
    Synchronisation, Workload, offered_load, set_load,
};
use cloud_types::{Job, JobId, Span, Time, VmId};

fn job(id: u64, submit: i64, run: i64) -> Job {
    Job::new(JobId(id), Time::from_secs(submit), Span::from_secs(run))
}

fn cluster(policy: Policy, settings: Settings, cores: usize, vms_per_core: usize) -> Cluster {
    let mut cluster = Cluster::new(policy, settings).unwrap();
    cluster.add_cores(cores, vms_per_core).unwrap();
    cluster
}

fn run(cluster: Cluster, jobs: &[Job]) -> Report {
    Simulation::new(cluster, jobs).unwrap().finish().unwrap()
}

fn ends(report: &Report) -> Vec<f64> {
    report
        .jobs
        .iter()
        .map(|entry| entry.end.as_secs_f64())
        .collect()
}

/// Round robin puts jobs 1 and 3 on one core, where they halve each other until 20 s. The other
/// core idles from 4 s, so for 16 s of the 30 the fullest core has one job more than it need have.
#[test]
fn the_report_of_three_jobs_on_two_cores() {
    let jobs = [job(1, 0, 10), job(2, 0, 4), job(3, 0, 20)];
    let report = run(
        cluster(Policy::round_robin(), Settings::default(), 2, 1),
        &jobs,
    );
    assert_eq!(ends(&report), [20.0, 4.0, 30.0]);
    assert_eq!(report.mean_slowdown(), (2.0 + 1.0 + 1.5) / 3.0);
    assert_eq!(report.makespan, Span::from_secs(30));
    assert_eq!(report.utilisation, Some(34.0 / 60.0));
    assert_eq!(report.load_imbalance, Some(16.0 / 30.0));
    assert_eq!((report.max_load, report.even_max_load), (2, 2));
}

/// Job 3 joins the older job 1. When job 2 ends at 4 s both have done 2 s, and the younger moves,
/// paying 1 s.
#[test]
fn the_youngest_job_moves_to_an_idle_core_and_pays_for_it() {
    let jobs = [job(1, 0, 10), job(2, 0, 4), job(3, 0, 20)];
    let settings = Settings::default().with_move_cost(Span::from_secs(1));
    let report = run(
        cluster(Policy::proportional(Cost::default()), settings, 2, 2),
        &jobs,
    );
    assert_eq!(ends(&report), [12.0, 4.0, 23.0]);
    assert_eq!(
        report
            .jobs
            .iter()
            .map(|entry| entry.moves)
            .collect::<Vec<_>>(),
        [0, 0, 1]
    );
}

/// Process 0 shares a core with a long job, so each round of 5 s takes it 10 s. Process 1 has a
/// core to itself, but cannot begin its second round before 10 s.
#[test]
fn one_slow_core_holds_up_a_synchronised_job() {
    let mut cluster = cluster(Policy::round_robin(), Settings::default(), 2, 1);
    let barrier = Synchronisation::barrier(2).unwrap();
    cluster
        .submit_synchronised(job(1, 0, 10).with_width(2), &barrier)
        .unwrap();
    cluster.submit(job(2, 0, 100)).unwrap();
    let mut running_at = |secs| {
        cluster.advance_to(Time::from_secs(secs));
        cluster
            .processes(JobId(1))
            .map(|process| process.running)
            .collect::<Vec<_>>()
    };
    assert_eq!(running_at(7), [true, false]);
    assert_eq!(running_at(12), [true, true]);
    assert_eq!(cluster.advance_to(Time::MAX)[0].end, Time::from_secs(20));
}

/// With 100 VMs and one job on the fullest, k must pass (1/2) log_1.45(90) = 6.06.
#[test]
fn an_unstable_core_is_cut_by_k_until_it_is_stable() {
    let mut balancer =
        Balancer::new(Policy::reconfigure(Cost::default()), Settings::default()).unwrap();
    for vm in 0..100 {
        let core = if vm % 2 == 0 {
            balancer.add_core(1.0).unwrap()
        } else {
            CoreId(vm / 2)
        };
        balancer.add_vm(VmId(vm), core).unwrap();
    }
    let mut vms = (0..).map(|job| {
        balancer
            .assign(JobId(job))
            .map(|vm| (vm, balancer.reconfigurations()))
    });
    let (vm, _) = vms
        .find_map(|result| result.ok().filter(|&(_, cuts)| cuts == 1))
        .unwrap();
    let siblings = [vm, VmId(vm.0 ^ 1)];
    let capacities = |balancer: &Balancer| siblings.map(|vm| balancer.view(vm).unwrap().capacity);
    assert_eq!(capacities(&balancer), [1.0 / 7.0; 2]);
    assert!(siblings.contains(&balancer.rebalance()[0].from));
    assert_eq!(capacities(&balancer), [1.0; 2]);
}

/// The dispatcher prefers an idle VM on a crowded core to the busy VM that has a core to itself.
/// Either crowded core is unstable with the extra job, so cuts alone would pass it to and fro.
#[test]
fn cuts_that_chase_a_job_in_circles_come_to_an_end() {
    let mut balancer =
        Balancer::new(Policy::reconfigure(Cost::default()), Settings::default()).unwrap();
    let cores = [(); 3].map(|()| balancer.add_core(1.0).unwrap());
    balancer.add_vm(VmId(0), cores[0]).unwrap();
    balancer.assign(JobId(0)).unwrap();
    for vm in 1..=16 {
        balancer
            .add_vm(VmId(vm), cores[1 + vm as usize % 2])
            .unwrap();
    }
    let mut most_moves = 0;
    for job in 1..8 {
        balancer.assign(JobId(job)).unwrap();
        most_moves = most_moves.max(balancer.rebalance().len());
    }
    assert!((16..100).contains(&most_moves), "{most_moves}");
}

/// Every VM is busy, so interference weighs the same on each core and the extra job can stay.
#[test]
fn crowded_cores_that_differ_by_one_job_are_stable() {
    let mut cluster = cluster(
        Policy::reconfigure(Cost::default()),
        Settings::default(),
        4,
        16,
    );
    cluster.submit(job(1, 0, 1).with_width(4 * 16)).unwrap();
    let moves = cluster.moves();
    cluster.submit(job(2, 0, 1)).unwrap();
    assert_eq!(cluster.moves(), moves);
    let cores = cluster.cores();
    let fullest = cores.ids().map(|core| cores.load(core)).fold(0.0, f64::max);
    assert_eq!(fullest, 17.0 + 1.5);
}

#[test]
fn configurators_close_the_gap_to_the_oracle_on_the_papers_workload() {
    let means = |policy: fn(Cost) -> Policy| {
        let (mut slowdown, mut moves) = (0.0, 0.0);
        for seed in 1..=10 {
            let jobs = Workload::new(5000).generate(50, seed).unwrap();
            let settings = Settings::default().with_seed(seed);
            let report = run(cluster(policy(Cost::default()), settings, 50, 2), &jobs);
            slowdown += report.mean_slowdown() / 10.0;
            moves += report.moves_per_job() / 10.0;
        }
        (slowdown, moves)
    };
    assert!(means(Policy::reconfigure).0 < 0.9 * means(Policy::unaware).0);
    let (slowdown, moves) = means(Policy::proportional);
    assert!(slowdown < 1.02 && moves < 0.1);
    assert!(slowdown < 1.02 * means(Policy::oracle).0);
}

#[test]
fn the_workload_offers_the_load_asked_for() {
    let offered = |jobs: &[Job]| {
        let work: f64 = jobs
            .iter()
            .map(|job| job.run.as_secs_f64() * f64::from(job.width))
            .sum();
        work / 50.0 / (jobs[jobs.len() - 1].submit - jobs[0].submit).as_secs_f64()
    };
    let mut jobs = Workload::new(1_000_000)
        .with_load(0.5)
        .with_width(3)
        .generate(50, 1)
        .unwrap();
    assert!((offered(&jobs) - 0.5).abs() < 0.02);
    set_load(&mut jobs, 50, 1.25).unwrap();
    assert!((offered(&jobs) - 1.25).abs() < 1e-9);
    assert!((offered_load(&jobs, 25).unwrap() - 2.5).abs() < 1e-9);
    assert_eq!(set_load(&mut jobs[..1], 50, 1.0), Err(Error::NoLoad));
}

#[test]
fn a_log_may_be_unsorted_repeat_ids_and_hold_empty_jobs() {
    let jobs = [job(7, 5, 1), job(7, 0, 0), job(7, 2, 1)];
    let report = run(cluster(Policy::random(), Settings::default(), 1, 1), &jobs);
    assert_eq!(ends(&report), [0.0, 3.0, 6.0]);
    assert_eq!(report.mean_slowdown(), 1.0);
    assert!(report.jobs.iter().all(|entry| entry.job.id == JobId(7)));
}

#[test]
fn bad_settings_are_refused() {
    let out_of_range = |error| matches!(error, Some(Error::OutOfRange { .. }));
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        assert!(out_of_range(Cost::new(bad, 1.0).err()));
        assert!(out_of_range(Cost::new(0.5, bad).err()));
        assert!(out_of_range(
            Workload::new(1).with_load(bad).generate(1, 0).err()
        ));
        assert!(out_of_range(
            Cluster::new(Policy::random(), Settings::default().with_interference(bad)).err()
        ));
    }
    assert!(out_of_range(Synchronisation::barrier(0).err()));
    let mut empty = Cluster::new(Policy::random(), Settings::default()).unwrap();
    assert!(out_of_range(empty.add_core(0.0).err()));
    for (cores, vms_per_core) in [(usize::MAX, 1), (1, usize::MAX), (3_000_000, 2)] {
        assert!(matches!(
            empty.add_cores(cores, vms_per_core),
            Err(Error::TooMany { .. })
        ));
    }
    assert_eq!(empty.submit(job(1, 0, 1)), Err(Error::NoVm));
    assert_eq!(
        empty.add_vm(VmId(0), CoreId(0)),
        Err(Error::UnknownCore(CoreId(0)))
    );
}

#[test]
fn bad_jobs_are_refused() {
    let start = |jobs: &[Job], rules| {
        Simulation::synchronised(
            cluster(Policy::random(), Settings::default(), 1, 1),
            jobs,
            rules,
        )
    };
    let error = |job| start(&[job], Synchronisation::default()).unwrap_err();
    assert_eq!(
        start(&[], Synchronisation::default()).unwrap_err(),
        Error::NoJobs
    );
    assert!(matches!(error(job(1, 0, -1)), Error::BadJob { .. }));
    assert!(matches!(error(job(1, 0, i64::MAX)), Error::BadJob { .. }));
    assert!(matches!(
        error(job(1, 0, 1).with_width(0)),
        Error::BadJob { .. }
    ));
    assert!(matches!(
        error(job(1, 0, 1).with_width(u32::MAX)),
        Error::TooMany { .. }
    ));
    assert!(matches!(error(job(1, -1, 1)), Error::InThePast { .. }));

    let rules = Synchronisation::named(2, vec![vec![2]]).unwrap();
    let unknown = start(&[job(1, 0, 1).with_width(2)], rules).unwrap_err();
    assert_eq!(
        unknown,
        Error::UnknownPeer {
            job: JobId(1),
            process: 2,
            width: 2
        }
    );
    let late = start(&[job(1, i64::MAX, 1)], Synchronisation::default()).unwrap();
    assert_eq!(late.finish(), Err(Error::OutOfTime));
}

/// Jobs 1 and 3 share a core from 30 s to 50 s. Job 1 runs on until 110 s, and job 2 is over at 10 s.
#[test]
fn a_warm_up_is_run_but_not_measured() {
    let jobs = [job(1, 0, 100), job(2, 0, 10), job(3, 30, 10)];
    let simulation = || {
        let cluster = cluster(Policy::round_robin(), Settings::default(), 2, 1);
        Simulation::new(cluster, &jobs).unwrap()
    };
    let twenty = Time::from_secs(20);
    let report = simulation().with_warm_up(twenty).unwrap().finish().unwrap();
    assert_eq!(ends(&report), [110.0, 10.0, 50.0]);
    assert_eq!((report.measured().len(), report.mean_slowdown()), (1, 2.0));
    assert_eq!(
        (report.makespan, report.utilisation),
        (Span::from_secs(30), Some(0.5))
    );
    assert_eq!(report.load_imbalance, Some(20.0 / 30.0));

    let report = simulation()
        .measured_from(twenty)
        .unwrap()
        .finish()
        .unwrap();
    assert_eq!(
        (report.measured().len(), report.makespan),
        (3, Span::from_secs(90))
    );
    assert_eq!(report.utilisation, Some(0.5));
    assert!(simulation().with_warm_up(Time::from_secs(31)).is_err());
}

/// Together they ask for 1.25 cores, so both run at 0.8 until the first ends at 10 s.
#[test]
fn a_core_is_split_in_proportion_to_demand() {
    let jobs = [job(1, 0, 8), job(2, 0, 20)];
    let demands = [1.0, 0.25].map(|share| Demand::new(share).unwrap());
    let settings = Settings::default().with_interference(0.0);
    let simulation = Simulation::new(cluster(Policy::least_loaded(), settings, 1, 2), &jobs);
    let simulation = simulation.unwrap().with_demands(&demands).unwrap();
    let report = simulation.finish().unwrap();
    assert_eq!(ends(&report), [10.0, 22.0]);
    assert_eq!(report.utilisation, Some(13.0 / 22.0));
    assert_eq!((report.max_demand, report.least_max_demand), (1.25, 1.25));
}

#[test]
fn a_demand_past_the_limits_is_refused() {
    assert!(
        [0.0, 1.5, f64::NAN]
            .iter()
            .all(|&share| Demand::new(share).is_err())
    );
    let mut cluster = cluster(Policy::unaware(Cost::default()), Settings::default(), 1, 1);
    for id in 1..=17 {
        let demand = Demand::new(id as f64 / 20.0).unwrap();
        let result = cluster.submit_with_demand(job(id, 0, 1), &Synchronisation::default(), demand);
        assert_eq!(result.is_ok(), id <= 16);
    }
    assert_eq!(cluster.running(), 16);
}

/// Round robin fills both VMs of the first core. One then migrates, and its job pays 3 s.
#[test]
fn a_vm_migrates_at_a_cost_unless_it_is_pinned() {
    let policy = || Policy::round_robin().with_vm_migration();
    assert_eq!(
        Cluster::new(policy(), Settings::default()).err(),
        Some(Error::Pinned)
    );

    let settings = Settings::default().with_migration_cost(Span::from_secs(3));
    let mut cluster = Cluster::new(policy(), settings).unwrap();
    let cores = [(); 2].map(|()| cluster.add_core(1.0).unwrap());
    for vm in 0..4 {
        cluster.add_vm(VmId(vm), cores[vm as usize / 2]).unwrap();
    }
    let report = run(cluster, &[job(1, 0, 10), job(2, 0, 10)]);
    assert_eq!(ends(&report), [13.0, 10.0]);
    assert_eq!((report.migrations, report.moves_per_job()), (1, 0.0));
}
