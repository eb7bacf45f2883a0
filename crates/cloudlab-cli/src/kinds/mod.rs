//! One subcommand for each kind of experiment. Each is only a short way to spell a scenario: its
//! arguments are named as the scenario's keys.

mod allocate;
mod balance;
mod cloud;
mod consolidate;
mod failures;
mod inspect;
mod inventory;
mod jobs;
mod lease;
mod place;
mod rank;
mod supply;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use cloudlab::{Kind, Registry, Scenario};
use serde::Serialize;

use crate::execute::Options;
use crate::failure::Failure;

const FLAGS: &[Flags] = &[
    Flags::of::<consolidate::Keys>("consolidate"),
    Flags::of::<supply::Keys>("supply"),
    Flags::of::<place::Keys>("place"),
    Flags::of::<allocate::Keys>("allocate"),
    Flags::of::<failures::Keys>("failures"),
    Flags::of::<jobs::Keys>("jobs"),
    Flags::of::<balance::Keys>("balance"),
    Flags::of::<lease::Keys>("lease"),
    Flags::of::<rank::Keys>("rank"),
    Flags::of::<cloud::Keys>("cloud"),
    Flags::of::<inspect::Keys>("inspect"),
];

/// The arguments of one kind.
struct Flags {
    kind: &'static str,
    add: fn(clap::Command) -> clap::Command,
    read: fn(&ArgMatches) -> Result<toml::Table, clap::Error>,
}

impl Flags {
    const fn of<K: Args + Serialize>(kind: &'static str) -> Self {
        Self {
            kind,
            add: K::augment_args,
            read: |matches| {
                toml::Table::try_from(K::from_arg_matches(matches)?).map_err(|error| {
                    let cause = format!("an argument cannot be used: {error}");
                    clap::Error::raw(ErrorKind::InvalidValue, cause)
                })
            },
        }
    }
}

/// A kind's subcommand, as typed.
#[derive(Debug)]
pub(crate) struct Command {
    kind: &'static str,
    keys: toml::Table,
    options: Options,
}

impl Command {
    pub(crate) fn execute(self, registry: &Registry) -> Result<(), Failure> {
        let mut scenario = Scenario::new(self.kind)?;
        for (key, value) in self.keys {
            scenario = scenario.with(&key, value)?;
        }
        self.options.execute(scenario, registry)
    }
}

impl FromArgMatches for Command {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let typed = |flags: &'static Flags| Some((flags, matches.subcommand_matches(flags.kind)?));
        let Some((flags, matches)) = FLAGS.iter().find_map(typed) else {
            return Err(clap::Error::new(ErrorKind::MissingSubcommand));
        };
        Ok(Self {
            kind: flags.kind,
            keys: (flags.read)(matches)?,
            options: Options::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|command| *self = command)
    }
}

impl Subcommand for Command {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        parent.subcommands(FLAGS.iter().map(|flags| {
            let command = Options::augment_args((flags.add)(clap::Command::new(flags.kind)));
            command.about(Kind::named(flags.kind).map_or("", Kind::about))
        }))
    }

    fn augment_subcommands_for_update(parent: clap::Command) -> clap::Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        FLAGS.iter().any(|flags| flags.kind == name)
    }
}
