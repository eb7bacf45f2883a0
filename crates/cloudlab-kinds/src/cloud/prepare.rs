//! The site, leases, jobs and outages that every variant faces: from files, or at random.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Job, Span, Time};
use cloudlab_core::{Context, Error, Window};
use failure_model::Outage;
use haizea_lease::formats::WorkloadReader;
use haizea_lease::{Request, Start};
use job_sched::LogReader;
use whole_cloud::{Class, Site, Workload};

use super::settings::{Datacenter, Settings};
use crate::parts::checks::{
    at_least_one, check_warm_up, check_window, generated_window, not_both, out_of_range,
};
use crate::parts::energy::Accounting;
use crate::parts::fleet::Hosts;
use crate::parts::job_log;
use crate::parts::outages::{self, NamedLog};
use crate::parts::physics::check;

const USUAL_DURATION: Span = Span::from_days(3);
const MAX_DURATION: Span = Span::from_days(3650);
const PRICE_PER_KWH: f64 = 0.15;
const GRAMS_PER_KWH: f64 = 300.0;

pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) hosts: Hosts,
    pub(super) site: Arc<Site>,
    pub(super) workload: Arc<Workload>,
    pub(super) end: Time,
    pub(super) physics: whole_cloud::Settings,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let hosts = match (&settings.fleet, &settings.classes) {
            (Some(_), Some(_)) => return Err(not_both("classes", "fleet")),
            (Some(fleet), None) => fleet.load(context)?,
            (None, classes) => Hosts::new("classes", classes.clone().unwrap_or_default()),
        };
        hosts.each(|group, key| at_least_one(&format!("{key}.count"), group.count))?;
        let hosts = hosts.scaled(settings.hosts.map(|hosts| hosts as usize));
        let site = site(&hosts, context)?;
        let mut notes = hosts.notes.clone();
        if hosts.groups.iter().any(|group| group.price.is_none()) {
            notes.push("Where the fleet gives no `price`, VMs are let for nothing.".to_owned());
        }
        if hosts.groups.iter().any(|group| group.subnet.is_some()) {
            notes.push("The fleet's subnets are not used: here each group is one.".to_owned());
        }
        let (workload, end) = settings.workload(context, &site, &mut notes)?;
        if let Some(refund) = settings
            .downtime_refund
            .filter(|r| !(0.0..=1e9).contains(r))
        {
            return Err(out_of_range(
                "downtime_refund",
                refund,
                "from 0 to 1,000,000,000",
            ));
        }
        let physics =
            (settings.datacenter).to_settings(context, &settings.energy, end - Time::ZERO)?;
        Ok(Self {
            physics: physics.with_jobs_belonging_to_leases(settings.jobs_belong_to_leases),
            settings,
            hosts,
            site: Arc::new(site),
            workload: Arc::new(workload),
            end,
            notes,
            detail: context.wants_detail(),
        })
    }
}

/// A class for each group.
fn site(hosts: &Hosts, context: &Context) -> Result<Site, Error> {
    if hosts.groups.iter().any(|group| group.count == 0) {
        return Err(Error::setting(
            "hosts",
            "so few hosts leave a class with none",
        ));
    }
    let classes = hosts.each(|group, key| {
        let host = group.host_type(context, key)?;
        let slots = group.vms_per_host.unwrap_or(host.spec().cores);
        let class = Class::new(host, group.count, slots).with_price(group.price.unwrap_or(0.0));
        class.validate().map_err(|error| in_table(key, error))?;
        Ok(class)
    })?;
    Site::new(classes).map_err(|error| hosts.error(error))
}

impl Settings {
    /// The workload, and when the run ends.
    fn workload(
        &self,
        context: &Context,
        site: &Site,
        notes: &mut Vec<String>,
    ) -> Result<(Workload, Time), Error> {
        let offer = site
            .on_offer(self.backups)
            .map_err(|error| Error::setting("backups", error))?;
        // The first of these with dates fixes those of the run.
        let jobs = self
            .trace
            .as_ref()
            .map(|path| read_jobs(context, path, notes));
        let (jobs, of_jobs) = jobs.transpose()?.unzip();
        let leases = self
            .workload
            .as_ref()
            .map(|path| read_leases(context, path, notes));
        let (leases, of_leases) = leases.transpose()?.unzip();
        let log = NamedLog::read(context, self.failure_log.as_deref(), self.system.as_ref())?;
        let of_log = log
            .as_ref()
            .map(|log| log.window(context, Span::ZERO))
            .transpose()?;
        let window = match of_jobs.or(of_leases).or(of_log) {
            Some(window) => window,
            None => generated_window(context, self.duration.unwrap_or(USUAL_DURATION))?,
        };
        let end = self.end(
            leases.as_deref().unwrap_or(&[]),
            jobs.as_deref().unwrap_or(&[]),
            window,
        )?;
        let outages = self.outages(context, site, log.zip(of_log), end, notes);

        let seed = context.streams().seed();
        let leases = leases.map_or_else(|| self.leases.draw(&offer, end, seed), Ok);
        let jobs = jobs.map_or_else(|| self.jobs.draw(&offer, end, seed), Ok);
        let workload = Workload::default()
            .with_leases(leases.map_err(|error| in_table("leases", error))?)
            .with_jobs(jobs.map_err(|error| in_table("jobs", error))?)
            .with_outages(outages?);

        let leases = workload
            .leases()
            .iter()
            .filter(|lease| lease.arrival > end)
            .count();
        let jobs = workload
            .jobs()
            .iter()
            .filter(|job| job.submit > end)
            .count();
        if leases + jobs > 0 {
            notes.push(format!(
                "Left out, since they arrive after the end: {leases} leases and {jobs} jobs."
            ));
        }
        Ok((workload, end))
    }

    /// The end of the window or the duration, or else the midnight after the files' last lease or
    /// job could end.
    fn end(&self, leases: &[Request], jobs: &[Job], window: Window) -> Result<Time, Error> {
        let lease_end = |Request { arrival, lease }: &Request| match lease.start {
            Start::At(start) => start.max(*arrival) + lease.duration,
            _ => *arrival + lease.duration,
        };
        let last = leases
            .iter()
            .map(lease_end)
            .chain(jobs.iter().map(|job| job.submit + job.run))
            .max();
        let needed = last.map(|last| Span::from_days(last.as_secs() / 86_400 + 1));
        let room = window.to.map(|to| to - window.from);
        let given = self.duration.into_iter().chain(room).min();
        let duration = given.or(needed).unwrap_or(USUAL_DURATION);
        if duration <= Span::ZERO || duration > MAX_DURATION {
            let what = if given.is_some() {
                "it is"
            } else {
                "the files cover"
            };
            let cause =
                format!("{what} {duration}, but it must be above 0 and at most {MAX_DURATION}");
            return Err(Error::setting("duration", cause));
        }
        Ok(Time::ZERO + duration)
    }

    fn outages(
        &self,
        context: &Context,
        site: &Site,
        log: Option<(NamedLog, Window)>,
        end: Time,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Outage>, Error> {
        let cut = |(mut log, window): (NamedLog, Window)| {
            log.check_meets(context, window.from, end - Time::ZERO)?;
            log.cut(window.from, window.to);
            Ok::<_, Error>(log)
        };
        let log = log.map(cut).transpose()?;
        let (failures, hosts) = (self.failures.as_deref(), site.hosts());
        let mut outages =
            outages::assemble(context, failures, log.as_ref(), &hosts, Span::ZERO, end)?;
        for outage in &mut outages {
            outage.down = outage.down.max(Time::ZERO);
        }
        if let Some(source) = log {
            let (log, hosts) = (source.log(), hosts.len());
            notes.extend(source.notes(true));
            notes.push(format!(
                "The failure log covers {} nodes for {:.1} days. They are dealt to the {hosts} hosts at random.",
                log.fleet(),
                log.end().as_hours_f64() / 24.0
            ));
        }
        Ok(outages)
    }
}

/// The leases that arrive in the window, on the run's clock.
fn read_leases(
    context: &Context,
    path: &Path,
    notes: &mut Vec<String>,
) -> Result<(Vec<Request>, Window), Error> {
    let file = context.read_text(path, "leases alone", |text| {
        let mut reader = WorkloadReader::default();
        reader.read_trace(text)?;
        reader.finish()
    })?;
    notes.extend(file.notes.iter().cloned());
    if file.site.is_some() {
        notes.push("The workload's site is not used: the hosts are those of `classes`.".to_owned());
    }
    let last = file.requests.iter().map(|request| request.arrival).max();
    let window = context.window(path, Time::ZERO..=last.unwrap_or_default(), None)?;
    let skipped = window.from - Time::ZERO;
    let mut requests = file.requests.clone();
    requests.retain(|request| window.contains(request.arrival));
    check_window(window, requests.len(), "lease")?;
    for Request { arrival, lease } in &mut requests {
        *arrival -= skipped;
        lease.deadline = lease.deadline.map(|deadline| deadline - skipped);
        if let Start::At(start) = &mut lease.start {
            *start -= skipped;
        }
    }
    Ok((requests, window))
}

/// The jobs that arrive in the window, on the run's clock. With no dates and no window, the first
/// arrives at zero.
fn read_jobs(
    context: &Context,
    path: &Path,
    notes: &mut Vec<String>,
) -> Result<(Vec<Job>, Window), Error> {
    let log = job_log::read(context, path, &LogReader::default())?;
    notes.extend(job_log::notes(&log));
    let window = context.window(path, log.arrivals(), log.zero_date())?;
    let zero = match log.zero_date().is_some() || window.cuts() {
        true => log.origin(),
        false => *log.arrivals().start(),
    };
    let mut jobs = log.jobs().to_vec();
    jobs.iter_mut()
        .for_each(|job| job.submit -= zero - Time::ZERO);
    Ok((jobs, window))
}

impl Datacenter {
    fn to_settings(
        &self,
        context: &Context,
        energy: &Accounting,
        length: Span,
    ) -> Result<whole_cloud::Settings, Error> {
        check_warm_up(context.warm_up(), length)?;
        let mut energy = energy.clone();
        energy.price.get_or_insert(PRICE_PER_KWH);
        energy.carbon.get_or_insert(GRAMS_PER_KWH);
        let hosts = datacenter_sim::Settings::default()
            .with_idle_timeout(self.idle_timeout)
            .with_wake_time(self.wake_time)
            .with_sleep_power(self.sleep_power)
            .with_backup_load(self.backup_load)
            .with_takeover_time(self.takeover_time)
            .with_restart_time(self.restart_time)
            .with_warm_up(context.warm_up())
            .with_meter(energy.to_meter(context, length)?);
        let cores = assign_route::Settings::default()
            .with_interference(self.interference)
            .with_move_cost(self.move_cost);
        let settings = whole_cloud::Settings::default()
            .with_datacenter(check(hosts, "datacenter")?)
            .with_cores(cores)
            .with_processes_per_core(self.processes_per_core)
            .with_seed(context.streams().seed());
        settings
            .validate()
            .map_err(|error| in_table("datacenter", error))?;
        Ok(settings)
    }
}

/// Blames a value that is out of range on the key of its name in `table`, and else on the table.
fn in_table(table: &str, error: whole_cloud::Error) -> Error {
    match error {
        whole_cloud::Error::OutOfRange { name, value, range } if !name.contains(' ') => {
            out_of_range(format!("{table}.{name}"), value, range)
        }
        error => Error::setting(table, error),
    }
}
