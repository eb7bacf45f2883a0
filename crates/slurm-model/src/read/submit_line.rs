//! `submit.txt`, and what the command line of `sbatch`, `srun` or `salloc` says of a job.

use std::collections::BTreeMap;

use super::ReadError;
use super::values::is_one_of;

pub(super) const FILE: &str = "submit.txt";

/// The options that take no value, or one only after `=`.
const SHORT_FLAGS: &str = "HOQsvWhkVluEXZIK";
const LONG_FLAGS: &str = "exclusive hold wait parsable requeue no-requeue overcommit oversubscribe \
    contiguous quiet verbose no-kill reboot spread-job test-only use-min-nodes nice get-user-env \
    ignore-pbs propagate pty x11 label unbuffered preserve-env overlap exact no-shell immediate \
    kill-on-bad-exit multi-prog bell no-bell stepmgr";
const SHORT_NAMES: &str = "a:array c:cpus-per-task C:constraint d:dependency b:begin G:gpus H:hold \
    J:job-name L:licenses n:ntasks N:nodes p:partition s:oversubscribe w:nodelist x:exclude";

/// The lines of `sacct --parsable2 --format=JobID,SubmitLine`, by job.
pub(super) fn read(text: &str) -> Result<BTreeMap<String, String>, ReadError> {
    let mut lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let is_header = |line: &str| {
        let line = line.trim().trim_end_matches('|');
        is_one_of(line, "JobID|SubmitLine JobIDRaw|SubmitLine")
    };
    if let Some((number, _)) = lines.next().filter(|(_, line)| !is_header(line)) {
        let cause = "this is not the header `JobID|SubmitLine`; export the file with \
                     `sacct --allusers --allocations --parsable2 --format=JobID,SubmitLine`";
        return Err(ReadError::new(FILE, number, cause));
    }
    // A command with a line break in it goes on in a line that starts with no job.
    let rows = lines.filter_map(|(_, line)| line.split_once('|'));
    let rows = rows.filter(|(job, _)| job.starts_with(|c: char| c.is_ascii_digit()));
    Ok(rows
        .map(|(job, line)| (job.to_owned(), line.trim_end_matches('|').to_owned()))
        .collect())
}

/// The options before the script, by their long names.
#[derive(Clone, Debug, Default)]
pub(super) struct SubmitLine<'a> {
    options: Vec<(&'a str, &'a str)>,
    pub(super) script: Option<&'a str>,
}

impl<'a> SubmitLine<'a> {
    /// Slurm records the words without their quotes, so a value with a space ends the options.
    pub(super) fn parse(line: &'a str) -> Self {
        let (mut parsed, mut words) = (Self::default(), line.split_whitespace().skip(1));
        while let Some(word) = words.next() {
            if let Some(long) = word.strip_prefix("--") {
                parsed.options.push(match long.split_once('=') {
                    Some(pair) => pair,
                    None if is_one_of(long, LONG_FLAGS) => (long, ""),
                    None => (long, words.next().unwrap_or_default()),
                });
            } else if let Some(letters) = word.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    let name = SHORT_NAMES.split(' ').find(|name| name.starts_with(letter));
                    let name = name.map_or("", |name| &name[2..]);
                    if SHORT_FLAGS.contains(letter) {
                        parsed.options.push((name, ""));
                        continue;
                    }
                    let value =
                        Some(&letters[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                    parsed
                        .options
                        .push((name, value.or_else(|| words.next()).unwrap_or_default()));
                    break;
                }
            } else {
                parsed.script = Some(word);
                break;
            }
        }
        parsed
    }

    /// The last value of an option.
    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        let is_it = |own: &str| {
            own == name
                || (name == "dependency" && own.starts_with("dep"))
                || (name == "ntasks-per-node" && own == "tasks-per-node")
        };
        let found = self.options.iter().rfind(|option| is_it(option.0));
        found.map(|option| option.1.trim_matches(['"', '\'']))
    }

    pub(super) fn count(&self, name: &str) -> Option<u32> {
        super::values::positive(self.get(name)?).ok()
    }
}
