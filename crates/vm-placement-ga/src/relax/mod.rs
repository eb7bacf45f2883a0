//! Linear relaxations. Each gives a lower bound, and seeds the population.
//!
//! A bound is always worked out from prices by a formula that holds for any prices, so rounding in
//! the simplex method can weaken it but not make it wrong.

mod classes;
mod dive;
mod knapsack;
mod mix;
mod patterns;
mod simplex;

pub(crate) use classes::Classes;
pub(crate) use mix::HostMix;
pub(crate) use patterns::Patterns;
