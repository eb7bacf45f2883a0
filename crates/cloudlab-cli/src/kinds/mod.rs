//! One subcommand for each kind of experiment. Each is only a short way to spell a scenario: its
//! arguments are named as the scenario's keys.

mod balance;
mod cloud;
mod consolidate;
mod failures;
mod jobs;
mod lease;
mod place;
mod rank;
mod supply;

use clap::{Args, Subcommand};
use cloudlab::{Kind, Registry, Scenario};
use serde::Serialize;

use crate::{Failure, Options};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    #[command(about = about("consolidate"))]
    Consolidate(Shorthand<consolidate::Keys>),
    #[command(about = about("supply"))]
    Supply(Shorthand<supply::Keys>),
    #[command(about = about("place"))]
    Place(Shorthand<place::Keys>),
    #[command(about = about("failures"))]
    Failures(Shorthand<failures::Keys>),
    #[command(about = about("jobs"))]
    Jobs(Shorthand<jobs::Keys>),
    #[command(about = about("balance"))]
    Balance(Shorthand<balance::Keys>),
    #[command(about = about("lease"))]
    Lease(Shorthand<lease::Keys>),
    #[command(about = about("rank"))]
    Rank(Shorthand<rank::Keys>),
    #[command(about = about("cloud"))]
    Cloud(Shorthand<cloud::Keys>),
}

impl Command {
    pub(crate) fn execute(self, registry: &Registry) -> Result<(), Failure> {
        match self {
            Self::Consolidate(command) => command.execute("consolidate", registry),
            Self::Supply(command) => command.execute("supply", registry),
            Self::Place(command) => command.execute("place", registry),
            Self::Failures(command) => command.execute("failures", registry),
            Self::Jobs(command) => command.execute("jobs", registry),
            Self::Balance(command) => command.execute("balance", registry),
            Self::Lease(command) => command.execute("lease", registry),
            Self::Rank(command) => command.execute("rank", registry),
            Self::Cloud(command) => command.execute("cloud", registry),
        }
    }
}

fn about(kind: &str) -> &'static str {
    Kind::named(kind).map_or("", Kind::about)
}

#[derive(Debug, Args)]
pub(crate) struct Shorthand<K: Args> {
    #[command(flatten)]
    keys: K,
    #[command(flatten)]
    options: Options,
}

impl<K: Args + Serialize> Shorthand<K> {
    fn execute(self, kind: &str, registry: &Registry) -> Result<(), Failure> {
        let keys = toml::Table::try_from(self.keys)
            .map_err(|error| Failure::BadInput(format!("an argument cannot be used: {error}")))?;
        let mut scenario = Scenario::new(kind)?;
        for (key, value) in keys {
            scenario = scenario.with(&key, value)?;
        }
        self.options.execute(scenario, registry)
    }
}
