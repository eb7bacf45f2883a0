use crate::migrator::Migrator;
use crate::{
    AssignRoute, Configurator, Cost, Dispatcher, LeastLoaded, Oracle, Proportional, Random,
    Reconfigure, RoundRobin,
};

/// A [`Dispatcher`], and perhaps a [`Configurator`] that steers it. Each run needs a fresh one.
#[derive(Debug)]
pub struct Policy {
    pub(crate) dispatcher: Box<dyn Dispatcher>,
    pub(crate) configurator: Option<Box<dyn Configurator>>,
    pub(crate) migrator: Option<Migrator>,
}

impl Policy {
    /// A dispatcher on its own: every VM advertises the whole of its core.
    pub fn new(dispatcher: impl Dispatcher + 'static) -> Self {
        Self {
            dispatcher: Box::new(dispatcher),
            configurator: None,
            migrator: None,
        }
    }

    /// Sets the configurator.
    #[must_use]
    pub fn with_configurator(self, configurator: impl Configurator + 'static) -> Self {
        Self {
            configurator: Some(Box::new(configurator)),
            ..self
        }
    }

    /// Replaces the dispatcher, and keeps any configurator.
    #[must_use]
    pub fn with_dispatcher(self, dispatcher: impl Dispatcher + 'static) -> Self {
        let dispatcher = Box::new(dispatcher);
        Self { dispatcher, ..self }
    }

    /// Drops the configurator.
    #[must_use]
    pub fn without_configurator(self) -> Self {
        Self {
            configurator: None,
            ..self
        }
    }

    /// Also evens the cores' loads by migrating VMs: a busy VM leaves a shared core whenever
    /// another core would then bear less than that one did. It needs a
    /// [migration cost](crate::Settings::with_migration_cost).
    #[must_use]
    pub fn with_vm_migration(self) -> Self {
        let migrator = Some(Migrator::default());
        Self { migrator, ..self }
    }

    /// [`Random`] alone.
    pub fn random() -> Self {
        Self::new(Random::default())
    }

    /// [`RoundRobin`] alone.
    pub fn round_robin() -> Self {
        Self::new(RoundRobin::default())
    }

    /// [`LeastLoaded`] alone.
    pub fn least_loaded() -> Self {
        Self::new(LeastLoaded::default())
    }

    /// [`AssignRoute`] alone, unaware that VMs share cores.
    pub fn unaware(cost: Cost) -> Self {
        Self::new(AssignRoute::new(cost))
    }

    /// [`AssignRoute`] with [`Reconfigure`]: the paper's method.
    pub fn reconfigure(cost: Cost) -> Self {
        Self::unaware(cost).with_configurator(Reconfigure::new(cost))
    }

    /// [`AssignRoute`], [youngest first](AssignRoute::with_youngest_first), with [`Proportional`].
    pub fn proportional(cost: Cost) -> Self {
        Self::new(AssignRoute::new(cost).with_youngest_first(true)).with_configurator(Proportional)
    }

    /// [`AssignRoute`], [youngest first](AssignRoute::with_youngest_first), with [`Oracle`].
    pub fn oracle(cost: Cost) -> Self {
        Self::new(AssignRoute::new(cost).with_youngest_first(true)).with_configurator(Oracle)
    }
}
