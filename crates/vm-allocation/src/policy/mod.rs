//! Which host a request goes to: the trait, and the built-in policies.

mod fgd;
mod fit;
mod gpu_baselines;
mod least_waste;
mod numa;
mod offer;

pub use fgd::Fgd;
pub use fit::{BestFit, FirstFit, WorstFit};
pub use gpu_baselines::{DotProduct, FgdBestFit, GpuClustering, GpuPacking};
pub use least_waste::LeastWaste;
pub use numa::{BalanceFit, BalancedFit};
pub use offer::{Event, HostView, Offer};

/// Chooses among the places where a request fits. It never sees a lifetime.
///
/// A closure from an [`Offer`] to its score is a policy.
///
/// Scores are kept, and one is asked for again only when its host has changed or
/// [`observe`](Self::observe) says so. So a score must follow from the offer, and from what the
/// policy has observed.
pub trait Policy: Send {
    /// How good a place is. The highest wins, ties go to the earliest host, and NaN is the lowest.
    fn score(&self, offer: &Offer<'_>) -> f64;

    /// Decides between places of equal score on the winning host. The highest wins, and ties go to
    /// the lowest-numbered NUMA node and the fullest GPU.
    fn tie_break(&self, _offer: &Offer<'_>) -> f64 {
        0.0
    }

    /// For a policy that orders hosts in the same way whatever the request: this host's key. The
    /// host of the lowest key that fits wins, and scores only choose the place on it. That stays
    /// quick even if no two requests are of one size. Give a key for every host, or for none.
    fn rank(&self, _host: HostView<'_>) -> Option<u128> {
        None
    }

    /// Learns from what has happened. Returns whether that changes the score or rank of any host
    /// but the event's own.
    fn observe(&mut self, _event: Event<'_>) -> bool {
        false
    }
}

impl<F: Fn(&Offer<'_>) -> f64 + Send> Policy for F {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        self(offer)
    }
}
