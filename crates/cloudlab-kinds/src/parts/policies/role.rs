//! The decisions that policies can be registered for.

use cloudlab_core::{Parameters, PolicyError, PolicyTable};

/// A decision that policies can be registered for, such as `dyn Detector`.
pub trait Role: 'static {
    /// What such a policy is called in messages.
    const NAME: &'static str;
    /// The kinds of experiment that use it.
    const USED_BY: &'static [&'static str];
}

/// Adding a policy by its role.
pub trait Register {
    /// Adds a policy for the role `P`, replacing any of that name and role.
    fn register<P: Role + ?Sized>(
        &mut self,
        name: &str,
        about: &str,
        build: impl Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync + 'static,
    ) -> &mut Self;
}

impl Register for PolicyTable {
    fn register<P: Role + ?Sized>(
        &mut self,
        name: &str,
        about: &str,
        build: impl Fn(&Parameters) -> Result<Box<P>, PolicyError> + Send + Sync + 'static,
    ) -> &mut Self {
        self.insert((P::NAME, P::USED_BY), name, about, build);
        self
    }
}
