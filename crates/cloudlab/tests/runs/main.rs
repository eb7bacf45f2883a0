//! Runs as a program prepares, steps and stops them, and the fleet that they share.

mod fleet;
mod learning;
mod policies;
mod stepping;
mod threads;

use cloudlab::Scenario;

/// A scenario of `kind` with these lines.
fn scenario(kind: &str, lines: &str) -> Scenario {
    Scenario::from_toml(&format!("kind = '{kind}'\n{lines}")).unwrap()
}
