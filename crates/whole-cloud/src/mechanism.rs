//! The parts of the layers that can be removed one at a time.

/// One thing that a layer does. [`Layers::without`](crate::Layers::without) removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Mechanism {
    /// A queued lease may start before those ahead of it. Without: strictly in order.
    LeaseBackfilling,
    /// Reservations and immediate leases suspend best-effort ones. Without: none makes way.
    Preemption,
    /// TOPSIS ranks the classes within an economy lease's budget. Without: the cheapest first.
    Topsis,
    /// Hosts that have failed are avoided. Without: all are trusted alike.
    FailureFlag,
    /// Each VM has backups on other hosts. Without: none, and so more VMs on offer.
    Backups,
    /// The hybrid solver improves on the greedy placement of each lease. Without: greedy.
    Search,
    /// VMs migrate now and then, so that hosts can sleep. Without: they stay.
    Repacking,
    /// Jobs queue in K-Backfill's order. Without: in order of arrival.
    KBackfill,
    /// A job may pass the head of its queue if it does not delay it. Without: none passes.
    Easy,
    /// Processes go where they cost least, and move. Without: to the least loaded VM, for good.
    AssignRoute,
    /// VMs on a crowded core advertise less capacity. Without: each advertises a whole core.
    Reconfiguration,
}

impl Mechanism {
    /// Every mechanism, in the order in which a request meets them.
    pub const ALL: &[Self] = &[
        Self::LeaseBackfilling,
        Self::Preemption,
        Self::Topsis,
        Self::FailureFlag,
        Self::Backups,
        Self::Search,
        Self::Repacking,
        Self::KBackfill,
        Self::Easy,
        Self::AssignRoute,
        Self::Reconfiguration,
    ];

    /// Its name, in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::LeaseBackfilling => "lease-backfilling",
            Self::Preemption => "preemption",
            Self::Topsis => "topsis",
            Self::FailureFlag => "failure-flag",
            Self::Backups => "backups",
            Self::Search => "search",
            Self::Repacking => "repacking",
            Self::KBackfill => "k-backfill",
            Self::Easy => "easy",
            Self::AssignRoute => "assign-route",
            Self::Reconfiguration => "reconfiguration",
        }
    }
}
