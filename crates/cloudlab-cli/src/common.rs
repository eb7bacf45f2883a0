//! The options that a single run and a sweep share.

const MAX_THREADS: i64 = 4_096;

#[derive(Debug, clap::Args)]
pub(crate) struct CommonOptions {
    /// Set a key of the scenario; `cloudlab new KIND` lists them
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
    /// The seed of every random stream [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Take a field from the column with this heading, as in "cpu=Load (%)"; FIELD= leaves it out
    #[arg(long = "column", value_name = "FIELD=HEADING", value_parser = column)]
    columns: Vec<(String, String)>,
    /// What local times mean, such as Europe/Berlin [default: UTC]
    #[arg(long, alias = "timezone", value_name = "ZONE")]
    time_zone: Option<String>,
    /// Start here in the input: a date such as 2024-07-01T08:30, or a span such as 7d
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// End here in the input: a date, or a span
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// Simulate this much at the start, but leave it out of the metrics
    #[arg(long, alias = "warmup", value_name = "SPAN")]
    warm_up: Option<String>,
    /// Use at most this many threads; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Print the results as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl CommonOptions {
    /// What the options ask for, each as `KEY=VALUE`.
    pub(crate) fn assignments(&self) -> impl Iterator<Item = String> {
        let seed = self.seed.map(|seed| format!("seed={seed}"));
        let threads = self.threads.map(|threads| format!("threads={threads}"));
        let columns =
            (self.columns.iter()).map(|(field, heading)| (format!("columns.{field}"), heading));
        let times = [
            ("time_zone", &self.time_zone),
            ("from", &self.from),
            ("to", &self.to),
            ("warm_up", &self.warm_up),
        ];
        let times =
            (times.into_iter()).filter_map(|(key, text)| Some((key.to_owned(), text.as_ref()?)));
        let texts = (columns.chain(times))
            .map(|(key, text)| format!("{key}={}", toml::Value::from(text.as_str())));
        self.assignments
            .iter()
            .cloned()
            .chain(seed)
            .chain(threads)
            .chain(texts)
    }
}

fn column(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((field, heading)) if !field.trim().is_empty() => {
            Ok((field.trim().into(), heading.into()))
        }
        _ => Err("write it as FIELD=HEADING, or as FIELD= to leave the field out"),
    }
}
