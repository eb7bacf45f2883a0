//! What a customer asks for.

mod choice;

pub use choice::Choice;
use cloud_types::{Job, OutOfRange, Span, Time, require};

use crate::limits::{MAX_AMOUNT, MAX_SETS, check_nodes, check_number, check_span, check_time};
use crate::{Capacity, Error, LeaseId};

/// A request for some VMs for some time.
///
/// ```
/// use haizea_lease::cloud_types::{Span, Time};
/// use haizea_lease::{Capacity, Lease, LeaseId, LeaseKind, Start};
///
/// let lease = Lease::new(LeaseId(1), 4, Capacity::new(100, 1024), Span::from_hours(2));
/// assert_eq!(lease.kind(), LeaseKind::BestEffort);
/// let lease = lease.with_start(Start::At(Time::from_hours(9)));
/// assert_eq!(lease.kind(), LeaseKind::Reservation);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lease {
    /// Its number, which no other lease on the calendar may have.
    pub id: LeaseId,
    /// The VMs, all of which are needed. For an economy lease, those of the choice in hand.
    pub vms: Vec<VmGroup>,
    /// How long they are to run. For an economy lease, that of the choice in hand.
    pub duration: Span,
    /// When they are to start.
    pub start: Start,
    /// When the lease must have ended, shutdown included.
    pub deadline: Option<Time>,
    /// Whether it may be interrupted. Reservations and immediate leases never are.
    pub preemptible: bool,
    /// The running time after which the work really ends. Neither scheduling nor policies see it.
    pub real_duration: Option<Span>,
    /// The disk image that its hosts need.
    pub image: Option<Image>,
    /// Who asks.
    pub user: Option<u64>,
    /// The most that the user pays for a VM-hour, unless this is an economy lease.
    pub user_rate: Option<f64>,
    /// The alternatives of an economy lease, the preferred one first; otherwise none.
    pub choices: Vec<Choice>,
    /// The position, among the site's [node types](crate::Site::node_types), of the only one whose
    /// hosts it may use.
    pub node_type: Option<usize>,
    /// Whether each VM takes the whole of its host, however little it needs.
    pub exclusive: bool,
}

/// Identical VMs: a `node-set` of Haizea's lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VmGroup {
    /// How many.
    pub count: u32,
    /// What each needs.
    pub capacity: Capacity,
}

/// When a lease is to start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// As soon as there is room.
    #[default]
    Whenever,
    /// On arrival, or not at all.
    Now,
    /// At this time exactly or, if the lease has a deadline, no sooner.
    At(Time),
}

/// A disk image.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Image {
    /// Leases whose images have the same name can share transfers and caches.
    pub name: String,
    /// Its size in MB.
    pub size_mb: u64,
}

/// What a lease is promised, which follows from its start and deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LeaseKind {
    /// It waits in the queue for room.
    BestEffort,
    /// An advance reservation: it runs exactly when asked, or is rejected.
    Reservation,
    /// It starts on arrival, or is rejected.
    Immediate,
    /// Haizea's deadline lease: it runs between an earliest start and a deadline, or is rejected.
    Deadline,
    /// The paper's deadline lease: best-effort, but never delayed past its deadline.
    BestEffortDeadline,
}

impl LeaseKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::BestEffort,
        Self::Reservation,
        Self::Immediate,
        Self::Deadline,
        Self::BestEffortDeadline,
    ];

    /// The name in tables: `best-effort`, `ar`, `immediate`, `deadline` or `best-effort-deadline`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::BestEffort => "best-effort",
            Self::Reservation => "ar",
            Self::Immediate => "immediate",
            Self::Deadline => "deadline",
            Self::BestEffortDeadline => "best-effort-deadline",
        }
    }

    /// Whether it is best-effort, with or without a deadline.
    pub const fn is_best_effort(self) -> bool {
        matches!(self, Self::BestEffort | Self::BestEffortDeadline)
    }

    /// Whether it may be moved about for as long as it meets a deadline.
    pub const fn has_deadline(self) -> bool {
        matches!(self, Self::Deadline | Self::BestEffortDeadline)
    }
}

impl Lease {
    /// A preemptible best-effort lease of `count` identical VMs.
    pub fn new(id: LeaseId, count: u32, capacity: Capacity, duration: Span) -> Self {
        Self::of_groups(id, vec![VmGroup { count, capacity }], duration)
    }

    pub(crate) fn of_groups(id: LeaseId, vms: Vec<VmGroup>, duration: Span) -> Self {
        Self {
            id,
            vms,
            duration,
            start: Start::Whenever,
            deadline: None,
            preemptible: true,
            real_duration: None,
            image: None,
            user: None,
            user_rate: None,
            choices: Vec::new(),
            node_type: None,
            exclusive: false,
        }
    }

    /// An economy lease with its first choice. It is best-effort until given another start.
    pub fn economy(id: LeaseId, first: Choice) -> Self {
        Self::new(id, first.vms.count, first.vms.capacity, first.duration).or(first)
    }

    /// A batch job as a best-effort lease, with one VM of `capacity` for each processor.
    ///
    /// It asks for the job's estimate, and ends after its run time if that is shorter. As in
    /// Haizea's converter, a job of no length runs for a second.
    pub fn from_job(job: &Job, capacity: Capacity) -> Self {
        let least = Span::from_secs(1);
        Self::new(
            LeaseId(job.id.0),
            job.width,
            capacity,
            job.estimate.max(least),
        )
        .with_real_duration(job.run.max(least))
    }

    /// Adds a choice for an economy lease to fall back on.
    pub fn or(mut self, next: Choice) -> Self {
        self.choices.push(next);
        self
    }

    /// Adds VMs of another size, which are needed as well.
    pub fn and(mut self, count: u32, capacity: Capacity) -> Self {
        self.vms.push(VmGroup { count, capacity });
        self
    }

    /// Sets when it is to start.
    pub fn with_start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// Sets when it must have ended.
    pub fn with_deadline(self, deadline: Time) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// Sets whether it may be interrupted.
    pub fn with_preemptible(self, preemptible: bool) -> Self {
        Self {
            preemptible,
            ..self
        }
    }

    /// Makes the work end after this much running time, if that is less than the duration.
    pub fn with_real_duration(self, real: Span) -> Self {
        Self {
            real_duration: Some(real),
            ..self
        }
    }

    /// Sets the disk image.
    pub fn with_image(self, name: impl Into<String>, size_mb: u64) -> Self {
        Self {
            image: Some(Image {
                name: name.into(),
                size_mb,
            }),
            ..self
        }
    }

    /// Sets who asks.
    pub fn with_user(self, user: u64) -> Self {
        Self {
            user: Some(user),
            ..self
        }
    }

    /// Sets the most that the user pays for a VM-hour.
    pub fn with_user_rate(self, rate: f64) -> Self {
        Self {
            user_rate: Some(rate),
            ..self
        }
    }

    /// Holds it to the hosts of the site's node type at this position.
    pub fn with_node_type(self, position: usize) -> Self {
        Self {
            node_type: Some(position),
            ..self
        }
    }

    /// Sets whether each VM takes the whole of its host.
    pub fn with_exclusive(self, exclusive: bool) -> Self {
        Self { exclusive, ..self }
    }

    /// What it is promised.
    pub fn kind(&self) -> LeaseKind {
        match (self.start, self.deadline) {
            (Start::Whenever, None) => LeaseKind::BestEffort,
            (Start::Whenever, Some(_)) => LeaseKind::BestEffortDeadline,
            (Start::Now, _) => LeaseKind::Immediate,
            (Start::At(_), None) => LeaseKind::Reservation,
            (Start::At(_), Some(_)) => LeaseKind::Deadline,
        }
    }

    /// Whether it has alternatives with budgets.
    pub fn is_economy(&self) -> bool {
        !self.choices.is_empty()
    }

    /// The number of VMs.
    pub fn vm_count(&self) -> u32 {
        self.vms
            .iter()
            .fold(0, |sum, group| sum.saturating_add(group.count))
    }

    /// The duration in hours, times the number of VMs.
    pub fn vm_hours(&self) -> f64 {
        self.duration.as_hours_f64() * f64::from(self.vm_count())
    }

    /// What each VM needs, by VM number.
    pub fn each_vm(&self) -> impl Iterator<Item = &Capacity> {
        self.vms
            .iter()
            .flat_map(|group| (0..group.count).map(|_| &group.capacity))
    }

    /// Checks every value against the [`limits`](crate::limits).
    ///
    /// # Errors
    /// Names the first value that is out of range.
    pub fn validate(&self) -> Result<(), Error> {
        self.check().map_err(|cause| Error::lease(self.id, cause))
    }

    fn check(&self) -> Result<(), OutOfRange> {
        check_nodes("the number of VMs", self.vm_count().into())?;
        let sets = self.vms.len().max(self.choices.len());
        require(
            sets <= MAX_SETS,
            "the number of node sets",
            sets,
            "at most 1,000",
        )?;
        self.vms.iter().try_for_each(VmGroup::check)?;
        check_duration(self.duration)?;
        self.choices.iter().try_for_each(Choice::check)?;
        if let Start::At(start) = self.start {
            check_time("the start", start)?;
        }
        check_time("the deadline", self.deadline.unwrap_or_default())?;
        check_span("the real duration", self.real_duration.unwrap_or_default())?;
        check_number("the user's rate", self.user_rate.unwrap_or_default())?;
        let size = self.image.as_ref().map_or(0, |image| image.size_mb);
        require(size <= MAX_AMOUNT, "the image's size", size, "at most 1e12")
    }

    /// What a VM that needs `need` takes of a host of `size`. It fits no host that `need` does not.
    #[inline]
    pub(crate) fn takes(&self, need: &Capacity, size: &Capacity) -> Capacity {
        if self.exclusive {
            need.most(size)
        } else {
            *need
        }
    }

    /// The time before which it may not start.
    pub(crate) fn not_before(&self) -> Time {
        match self.start {
            Start::At(start) => start,
            Start::Now | Start::Whenever => Time::ZERO,
        }
    }
}

impl VmGroup {
    pub(crate) fn check(&self) -> Result<(), OutOfRange> {
        check_nodes("the number of VMs", self.count.into())?;
        self.capacity.check("a VM's largest amount")
    }
}

fn check_duration(duration: Span) -> Result<(), OutOfRange> {
    require(duration > Span::ZERO, "the duration", duration, "above 0")?;
    check_span("the duration", duration)
}
