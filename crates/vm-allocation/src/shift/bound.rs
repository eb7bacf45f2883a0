//! What shifting could save at best.

use std::ops::Range;

use cloud_types::{Span, Time};
use node_pool::{Index, Pool};
use power_model::{Forecast, Signal, Tariff};

use super::wish::limits;
use crate::energy::{EmptyHosts, Loads, steps_of};
use crate::error::Error;
use crate::host::{Host, Overcommit};
use crate::request::Request;

/// What shifting could save with a perfect forecast and unlimited hosts, against starting each
/// request when it arrives.
///
/// A request is charged for what it adds to the idle draw of the first host that can hold it, as its
/// use changes. It tries each time at which it would start or end with a step of the tariff.
#[derive(Debug)]
pub struct SavingBound {
    signal: Signal,
    pool: Pool,
    index: Index,
    loads: Loads,
}

impl SavingBound {
    /// The bound for requests on such hosts, under `tariff`.
    ///
    /// # Errors
    ///
    /// If a host has no power curve, or too many GPUs or NUMA nodes.
    pub fn new(hosts: &[Host], overcommit: Overcommit, tariff: Tariff) -> Result<Self, Error> {
        let pool = Pool::new(hosts.iter().map(|host| overcommit.apply(&host.node)))?;
        Ok(Self {
            signal: Signal::new(tariff),
            index: Index::new(&pool, |_| 0),
            pool,
            loads: Loads::new(hosts, EmptyHosts::Idle)?,
        })
    }

    /// The most that one request could save before PUE, in the tariff's grams or money.
    pub fn saving(&self, request: &Request) -> f64 {
        let now = request.arrival;
        let Some((length, latest)) = limits(request, now) else {
            return 0.0;
        };
        let Some(host) = self.index.first(&self.pool, &request.size) else {
            return 0.0;
        };
        let work = Work::new(&self.loads, request, host);
        let forecast = self.signal.forecast(now, latest);
        let steps = Vec::from_iter(forecast.steps());
        let unbroken = |start: Time| work.charge(&steps, Some(start..start + length));
        let starts = tried_starts(&forecast, length, work.0.len() == 1);
        let periods = forecast
            .best_periods(length)
            .filter(|_| request.interruptible);
        let charges = starts.into_iter().map(unbroken);
        let charges = charges.chain(periods.map(|periods| work.charge(&steps, periods)));
        let at_once = unbroken(now);
        at_once - charges.fold(at_once, f64::min)
    }
}

/// For a steady draw, the best start is known without trying the others.
fn tried_starts(forecast: &Forecast, length: Span, is_steady: bool) -> Vec<Time> {
    let mut starts = forecast.ranked_starts(length);
    if is_steady {
        starts.truncate(1);
    }
    starts
}

/// For each step of a request's use: how long it has run before, the kWh until then, and its kW.
struct Work(Vec<(Span, f64, f64)>);

impl Work {
    fn new(loads: &Loads, request: &Request, host: usize) -> Self {
        let (scale, mut start, mut kwh) = (loads.scale(request, host), Span::ZERO, 0.0);
        let steps = steps_of(request.usage.as_deref()).iter().map(|&step| {
            let kw = loads
                .added_alone(host, scale.load(step), request.size.gpus)
                .0
                / 1000.0;
            let entry = (start, kwh, kw);
            (start, kwh) = (step.end, kwh + kw * (step.end - start).as_hours_f64());
            entry
        });
        Self(steps.collect())
    }

    fn kwh_after(&self, done: Span) -> f64 {
        let (start, kwh, kw) = self.0[self.0.partition_point(|step| step.0 <= done) - 1];
        kwh + kw * (done - start).as_hours_f64()
    }

    /// What it is charged for running in `periods`, under the `steps` of a tariff.
    fn charge(
        &self,
        steps: &[(Range<Time>, f64)],
        periods: impl IntoIterator<Item = Range<Time>>,
    ) -> f64 {
        let (mut done, mut charged_kwh, mut charge) = (Span::ZERO, 0.0, 0.0);
        for period in periods {
            let first = steps.partition_point(|(times, _)| times.end <= period.start);
            for (times, value) in steps[first..]
                .iter()
                .take_while(|step| step.0.start < period.end)
            {
                done += times.end.min(period.end) - times.start.max(period.start);
                let kwh = self.kwh_after(done);
                charge += value * (kwh - std::mem::replace(&mut charged_kwh, kwh));
            }
        }
        charge
    }
}
