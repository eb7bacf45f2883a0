//! One small module for each kind of experiment, which wires algorithm crates together.

mod balance;
mod cloud;
mod consolidate;
mod failures;
mod jobs;
mod lease;
mod place;
mod rank;
mod supply;

use crate::Kind;

pub(crate) static ALL: [Kind; 9] = [
    Kind::of::<consolidate::Settings>(),
    Kind::of::<supply::Settings>(),
    Kind::of::<place::Settings>(),
    Kind::of::<failures::Settings>(),
    Kind::of::<jobs::Settings>(),
    Kind::of::<balance::Settings>(),
    Kind::of::<lease::Settings>(),
    Kind::of::<rank::Settings>(),
    Kind::of::<cloud::Settings>(),
];
