//! CloudSim's loop: a tick every five minutes, and an update whenever a migration ends.

use cloud_types::{Bytes, Energy, HostId, Time, VmId, Watts};
use power_model::Meter;

use super::logs::{HostLog, Totals, VmRecord};
use super::model::{Entry, Host, Kind, Vm, migration_seconds};
use super::placement;
use super::planner::{Planner, View};
use super::{INTERVAL, Policy};
use crate::bound::PowerBound;
use crate::detector::Detector;
use crate::results::{lane_loads, ratio};
use crate::workload::Workload;
use crate::{Error, Fleet, Load, Migration, Period, Results, Settings};

/// When CloudSim's broker starts the VMs' jobs, in seconds. Ticks count from here.
const START: f64 = 0.1;

/// Every method that takes a workload must be given the one that the run started with.
#[derive(Debug)]
pub(super) struct Run {
    kinds: Vec<Kind>,
    hosts: Vec<Host>,
    /// In order, the hosts that this tick's updates can change or charge for.
    busy: Vec<usize>,
    vms: Vec<Vm>,
    live: Vec<Live>,
    /// Whether any of them asked for nothing at the last update.
    has_idle_vms: bool,
    planner: Option<Planner>,
    always_peak: bool,
    /// The time of the last tick, in seconds, or before the first the time that ticks count from.
    tick_time: f64,
    /// The time of the last update, in seconds.
    time: f64,
    /// In joules.
    energy: f64,
    /// The bound on that, if one is wanted, and the MIPS-seconds charged for since the last tick.
    bound: Option<(PowerBound, Energy)>,
    work: f64,
    meter: Meter,
    totals: Totals,
    migrations: Vec<Migration>,
    series: Vec<Period>,
    host_lanes: usize,
    /// The share of its memory that each active host had promised, summed over hosts and ticks.
    memory_use: f64,
}

/// A VM that has not been deleted.
#[derive(Debug)]
struct Live {
    vm: usize,
    load: Load,
    /// Its sample for the next interval.
    next: f64,
}

impl Run {
    pub(super) fn start(
        fleet: &Fleet,
        workload: &Workload,
        policy: Policy,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let host = |id| Host {
            kind: fleet.type_index(id),
            entries: Vec::new(),
            log: HostLog::starting_at(START + INTERVAL),
        };
        let mut run = Self {
            kinds: fleet.types().iter().map(Kind::new).collect(),
            hosts: fleet.ids().map(host).collect(),
            busy: Vec::new(),
            vms: Vec::new(),
            live: Vec::new(),
            has_idle_vms: false,
            planner: None,
            always_peak: matches!(policy, Policy::Npa),
            tick_time: START,
            time: 0.0,
            energy: 0.0,
            bound: settings.energy_bound.then(|| {
                // Only CPU limits these rules, and a sleeping host draws nothing.
                (PowerBound::new(fleet, &Settings::default()), Energy::ZERO)
            }),
            work: 0.0,
            meter: settings.meter.clone(),
            totals: Totals::default(),
            migrations: Vec::new(),
            series: Vec::new(),
            host_lanes: settings.host_lanes,
            memory_use: 0.0,
        };
        if let Policy::Consolidate(detector, selector) = policy {
            run.place_all(workload, Some(&*detector))?;
            run.planner = Some(Planner::new(detector, selector, run.view()));
        } else {
            run.place_all(workload, None)?;
        }
        Ok(run)
    }

    fn place_all(
        &mut self,
        workload: &Workload,
        detector: Option<&dyn Detector>,
    ) -> Result<(), Error> {
        let specs = workload.vms().iter().map(|&(_, spec)| spec);
        let hosts = placement::place_all(&self.kinds, &self.hosts, specs, detector)?;
        for (vm, (&(ref trace, spec), host)) in workload.vms().iter().zip(hosts).enumerate() {
            let incoming = false;
            self.hosts[host].entries.push(Entry { vm, incoming });
            self.vms.push(Vm {
                spec,
                sample: 0.0,
                slope: 0.0,
                demand: 0.0,
                host,
                migrating: false,
                record: VmRecord::default(),
            });
            let (load, next) = (trace.load.clone(), trace.load.at(1));
            self.live.push(Live { vm, load, next });
        }
        Ok(())
    }

    /// The number of ticks so far.
    pub(super) fn ticks(&self) -> usize {
        self.series.len()
    }

    /// Zero before the first.
    pub(super) fn last_tick(&self) -> Time {
        match self.ticks() {
            0 => Time::ZERO,
            _ => Time::from_secs_f64(self.tick_time),
        }
    }

    /// `None` once the samples or the VMs have run out.
    pub(super) fn next_tick(&self, workload: &Workload) -> Option<Time> {
        let goes_on = self.ticks() + 1 < workload.intervals() && !self.live.is_empty();
        goes_on.then(|| Time::from_secs_f64(self.tick_time + INTERVAL))
    }

    pub(super) fn step(&mut self, workload: &Workload) -> Option<Time> {
        let now = self.next_tick(workload)?;
        self.tick_time += INTERVAL;
        self.tick(workload, self.ticks() + 1, self.tick_time);
        Some(now)
    }

    pub(super) fn finish(mut self, workload: &Workload) -> Results {
        while self.step(workload).is_some() {}
        for host in &mut self.hosts {
            let last = host.log.latest.time;
            self.totals.close_host(&mut host.log, last);
        }
        let host_ticks: f64 = self.series.iter().map(|period| period.active_hosts).sum();
        Results {
            start: Time::ZERO,
            unfinished_work: 0.0,
            shortage: None,
            end: Time::from_secs_f64(self.time),
            energy: Energy(self.energy),
            energy_bound: self.bound.map(|(_, energy)| energy),
            bill: self.meter.reading(),
            sla: self.totals.sla(),
            mean_active_hosts: host_ticks / self.series.len() as f64,
            cpu_utilisation: ratio(self.totals.utilised_time, self.totals.active_time),
            memory_utilisation: ratio(self.memory_use, host_ticks),
            host_availability: 1.0,
            host_shutdowns: self.totals.shutdowns,
            vms_alive: self.live.len(),
            migrations: self.migrations,
            tasks: Vec::new(),
            series: self.series,
        }
    }

    fn tick(&mut self, workload: &Workload, interval: usize, time: f64) {
        let (start, energy_before) = (self.time, self.energy);
        for live in &mut self.live {
            let vm = &mut self.vms[live.vm];
            vm.sample = live.next;
            live.next = live.load.at((interval + 1).min(workload.intervals() - 1));
            vm.slope = (live.next - vm.sample) / INTERVAL;
        }
        let is_busy = |host: &Host| host.utilisation() != 0.0 || !host.entries.is_empty();
        self.busy.clear();
        let busy = |&host: &usize| self.always_peak || is_busy(&self.hosts[host]);
        self.busy.extend((0..self.hosts.len()).filter(busy));
        let interval_start = interval as f64 * INTERVAL;
        self.update(time, interval_start);
        let mut period = self.measure(start);

        if let Some(mut planner) = self.planner.take() {
            let utilisation =
                |&Live { vm, .. }| (vm, self.vms[vm].utilisation(time - interval_start));
            planner.observe(self.view(), self.live.iter().map(utilisation));
            let plan = planner.plan(self.view());
            self.planner = Some(planner);
            self.migrate(&plan, interval_start);
            period.migrations = plan.len();
        }
        period.end = Time::from_secs_f64(self.time);
        period.power = Watts((self.energy - energy_before) / (self.time - start));
        let (seconds, work) = (self.time - start, std::mem::take(&mut self.work));
        if let Some((bound, energy)) = &mut self.bound {
            energy.0 += bound.power(work / seconds, [0.0; 3]) * seconds;
        }
        self.series.push(period);
    }

    /// CloudSim's global update: resamples every VM, charges energy and deletes idle VMs.
    fn update(&mut self, time: f64, interval_start: f64) {
        self.has_idle_vms = false;
        let when = (time, time - interval_start);
        let (span, mut energy) = (time - self.time, 0.0);
        for &host in &self.busy {
            let host = &mut self.hosts[host];
            let (kind, before) = (&self.kinds[host.kind], host.utilisation());
            if before != 0.0 || !host.entries.is_empty() {
                self.has_idle_vms |= host.refresh(when, kind, &mut self.vms, &mut self.totals);
            }
            if before != 0.0 {
                let load = (before.min(1.0) + host.utilisation().min(1.0)) / 2.0;
                self.work += load * kind.capacity * span;
            }
            if self.always_peak {
                energy += kind.power(1.0) * span;
            } else if before != 0.0 {
                let (from, to) = (kind.power(before), kind.power(host.utilisation()));
                energy += (from + (to - from) / 2.0) * span;
            }
        }
        self.energy += energy;
        let (from, to) = (Time::from_secs_f64(self.time), Time::from_secs_f64(time));
        self.meter.record(from, to, Watts(energy / span));
        self.time = time;
        self.delete_idle_vms();
    }

    fn delete_idle_vms(&mut self) {
        if !self.has_idle_vms {
            return;
        }
        self.live.retain(|live| {
            let vm = &self.vms[live.vm];
            let idle = vm.demand == 0.0 && !vm.migrating;
            if idle {
                self.hosts[vm.host].remove(live.vm, false);
            }
            !idle
        });
    }

    /// Starts every migration of a plan, and runs on until the last has ended.
    fn migrate(&mut self, plan: &[(usize, usize)], interval_start: f64) {
        let (mut flights, mut touched) = (Vec::new(), Vec::new());
        for &(vm, target) in plan {
            let Vm { spec, host, .. } = self.vms[vm];
            let kind = &self.kinds[self.hosts[target].kind];
            let end = self.time + migration_seconds(spec.memory, &kind.spec);
            self.vms[vm].migrating = true;
            let incoming = true;
            self.hosts[target].entries.push(Entry { vm, incoming });
            touched.extend([host, target]);
            flights.push((end, vm, target));
            self.migrations.push(Migration {
                vm: VmId::from_index(vm),
                from: HostId::from_index(host),
                to: HostId::from_index(target),
                ordered: Time::from_secs_f64(self.time),
                start: Time::from_secs_f64(self.time),
                end: Time::from_secs_f64(end),
                abandoned: false,
            });
        }
        self.refresh(&mut touched, interval_start);
        for &(_, target) in plan {
            if let Err(position) = self.busy.binary_search(&target) {
                self.busy.insert(position, target);
            }
        }

        flights.sort_by(|a, b| a.0.total_cmp(&b.0));
        for landing in flights.chunk_by(|a, b| a.0 == b.0) {
            self.update(landing[0].0, interval_start);
            for &(_, vm, target) in landing {
                let source = std::mem::replace(&mut self.vms[vm].host, target);
                self.vms[vm].migrating = false;
                self.hosts[source].remove(vm, false);
                self.hosts[target].remove(vm, true);
                let incoming = false;
                self.hosts[target].entries.push(Entry { vm, incoming });
                touched.extend([source, target]);
            }
            // CloudSim makes a second global update here. No time has passed, so it changes only
            // the hosts whose lists have changed.
            self.refresh(&mut touched, interval_start);
            self.delete_idle_vms();
        }
    }

    /// Refreshes each of `hosts` once, and empties the list.
    fn refresh(&mut self, hosts: &mut Vec<usize>, interval_start: f64) {
        hosts.sort_unstable();
        hosts.dedup();
        for id in hosts.drain(..) {
            let host = &mut self.hosts[id];
            let kind = &self.kinds[host.kind];
            let when = (self.time, self.time - interval_start);
            host.refresh(when, kind, &mut self.vms, &mut self.totals);
        }
    }

    /// The hosts as a tick finds them, before any migration.
    fn measure(&mut self, start: f64) -> Period {
        let load = |host: &Host| Some(host.utilisation()).filter(|&load| load > 0.0);
        let (mut active_hosts, mut cpu_use) = (0.0, 0.0);
        let busy = self.busy.iter().map(|&host| &self.hosts[host]);
        for host in busy.filter(|host| load(host).is_some()) {
            let memory = |entry: &Entry| self.vms[entry.vm].spec.memory;
            let promised: Bytes = host.entries.iter().map(memory).sum();
            self.memory_use += promised / self.kinds[host.kind].spec.memory;
            active_hosts += 1.0;
            cpu_use += host.utilisation();
        }
        Period {
            start: Time::from_secs_f64(start),
            end: Time::from_secs_f64(self.time),
            power: Watts::ZERO,
            active_hosts,
            cpu_utilisation: ratio(cpu_use, active_hosts),
            migrations: 0,
            vms: self.live.len(),
            host_loads: lane_loads(&self.hosts, self.host_lanes, load),
        }
    }

    fn view(&self) -> View<'_> {
        View {
            kinds: &self.kinds,
            hosts: &self.hosts,
            busy: &self.busy,
            vms: &self.vms,
        }
    }
}
