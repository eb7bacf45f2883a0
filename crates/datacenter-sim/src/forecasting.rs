//! Consolidation by forecast: watts, the risk of overload and the price of a move, in one cost.

mod band;
mod clearing;
mod emptying;
mod family;
mod forecasts;
mod measuring;
mod need;
mod placing;
mod plan;
mod ranking;
mod relief;
mod search;

use cloud_types::{Span, require};

use self::plan::Plan;
use crate::{Controller, Datacenter, Error, RequestId};

/// The `forecast` policy. It keeps a [`Forecast`](crate::Forecast) of each VM, and gives each host a
/// cost: the watts expected, plus a price for its risk of overload.
///
/// - A new VM goes where the cost rises least. Those that arrive together go largest first.
/// - A host that is overloaded gives up the VM, to the target, that together cost least.
/// - A host is emptied, into others or into a thriftier one, if the saving outweighs the moves.
///
/// Hosts are indexed by their headroom, so no decision looks at more than a few of each type.
///
/// ```
/// use datacenter_sim::cloud_types::Span;
/// use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
/// use datacenter_sim::{Fleet, ForecastConsolidator, Overcommit, Replay, Settings, Simulate};
///
/// let day = Workload::new(Generator::new(200).generate(1)?, &PLANETLAB_VM_TYPES, Span::from_mins(5))?;
/// let run = |safety| {
///     let settings = Settings::default().with_memory_overcommit(Overcommit::Unlimited);
///     let policy = ForecastConsolidator::new(safety)?;
///     let Ok(results) = Replay::new(Fleet::planetlab(100)?, settings, policy, &day)?.finish();
///     Ok::<_, datacenter_sim::Error>(results)
/// };
/// let (bold, careful) = (run(0.5)?, run(8.0)?);
/// assert!(bold.energy < careful.energy && careful.sla.overall < bold.sla.overall);
/// # Ok::<(), datacenter_sim::Error>(())
/// ```
#[derive(Debug)]
pub struct ForecastConsolidator {
    interval: Span,
    plan: Plan,
}

impl Default for ForecastConsolidator {
    fn default() -> Self {
        Self {
            interval: Span::from_mins(5),
            plan: Plan::new(1.0),
        }
    }
}

impl ForecastConsolidator {
    /// Decides every five minutes. `safety` multiplies the price of overload: above the default of 1
    /// it buys service with energy, and below 1 energy with service.
    ///
    /// # Errors
    ///
    /// If `safety` is not from 0.01 to 1,000,000.
    pub fn new(safety: f64) -> Result<Self, Error> {
        let sane = (0.01..=1e6).contains(&safety);
        require(sane, "safety", safety, "0.01 to 1,000,000")?;
        Ok(Self {
            plan: Plan::new(safety),
            ..Self::default()
        })
    }

    /// Sets the time between ticks.
    pub fn with_interval(self, interval: Span) -> Self {
        Self { interval, ..self }
    }
}

impl Controller for ForecastConsolidator {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        let requests = datacenter.take_offered_with(request);
        let vms = requests.into_iter().flat_map(|id| datacenter.unplaced(id));
        let vms = vms.collect();
        self.plan.sync(datacenter);
        self.plan.place_all(datacenter, vms);
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        let overloaded = self.plan.measure(datacenter);
        let in_use = datacenter.in_use().to_vec();
        for host in overloaded {
            self.plan.relieve(datacenter, host);
        }
        self.plan.empty_hosts(datacenter, &in_use);
    }

    fn tick_interval(&self) -> Option<Span> {
        Some(self.interval)
    }
}
