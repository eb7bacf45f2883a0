//! The options that a single run and a sweep share.

#[derive(Debug, clap::Args)]
pub(crate) struct CommonOptions {
    /// Set a key of the scenario; `cloudlab new KIND` lists them
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
    /// The seed of every random stream [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Print the results as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl CommonOptions {
    /// What `--set` and `--seed` ask for, each as `KEY=VALUE`.
    pub(crate) fn assignments(&self) -> impl Iterator<Item = String> {
        let seed = self.seed.map(|seed| format!("seed={seed}"));
        self.assignments.iter().cloned().chain(seed)
    }
}
