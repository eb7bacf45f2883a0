//! The decisions that several kinds let a policy make, and the built-in policies for them.

pub(crate) mod allocation;
mod balancing;
pub(crate) mod consolidation;
mod curves;
mod leases;
mod on_thread;
mod orders;
mod rankings;
mod role;

use std::any::{Any, TypeId};

use cloudlab_core::{Choice, Error, PolicyTable};
use datacenter_sim::Controller;

pub use self::role::{Register, Role};

/// The built-in policies that belong to no one kind.
pub fn shared_policies() -> PolicyTable {
    let mut table = PolicyTable::default();
    consolidation::register(&mut table);
    curves::register(&mut table);
    rankings::register(&mut table);
    orders::register(&mut table);
    balancing::register(&mut table);
    leases::register(&mut table);
    allocation::register(&mut table);
    table
}

/// Builds the policy that `choice` names, outside any scenario.
pub fn build_alone<P: Role + ?Sized>(choice: &Choice) -> Result<Box<P>, Error> {
    let role = TypeId::of::<P>();
    // A controller may be put together from parts, and one that is `Send` serves both roles.
    let controller: Box<dyn Any> = if choice.has::<P>(choice.name()) {
        return choice.build(choice.name());
    } else if role == TypeId::of::<dyn Controller + Send>() {
        Box::new(consolidation::build_alone(choice)?)
    } else if role == TypeId::of::<dyn Controller>() {
        Box::new(consolidation::build_alone(choice)? as Box<dyn Controller>)
    } else {
        return choice.build(choice.name());
    };
    Ok(*controller.downcast().expect("it was built for this role"))
}
