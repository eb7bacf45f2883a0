//! Adding up energy, use and shortfalls over time.

use cloud_types::{Energy, Time, Watts};
use power_model::Meter;

use super::rates::Rates;
use super::{Datacenter, Host};
use crate::results::{lane_loads, ratio};
use crate::{Period, Results, Settings, Sla, TaskState};

/// Rates are summed over hosts in units of 2⁻³⁰. Whole numbers can be added and taken away for
/// years without drift, so an event costs the same however large the fleet is.
const UNITS: f64 = (1_u64 << 30) as f64;

#[derive(Debug)]
pub(super) struct Accounts {
    /// The fleet's rates, which have held from `since`.
    rates: Rates<i128>,
    since: Time,
    /// Their integrals, in seconds, up to `since`.
    totals: Rates<f64>,
    meter: Meter,
    pub(super) host_shutdowns: u64,
    series: Vec<Period>,
    open_period: PeriodStart,
}

#[derive(Debug, Default)]
struct PeriodStart {
    time: Time,
    totals: Rates<f64>,
    migrations: usize,
}

impl Accounts {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            rates: Rates::default(),
            since: Time::ZERO,
            totals: Rates::default(),
            meter: settings.meter.clone(),
            host_shutdowns: 0,
            series: Vec::new(),
            open_period: PeriodStart::default(),
        }
    }

    /// Replaces one host's part in the rates, from `now`.
    ///
    /// Totals move only here. Reports and pauses read them without cutting a sum in two, and so
    /// cannot change even the last bit of a result.
    pub(super) fn update(&mut self, now: Time, part: &mut Rates<i64>, new: Rates<f64>) {
        if now > self.since {
            self.meter.record(self.since, now, self.power());
            self.totals = self.totals_at(now);
            self.since = now;
        }
        let new = new.map(|rate| (rate * UNITS) as i64);
        let change = new.zip(part, |new, old| i128::from(new) - i128::from(old));
        self.rates = self.rates.zip(&change, |rate, change| rate + change);
        *part = new;
    }

    fn power(&self) -> Watts {
        Watts(self.rates.power as f64 / UNITS)
    }

    fn totals_at(&self, time: Time) -> Rates<f64> {
        let seconds = (time - self.since).as_secs_f64();
        let grown = |total, rate| total + rate as f64 / UNITS * seconds;
        self.totals.zip(&self.rates, grown)
    }

    fn meter_at(&self, time: Time) -> Meter {
        let mut meter = self.meter.clone();
        meter.record(self.since, time, self.power());
        meter
    }
}

impl Datacenter {
    /// What all hosts draw now.
    pub fn power(&self) -> Watts {
        self.accounts.power()
    }

    /// What all hosts have drawn so far.
    pub fn energy(&self) -> Energy {
        Energy(self.accounts.totals_at(self.now).power)
    }

    /// The service-level measures so far.
    pub fn sla(&self) -> Sla {
        let totals = self.accounts.totals_at(self.now);
        let share = |part, whole| ratio(part, whole).unwrap_or(0.0);
        Sla {
            slatah: share(totals.hosts_overloaded, totals.hosts_on),
            pdm: share(totals.cpu_lost_to_migration, totals.cpu_asked),
            overall: share(totals.cpu_denied, totals.cpu_asked),
            average: share(totals.shortfall, totals.vms_short),
        }
    }

    pub(super) fn close_periods_until(&mut self, time: Time) {
        let Some(interval) = self.settings.report_interval else {
            return;
        };
        while time - self.accounts.open_period.time >= interval {
            let end = self.accounts.open_period.time + interval;
            let period = self.period_ending(end);
            self.accounts.series.push(period);
            self.accounts.open_period = PeriodStart {
                time: end,
                totals: self.accounts.totals_at(end),
                migrations: self.migrations.len(),
            };
        }
    }

    fn period_ending(&self, end: Time) -> Period {
        let start = &self.accounts.open_period;
        let seconds = (end - start.time).as_secs_f64();
        let totals = self.accounts.totals_at(end);
        let means = totals.zip(&start.totals, |end, start| (end - start) / seconds);
        let load = |host: &Host| host.is_on().then(|| host.load().min(1.0));
        Period {
            start: start.time,
            end,
            power: Watts(means.power),
            active_hosts: means.hosts_on,
            cpu_utilisation: ratio(means.cpu_use, means.hosts_on),
            migrations: self.migrations.len() - start.migrations,
            vms: self.placed_vms(),
            host_loads: lane_loads(&self.hosts, self.settings.host_lanes, load),
        }
    }

    fn placed_vms(&self) -> usize {
        self.hosts.iter().map(|host| host.vms.len()).sum()
    }

    pub(crate) fn results(&self) -> Results {
        let (accounts, now) = (&self.accounts, self.now);
        let totals = accounts.totals_at(now);
        let mean = |total| ratio(total, now.as_secs_f64()).unwrap_or(0.0);
        let mut series = accounts.series.clone();
        if self.settings.report_interval.is_some() && accounts.open_period.time < now {
            series.push(self.period_ending(now));
        } else if let Some(last) = series.last_mut() {
            last.migrations += self.migrations.len() - accounts.open_period.migrations;
        }
        Results {
            end: now,
            energy: self.energy(),
            bill: accounts.meter_at(now).reading(),
            sla: self.sla(),
            mean_active_hosts: mean(totals.hosts_on),
            cpu_utilisation: ratio(totals.cpu_use, totals.hosts_on),
            memory_utilisation: ratio(totals.memory_use, totals.hosts_on),
            host_availability: 1.0 - mean(totals.hosts_down) / self.hosts.len() as f64,
            host_shutdowns: accounts.host_shutdowns,
            vms_alive: self.placed_vms(),
            migrations: self.migrations.clone(),
            tasks: (self.tasks.iter().map(|task| task.record_at(now)))
                .filter(|record| record.state != TaskState::Expected)
                .collect(),
            series,
        }
    }
}
