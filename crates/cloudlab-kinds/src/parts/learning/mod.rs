//! Runs whose decisions a learning agent makes: as episodes to train on, or as a policy.

mod agent;
mod environment;
mod episode;
mod settings;
mod vector;
mod workers;

pub use self::agent::Agent;
pub(crate) use self::agent::{Player, build_each, build_one, play, play_out};
pub use self::environment::{Environment, Start};
pub use self::episode::Rules;
pub(crate) use self::episode::{Episode, Shape, Source, all_warm_up, downcast};
pub use self::settings::{Length, Part, Settings};
pub use self::vector::{Batch, VectorEnvironment};
