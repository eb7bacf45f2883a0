//! The layers' invariants, together, after every instant of small random clouds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use assign_route::CoreId;
use cloud_types::{Bytes, HostId, HostSpec, Mips, Span, Time, Watts};
use datacenter_sim::HostType;
use failure_model::Outage;
use haizea_lease::{Capacity, LeaseKind, Resource, Start, State, Stop};
use power_model::Formula;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use whole_cloud::{
    Class, Cloud, Harm, JobDemand, JobState, Layer, Layers, LeaseDemand, Mechanism, Replay, Report,
    Settings, Simulate, Site, Workload,
};

const END: Time = Time::from_hours(12);

#[derive(Clone, Debug)]
struct Case {
    /// Hosts, cores, MIPS and slots.
    classes: Vec<(usize, u32, u32, u32)>,
    backups: u32,
    plain: Vec<Layer>,
    lease_load: f64,
    job_load: f64,
    processes_per_core: u32,
    /// A host, and the minutes at which it fails and for which it is down.
    outages: Vec<(usize, i64, i64)>,
    takeover_secs: i64,
    seed: u64,
}

prop_compose! {
    fn cases(most_outages: usize)(
        classes in prop::collection::vec((3..6_usize, 1..5_u32, 1000..3000_u32, 1..8_u32), 1..4),
        backups in 0..3_u32,
        plain in prop::sample::subsequence(Layer::ALL, 0..3),
        (lease_load, job_load) in (0.2..1.5, 0.0..0.8),
        processes_per_core in 1..3_u32,
        outages in prop::collection::vec(
            // Whole half hours, so that hosts often fail together.
            (0..15_usize, (0..24_i64).prop_map(|n| 30 * n), prop_oneof![Just(0), Just(30), 1..200_i64, Just(i64::MAX)]),
            0..=most_outages,
        ),
        takeover_secs in prop_oneof![Just(0), Just(10), Just(2000)],
        seed in 0..1000_u64,
    ) -> Case {
        Case { classes, backups, plain, lease_load, job_load, processes_per_core, outages, takeover_secs, seed }
    }
}

impl Case {
    fn site(&self) -> Site {
        let class = |&(hosts, cores, mips, slots): &(usize, u32, u32, u32)| {
            // A slow link makes migrations long enough to be in a lease's way.
            let spec = HostSpec::new(cores, Mips(mips.into()), Bytes::from_gib(8))
                .with_bandwidth("100 Mbit/s".parse().unwrap());
            let curve = Formula::linear(Watts(50.0 * f64::from(cores))).unwrap();
            Class::new(HostType::new(spec, Arc::new(curve)), hosts, slots)
                .with_price(0.1 * f64::from(cores + 2) / f64::from(slots + 2))
        };
        Site::new(self.classes.iter().map(class)).unwrap()
    }

    fn workload(&self, site: &Site) -> Workload {
        let offer = site.on_offer(self.backups).unwrap();
        let (mut leases, mut jobs) = (LeaseDemand::default(), JobDemand::default());
        (leases.load, leases.max_vms, leases.mean_duration) =
            (self.lease_load, 3, Span::from_hours(1));
        (jobs.load, jobs.max_width) = (self.job_load, 4);
        let mut leases = leases.draw(&offer, END, self.seed).unwrap();
        for lease in leases
            .iter_mut()
            .map(|request| &mut request.lease)
            .step_by(2)
        {
            let (size, part) = (&mut lease.vms[0].capacity, 1 + lease.id.0 % 3);
            *size = Capacity::new(
                size.get(Resource::CPU) / part,
                size.get(Resource::MEMORY) / (4 - part),
            );
        }
        let outage = |&(host, down, length): &(usize, i64, i64)| {
            let down = Time::from_mins(down);
            Outage::new(
                HostId::from_index(host % site.host_count()),
                down,
                down + Span::from_mins(length),
            )
        };
        Workload::default()
            .with_leases(leases)
            .with_jobs(jobs.draw(&offer, END, self.seed).unwrap())
            .with_outages(self.outages.iter().map(outage))
    }

    fn backups(&self) -> usize {
        if self.plain.contains(&Layer::Backups) {
            0
        } else {
            self.backups as usize
        }
    }

    fn layers_and_settings(&self) -> (Layers, Settings) {
        let layers = Layers::default().with_backups(self.backups).with_search(
            fr_supply::Settings::default()
                .with_steps_per_vm(5)
                .with_repack_steps_per_vm(1),
        );
        let layers = self.plain.iter().copied().fold(layers, Layers::with_plain);
        let hosts = datacenter_sim::Settings::default()
            .with_takeover_time(Span::from_secs(self.takeover_secs));
        let settings = Settings::default()
            .with_datacenter(hosts)
            .with_processes_per_core(self.processes_per_core);
        (layers, settings.with_seed(self.seed))
    }

    fn cloud<'a>(&self, site: &'a Site, workload: &'a Workload) -> Cloud<'a> {
        let (layers, settings) = self.layers_and_settings();
        Cloud::new(site, workload, layers, settings).unwrap()
    }

    /// Runs to the end, checking every instant and then the report.
    fn check(&self) -> Report {
        let site = self.site();
        let workload = self.workload(&site);
        let mut cloud = self.cloud(&site, &workload);
        while cloud.next_time().is_some_and(|next| next <= END) {
            let in_use = cloud.scheduler().in_use();
            cloud.step().unwrap();
            running_leases_have_their_vms(&cloud);
            hosts_hold_no_more_than_they_can(&cloud, &site, self.backups());
            jobs_run_on_the_cores_of_running_vms(&cloud, &site);
            let scheduler = cloud.scheduler();
            let cores = cloud.cluster().cores().vm_count() as u32;
            assert_eq!(scheduler.capacity(), cores * self.processes_per_core);
            assert!(scheduler.in_use() <= scheduler.capacity().max(in_use));
            if self.outages.is_empty() {
                assert!(
                    cloud.vms().all(|vm| vm.host.is_some()),
                    "a VM waits at {}",
                    cloud.now()
                );
            }
        }
        let status = cloud.status();
        let report = cloud.finish(END).unwrap();
        assert!(
            report
                .jobs
                .iter()
                .map(|record| &record.job)
                .eq(workload.jobs())
        );
        let count = |state| report.jobs.iter().filter(|job| job.state == state).count();
        assert_eq!(count(JobState::Waiting), status.jobs_waiting);
        assert_eq!(count(JobState::Running), status.jobs_running);
        let ids = workload.leases().iter().map(|request| request.lease.id);
        assert!(report.leases.iter().map(|record| record.lease.id).eq(ids));
        promises_are_kept_or_recorded(&report, &workload);
        breaches_match_the_layers_own_books(&report, &site);
        report
    }
}

fn running_leases_have_their_vms(cloud: &Cloud) {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for vm in cloud.vms() {
        classes.entry(vm.lease).or_default().push(vm.class);
    }
    let calendar = cloud.calendar();
    for record in calendar
        .records()
        .filter(|record| record.state == State::Running)
    {
        let slots = record.runs.last().unwrap().hosts.iter();
        let mut booked: Vec<_> = slots
            .map(|&slot| calendar.site().class_of(slot).unwrap())
            .collect();
        booked.sort_unstable();
        assert_eq!(booked.len(), record.lease.vm_count() as usize);
        assert!(
            record
                .offer
                .is_none_or(|offer| booked.iter().all(|&class| class == offer.class))
        );
        assert_eq!(classes.remove(&record.lease.id), Some(booked));
    }
    assert!(classes.is_empty(), "VMs outlive their leases: {classes:?}");
}

fn hosts_hold_no_more_than_they_can(cloud: &Cloud, site: &Site, backups: usize) {
    for (datacenter, class) in cloud.datacenters().zip(site.classes()) {
        let up = datacenter
            .hosts()
            .iter()
            .filter(|host| !host.is_down())
            .count();
        assert!(datacenter.live_tasks() * (backups + 1) <= up * class.vms_per_host as usize);
        for host in datacenter.hosts() {
            assert!(host.reserved().fits_in(host.spec().capacity()));
            assert!(host.is_on() || host.is_empty());
            let tasks: BTreeSet<_> = host
                .vms()
                .iter()
                .map(|&vm| datacenter.vm(vm).task())
                .collect();
            assert_eq!(tasks.len(), host.vms().len(), "a VM is beside its backup");
        }
    }
}

fn jobs_run_on_the_cores_of_running_vms(cloud: &Cloud, site: &Site) {
    let (cores, hosts) = (cloud.cluster().cores(), site.hosts());
    let host_of: Vec<usize> = (hosts.iter().enumerate())
        .flat_map(|(index, host)| std::iter::repeat_n(index, host.cores as usize))
        .collect();
    // The cores' worth of CPU for which each host draws power, less its cores that are busy.
    let mut excess = vec![0.0; hosts.len()];
    let mut virtual_cores = 0;
    for vm in cloud.vms() {
        let datacenter = cloud.datacenters().nth(vm.class).unwrap();
        let primary = datacenter.vm(datacenter.primary(vm.task));
        let runs = datacenter.task(vm.task).state == datacenter_sim::TaskState::Running;
        let host = primary
            .host()
            .filter(|_| runs)
            .map(|host| site.hosts_of(vm.class).start + host.index());
        assert_eq!(vm.host.map(HostId::index), host);
        assert_eq!(
            vm.cores.len(),
            host.map_or(0, |_| primary.spec().cores as usize)
        );
        assert!(
            vm.cores
                .iter()
                .all(|&core| Some(host_of[cores.core_of(core).unwrap().index()]) == host)
        );
        virtual_cores += vm.cores.len();
        if let Some(host) = host {
            excess[host] += primary.demand() / hosts[host].core_speed;
        }
    }
    assert_eq!(cores.vm_count(), virtual_cores);
    for core in cores
        .ids()
        .filter(|&core: &CoreId| cores.busy_vms(core) > 0)
    {
        excess[host_of[core.index()]] -= 1.0;
    }
    assert!(
        excess.iter().all(|cores| cores.abs() < 1e-5),
        "{excess:?} at {}",
        cloud.now()
    );
    assert_eq!(cloud.cluster().running(), cloud.scheduler().running());
    assert!(cores.jobs() <= cloud.scheduler().in_use() as usize);
}

fn promises_are_kept_or_recorded(report: &Report, workload: &Workload) {
    let recorded = |harm| {
        report
            .breaches
            .iter()
            .filter(|breach| breach.harm == harm)
            .count()
    };
    for (record, request) in report.leases.iter().zip(workload.leases()) {
        let (lease, failed) = (&request.lease, record.state == State::Failed);
        assert_eq!(recorded(Harm::LeaseFailed(lease.id)), usize::from(failed));
        let lost = record
            .runs
            .iter()
            .filter(|run| run.stop == Some(Stop::Lost))
            .count();
        assert!(recorded(Harm::LeaseEvicted(lease.id)) <= lost);
        if failed || matches!(record.state, State::Rejected(_)) {
            continue;
        }
        match (lease.kind(), lease.start) {
            (LeaseKind::Reservation, Start::At(start)) => {
                assert_eq!(record.start(), (start <= END).then_some(start))
            }
            (LeaseKind::Immediate, _) => assert_eq!(record.start(), Some(request.arrival)),
            _ => {}
        }
        assert!(
            lease
                .deadline
                .is_none_or(|deadline| record.end.unwrap_or(END) <= deadline)
        );
        assert!(
            record
                .offer
                .is_none_or(|offer| record.price <= lease.choices[offer.choice].budget)
        );
    }
    for record in &report.jobs {
        assert_eq!(record.end.is_some(), record.state == JobState::Finished);
        assert!(record.start.is_none_or(|start| start >= record.job.submit));
        if let Some((start, end)) = record.start.zip(record.end) {
            assert!(end - start + Span::from_micros(100) >= record.job.run);
        }
    }
}

fn breaches_match_the_layers_own_books(report: &Report, site: &Site) {
    let (mut stops, mut takeovers, mut down) = (0, 0, Span::ZERO);
    let mut kills = vec![(0, Span::ZERO); report.jobs.len()];
    for breach in &report.breaches {
        let outage = report.outages[breach.outage];
        assert!(
            (outage.down..=outage.up).contains(&breach.time),
            "{breach:?} is outside {outage:?}"
        );
        match breach.harm {
            Harm::VmStopped {
                takeover, downtime, ..
            } => {
                (stops, takeovers, down) =
                    (stops + 1, takeovers + u32::from(takeover), down + downtime);
            }
            Harm::JobKilled { job, lost_work } => {
                kills[job] = (kills[job].0 + 1, kills[job].1 + lost_work);
                let wiped = |other: &whole_cloud::Breach| {
                    other.outage == breach.outage
                        && matches!(
                            other.harm,
                            Harm::VmStopped {
                                takeover: false,
                                ..
                            }
                        )
                };
                assert!(report.breaches.iter().any(wiped));
            }
            Harm::LeaseEvicted(lease) | Harm::LeaseFailed(lease) => {
                let record = report
                    .leases
                    .iter()
                    .find(|record| record.lease.id == lease)
                    .unwrap();
                let chosen = record.offer.filter(|_| record.start().is_some());
                assert!(chosen.is_none_or(|offer| Some(offer.class) == site.class_of(outage.host)));
            }
            _ => unreachable!(),
        }
    }
    let vms = || report.classes.iter().flat_map(|class| &class.tasks);
    assert_eq!(vms().map(|vm| vm.interruptions).sum::<u32>(), stops);
    assert_eq!(vms().map(|vm| vm.takeovers).sum::<u32>(), takeovers);
    assert_eq!(vms().map(|vm| vm.downtime).sum::<Span>(), down);
    assert!(
        report
            .jobs
            .iter()
            .map(|job| (job.restarts, job.lost_work))
            .eq(kills)
    );
    assert!(report.breaches.is_sorted_by_key(|breach| breach.time));
}

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn without_failures_every_promise_is_kept(case in cases(0)) {
        let report = case.check();
        prop_assert!(report.breaches.is_empty());
        prop_assert_eq!(report.availability().unwrap_or(1.0), 1.0);
    }

    #[test]
    fn with_failures_capacity_holds_and_everything_is_accounted_for(case in cases(24)) {
        case.check();
    }

    #[test]
    fn a_job_of_a_lease_never_leaves_its_vms(case in cases(6), removed in prop::sample::select(Mechanism::ALL)) {
        let site = case.site();
        let workload = case.workload(&site);
        let (layers, settings) = case.layers_and_settings();
        let settings = settings.with_jobs_belonging_to_leases(true);
        // Conservative queues ask to decide at times of their own.
        let layers = match case.seed % 2 {
            0 => layers,
            _ => layers.with_queues(|| job_sched::Policy::default().with_backfill(job_sched::Backfill::Conservative)),
        };
        let mut cloud = Cloud::new(&site, &workload, layers.without(removed), settings).unwrap();
        while cloud.next_time().is_some_and(|next| next <= END) {
            cloud.step().unwrap();
            let owners: BTreeMap<_, _> =
                cloud.vms().flat_map(|vm| vm.cores.iter().map(move |&core| (core, vm.lease))).collect();
            for job in (0..workload.jobs().len() as u64).map(cloud_types::JobId) {
                let cores = cloud.cluster().processes(job).filter_map(|process| process.vm);
                prop_assert!(cores.map(|core| owners[&core]).collect::<BTreeSet<_>>().len() <= 1);
            }
        }
        let status = cloud.status();
        let report = cloud.finish(END).unwrap();
        let count = |state| report.jobs.iter().filter(|job| job.state == state).count();
        prop_assert_eq!(report.jobs.len(), workload.jobs().len());
        prop_assert_eq!(count(JobState::Waiting), status.jobs_waiting);
        prop_assert_eq!(count(JobState::Running), status.jobs_running);
    }
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn pauses_change_nothing(case in cases(8), pause in 7..4000_i64) {
        let site = case.site();
        let workload = case.workload(&site);
        let mut paused = case.cloud(&site, &workload);
        for secs in (0..END.as_secs()).step_by(pause as usize) {
            paused.run_until(Time::from_secs(secs)).unwrap();
            prop_assert_eq!(paused.status().time, Time::from_secs(secs));
        }
        prop_assert!(paused.finish(END).unwrap() == case.cloud(&site, &workload).finish(END).unwrap());
    }

    #[test]
    fn a_replay_samples_the_same_instants_wherever_it_pauses(
        case in cases(8),
        count in prop::option::weighted(0.8, 1..50_u32),
        pauses in prop::collection::vec((0..40_usize, 0..900_i64), 0..6),
    ) {
        let site = Arc::new(case.site());
        let workload = Arc::new(case.workload(&site));
        let (mut whole, mut samples) = (case.cloud(&site, &workload), Vec::new());
        for share in count.iter().flat_map(|&n| (0..=n).map(move |i| f64::from(i) / f64::from(n))) {
            whole.run_until(Time::ZERO + (END - Time::ZERO).mul_f64(share)).unwrap();
            samples.push(whole.status());
        }
        whole.run_until(END).unwrap();

        let (layers, settings) = case.layers_and_settings();
        let cloud = Cloud::owning(site.clone(), workload.clone(), layers, settings).unwrap();
        let mut paused = count.into_iter().fold(Replay::new(cloud, END), Replay::with_samples);
        for (steps, minute) in pauses {
            let progress = paused.progress().unwrap();
            for _ in 0..steps {
                let next = paused.next_time();
                prop_assert_eq!(paused.step(), Ok(next));
            }
            paused.run_until(Time::from_mins(minute)).unwrap();
            prop_assert!((progress..=1.0).contains(&paused.progress().unwrap()));
        }
        let paused = std::thread::spawn(|| paused.finish()).join().unwrap().unwrap();
        prop_assert!(paused == (Simulate::finish(whole).unwrap(), samples));
    }
}
