//! Adding up energy, use and shortfalls over time.

use cloud_types::{Energy, Time, Watts};
use power_model::Meter;

use super::backlog::{Backlog, Unserved};
use super::rates::{Rates, UNITS};
use super::{Datacenter, Host};
use crate::results::{lane_loads, ratio};
use crate::{Period, Settings, Sla};

#[derive(Clone, Debug)]
pub(super) struct Accounts {
    /// The fleet's rates, which have held from `since`.
    rates: Rates<i128>,
    since: Time,
    /// Their integrals, in seconds, up to `since`.
    totals: Rates<f64>,
    pub(super) backlog: Backlog,
    meter: Meter,
    /// The end of the warm-up, before which the meter is off.
    metered_from: Time,
    pub(super) host_shutdowns: u64,
    series: Vec<Period>,
    open_period: PeriodStart,
}

#[derive(Clone, Debug, Default)]
struct PeriodStart {
    time: Time,
    totals: Rates<f64>,
    migrations: usize,
}

/// Every integral over some time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub(super) hosts: Rates<f64>,
    pub(super) unserved: Unserved,
}

impl Totals {
    pub(super) fn since(&self, earlier: &Self) -> Self {
        Self {
            hosts: self.hosts.zip(&earlier.hosts, |now, then| now - then),
            unserved: Unserved {
                cpu: self.unserved.cpu - earlier.unserved.cpu,
                vms: self.unserved.vms - earlier.unserved.vms,
            },
        }
    }

    pub(super) fn sla(&self) -> Sla {
        let (hosts, Unserved { cpu, vms }) = (&self.hosts, self.unserved);
        let share = |part, whole| ratio(part, whole).unwrap_or(0.0);
        Sla {
            slatah: share(hosts.hosts_overloaded, hosts.hosts_on),
            pdm: share(hosts.cpu_lost_to_migration, hosts.cpu_asked),
            overall: share(hosts.cpu_denied + cpu, hosts.cpu_asked + cpu),
            average: share(hosts.shortfall + vms, hosts.vms_short + vms),
            unserved: share(cpu, hosts.cpu_asked + cpu),
        }
    }
}

impl Accounts {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            rates: Rates::default(),
            since: Time::ZERO,
            totals: Rates::default(),
            backlog: Backlog::default(),
            meter: settings.meter.clone(),
            metered_from: Time::ZERO + settings.warm_up,
            host_shutdowns: 0,
            series: Vec::new(),
            open_period: PeriodStart::default(),
        }
    }

    /// Replaces one host's part in the rates, from `now`.
    pub(super) fn update(&mut self, now: Time, part: &mut Rates<i64>, new: Rates<f64>) {
        let new = new.map(|rate| (rate * UNITS) as i64);
        let change = new.zip(part, |new, old| i128::from(new) - i128::from(old));
        self.add(now, &change);
        *part = new;
    }

    /// Changes the rates from `now`.
    ///
    /// Totals move only here. Reports and pauses read them without cutting a sum in two, and so
    /// cannot change even the last bit of a result.
    #[inline]
    pub(super) fn add(&mut self, now: Time, change: &Rates<i128>) {
        if now > self.since {
            let from = self.since.max(self.metered_from);
            self.meter.record(from, now, self.power());
            self.totals = self.totals_at(now);
            self.since = now;
        }
        self.rates = self.rates.zip(change, |rate, change| rate + change);
    }

    fn power(&self) -> Watts {
        Watts(self.rates.power as f64 / UNITS)
    }

    fn totals_at(&self, time: Time) -> Rates<f64> {
        let seconds = (time - self.since).as_secs_f64();
        let grown = |total, rate| total + rate as f64 / UNITS * seconds;
        self.totals.zip(&self.rates, grown)
    }

    pub(super) fn all_at(&self, time: Time) -> Totals {
        Totals {
            hosts: self.totals_at(time),
            unserved: self.backlog.totals_at(time),
        }
    }

    pub(super) fn meter_at(&self, time: Time) -> Meter {
        let mut meter = self.meter.clone();
        meter.record(self.since.max(self.metered_from), time, self.power());
        meter
    }
}

impl Datacenter {
    /// What all hosts draw now.
    pub fn power(&self) -> Watts {
        self.accounts.power()
    }

    /// What all hosts have drawn so far, in the warm-up too.
    pub fn energy(&self) -> Energy {
        Energy(self.accounts.totals_at(self.now).power)
    }

    /// The service-level measures so far, with the warm-up.
    pub fn sla(&self) -> Sla {
        self.accounts.all_at(self.now).sla()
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

    pub(super) fn placed_vms(&self) -> usize {
        self.hosts.iter().map(|host| host.vms.len()).sum()
    }

    pub(super) fn series(&self) -> Vec<Period> {
        let open = &self.accounts.open_period;
        let mut series = self.accounts.series.clone();
        if self.settings.report_interval.is_some() && open.time < self.now {
            series.push(self.period_ending(self.now));
        } else if let Some(last) = series.last_mut() {
            last.migrations += self.migrations.len() - open.migrations;
        }
        series
    }
}
