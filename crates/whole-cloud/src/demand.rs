//! Random leases and jobs that load a site for a given time.

use cloud_types::{Job, Span, Time, require};
use haizea_lease::{HostClass, Mix, Request, Resource, Site, Start};
use job_sched::Synthetic;

use crate::Error;

/// Random leases: Poisson arrivals, exponential durations, and 1 to `max_vms` VMs.
///
/// Those of none of the listed kinds are best-effort. A lease that is not an economy lease asks
/// for VMs of the smallest class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LeaseDemand {
    /// The VMs asked for, as a share of those on offer.
    pub load: f64,
    /// The mean duration.
    pub mean_duration: Span,
    /// The most VMs in a lease.
    pub max_vms: u32,
    /// The share of advance reservations.
    pub reservations: f64,
    /// The share of immediate leases.
    pub immediate: f64,
    /// The share of leases with deadlines.
    pub deadlines: f64,
    /// The share of leases, of whatever kind, that list choices with a budget of 0.8 to 2 times
    /// the price of the class that they ask for.
    pub economy: f64,
}

impl Default for LeaseDemand {
    fn default() -> Self {
        Self {
            load: 0.8,
            mean_duration: Span::from_hours(4),
            max_vms: 8,
            reservations: 0.15,
            immediate: 0.1,
            deadlines: 0.15,
            economy: 0.5,
        }
    }
}

impl LeaseDemand {
    /// Draws the leases that arrive until `end`, for what is [on offer](crate::Site::on_offer).
    ///
    /// # Errors
    ///
    /// If a value is out of range, or there would be over 5,000,000 leases.
    pub fn draw(&self, offer: &Site, end: Time, seed: u64) -> Result<Vec<Request>, Error> {
        // A `Mix` rounds its budgets to whole numbers, so it is shown prices in millionths.
        const MILLIONTHS: f64 = 1e6;
        check_load(self.load)?;
        let mix = Mix::default()
            .with_mean_duration(self.mean_duration)
            .with_max_vms(self.max_vms)
            .with_reservations(self.reservations)
            .with_immediate(self.immediate)
            .with_deadlines(self.deadlines)
            .with_economy(self.economy);
        let shown = |class: &HostClass| class.with_cost(class.cost * MILLIONTHS);
        let site = Site::new(offer.classes().iter().map(shown))?;
        let vms = self.load * offer.host_count() as f64;
        let mean_vms = (f64::from(self.max_vms) + 1.0) / 2.0;
        check_length("mean_duration", self.mean_duration)?;
        let count = arrivals(
            "the number of leases",
            vms / mean_vms,
            self.mean_duration,
            end,
        )?;

        // At this load, rounding the gaps to seconds hardly changes them.
        let sparse = mix.with_load(1.0 / offer.host_count() as f64);
        let mut requests = sparse.with_leases(count + 1).requests(&site, seed)?;
        let last = requests.pop().map_or(end, |request| request.arrival);
        for Request { arrival, lease } in &mut requests {
            let shift = rescale(*arrival, last, end) - *arrival;
            *arrival += shift;
            lease.deadline = lease.deadline.map(|deadline| deadline + shift);
            if let Start::At(start) = &mut lease.start {
                *start += shift;
            }
            let hours = lease.duration.as_hours_f64();
            for choice in &mut lease.choices {
                choice.budget *= hours / MILLIONTHS;
            }
        }
        Ok(requests)
    }
}

/// Random jobs: Poisson arrivals, exponential run times, and widths that are powers of two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct JobDemand {
    /// The work that they bring, as a share of the CPU on offer. Only leased VMs can do it.
    pub load: f64,
    /// The mean run time, on the fastest cores.
    pub mean_run: Span,
    /// The most processes in a job.
    pub max_width: u32,
    /// The number of priority classes, which are equally likely.
    pub classes: u32,
    /// An estimate is the run time multiplied by a uniform factor from 1 to this.
    pub overestimate: f64,
}

impl Default for JobDemand {
    fn default() -> Self {
        Self {
            load: 0.35,
            mean_run: Span::from_mins(30),
            max_width: 16,
            classes: 4,
            overestimate: 3.0,
        }
    }
}

impl JobDemand {
    /// Draws the jobs that arrive until `end`, for what is [on offer](crate::Site::on_offer).
    ///
    /// # Errors
    ///
    /// If a value is out of range, or there would be over 5,000,000 jobs.
    pub fn draw(&self, offer: &Site, end: Time, seed: u64) -> Result<Vec<Job>, Error> {
        check_load(self.load)?;
        check_length("mean_run", self.mean_run)?;
        let width = self.max_width;
        require(
            (1..=1_000_000).contains(&width),
            "max_width",
            width,
            "from 1 to 1,000,000",
        )?;
        let widths = width.ilog2() + 1;
        let mean_width = f64::from((1 << widths) - 1) / f64::from(widths);
        let cores = self.load * offer.total().get(Resource::CPU) as f64 / 100.0;
        let count = arrivals("the number of jobs", cores / mean_width, self.mean_run, end)?;

        // The first job of a `Synthetic` arrives at zero, and its widest has half the machine.
        let mut jobs = Synthetic::new(count as usize + 2, 2 * width)
            .with_mean_run(self.mean_run)
            .with_classes(self.classes)
            .with_overestimate(self.overestimate)
            .generate(seed)?;
        let last = jobs.pop().map_or(end, |job| job.submit);
        jobs.remove(0);
        for job in &mut jobs {
            job.id.0 -= 1;
            job.submit = rescale(job.submit, last, end);
        }
        Ok(jobs)
    }
}

fn check_load(load: f64) -> Result<(), Error> {
    require((0.0..=10.0).contains(&load), "load", load, "from 0 to 10")?;
    Ok(())
}

fn check_length(name: &'static str, length: Span) -> Result<(), Error> {
    let sane = (Span::from_secs(1)..=Span::from_days(365)).contains(&length);
    require(sane, name, length, "from 1 s to 365 d")?;
    Ok(())
}

/// How many must arrive until `end`, for `present` to be there at a time when each stays `stay`.
fn arrivals(name: &'static str, present: f64, stay: Span, end: Time) -> Result<u32, Error> {
    let count = (present * ((end - Time::ZERO) / stay)).round();
    require(count < 5e6, name, count, "under 5,000,000")?;
    Ok(count as u32)
}

/// The whole second that is as far towards `end` as `time` is towards `last`.
fn rescale(time: Time, last: Time, end: Time) -> Time {
    Time::from_secs((end.as_secs_f64() * time.as_secs_f64() / last.as_secs_f64()) as i64)
}
