//! Small runs whose results are worked out by hand.
//!
//! Every host has two cores of 1000 MIPS and 4 GB, and draws 100 W idle and 200 W at full load.
//! Every VM has one such core and 1 GB, which takes 16 s to copy at half of 1 Gbit/s.

use std::sync::Arc;

use cloud_types::{Bytes, HostId, HostSpec, Mips, Span, Time, VmId, VmSpec, Watts};
use datacenter_sim::workload::{Trace, Workload};
use datacenter_sim::{
    Controller, Datacenter, Error, EventKind, Fleet, HostState, HostType, Length, Load, Overcommit,
    Refusal, Replay, Request, RequestId, Settings, Simulate, Simulation, Task, TaskId, TaskState,
};
use power_model::{Formula, Meter, Shape, Tariff};

const GB: u64 = 1_000_000_000;
const VM: VmSpec = VmSpec::new(1, Mips(1000.0), Bytes(GB));

/// Puts each VM on the first host that takes it.
struct FirstHost;

impl Controller for FirstHost {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        for vm in datacenter.unplaced(request) {
            let mut hosts = datacenter.fleet().ids();
            hosts.any(|host| datacenter.place(vm, host).is_ok());
        }
    }
}

fn at(seconds: i64) -> Time {
    Time::from_secs(seconds)
}

fn secs(seconds: i64) -> Span {
    Span::from_secs(seconds)
}

fn work(seconds: i64) -> Task {
    Task::new(VM).with_length(Length::Work(secs(seconds)))
}

/// Three hosts, with `tasks` placed at time 0. An outage is a host and two times in seconds.
fn start(settings: Settings, outages: &[(u32, i64, i64)], tasks: &[Task]) -> Simulation<FirstHost> {
    let curve = Formula::new(Shape::Linear, Watts(100.0), Watts(200.0)).unwrap();
    let kind = HostType::new(
        HostSpec::new(2, Mips(1000.0), Bytes(4 * GB)),
        Arc::new(curve),
    );
    let fleet = Fleet::new([(kind, 3)]).unwrap();
    let outages = outages
        .iter()
        .map(|&(h, down, up)| (HostId(h), at(down), at(up)));
    let mut simulation = Simulation::with_outages(fleet, settings, FirstHost, outages).unwrap();
    for task in tasks {
        simulation
            .submit(Request::new(at(0), [task.clone()]))
            .unwrap();
    }
    simulation.run_until(at(0));
    simulation
}

#[track_caller]
fn assert_near(measured: f64, expected: f64) {
    let near = (measured - expected).abs() <= 1e-6 * expected.abs();
    assert!(near, "{measured} is not {expected}");
}

/// 300 s at 150 W, 300 s idle at 100 W and 300 s at 125 W. An idle VM stays alive.
#[test]
fn every_second_is_charged_and_priced() {
    let task = work(900).with_load(Load::from_percent([100.0, 0.0, 50.0]).unwrap());
    let meter = Meter::default().with_pue(2.0).unwrap();
    let settings = Settings::default().with_meter(meter.with_price(Tariff::constant(3.6).unwrap()));
    let results = start(settings, &[], &[task]).finish(Time::MAX);
    assert_eq!(results.end, at(900));
    assert_near(results.energy.0, 112_500.0);
    assert_near(results.bill.cost.unwrap(), 0.225);
    assert_eq!(results.host_shutdowns, 1);
}

/// Four VMs share two cores until the two short ones end at 200 s. The long ones have then done
/// 100 s of work, and end at 400 s. Of 1,200,000 MIPS·s asked for, 400,000 were denied.
#[test]
fn an_overloaded_host_slows_its_tasks_alike() {
    let tasks = [work(100), work(100), work(300), work(300)];
    let results = start(Settings::default(), &[], &tasks).finish(Time::MAX);
    assert_eq!(results.mean_process_time(), Some(secs(300)));
    assert_near(results.sla.slatah, 0.5);
    assert_near(results.sla.overall, 1.0 / 3.0);
    assert_near(results.sla.average, 0.5);
    assert_near(results.energy.0, 400.0 * 200.0);
}

/// For 16 s the source draws 150 W and the target 105 W, and the VM loses 1.6 s of work.
#[test]
fn a_migration_takes_time_work_and_energy_on_both_hosts() {
    let mut simulation = start(Settings::default(), &[], &[work(100)]);
    simulation
        .datacenter_mut()
        .migrate(VmId(0), HostId(1))
        .unwrap();
    let results = simulation.finish(Time::MAX);
    assert_near(results.end.as_secs_f64(), 101.6);
    assert_near(results.energy.0, 101.6 * 150.0 + 16.0 * 105.0);
    assert_near(results.sla.pdm, 1.6 / 101.6);
    assert_eq!(results.sla.slatah, 0.0);
}

#[test]
fn migrations_wait_for_the_target_to_wake_and_for_each_other() {
    let settings = Settings::default().with_wake_time(secs(30));
    let mut simulation = start(settings, &[], &[work(500), work(500)]);
    simulation.run_until(at(10));
    for vm in [VmId(0), VmId(1)] {
        simulation.datacenter_mut().migrate(vm, HostId(1)).unwrap();
    }
    let migrations = simulation.finish(Time::MAX).migrations;
    let times: Vec<_> = migrations.iter().map(|m| (m.start, m.end)).collect();
    assert_eq!(times, [(at(40), at(56)), (at(56), at(72))]);
}

/// VM 1 waits for VM 0 to leave host 0. Until then host 2 can receive VM 2 from host 1.
#[test]
fn a_migration_takes_the_first_slot_in_which_both_links_are_free() {
    let mut simulation = start(Settings::default(), &[], &[work(500), work(500), work(500)]);
    let migrate = |simulation: &mut Simulation<_>, vm, host| {
        let datacenter = simulation.datacenter_mut();
        datacenter.migrate(VmId(vm), HostId(host)).unwrap();
    };
    migrate(&mut simulation, 2, 1);
    simulation.run_until(at(20));
    for (vm, host) in [(0, 1), (1, 2), (2, 2)] {
        migrate(&mut simulation, vm, host);
    }
    let migrations = simulation.finish(Time::MAX).migrations;
    let starts: Vec<Time> = migrations.iter().map(|m| m.start).collect();
    assert_eq!(starts, [0, 20, 36, 20].map(at));
}

/// The target is on for 8 s, and the VM never leaves its source.
#[test]
fn a_cancelled_migration_frees_its_target() {
    let mut simulation = start(Settings::default(), &[], &[Task::new(VM)]);
    let datacenter = simulation.datacenter_mut();
    datacenter.migrate(VmId(0), HostId(1)).unwrap();
    simulation.run_until(at(8));
    simulation.datacenter_mut().cancel_migration(VmId(0));
    simulation.run_until(at(100));
    assert_eq!(simulation.datacenter().vm(VmId(0)).host(), Some(HostId(0)));
    assert_near(simulation.results().energy.0, 100.0 * 150.0 + 8.0 * 105.0);
}

/// At 1.6 the primary's host draws 180 W and the backup's 108 W, and so does its successor.
#[test]
fn a_load_that_is_set_holds_through_samples_and_a_takeover() {
    let load = Load::from_percent([10.0, 20.0]).unwrap();
    let task = Task::new(VM).with_load(load).with_backups(1);
    let mut simulation = start(Settings::default(), &[(0, 400, 9000)], &[task]);
    simulation.datacenter_mut().set_load(TaskId(0), 1.6);
    for time in [0, 300, 700] {
        simulation.run_until(at(time));
        assert_near(simulation.datacenter().power().0, 288.0);
    }
    assert_eq!(simulation.datacenter().history(VmId(1))[..2], [1.6; 2]);
    simulation.datacenter_mut().set_load(TaskId(0), f64::NAN);
    assert_near(simulation.datacenter().power().0, 200.0);
}

#[test]
fn a_request_cancelled_before_it_arrives_does_not_prolong_the_run() {
    let mut simulation = start(Settings::default(), &[], &[work(100)]);
    let late = simulation
        .submit(Request::new(at(500), [work(100)]))
        .unwrap();
    simulation.cancel(late);
    let results = simulation.finish(at(1000));
    assert_eq!((results.end, results.tasks[1].started), (at(100), None));
}

/// Four VMs fill host 0, the fifth uses half of host 1, and host 2 sleeps.
#[test]
fn a_lane_has_the_mean_load_of_its_hosts_that_are_on() {
    let lanes = |lanes| {
        let settings = Settings::default().with_report_interval(Some(secs(10)));
        let simulation = start(settings.with_host_lanes(lanes), &[], &vec![work(100); 5]);
        simulation.finish(at(10)).series.remove(0).host_loads
    };
    assert_eq!(lanes(3), [Some(1.0), Some(0.5), None]);
    assert_eq!(lanes(1), [Some(0.75)]);
}

/// Both hosts are on for 8 s, and then neither is.
#[test]
fn cancelling_a_migrating_vm_frees_both_hosts() {
    let mut simulation = start(Settings::default(), &[], &[Task::new(VM)]);
    simulation
        .datacenter_mut()
        .migrate(VmId(0), HostId(1))
        .unwrap();
    simulation.run_until(at(8));
    simulation.cancel(RequestId(0));
    simulation.run_until(at(100));
    let results = simulation.results();
    assert_near(results.energy.0, 8.0 * 255.0);
    assert!(results.migrations[0].abandoned);
    assert_eq!(simulation.next_event_time(), None);
}

#[test]
fn a_vm_outlives_the_failure_of_its_target_but_not_of_its_source() {
    for (failed, interruptions) in [(1, 0), (0, 1)] {
        let mut simulation = start(Settings::default(), &[(failed, 8, 9)], &[work(100)]);
        simulation
            .datacenter_mut()
            .migrate(VmId(0), HostId(1))
            .unwrap();
        let results = simulation.finish(Time::MAX);
        assert_eq!(results.interruptions(), interruptions);
        assert!(results.migrations[0].abandoned);
    }
}

/// The host fails at 250 s, and the task restarts elsewhere from 550 s, at idle power meanwhile.
/// It loses 250 s of work with no checkpoint, and 50 s with one every 100 s.
#[test]
fn a_task_with_no_backup_restarts_from_its_last_checkpoint() {
    for (checkpoints, lost) in [(None, 250), (Some(secs(100)), 50)] {
        let settings = Settings::default().with_checkpoint_interval(checkpoints);
        let results = start(settings, &[(0, 250, 9000)], &[work(1000)]).finish(Time::MAX);
        let ran = (1000 + lost) as f64;
        assert_eq!(results.tasks[0].lost_work, secs(lost));
        assert_eq!(results.end, at(1300 + lost));
        assert_near(results.availability().unwrap(), ran / (ran + 300.0));
        assert_near(results.energy.0, ran * 150.0 + 300.0 * 100.0);
    }
}

#[test]
fn checkpoints_take_time() {
    let settings = Settings::default()
        .with_checkpoint_interval(Some(secs(100)))
        .with_checkpoint_cost(secs(25));
    let results = start(settings, &[], &[work(1000)]).finish(Time::MAX);
    assert_near(results.end.as_secs_f64(), 1250.0);
}

/// A backup's host draws 105 W throughout. The primary's draws 150 W, or 100 W in the takeover.
#[test]
fn a_backup_costs_energy_takes_over_and_is_replaced() {
    let task = work(1000).with_backups(1);
    let mut simulation = start(Settings::default(), &[(0, 250, 9000)], &[task]);
    simulation.run_until(at(260));
    let (task, host) = (TaskId(0), HostId(0));
    let events: Vec<_> = simulation.take_events().iter().map(|e| e.kind).collect();
    let takeover = true;
    let expected = [
        EventKind::Started(task, host),
        EventKind::HostFailed(host),
        EventKind::Interrupted {
            task,
            host,
            takeover,
        },
        EventKind::Resumed(task, HostId(1)),
    ];
    assert_eq!(events, expected);
    assert_eq!(simulation.datacenter().vm(VmId(0)).host(), Some(HostId(2)));

    let results = simulation.finish(Time::MAX);
    assert_eq!(
        (results.end, results.tasks[0].lost_work),
        (at(1010), secs(0))
    );
    assert_near(results.energy.0, 1010.0 * 105.0 + 1000.0 * 150.0 + 1000.0);
}

#[test]
fn a_backup_that_fails_in_the_same_instant_saves_nothing() {
    let outages = [(0, 250, 250), (1, 250, 300)];
    let task = work(1000).with_backups(1);
    let record = start(Settings::default(), &outages, &[task])
        .finish(Time::MAX)
        .tasks[0];
    assert_eq!((record.interruptions, record.takeovers), (1, 0));
    assert_eq!(record.lost_work, secs(250));
}

#[test]
fn an_interrupted_task_goes_before_older_requests_that_wait() {
    let large = |seconds| {
        let vm = VmSpec::new(1, Mips(1000.0), Bytes(4 * GB));
        Task::new(vm).with_length(Length::Work(secs(seconds)))
    };
    // The third VM of 4 GB finds no host, and the small one after it does.
    let tasks = [work(900), large(100), large(900), large(900), work(900)];
    let mut simulation = start(Settings::default(), &[(0, 50, 9000)], &tasks);
    assert!(simulation.waiting().eq([RequestId(3)]));
    simulation.run_until(at(100));
    assert!(simulation.waiting().eq([RequestId(3)]));
    assert_eq!(simulation.datacenter().vm(VmId(4)).host(), Some(HostId(1)));
    let tasks = simulation.finish(Time::MAX).tasks;
    assert!(tasks.iter().all(|task| task.state == TaskState::Finished));
}

/// Awake for 10 s and 60 s more, asleep at 5 W for 30 s, then waking for 20 s before the second
/// task runs for 10 s. The other two hosts sleep throughout.
#[test]
fn a_host_sleeps_after_its_timeout_and_takes_time_to_wake() {
    let settings = Settings::default()
        .with_idle_timeout(secs(60))
        .with_wake_time(secs(20))
        .with_sleep_power(Watts(5.0));
    let mut simulation = start(settings, &[], &[work(10)]);
    simulation
        .submit(Request::new(at(100), [work(10)]))
        .unwrap();
    simulation.run_until(at(110));
    assert_eq!(
        simulation.datacenter().host(HostId(0)).state(),
        HostState::Waking
    );
    let results = simulation.finish(Time::MAX);
    assert_eq!(results.tasks[1].started, Some(at(120)));
    let first_host = 20.0 * 150.0 + 80.0 * 100.0 + 30.0 * 5.0;
    assert_near(results.energy.0, first_host + 2.0 * 130.0 * 5.0);
}

#[test]
fn overcommit_sets_what_may_be_placed_and_what_may_migrate() {
    for (overcommit, placed, may_migrate) in [
        (Overcommit::Ratio(1.0), 4, false),
        (Overcommit::Ratio(1.5), 6, false),
        (Overcommit::UnlimitedAfterPlacement, 4, true),
    ] {
        let settings = Settings::default().with_memory_overcommit(overcommit);
        let simulation = start(settings, &[], &vec![Task::new(VM); 7]);
        let datacenter = simulation.datacenter();
        assert_eq!(datacenter.host(HostId(0)).vms().len(), placed);
        let refusal = datacenter.check_migrate(VmId(6), HostId(0)).err();
        assert_eq!(
            refusal,
            (!may_migrate).then_some(Refusal::Memory(HostId(0)))
        );
    }
}

#[test]
fn what_can_never_run_is_rejected_at_once() {
    let mut simulation = start(Settings::default(), &[], &[]);
    let fast = VmSpec::new(1, Mips(1500.0), Bytes(GB));
    let mut submit = |task| simulation.submit(Request::new(at(0), [task]));
    assert_eq!(submit(Task::new(fast)), Err(Error::FitsNoHost(fast)));
    let (backups, hosts) = (3, 3);
    let crowded = submit(work(1).with_backups(backups));
    assert_eq!(crowded, Err(Error::TooManyBackups { backups, hosts }));
    assert_eq!(submit(work(1)), Ok(RequestId(0)));
}

/// Two outages that overlap, from 100 to 400 s, on one host of three.
#[test]
fn overlapping_outages_count_once() {
    let mut simulation = start(Settings::default(), &[(0, 200, 400), (0, 100, 300)], &[]);
    simulation.run_until(at(1000));
    assert_near(simulation.results().host_availability, 0.9);
    assert_eq!(simulation.take_events().len(), 2);
}

/// One task runs for 200 s, and two others for 50 s and 150 s on the same host, which is large
/// enough for half-busy VMs. The price triples at 100 s.
#[test]
fn a_warm_up_is_left_out_of_every_account() {
    let prices = Tariff::series([(at(0), 1.0), (at(100), 3.0)]).unwrap();
    let settings = Settings::default()
        .with_meter(Meter::default().with_price(prices))
        .with_report_interval(Some(secs(50)))
        .with_warm_up(secs(100));
    let half = |seconds| work(seconds).with_load(Load::from_percent([50.0]).unwrap());
    let mut simulation = start(settings, &[], &[half(200), half(50), half(150)]);
    let datacenter = simulation.datacenter_mut();
    datacenter.migrate(VmId(1), HostId(1)).unwrap();
    simulation.run_until(at(80));
    assert_eq!(simulation.results().energy.0, 0.0);

    let results = simulation.finish(Time::MAX);
    let joules = 150.0 * 50.0 + 125.0 * 50.0;
    assert_near(results.energy.0, joules);
    assert_near(results.bill.cost.unwrap(), 3.0 * joules / 3.6e6);
    assert_near(results.mean_active_hosts, 1.0);
    assert_near(results.cpu_utilisation.unwrap(), 0.375);
    assert_eq!((results.start, results.host_shutdowns), (at(100), 1));
    assert_eq!((results.migrations.len(), results.sla.pdm), (0, 0.0));
    let tasks = results.tasks.iter();
    let tasks: Vec<_> = tasks.map(|t| (t.id.0, t.uptime, t.work_done)).collect();
    assert_eq!(tasks, [(0, secs(100), secs(100)), (2, secs(50), secs(50))]);
    assert_eq!(results.series[0].migrations, 1);
}

#[test]
fn work_of_the_warm_up_that_is_lost_later_counts_when_it_is_done_again() {
    let settings = Settings::default().with_warm_up(secs(50));
    let results = start(settings, &[(0, 60, 70)], &[work(100)]).finish(Time::MAX);
    let task = results.tasks[0];
    assert_eq!((task.work_done, task.lost_work), (secs(100), secs(60)));
    assert_eq!((task.uptime, task.interruptions), (secs(110), 1));
}

/// Three hosts hold one VM of 3 GB each, so the fourth gets none of the 75 % that it asks for.
#[test]
fn a_vm_with_no_host_is_denied_all_that_it_asks_for() {
    let large = Task::new(VmSpec::new(1, Mips(1000.0), Bytes(3 * GB)));
    let varying = Load::from_percent([100.0, 50.0]).unwrap();
    let tasks = [&large, &large, &large, &large.clone().with_load(varying)].map(Task::clone);
    let results = start(Settings::default(), &[], &tasks).finish(at(600));
    for share in [
        results.sla.unserved,
        results.sla.overall,
        results.sla.slav(),
    ] {
        assert_near(share, 0.75 / 3.75);
    }
    assert_near(results.sla.average, 1.0);
    let shortage = results.shortage.unwrap();
    assert!(shortage.memory && !shortage.cpu && !shortage.disk);
}

/// The fourth task starts when the others end, at 100 s.
#[test]
fn work_is_unfinished_only_if_it_was_due_and_is_not_done() {
    let large = VmSpec::new(1, Mips(1000.0), Bytes(3 * GB));
    let task = Task::new(large).with_length(Length::Work(secs(100)));
    let tasks = vec![task; 4];
    let unfinished = |end| {
        let simulation = start(Settings::default(), &[], &tasks);
        simulation.finish(at(end)).unfinished_work
    };
    assert_near(unfinished(50), 0.25);
    assert_near(unfinished(150), 0.125);
    assert_eq!(unfinished(200), 0.0);
}

/// Notes all that it can see of two tasks.
struct Observer(String);

impl Controller for Observer {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        FirstHost.supply(datacenter, request);
        let expected = datacenter.expected_tasks();
        self.0 += &format!("{datacenter:?} {expected}");
        for id in 0..2 {
            let (task, vm) = (datacenter.task(TaskId(id)), VmId::from_index(id));
            let (arrival, history) = (datacenter.arrival(RequestId(id)), datacenter.history(vm));
            let vm = datacenter.vm(vm);
            self.0 += &format!("{task:?} {arrival} {history:?} {vm:?}");
        }
    }
}

#[test]
fn a_controller_sees_the_same_of_two_workloads_until_they_differ() {
    let run = |first: &[f32], later: usize, vms: usize| {
        let trace = |load: &[f32]| Trace::new("", Load::from_percent(load.to_vec()).unwrap());
        let mut traces = vec![trace(&[later as f32]).with_first_interval(later); vms];
        traces[0] = trace(first);
        traces[1].cores = Some(later as u32);
        let workload = Workload::new(traces, &[VM], secs(300)).unwrap();
        let fleet = start(Settings::default(), &[], &[])
            .datacenter()
            .fleet()
            .clone();
        let observer = Observer(String::new());
        let mut replay = Replay::new(fleet, Settings::default(), observer, &workload).unwrap();
        let Ok(()) = replay.run_until(at(299));
        let seen = replay.simulation().controller().0.clone();
        let Ok(results) = replay.finish();
        (seen, results.tasks[0].length)
    };
    let (short, long) = (run(&[10.0, 20.0], 1, 2), run(&[10.0, 30.0, 40.0], 2, 3));
    assert!(short.0.contains("Running"));
    assert_eq!(short.0, long.0);
    assert_eq!([short.1, long.1], [600, 900].map(at).map(Length::Until));
}
