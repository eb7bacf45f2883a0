//! The limits on a whole placement: its migrations and its watts.

/// What a migration costs when no cap is passed, in overloads of one mean item.
const MIGRATION_PRICE: f64 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cap {
    Migrations,
    Watts,
}

/// The totals of a placement, their caps, and the price of passing each.
#[derive(Debug, Clone)]
pub(crate) struct Caps {
    pub migrations: usize,
    pub max_migrations: usize,
    /// The watts above idle.
    pub running_w: f64,
    pub max_running_w: f64,
    pub(super) weights: [f64; 2],
    /// One over the watts of a mean item.
    pub(super) watts_unit: f64,
}

impl Caps {
    pub(super) fn broken(&self) -> &'static [Cap] {
        let watts = self.running_w > self.max_running_w;
        match (self.migrations > self.max_migrations, watts) {
            (false, false) => &[],
            (true, false) => &[Cap::Migrations],
            (false, true) => &[Cap::Watts],
            (true, true) => &[Cap::Migrations, Cap::Watts],
        }
    }

    /// The price of the totals after these changes.
    pub(super) fn price(&self, migrations: isize, watts: f64) -> f64 {
        let migrations = self.migrations.wrapping_add_signed(migrations);
        let excess_w = (self.running_w + watts - self.max_running_w).max(0.0);
        MIGRATION_PRICE * migrations as f64
            + self.weights[0] * migrations.saturating_sub(self.max_migrations) as f64
            + self.weights[1] * excess_w * self.watts_unit
    }
}
