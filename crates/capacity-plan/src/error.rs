//! Why an estate was refused, or got no plan.

use cloud_types::OutOfRange;

/// Why an estate was refused, or got no plan.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No placement satisfies the rules. More search cannot help.
    #[error("{}{}: {obstacle}", impossible(*spare), within(cluster))]
    #[non_exhaustive]
    Impossible {
        /// The cluster.
        cluster: String,
        /// The spares that cannot be kept, or 0 if the VMs do not fit even without any.
        spare: usize,
        /// The proof.
        obstacle: Obstacle,
    },
    /// The search ended without a plan, though one may exist.
    #[error(
        "no plan was found{}, though one may exist; allow a longer search or add hosts",
        within(cluster)
    )]
    #[non_exhaustive]
    NoneFound {
        /// The cluster.
        cluster: String,
    },
    /// Satisfying the rules took more migrations than are allowed.
    #[error(
        "the rules take at least {least} migrations, and the best plan found has {found}, but only {allowed} are allowed"
    )]
    #[non_exhaustive]
    TooManyMigrations {
        /// No plan has fewer.
        least: usize,
        /// Those of the best plan found.
        found: usize,
        /// The limit.
        allowed: usize,
    },
    /// A plan fails [`check`](crate::check).
    #[error("the plan is not valid: {0}")]
    InvalidPlan(String),
    /// A host is not well formed.
    #[error("host {name} {cause}")]
    #[non_exhaustive]
    Host {
        /// Its name.
        name: String,
        /// What is wrong.
        cause: &'static str,
    },
    /// A VM is not well formed.
    #[error("VM {name} {cause}")]
    #[non_exhaustive]
    Vm {
        /// Its name.
        name: String,
        /// What is wrong.
        cause: &'static str,
    },
    /// A count or a rule is outside its range.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
}

/// How it is known that no placement exists. `without` names the hosts whose failure shows it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The VMs need more of a resource than the hosts may give.
    #[error(
        "{}the VMs need {} of {resource}, and the hosts may give {}",
        after(without), brief(*demand), brief(*capacity)
    )]
    #[non_exhaustive]
    NotEnough {
        /// The resource.
        resource: String,
        /// What the VMs need.
        demand: f64,
        /// What the hosts may give, after overcommit and headroom.
        capacity: f64,
        /// The failed hosts.
        without: Vec<String>,
    },
    /// No host may take this VM, with any that must be beside it, even when empty.
    #[error("{}no host may take VM {vm}, even when empty", after(without))]
    #[non_exhaustive]
    VmFitsNowhere {
        /// The VM.
        vm: String,
        /// The failed hosts.
        without: Vec<String>,
    },
    /// An anti-affinity group has more members than there are hosts.
    #[error(
        "{}the {members} VMs of group {group} need a host each, and there are {hosts}",
        after(without)
    )]
    #[non_exhaustive]
    GroupTooLarge {
        /// The group.
        group: String,
        /// Its size.
        members: usize,
        /// The hosts that could take a member.
        hosts: usize,
        /// The failed hosts.
        without: Vec<String>,
    },
    /// The totals fit, but the VMs cannot be packed.
    #[error(
        "{}the totals fit, but every arrangement of the VMs overfills a host or breaks a rule",
        after(without)
    )]
    #[non_exhaustive]
    NoPacking {
        /// The failed hosts.
        without: Vec<String>,
    },
    /// A VM is pinned to a host where it may not stay.
    #[error("VM {vm} is pinned to {host}, {cause}")]
    #[non_exhaustive]
    Pinned {
        /// The VM.
        vm: String,
        /// Its host.
        host: String,
        /// Why it may not stay.
        cause: &'static str,
    },
    /// Two VMs must share a host, and may not.
    #[error("VMs {first} and {second} must share a host, but are kept or pinned apart")]
    #[non_exhaustive]
    Contradiction {
        /// One VM.
        first: String,
        /// The other.
        second: String,
    },
}

fn impossible(spare: usize) -> String {
    match spare {
        0 => "no valid placement exists".to_owned(),
        _ => format!("N+{spare} is impossible"),
    }
}

fn within(cluster: &str) -> String {
    match cluster {
        "" => String::new(),
        _ => format!(" in cluster {cluster}"),
    }
}

fn after(failed: &[String]) -> String {
    match failed {
        [] => String::new(),
        _ => format!("without {}, ", failed.join(" and ")),
    }
}

/// A size to three decimal places at most.
pub(crate) fn brief(size: f64) -> f64 {
    (size * 1e3).round() / 1e3
}
