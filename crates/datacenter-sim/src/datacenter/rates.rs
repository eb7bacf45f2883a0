//! What is added up over time.

/// Rates are summed over hosts in units of 2⁻³⁰. Whole numbers can be added and taken away for
/// years without drift, so an event costs the same however large the fleet is.
pub(super) const UNITS: f64 = (1_u64 << 30) as f64;

/// The quantities that are integrated over time, for one host or the whole fleet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rates<T> {
    pub(super) power: T,
    pub(super) hosts_on: T,
    pub(super) hosts_down: T,
    pub(super) hosts_overloaded: T,
    /// Shares of a host's CPU in use.
    pub(super) cpu_use: T,
    /// Shares of a host's memory promised.
    pub(super) memory_use: T,
    pub(super) cpu_asked: T,
    pub(super) cpu_denied: T,
    pub(super) cpu_lost_to_migration: T,
    pub(super) vms_short: T,
    /// Shares of a VM's demand denied.
    pub(super) shortfall: T,
}

impl<T: Copy> Rates<T> {
    #[inline]
    pub(super) fn zip<U: Copy, V>(&self, other: &Rates<U>, join: impl Fn(T, U) -> V) -> Rates<V> {
        Rates {
            power: join(self.power, other.power),
            hosts_on: join(self.hosts_on, other.hosts_on),
            hosts_down: join(self.hosts_down, other.hosts_down),
            hosts_overloaded: join(self.hosts_overloaded, other.hosts_overloaded),
            cpu_use: join(self.cpu_use, other.cpu_use),
            memory_use: join(self.memory_use, other.memory_use),
            cpu_asked: join(self.cpu_asked, other.cpu_asked),
            cpu_denied: join(self.cpu_denied, other.cpu_denied),
            cpu_lost_to_migration: join(self.cpu_lost_to_migration, other.cpu_lost_to_migration),
            vms_short: join(self.vms_short, other.vms_short),
            shortfall: join(self.shortfall, other.shortfall),
        }
    }

    #[inline]
    pub(super) fn map<V>(&self, change: impl Fn(T) -> V) -> Rates<V> {
        self.zip(self, |value, _| change(value))
    }
}
