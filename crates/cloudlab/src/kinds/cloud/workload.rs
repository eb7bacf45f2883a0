//! The leases, jobs and outages that every variant faces: from files, or at random.

use std::path::Path;

use cloud_types::{Job, Span, Time};
use failure_model::{Outage, generate};
use haizea_lease::formats::WorkloadReader;
use haizea_lease::{Request, Start};
use job_sched::LogReader;
use whole_cloud::{Site, Workload};

use super::{Settings, in_table};
use crate::kinds::failures::{Source, default_cause};
use crate::kinds::jobs::{log_notes, read_log};
use crate::{Context, Error};

const USUAL_DURATION: Span = Span::from_days(3);
const MAX_DURATION: Span = Span::from_days(3650);

impl Settings {
    /// The workload, and when the run ends.
    pub(super) fn workload(
        &self,
        context: &Context,
        site: &Site,
        notes: &mut Vec<String>,
    ) -> Result<(Workload, Time), Error> {
        let offer = site
            .on_offer(self.backups)
            .map_err(|error| Error::setting("backups", error))?;
        let leases = self
            .workload
            .as_ref()
            .map(|path| read_leases(context, path, notes))
            .transpose()?;
        let jobs = self
            .trace
            .as_ref()
            .map(|path| read_jobs(context, path, notes))
            .transpose()?;
        let end = self.end(
            leases.as_deref().unwrap_or(&[]),
            jobs.as_deref().unwrap_or(&[]),
        )?;

        let seed = context.streams().seed();
        let leases = leases.map_or_else(|| self.leases.draw(&offer, end, seed), Ok);
        let jobs = jobs.map_or_else(|| self.jobs.draw(&offer, end, seed), Ok);
        let workload = Workload::default()
            .with_leases(leases.map_err(|error| in_table("leases", error))?)
            .with_jobs(jobs.map_err(|error| in_table("jobs", error))?)
            .with_outages(self.outages(context, site, end, notes)?);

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

    /// The duration, or else the midnight after the files' last lease or job could end.
    fn end(&self, leases: &[Request], jobs: &[Job]) -> Result<Time, Error> {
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
        let duration = self.duration.or(needed).unwrap_or(USUAL_DURATION);
        if duration <= Span::ZERO || duration > MAX_DURATION {
            let what = if self.duration.is_some() {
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
        end: Time,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Outage>, Error> {
        let log = Source::read(context, self.failure_log.as_deref(), self.system.as_ref())?;
        let usual = Vec::from_iter(log.is_none().then(default_cause));
        let causes = self.failures.as_ref().unwrap_or(&usual);
        for (index, cause) in causes.iter().enumerate() {
            cause
                .check()
                .map_err(|error| Error::setting(format!("failures[{index}]"), error))?;
        }
        let (hosts, streams) = (site.hosts(), context.streams());
        let mut outages = generate(causes, &hosts, end, &streams)
            .map_err(|error| Error::setting("failures", error))?;
        if let Some(source) = log {
            let (log, hosts) = (source.log(), hosts.len());
            outages.extend(
                log.replay(hosts, &streams)
                    .map_err(|error| Error::setting("hosts", error))?,
            );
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

fn read_leases(
    context: &Context,
    path: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Request>, Error> {
    let file = context.read_text(path, "leases alone", |text| {
        let mut reader = WorkloadReader::default();
        reader.read_trace(text)?;
        reader.finish()
    })?;
    notes.extend(file.notes.iter().cloned());
    if file.site.is_some() {
        notes.push("The workload's site is not used: the hosts are those of `classes`.".to_owned());
    }
    Ok(file.requests.clone())
}

/// The log's clock is set so that its first job arrives at zero.
fn read_jobs(context: &Context, path: &Path, notes: &mut Vec<String>) -> Result<Vec<Job>, Error> {
    let log = read_log(context, path, &LogReader::default())?;
    notes.extend(log_notes(&log));
    let mut jobs = log.jobs().to_vec();
    let offset = jobs.iter().map(|job| job.submit).min().unwrap_or_default() - Time::ZERO;
    jobs.iter_mut().for_each(|job| job.submit -= offset);
    Ok(jobs)
}
