use cloud_types::Span;
use vm_placement_ga::Solver;

/// What a [`Supplier`](crate::Supplier) assumes, and how hard it searches.
///
/// | setting | default |
/// |---|---|
/// | [seed](Self::with_seed) | 0 |
/// | [typical duration](Self::with_typical_duration) | 1 day |
/// | [steps for each VM placed](Self::with_steps_per_vm) | 100 |
/// | [steps for each VM repacked](Self::with_repack_steps_per_vm) | 10 |
/// | [VMs moved in one repacking](Self::with_max_migrations) | 20 |
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Settings {
    pub(crate) seed: u64,
    pub(crate) typical_duration: Span,
    steps_per_vm: u16,
    repack_steps_per_vm: u16,
    pub(crate) max_migrations: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            typical_duration: Span::from_days(1),
            steps_per_vm: Self::DEFAULT_STEPS_PER_VM,
            repack_steps_per_vm: Self::DEFAULT_REPACK_STEPS_PER_VM,
            max_migrations: Self::DEFAULT_MAX_MIGRATIONS,
        }
    }
}

impl Settings {
    /// The default of [`with_steps_per_vm`](Self::with_steps_per_vm).
    pub const DEFAULT_STEPS_PER_VM: u16 = 100;
    /// The default of [`with_repack_steps_per_vm`](Self::with_repack_steps_per_vm).
    pub const DEFAULT_REPACK_STEPS_PER_VM: u16 = 10;
    /// The default of [`with_max_migrations`](Self::with_max_migrations).
    pub const DEFAULT_MAX_MIGRATIONS: usize = 20;

    /// Sets the seed of the search, and of the order that breaks ties between equal hosts.
    pub const fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how long VMs are taken to be wanted for, when repacking or if a request does not say.
    pub const fn with_typical_duration(mut self, duration: Span) -> Self {
        self.typical_duration = duration;
        self
    }

    /// Sets the solver's steps for each VM of a request. With 0 the placement is greedy.
    pub const fn with_steps_per_vm(mut self, steps: u16) -> Self {
        self.steps_per_vm = steps;
        self
    }

    /// Sets the solver's steps for each running VM when repacking.
    pub const fn with_repack_steps_per_vm(mut self, steps: u16) -> Self {
        self.repack_steps_per_vm = steps;
        self
    }

    /// Sets the most VMs that one repacking moves.
    pub const fn with_max_migrations(mut self, vms: usize) -> Self {
        self.max_migrations = vms;
        self
    }

    pub(crate) fn solver_to_place(&self, vms: usize) -> Solver {
        self.solver(self.steps_per_vm, vms)
    }

    pub(crate) fn solver_to_repack(&self, vms: usize) -> Solver {
        self.solver(self.repack_steps_per_vm, vms)
    }

    fn solver(&self, steps_per_vm: u16, vms: usize) -> Solver {
        let steps = u64::from(steps_per_vm) * vms as u64;
        Solver::default().with_seed(self.seed).with_steps(steps)
    }
}
