//! The `[slurm]` table of a study.

use std::num::NonZero;

use cloudlab::cloud_types::{Bytes, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::spelling::spelt;

/// What to ask of Slurm. Whatever is left out takes the site's default.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
#[schemars(rename = "Slurm")]
pub(crate) struct Settings {
    /// The partition to run in.
    partition: Option<String>,
    /// The account to charge.
    account: Option<String>,
    /// The time limit of each task, as "30 min" or as Slurm's "0:30:00".
    pub(super) time: Option<TimeLimit>,
    /// The memory of each task, as "2 GiB" or as Slurm's "2G" or "2GB", which are the same.
    memory: Option<Memory>,
    /// The CPUs of each task, which makes a run on each. By default 1.
    #[serde(default, deserialize_with = "cpus")]
    #[schemars(!default)]
    cpus_per_task: Option<NonZero<u16>>,
    /// The runs in each task. By default about half a minute's worth, found by a short trial.
    #[serde(default, deserialize_with = "count")]
    #[schemars(!default)]
    pub(super) runs_per_task: Option<NonZero<usize>>,
    /// The most tasks to have in the queue at once. By default half the site's MaxJobCount, and at
    /// most 5000.
    #[serde(default, deserialize_with = "count")]
    #[schemars(!default)]
    pub(super) max_tasks: Option<NonZero<usize>>,
    /// The most tasks to have running at once.
    #[serde(default, deserialize_with = "count")]
    #[schemars(!default)]
    pub(super) max_running: Option<NonZero<usize>>,
    /// More arguments for sbatch, each as "--NAME" or "--NAME=VALUE".
    #[serde(default)]
    options: Vec<LongOption>,
}

impl Settings {
    pub(super) fn cpus(&self) -> NonZero<usize> {
        self.cpus_per_task.map_or(NonZero::<usize>::MIN, Into::into)
    }

    /// Arguments for `sbatch`. They pass through no shell, and are never written into a script.
    pub(super) fn arguments(&self) -> Vec<String> {
        let named = [
            ("partition", self.partition.clone()),
            ("account", self.account.clone()),
            ("time", self.time.map(|time| time.minutes.to_string())),
            ("mem", self.memory.map(|memory| format!("{}M", memory.mib))),
            ("cpus-per-task", Some(self.cpus().to_string())),
        ];
        let flag = |(name, value): (&str, Option<String>)| Some(format!("--{name}={}", value?));
        let options = self.options.iter().map(|option| option.0.clone());
        options.chain(named.into_iter().filter_map(flag)).collect()
    }
}

fn cpus<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NonZero<u16>>, D::Error> {
    let too_many = |_| de::Error::custom(format!("give at most {}", u16::MAX));
    let cpus = count(deserializer)?.map(NonZero::try_from);
    cpus.transpose().map_err(too_many)
}

fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NonZero<usize>>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let count = value
        .as_integer()
        .and_then(|n| NonZero::new(n.try_into().ok()?));
    let wrong = || format!("give a whole number, 1 or more, not {}", spelt(&value));
    count.map(Some).ok_or_else(|| de::Error::custom(wrong()))
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct TimeLimit {
    pub(super) minutes: u64,
}

impl TryFrom<String> for TimeLimit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let seconds = match clock_seconds(&text) {
            Some(seconds) => seconds as f64,
            None => (text.parse::<Span>().map(Span::as_secs_f64)).map_err(|e| e.to_string())?,
        };
        // Slurm counts whole minutes, and takes none to mean no limit.
        match (seconds / 60.0).ceil() as u64 {
            0 => Err(format!("a task needs more time than {text:?}")),
            minutes => Ok(Self { minutes }),
        }
    }
}

/// Slurm's spellings: `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` and `D-H:M:S`.
fn clock_seconds(text: &str) -> Option<u64> {
    let parts = text.split(['-', ':']).map(|part| part.parse::<u32>().ok());
    let parts: Vec<u32> = parts.collect::<Option<_>>()?;
    let has_days = text.split(':').next()?.contains('-');
    let units: &[u64] = match (has_days, text.matches('-').count(), parts.len()) {
        (true, 1, ..=4) => &[86_400, 3_600, 60, 1],
        (false, 0, ..=2) => &[60, 1],
        (false, 0, 3) => &[3_600, 60, 1],
        _ => return None,
    };
    Some(
        (parts.iter().zip(units))
            .map(|(&n, unit)| u64::from(n) * unit)
            .sum(),
    )
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Memory {
    mib: u64,
}

impl TryFrom<String> for Memory {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // To Slurm, G and GB are both 1024 M.
        let capitals = text.trim().to_uppercase();
        let short = capitals.strip_suffix('B').unwrap_or(&capitals);
        let binary = match short.ends_with(['K', 'M', 'G', 'T']) {
            true => format!("{short}iB"),
            false if text.parse::<u64>().is_ok() => format!("{text} MiB"),
            false => text.clone(),
        };
        let bytes = binary.parse::<Bytes>().map_err(|error| error.to_string())?;
        // Slurm takes none to mean all of a node's.
        match bytes.as_mib().ceil() as u64 {
            0 => Err(format!("a task needs more memory than {text:?}")),
            mib => Ok(Self { mib }),
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct LongOption(String);

impl TryFrom<String> for LongOption {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // These move the jobs or their logs, or keep `sbatch` from queueing a job and naming it.
        const OURS: [&str; 14] = [
            "array",
            "chdir",
            "clusters",
            "error",
            "help",
            "job-name",
            "output",
            "quiet",
            "test-only",
            "uid",
            "usage",
            "version",
            "wait",
            "wrap",
        ];
        let name = text.strip_prefix("--").and_then(|t| t.split('=').next());
        let Some(name) = name.filter(|name| !name.is_empty() && !name.contains(' ')) else {
            return Err(format!("write {text:?} as --NAME or --NAME=VALUE"));
        };
        // `sbatch` takes the start of an option's name for the whole.
        match OURS.into_iter().find(|ours| ours.starts_with(name)) {
            Some("clusters") => Err(format!(
                "a sweep cannot take --{name}; run it on a login node of that cluster"
            )),
            Some(_) => Err(format!("a sweep cannot take --{name}")),
            None => Ok(Self(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(table: &str) -> Result<String, String> {
        let settings: Settings = toml::from_str(table).map_err(|error| error.to_string())?;
        Ok(settings.arguments().join(" "))
    }

    #[test]
    fn quantities_may_be_spelt_as_slurm_spells_them() {
        for (table, argument) in [
            ("time = '90 s'", "--time=2"),
            ("time = '2 h'", "--time=120"),
            ("time = '45'", "--time=45"),
            ("time = '10:30'", "--time=11"),
            ("time = '01:30:00'", "--time=90"),
            ("time = '2-12'", "--time=3600"),
            ("time = '1-00:10'", "--time=1450"),
            ("memory = '2 GiB'", "--mem=2048M"),
            ("memory = '2g'", "--mem=2048M"),
            ("memory = '2GB'", "--mem=2048M"),
            ("memory = '300 mb'", "--mem=300M"),
            ("options = ['--wait-all-nodes=1']", "--wait-all-nodes=1"),
            ("memory = '500'", "--mem=500M"),
            ("options = ['--qos=a b']", "--qos=a b"),
        ] {
            let expected = format!("{argument} --cpus-per-task=1");
            assert_eq!(arguments(table).unwrap(), expected, "{table}");
        }
    }

    #[test]
    fn what_slurm_would_misread_is_refused() {
        for table in [
            "time = '0 s'",
            "time = '1:2:3:4'",
            "time = '1:2-3'",
            "memory = '0G'",
            "options = ['script.sh']",
            "options = ['--qos high']",
            "options = ['--array=1-9']",
            "options = ['--arr=1-9']",
            "options = ['--cluster=west']",
            "options = ['--quiet']",
            "options = ['--test-only']",
            "cpus_per_task = 70000",
            "runs_per_task = 0",
        ] {
            assert!(arguments(table).is_err(), "{table}");
        }
    }
}
