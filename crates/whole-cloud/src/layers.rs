//! Who makes each decision.

use std::fmt;

use assign_route::{Cost, LeastLoaded};
use cloud_types::Span;
use fr_supply::{Blind, FailedFlag, Ranking};
use haizea_lease::policy::{AcceptAll, Admission, ByPriority, NoPreemption, Preemption};
use haizea_lease::{Backfilling, Economy, Suspension};
use job_sched::{ArrivalOrder, Backfill, KBackfill};

use crate::Mechanism;

/// A layer that has a plain baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Layer {
    /// Backfilling, and reservations and immediate leases suspend best-effort ones.
    /// Plain: leases queue in order of arrival, and none makes way.
    Leases,
    /// TOPSIS ranks the classes within an economy lease's budget. Plain: the cheapest first.
    Offers,
    /// FR avoids hosts that have failed, and the hybrid solver packs and repacks.
    /// Plain: greedy packing, with no history and no migration.
    Supply,
    /// Each VM has a backup on another host. Plain: none.
    Backups,
    /// K-Backfill's order, with EASY backfilling. Plain: order of arrival, with none.
    Queue,
    /// ASSIGN-ROUTE with capacity reconfiguration. Plain: the VM with the fewest processes.
    Balance,
}

impl Layer {
    /// Every layer, in the order in which a request meets them.
    pub const ALL: &[Self] = &[
        Self::Leases,
        Self::Offers,
        Self::Supply,
        Self::Backups,
        Self::Queue,
        Self::Balance,
    ];

    /// Its name, in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Leases => "leases",
            Self::Offers => "offers",
            Self::Supply => "supply",
            Self::Backups => "backups",
            Self::Queue => "queue",
            Self::Balance => "balance",
        }
    }
}

/// Makes the policy of each queue of jobs, for as long as it can.
pub(crate) type QueuePolicies = Box<dyn FnMut() -> Option<job_sched::Policy> + Send>;

/// A policy for each decision. The default is the method of each [`Layer`]. Each run needs its own.
pub struct Layers {
    pub(crate) calendar: haizea_lease::Settings,
    pub(crate) admission: Box<dyn Admission>,
    pub(crate) preemption: Box<dyn Preemption>,
    pub(crate) ranks_offers: bool,
    pub(crate) ranking: Box<dyn FnMut() -> Box<dyn Ranking> + Send>,
    pub(crate) search: fr_supply::Settings,
    pub(crate) repack_interval: Option<Span>,
    pub(crate) backups: u32,
    pub(crate) queues: QueuePolicies,
    pub(crate) balance: assign_route::Policy,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            calendar: haizea_lease::Settings::default().with_suspension(Suspension::All),
            admission: Box::new(AcceptAll),
            preemption: Box::new(ByPriority),
            ranks_offers: true,
            ranking: Box::new(|| Box::new(FailedFlag::default())),
            search: fr_supply::Settings::default(),
            repack_interval: Some(Self::DEFAULT_REPACK_INTERVAL),
            backups: 1,
            queues: Box::new(|| {
                Some(job_sched::Policy::new(KBackfill::default()).with_backfill(Backfill::Easy))
            }),
            balance: assign_route::Policy::reconfigure(Cost::default()),
        }
    }
}

impl Layers {
    /// The time between repackings, unless [set](Self::with_repack_interval). It suits leases
    /// that last for hours.
    pub const DEFAULT_REPACK_INTERVAL: Span = Span::from_mins(30);

    /// Replaces one layer by its plain baseline.
    pub fn with_plain(self, layer: Layer) -> Self {
        use Mechanism::{
            Backups, FailureFlag, LeaseBackfilling, Preemption, Repacking, Search, Topsis,
        };
        let mechanisms: &[Mechanism] = match layer {
            Layer::Leases => &[LeaseBackfilling, Preemption],
            Layer::Offers => &[Topsis],
            Layer::Supply => &[FailureFlag, Search, Repacking],
            Layer::Backups => &[Backups],
            Layer::Queue => return self.with_queues(job_sched::Policy::default),
            Layer::Balance => return self.with_balance(assign_route::Policy::least_loaded()),
        };
        mechanisms.iter().copied().fold(self, Self::without)
    }

    /// Removes one mechanism, and leaves the rest of its layer as it is.
    pub fn without(mut self, mechanism: Mechanism) -> Self {
        match mechanism {
            Mechanism::LeaseBackfilling => self.calendar.backfilling = Backfilling::Off,
            Mechanism::Preemption => {
                self.calendar.suspension = Suspension::None;
                self.preemption = Box::new(NoPreemption);
            }
            Mechanism::Topsis => self.ranks_offers = false,
            Mechanism::FailureFlag => self.ranking = Box::new(|| Box::new(Blind)),
            Mechanism::Backups => self.backups = 0,
            Mechanism::Search => self.search = self.search.with_steps_per_vm(0),
            Mechanism::Repacking => self.repack_interval = None,
            Mechanism::KBackfill => return self.map_queues(|queue| queue.with_order(ArrivalOrder)),
            Mechanism::Easy => {
                return self.map_queues(|queue| queue.with_backfill(Backfill::default()));
            }
            Mechanism::AssignRoute => {
                self.balance = self.balance.with_dispatcher(LeastLoaded::default())
            }
            Mechanism::Reconfiguration => self.balance = self.balance.without_configurator(),
        }
        self
    }

    fn map_queues(self, change: fn(job_sched::Policy) -> job_sched::Policy) -> Self {
        let mut queues = self.queues;
        let queues = Box::new(move || queues().map(change));
        Self { queues, ..self }
    }

    /// Sets how the calendar schedules. Its capacity is always pooled, and billed by the hour.
    pub fn with_calendar(self, calendar: haizea_lease::Settings) -> Self {
        Self { calendar, ..self }
    }

    /// Sets how economy leases are matched and priced, and leaves the rest of the calendar.
    pub fn with_economy(mut self, economy: Economy) -> Self {
        self.calendar.economy = economy;
        self
    }

    /// Sets which leases are considered at all.
    pub fn with_admission(self, admission: Box<dyn Admission>) -> Self {
        Self { admission, ..self }
    }

    /// Sets which leases make way for which.
    pub fn with_preemption(self, preemption: Box<dyn Preemption>) -> Self {
        Self { preemption, ..self }
    }

    /// Sets which hosts are trusted. `ranking` is called once for each class.
    pub fn with_ranking(
        mut self,
        ranking: impl FnMut() -> Box<dyn Ranking> + Send + 'static,
    ) -> Self {
        self.ranking = Box::new(ranking);
        self
    }

    /// Sets how hard the placement solver searches.
    pub fn with_search(self, search: fr_supply::Settings) -> Self {
        Self { search, ..self }
    }

    /// Sets the time between repackings, or turns them off.
    pub fn with_repack_interval(self, repack_interval: Option<Span>) -> Self {
        Self {
            repack_interval,
            ..self
        }
    }

    /// Sets the number of backups of each VM.
    pub fn with_backups(self, backups: u32) -> Self {
        Self { backups, ..self }
    }

    /// Sets the queue's order and backfilling. A job is never killed at its estimate, since it
    /// may have been slowed by a shared core.
    pub fn with_queue(self, queue: job_sched::Policy) -> Self {
        let mut queue = Some(queue);
        let queues = Box::new(move || queue.take());
        Self { queues, ..self }
    }

    /// As [`with_queue`](Self::with_queue), for any number of queues. Where
    /// [jobs belong to leases](crate::Settings::jobs_belong_to_leases), `queue` is called once for
    /// each lease that starts.
    pub fn with_queues(
        self,
        mut queue: impl FnMut() -> job_sched::Policy + Send + 'static,
    ) -> Self {
        let queues = Box::new(move || Some(queue()));
        Self { queues, ..self }
    }

    /// Sets how processes are spread over VMs.
    pub fn with_balance(self, balance: assign_route::Policy) -> Self {
        Self { balance, ..self }
    }
}

impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layers")
            .field("calendar", &self.calendar)
            .field("backups", &self.backups)
            .field("balance", &self.balance)
            .finish_non_exhaustive()
    }
}
