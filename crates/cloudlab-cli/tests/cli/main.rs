//! The command, run as a user runs it: one test binary, with a module for each subject.
#![allow(dead_code)]

mod balance;
mod cloud;
mod consolidate;
mod failures;
mod jobs;
mod lease;
mod place;
mod rank;
mod sandbox;
mod supply;
mod sweep;
