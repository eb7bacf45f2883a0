//! Power curves: the trait, and the two kinds that are built in.

mod formula;
mod table;

use std::fmt::Debug;

use cloud_types::Watts;

pub use self::formula::{DEFAULT_IDLE_SHARE, Formula, Shape};
pub use self::table::Table;

/// What a host that is switched on draws at each load.
///
/// Implement [`power`](Self::power) to add a curve of your own.
///
/// ```
/// use cloud_types::Watts;
/// use power_model::PowerCurve;
///
/// /// A second socket wakes at half load.
/// #[derive(Debug)]
/// struct TwoSockets;
///
/// impl PowerCurve for TwoSockets {
///     fn power(&self, load: f64) -> Watts {
///         let awake = if load > 0.5 { 2.0 } else { 1.0 };
///         Watts(40.0 * awake + 100.0 * load)
///     }
/// }
///
/// assert_eq!(TwoSockets.peak(), Watts(180.0));
/// ```
pub trait PowerCurve: Debug + Send + Sync {
    /// The draw at `load`, the share of the host's CPU in use, from 0 to 1.
    ///
    /// The built-in curves take a load outside that range as the nearer end, and NaN as 0.
    fn power(&self, load: f64) -> Watts;

    /// The draw with no load. A host that is switched off draws nothing, which is not this.
    fn idle(&self) -> Watts {
        self.power(0.0)
    }

    /// The draw at full load.
    fn peak(&self) -> Watts {
        self.power(1.0)
    }

    /// The table behind this curve, if it is one.
    ///
    /// A hot loop can call the table directly and so avoid a dynamic call for each host.
    fn as_table(&self) -> Option<&Table> {
        None
    }
}

/// Brings a load into 0 to 1, with NaN as 0.
#[inline]
fn within_range(load: f64) -> f64 {
    if load > 0.0 { load.min(1.0) } else { 0.0 }
}
