use cloud_types::Span;

use crate::error::{Error, check};

/// How the machine behaves, whatever the policy.
///
/// | setting | default | range |
/// |---|---|---|
/// | interference | 0.1 | 0 to 10 |
/// | move cost | none | up to a day |
/// | migration cost | VMs are pinned | up to a day |
/// | seed | 0 | any |
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    pub(crate) interference: f64,
    pub(crate) move_cost: Span,
    pub(crate) migration_cost: Option<Span>,
    pub(crate) seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            interference: 0.1,
            move_cost: Span::ZERO,
            migration_cost: None,
            seed: 0,
        }
    }
}

impl Settings {
    /// Sets how much longer all work on a core takes for each busy VM beyond the first.
    #[must_use]
    pub fn with_interference(self, interference: f64) -> Self {
        Self {
            interference,
            ..self
        }
    }

    /// Sets the extra work that a process must do each time that it is moved.
    #[must_use]
    pub fn with_move_cost(self, move_cost: Span) -> Self {
        Self { move_cost, ..self }
    }

    /// Lets a [policy migrate VMs](crate::Policy::with_vm_migration), and sets the extra work that
    /// each process of a VM must then do.
    #[must_use]
    pub fn with_migration_cost(self, cost: Span) -> Self {
        let migration_cost = Some(cost);
        Self {
            migration_cost,
            ..self
        }
    }

    /// Sets the seed that breaks ties and numbers the VMs.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let share = self.interference;
        check(
            (0.0..=10.0).contains(&share),
            "interference",
            "from 0 to 10",
            share,
        )?;
        let migration_cost = self.migration_cost.unwrap_or(Span::ZERO);
        for (name, cost) in [
            ("move_cost", self.move_cost),
            ("migration_cost", migration_cost),
        ] {
            let secs = cost.as_secs_f64();
            let valid = (0.0..=86_400.0).contains(&secs);
            check(valid, name, "from 0 to 86400 seconds", secs)?;
        }
        Ok(())
    }
}
