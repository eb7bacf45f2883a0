use crate::cost::is_stable;
use crate::tournament::Tournament;
use crate::{Advert, Configurator, CoreId, Cores, Cost, Demand};

/// The paper's configurator. It checks ASSIGN-ROUTE's stability condition over cores, and divides
/// the capacity of every VM on an unstable core by `k`, until that core is stable again.
///
/// It judges a core by its [`load`](Cores::load) and its lightest job. Cores of different speeds
/// are compared as a job that demands a whole core would see them.
#[derive(Debug, Clone, Default)]
pub struct Reconfigure {
    cost: Cost,
    /// The `k` of each core whose capacity is cut.
    divisors: Vec<Option<f64>>,
    /// What a new job would cost on each core.
    cheapest: Tournament,
    /// What a job costs on each busy core at full capacity, negated.
    costliest_whole: Tournament,
    /// What a job costs on each core whose capacity is cut.
    cheapest_cut: Tournament,
}

impl Reconfigure {
    /// A configurator for a dispatcher that uses `cost`.
    pub fn new(cost: Cost) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    /// The least whole number above `τ · log_a(γN)`, and at least 2 so that it is always a cut.
    fn divisor(&self, core: CoreId, cores: &Cores) -> f64 {
        let ratio = |&vm| {
            let (load, job) = (cores.demand_on_vm(vm), cores.lightest_on_vm(vm)?);
            Some(load / (load + job.share()))
        };
        let tau = cores
            .vms_on(core)
            .iter()
            .filter_map(ratio)
            .fold(0.0, f64::max);
        let bound = tau * self.cost.log(self.cost.gamma() * cores.vm_count() as f64);
        (bound.floor() + 1.0).max(2.0)
    }

    /// Files `core` under its present costs, and advertises its capacity.
    fn set(
        &mut self,
        core: CoreId,
        divisor: Option<f64>,
        cores: &Cores,
        adverts: &mut Vec<Advert>,
    ) {
        let cost = self.cost.at_capacity(cores.speed(core), Demand::WHOLE);
        let load = cores.load(core);
        let vms = cores.vms_on(core);
        let lightest = vms.iter().filter_map(|&vm| cores.lightest_on_vm(vm)).min();
        let stay = lightest.map(|job| cost.to_stay(load - job.share(), job));
        // An idle core is stable whatever the others do.
        let divisor = stay.and(divisor);

        self.divisors[core.index()] = divisor;
        self.cheapest
            .set(core.index(), (!vms.is_empty()).then(|| cost.to_join(load)));
        self.cheapest_cut.set(core.index(), divisor.and(stay));
        self.costliest_whole.set(
            core.index(),
            stay.filter(|_| divisor.is_none()).map(|cost| -cost),
        );
        let capacity = cores.speed(core) / divisor.unwrap_or(1.0);
        adverts.extend(vms.iter().map(|&vm| Advert::new(vm, capacity)));
    }
}

impl Configurator for Reconfigure {
    fn review(&mut self, changed: &[CoreId], cores: &Cores, adverts: &mut Vec<Advert>) {
        self.divisors.resize(cores.count(), None);
        for &core in changed {
            self.set(core, self.divisors[core.index()], cores, adverts);
        }
        let Some(elsewhere) = self.cheapest.least() else {
            return;
        };
        while let Some(index) = self
            .cheapest_cut
            .first_if(|cost| is_stable(cost, elsewhere))
        {
            self.set(CoreId::from_index(index), None, cores, adverts);
        }
        while let Some(index) = self
            .costliest_whole
            .first_if(|cost| !is_stable(-cost, elsewhere))
        {
            let core = CoreId::from_index(index);
            self.set(core, Some(self.divisor(core, cores)), cores, adverts);
        }
    }
}
