//! The results of a run: its accounts, less those of the warm-up.

use cloud_types::{Energy, Span, Time};

use super::accounts::Totals;
use super::tasks::TaskStatus;
use super::{Datacenter, Host};
use crate::results::ratio;
use crate::{Length, Results, Shortage, TaskRecord, TaskState};

/// The accounts as they stood when the warm-up ended.
#[derive(Clone, Debug, Default)]
pub(super) struct Baseline {
    time: Time,
    pub(super) totals: Totals,
    host_shutdowns: u64,
    pub(super) migrations: usize,
    /// Those submitted by then.
    pub(super) tasks: Vec<TaskRecord>,
}

impl Baseline {
    /// What has happened to a task since, unless it has not been there since.
    fn since(&self, mut task: TaskRecord) -> Option<TaskRecord> {
        let had_left = task.arrival < self.time && task.ended.is_some_and(|end| end <= self.time);
        if task.state == TaskState::Expected || had_left {
            return None;
        }
        if let Some(before) = self.tasks.get(task.id.0) {
            task.work_done -= before.work_done;
            task.lost_work -= before.lost_work;
            task.uptime -= before.uptime;
            task.downtime -= before.downtime;
            task.interruptions -= before.interruptions;
            task.takeovers -= before.takeovers;
        }
        Some(task)
    }
}

impl Datacenter {
    /// The accounts at `time`, which is from now to the next change.
    pub(super) fn baseline_at(&self, time: Time) -> Baseline {
        Baseline {
            time,
            totals: self.accounts.all_at(time),
            host_shutdowns: self.accounts.host_shutdowns,
            migrations: self.migrations.len(),
            tasks: self.tasks.iter().map(|task| task.record_at(time)).collect(),
        }
    }

    pub(crate) fn results(&self) -> Results {
        match &self.baseline {
            Some(baseline) => self.results_since(baseline),
            None => self.results_since(&self.baseline_at(self.now)),
        }
    }

    fn results_since(&self, baseline: &Baseline) -> Results {
        let (accounts, now) = (&self.accounts, self.now);
        let all = accounts.all_at(now).since(&baseline.totals);
        let totals = all.hosts;
        let mean = |total| ratio(total, (now - baseline.time).as_secs_f64()).unwrap_or(0.0);
        let record = |task: &TaskStatus| baseline.since(task.record_at(now));
        let tasks: Vec<TaskRecord> = self.tasks.iter().filter_map(record).collect();
        Results {
            start: baseline.time,
            end: now,
            energy: Energy(totals.power),
            bill: accounts.meter_at(now).reading(),
            sla: all.sla(),
            mean_active_hosts: mean(totals.hosts_on),
            cpu_utilisation: ratio(totals.cpu_use, totals.hosts_on),
            memory_utilisation: ratio(totals.memory_use, totals.hosts_on),
            host_availability: 1.0 - mean(totals.hosts_down) / self.hosts.len() as f64,
            host_shutdowns: accounts.host_shutdowns - baseline.host_shutdowns,
            vms_alive: self.placed_vms(),
            migrations: self.migrations[baseline.migrations..].to_vec(),
            unfinished_work: self.unfinished_work(&tasks),
            shortage: self.shortage(),
            energy_bound: (self.coverage.as_ref()).map(|coverage| coverage.energy_at(now)),
            tasks,
            series: self.series(),
        }
    }

    fn unfinished_work(&self, tasks: &[TaskRecord]) -> f64 {
        let (mut done, mut missing) = (0.0, 0.0);
        for task in tasks {
            let Length::Work(work) = task.length else {
                continue;
            };
            done += task.work_done.as_secs_f64();
            if task.state != TaskState::Finished {
                let life = task.ended.unwrap_or(self.now) - task.arrival;
                let due = work.min(life.mul_f64(self.settings.share_after_checkpoints()));
                let late = due - self.tasks[task.id.0].record_at(self.now).work_done;
                // Work is rounded to a microsecond at each change of speed.
                if late > Span::from_micros(1000) {
                    missing += late.as_secs_f64();
                }
            }
        }
        ratio(missing, done + missing).unwrap_or(0.0)
    }

    fn shortage(&self) -> Option<Shortage> {
        let waiting = self.vms.iter().filter(|vm| vm.is_waiting() && !vm.backup);
        let vm = waiting.min_by_key(|vm| self.tasks[vm.task().0].record.arrival)?;
        let (size, settings) = (vm.spec.demand(), &self.settings);
        let none_has = |has: &dyn Fn(&Host) -> bool| {
            let usable = |host: &&Host| !host.is_down() && host.spec.can_hold(&vm.spec);
            !self.hosts.iter().filter(usable).any(has)
        };
        Some(Shortage {
            cpu: none_has(&|host| match settings.cpu_overcommit {
                None => host.reserved.cpu + size.cpu <= host.spec.capacity().cpu,
                Some(_) => {
                    host.reserved_cores + u64::from(vm.spec.cores)
                        <= settings.core_limit(&host.spec)
                }
            }),
            memory: none_has(&|host| {
                let limit = settings.memory_overcommit.placement_limit(host.spec.memory);
                host.reserved.memory + size.memory <= limit
            }),
            disk: none_has(&|host| {
                let limit = settings.disk_overcommit.placement_limit(host.spec.disk);
                host.reserved.disk + size.disk <= limit
            }),
        })
    }
}
