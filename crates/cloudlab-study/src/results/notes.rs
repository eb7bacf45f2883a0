//! The notes of many runs: each distinct one once, with the number of runs that had it.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::plan::Plan;
use crate::spelling::counted;

const MOST_TOPICS: usize = 100;
/// Notes quote a run's own figures, and the variants of one must not crowd out the others.
const MOST_VARIANTS: usize = 12;

#[derive(Debug, Default)]
pub(super) struct Notes {
    /// By a note's words, without its figures.
    topics: IndexMap<String, Topic>,
    /// The runs with a note for whose topic there was no room.
    rest: Option<Runs>,
}

#[derive(Debug, Default)]
struct Topic {
    variants: IndexMap<String, Runs>,
    /// The runs with a variant for which there was no room.
    rest: Option<Runs>,
}

#[derive(Clone, Copy, Debug)]
struct Runs {
    count: usize,
    first: usize,
    last: usize,
}

impl Runs {
    fn of(run: usize) -> Self {
        Self {
            count: 1,
            first: run,
            last: run,
        }
    }

    fn add(&mut self, run: usize) {
        self.count += usize::from(run != self.last);
        self.last = run;
    }
}

impl Notes {
    /// Runs must come in order.
    pub(super) fn add(&mut self, run: usize, note: String) {
        let words = note.split_whitespace();
        let words = words
            .filter(|word| !word.contains(char::is_numeric))
            .join(" ");
        if self.topics.len() == MOST_TOPICS && !self.topics.contains_key(&words) {
            return self.rest.get_or_insert(Runs::of(run)).add(run);
        }
        let Topic { variants, rest } = self.topics.entry(words).or_default();
        match variants.len() == MOST_VARIANTS && !variants.contains_key(&note) {
            true => rest.get_or_insert(Runs::of(run)).add(run),
            false => variants.entry(note).or_insert(Runs::of(run)).add(run),
        }
    }

    /// A line for each note, where `done` runs have results.
    pub(super) fn lines(&self, plan: &Plan, done: usize) -> Vec<String> {
        let which = |runs: &Runs| match (runs.count, plan.design.name(runs.first)) {
            (_, first) if !plan.has_all_notes => format!("In the first run ({first})"),
            (1, only) => format!("In 1 of {} ({only})", counted(done, "run", "runs")),
            (count, _) if count == done => format!("In all {done} runs"),
            (count, first) => format!("In {count} of {done} runs (the first: {first})"),
        };
        let rest = |runs: Option<Runs>, what: &str| {
            runs.map(|runs| format!("{}: {what}, which results.json has.", which(&runs)))
        };
        let mut lines = Vec::new();
        for topic in self.topics.values() {
            let variants = topic.variants.iter();
            lines.extend(variants.map(|(note, runs)| format!("{}: {note}", which(runs))));
            lines.extend(rest(topic.rest, "the same note with other figures"));
        }
        lines.extend(rest(self.rest, "other notes"));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Program, Study};

    #[test]
    fn a_rare_note_outlasts_any_number_of_variants_of_another() {
        let study = Study::from_toml("scenario.kind = 'rank'\nseeds = 1000").unwrap();
        let plan = Plan::new(&study.design, &study.analysis, &Program::new("a", "a")).unwrap();
        let mut notes = Notes::default();
        for run in 0..1000 {
            notes.add(run, "Always.".to_owned());
            notes.add(run, format!("{run} jobs were dropped."));
        }
        notes.add(999, "Once.".to_owned());
        let lines = notes.lines(&plan, 1000);
        assert_eq!(lines.len(), MOST_VARIANTS + 3);
        assert_eq!(lines[0], "In all 1000 runs: Always.");
        assert!(lines[MOST_VARIANTS + 1].starts_with("In 988 of 1000 runs (the first: seed 13)"));
        assert_eq!(
            lines[MOST_VARIANTS + 2],
            "In 1 of 1000 runs (seed 1000): Once."
        );
    }
}
