use std::mem;

use cloud_types::VmId;

use crate::migrator::Migrator;
use crate::tenants::Dispatchers;
use crate::{Advert, Configurator, CoreId, Cores, Demand, Policy, VmView};

/// How often a core's capacity may be cut in one rebalancing, beyond once for each of its VMs.
const SPARE_CUTS: usize = 8;

/// What the dispatcher is told: the go-between that keeps cores out of its sight.
///
/// A cut can drive a job to another core whose cut drives it back. So a core that has been cut too
/// often since the last outside change has further cuts withheld until the next. Capacities can
/// then only rise, and so the moves end.
#[derive(Debug)]
pub(crate) struct Offers {
    pub(crate) dispatchers: Dispatchers,
    configurator: Option<Box<dyn Configurator>>,
    migrator: Option<Migrator>,
    vms: Vec<Offer>,
    cuts: Vec<Cuts>,
    withheld: Vec<VmId>,
    /// Kept between reviews for its memory.
    adverts: Vec<Advert>,
    /// Reviews are numbered from 1.
    review: u64,
    /// The last review that a move did not cause.
    last_outside_review: u64,
    reconfigurations: u64,
}

/// Why the configurator is asked to review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A VM came or went. What follows is setting up, and is not counted as reconfiguration.
    Vms,
    /// A job came or went.
    Jobs,
    /// A job moved.
    Move,
}

#[derive(Debug, Clone, Copy, Default)]
struct Offer {
    shown: f64,
    /// Below `shown` while a cut is withheld.
    wanted: f64,
    /// See [`VmView::youngest`].
    youngest: u64,
}

/// A core's recent cuts.
#[derive(Debug, Clone, Copy, Default)]
struct Cuts {
    last_review: u64,
    count: usize,
}

impl Offers {
    pub(crate) fn new(policy: Policy) -> Self {
        Self {
            dispatchers: Dispatchers::new(policy.dispatcher),
            configurator: policy.configurator,
            migrator: policy.migrator,
            vms: Vec::new(),
            cuts: Vec::new(),
            withheld: Vec::new(),
            adverts: Vec::new(),
            review: 0,
            last_outside_review: 0,
            reconfigurations: 0,
        }
    }

    pub(crate) fn reconfigurations(&self) -> u64 {
        self.reconfigurations
    }

    pub(crate) fn view(&self, vm: VmId, cores: &Cores) -> Option<VmView> {
        cores.core_of(vm)?;
        let offer = self.vms[vm.index()];
        let lightest = cores.lightest_on_vm(vm).unwrap_or(Demand::WHOLE);
        let view = VmView::new(cores.jobs_on_vm(vm), offer.shown).with_youngest(offer.youngest);
        Some(view.with_demands(cores.demand_on_vm(vm), lightest))
    }

    pub(crate) fn next_migration(&self, cores: &Cores) -> Option<(VmId, CoreId)> {
        self.migrator.as_ref()?.next(cores)
    }

    /// Offers `vm`, which has just been pinned to `core`, at the whole speed of that core.
    pub(crate) fn open(&mut self, vm: VmId, core: CoreId, youngest: u64, cores: &Cores) {
        self.vms.resize(cores.next_vm_index(), Offer::default());
        self.cuts.resize(cores.count(), Cuts::default());
        let speed = cores.speed(core);
        self.vms[vm.index()] = Offer {
            shown: speed,
            wanted: speed,
            youngest,
        };
        self.publish(vm, cores);
    }

    /// Tells the dispatcher that `vm` has gained or lost a job, or has gone.
    pub(crate) fn update(&mut self, vm: VmId, youngest: u64, cores: &Cores) {
        self.vms[vm.index()].youngest = youngest;
        self.publish(vm, cores);
    }

    fn publish(&mut self, vm: VmId, cores: &Cores) {
        let view = self.view(vm, cores);
        self.dispatchers.update(vm, view);
    }

    /// Asks the configurator about the `changed` cores, and passes on what it advertises.
    pub(crate) fn review(&mut self, cause: Cause, changed: &[CoreId], cores: &Cores) {
        if let Some(migrator) = &mut self.migrator {
            migrator.review(changed, cores);
        }
        let Some(configurator) = &mut self.configurator else {
            return;
        };
        self.review += 1;
        let mut adverts = mem::take(&mut self.adverts);
        configurator.review(changed, cores, &mut adverts);
        // All are noted before any is shown, so that a VM's last advert is the one that counts.
        for advert in &adverts {
            if let Some(offer) = self.vms.get_mut(advert.vm.index()) {
                offer.wanted = advert.capacity;
            }
        }
        if cause != Cause::Move {
            self.last_outside_review = self.review;
            for vm in mem::take(&mut self.withheld) {
                self.show(vm, cause, cores);
            }
        }
        for advert in adverts.drain(..) {
            self.show(advert.vm, cause, cores);
        }
        self.adverts = adverts;
    }

    fn show(&mut self, vm: VmId, cause: Cause, cores: &Cores) {
        let Some(core) = cores.core_of(vm) else {
            return;
        };
        let Offer { shown, wanted, .. } = self.vms[vm.index()];
        if wanted < shown && cause != Cause::Vms && !self.admit_cut(core, cores) {
            self.withheld.push(vm);
        } else if wanted != shown {
            self.vms[vm.index()].shown = wanted;
            self.publish(vm, cores);
        }
    }

    /// Whether `core` may be cut in this review. All its VMs together count as one cut.
    fn admit_cut(&mut self, core: CoreId, cores: &Cores) -> bool {
        let cuts = &mut self.cuts[core.index()];
        if cuts.last_review == self.review {
            return true;
        }
        if cuts.last_review < self.last_outside_review {
            cuts.count = 0;
        }
        if cuts.count >= cores.vms_on(core).len() + SPARE_CUTS {
            return false;
        }
        *cuts = Cuts {
            last_review: self.review,
            count: cuts.count + 1,
        };
        self.reconfigurations += 1;
        true
    }
}
