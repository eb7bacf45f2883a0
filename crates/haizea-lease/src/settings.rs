//! How the calendar schedules, and what its operations cost.

use cloud_types::Span;

use crate::limits::{MAX_SPAN, check_number, check_rate, check_span};
use crate::macros::{setters, words};
use crate::{Economy, Error};

/// How the calendar schedules. [`Calendar::new`](crate::Calendar::new) validates it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether to keep Haizea's wasteful choices. Default: improved.
    pub rules: Rules,
    /// Whether VMs are given hosts, or only capacity. Default: hosts.
    pub placement: Placement,
    /// How many queued leases may hold a future booking. Default: aggressive.
    pub backfilling: Backfilling,
    /// Which leases can be suspended. Default: none.
    pub suspension: Suspension,
    /// How fast memory is saved, in MB/s. Default: 32.
    pub suspend_rate: f64,
    /// How fast memory is restored, in MB/s. Default: 32.
    pub resume_rate: f64,
    /// A fixed time to suspend a VM, in place of the rate.
    pub suspend_time: Option<Span>,
    /// A fixed time to resume a VM, in place of the rate.
    pub resume_time: Option<Span>,
    /// Which VMs must take turns to suspend and resume. Default: those on one host.
    pub exclusion: Exclusion,
    /// A window that ends in a suspension is taken only if it leaves this many times its
    /// overheads for running. Default: 1.
    pub threshold_factor: f64,
    /// The shortest such window, in place of the factor.
    pub threshold: Option<Span>,
    /// Whether a suspended lease may resume on other hosts. Default: no.
    pub migration: Migration,
    /// The speed of migrations and image transfers, in Mbit/s. Default: 100.
    pub bandwidth: f64,
    /// How long a lease holds its hosts after its last run. Default: 0.
    pub shutdown_time: Span,
    /// What each VM adds to a suspension, resumption or shutdown. Default: 0.
    pub enactment_overhead: Span,
    /// How disk images reach the hosts. Default: they are there already.
    pub transfers: Option<Transfers>,
    /// How economy leases are matched and priced.
    pub economy: Economy,
}

words! {
    /// Whether to keep the choices of Haizea's that are valid but wasteful.
    Rules {
        /// Make the same schedule as Haizea wherever its schedule is valid.
        Haizea,
        /// Spare victims whose room is not needed, look at every host before rejecting an
        /// immediate lease, and at every gap before rejecting a reservation's image transfer.
        /// Count a fixed suspend or resume time once for each turn in the threshold.
        #[default]
        Improved,
    }
}

words! {
    /// What a booking holds.
    Placement {
        /// Room on particular hosts.
        #[default]
        Hosts,
        /// A share of each class's total capacity, for a caller that picks the hosts itself.
        /// Wherever a host is reported, the first of the class stands for the class.
        Pooled,
    }
}

/// How many queued leases may hold a booking in the future.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backfilling {
    /// None, and no lease overtakes another.
    Off,
    /// One.
    #[default]
    Aggressive,
    /// So many: conservative backfilling with a depth.
    #[doc(alias = "depth")]
    Intermediate(u32),
    /// All. Each early end books them all again, which is slow when thousands wait.
    Conservative,
}

words! {
    /// Which leases can be suspended. The others lose their run's work when preempted.
    Suspension {
        /// No lease.
        #[default]
        None,
        /// Leases of one VM.
        SerialOnly,
        /// Every preemptible lease.
        All,
    }
}

words! {
    /// Which VMs must take turns to suspend and resume.
    Exclusion {
        /// Those of a lease on one host.
        #[default]
        Local,
        /// All those of a lease.
        Global,
    }
}

words! {
    /// Whether a suspended lease may resume on other hosts.
    Migration {
        /// It may not.
        #[default]
        No,
        /// It may, after its memory and disk images have crossed the network.
        Yes,
        /// It may, at no cost.
        #[cfg_attr(feature = "serde", serde(rename = "yes-notransfer"))]
        Free,
    }
}

words! {
    /// How the image server sends an image to several VMs.
    Mechanism {
        /// Once for each VM.
        Unicast,
        /// Once for all.
        #[default]
        Multicast,
    }
}

/// How disk images reach the hosts: from one server, one transfer at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// Unicast or multicast.
    pub mechanism: Mechanism,
    /// Whether a lease may join a planned multicast of its image. Default: yes.
    pub share: bool,
    /// The MB of images that each host keeps for later leases. Default: no cache.
    pub cache_mb: Option<u64>,
    /// A fixed time for sending an image once, in place of the bandwidth.
    pub fixed_time: Option<Span>,
}

impl Transfers {
    /// Transfers by `mechanism`, with no caches.
    pub const fn new(mechanism: Mechanism) -> Self {
        Self {
            mechanism,
            share: true,
            cache_mb: None,
            fixed_time: None,
        }
    }

    setters! {
        with_share: share: bool,
        with_cache_mb: cache_mb: u64,
        with_fixed_time: fixed_time: Span,
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            placement: Placement::default(),
            backfilling: Backfilling::default(),
            suspension: Suspension::default(),
            suspend_rate: 32.0,
            resume_rate: 32.0,
            suspend_time: None,
            resume_time: None,
            exclusion: Exclusion::default(),
            threshold_factor: 1.0,
            threshold: None,
            migration: Migration::default(),
            bandwidth: 100.0,
            shutdown_time: Span::ZERO,
            enactment_overhead: Span::ZERO,
            transfers: None,
            economy: Economy::default(),
        }
    }
}

impl Settings {
    setters! {
        with_rules: rules: Rules,
        with_placement: placement: Placement,
        with_backfilling: backfilling: Backfilling,
        with_suspension: suspension: Suspension,
        with_suspend_rate: suspend_rate: f64,
        with_resume_rate: resume_rate: f64,
        with_suspend_time: suspend_time: Span,
        with_resume_time: resume_time: Span,
        with_exclusion: exclusion: Exclusion,
        with_threshold_factor: threshold_factor: f64,
        with_threshold: threshold: Span,
        with_migration: migration: Migration,
        with_bandwidth: bandwidth: f64,
        with_shutdown_time: shutdown_time: Span,
        with_enactment_overhead: enactment_overhead: Span,
        with_transfers: transfers: Transfers,
        with_economy: economy: Economy,
    }

    /// Checks every value against the [`limits`](crate::limits).
    ///
    /// # Errors
    /// Names the first value that is out of range.
    pub fn validate(&self) -> Result<(), Error> {
        check_rate("the suspend rate", self.suspend_rate)?;
        check_rate("the resume rate", self.resume_rate)?;
        check_rate("the bandwidth", self.bandwidth)?;
        check_number("the threshold factor", self.threshold_factor)?;
        let spans = [
            ("the suspend time", self.suspend_time),
            ("the resume time", self.resume_time),
            ("the threshold", self.threshold),
            ("the shutdown time", Some(self.shutdown_time)),
            ("the enactment overhead", Some(self.enactment_overhead)),
            (
                "the transfer time",
                self.transfers.and_then(|transfers| transfers.fixed_time),
            ),
        ];
        for (name, span) in spans {
            check_span(name, span.unwrap_or_default())?;
        }
        Ok(self.economy.check()?)
    }

    /// How long `mb` takes to cross the network.
    pub(crate) fn network_time(&self, mb: u64) -> Span {
        whole_seconds(mb as f64 / (self.bandwidth / 8.0))
    }

    pub(crate) fn suspending(&self) -> CopyRate {
        CopyRate {
            rate: self.suspend_rate,
            fixed: self.suspend_time,
        }
    }

    pub(crate) fn resuming(&self) -> CopyRate {
        CopyRate {
            rate: self.resume_rate,
            fixed: self.resume_time,
        }
    }
}

/// How fast memory is saved or restored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CopyRate {
    rate: f64,
    pub(crate) fixed: Option<Span>,
}

impl CopyRate {
    /// The time for one VM with this much memory.
    pub(crate) fn time(self, memory_mb: u64) -> Span {
        self.fixed
            .unwrap_or_else(|| whole_seconds(memory_mb as f64 / self.rate))
    }
}

fn whole_seconds(seconds: f64) -> Span {
    Span::from_secs_f64(seconds.ceil()).min(MAX_SPAN)
}

impl Backfilling {
    pub(crate) fn future_bookings(self) -> usize {
        match self {
            Self::Off => 0,
            Self::Aggressive => 1,
            Self::Intermediate(count) => count as usize,
            Self::Conservative => usize::MAX,
        }
    }
}
