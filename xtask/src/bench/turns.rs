//! Commands that take turns, so that a slow spell of the machine falls on them all.

use std::ffi::OsString;

use anyhow::Result;

use super::process::{Batch, Cost, Ended, Stop};

/// The timer counts milliseconds, so shorter runs are timed in batches of about this many seconds.
const BATCH_S: f64 = 0.1;
const MOST_RUNS: f64 = 50.0;

/// One command, and what it has cost so far.
#[derive(Debug)]
pub(super) struct Series {
    line: Vec<OsString>,
    cut_off_s: Option<u32>,
    /// The runs in a batch, and the batches that are wanted. The first run settles them.
    plan: Option<(u32, usize)>,
    costs: Result<Vec<Cost>, Stop>,
}

impl Series {
    /// Without a command `line`, it has stopped before it began.
    pub(super) fn new(
        line: Result<Vec<OsString>, Stop>,
        cut_off_s: Option<u32>,
        repeats: bool,
    ) -> Self {
        Self {
            costs: line.clone().map(|_| Vec::new()),
            line: line.unwrap_or_default(),
            cut_off_s,
            plan: (!repeats).then_some((1, 1)),
        }
    }

    fn is_due(&self) -> bool {
        let batches = self.plan.map_or(1, |(_, batches)| batches);
        self.costs.as_ref().is_ok_and(|costs| costs.len() < batches)
    }

    fn take_turn(&mut self, measure: &mut impl FnMut(&Batch<'_>) -> Result<Ended>) -> Result<()> {
        let runs = self.plan.map_or(1, |(runs, _)| runs);
        let ended = measure(&Batch {
            line: &self.line,
            runs,
            cut_off_s: self.cut_off_s,
        })?;
        match (ended, &mut self.costs) {
            (Ok(cost), Ok(costs)) => {
                // A first run that is too short to time only warms the caches.
                let (planned, _) = *self.plan.get_or_insert(plan(cost.cpu_s));
                costs.extend((runs == planned).then_some(cost));
            }
            (ended, costs) => *costs = ended.map(|cost| vec![cost]),
        }
        Ok(())
    }

    /// The batch of median CPU time, with the median time by the clock.
    fn median(self) -> Ended {
        let mut costs = self.costs?;
        let middle = costs.len() / 2;
        costs.sort_by(|a, b| a.wall_s.total_cmp(&b.wall_s));
        let wall_s = costs[middle].wall_s;
        costs.sort_by(|a, b| a.cpu_s.total_cmp(&b.cpu_s));
        Ok(Cost {
            wall_s,
            ..costs.swap_remove(middle)
        })
    }
}

/// The runs in a batch and the number of batches, for a command of so many CPU seconds.
fn plan(cpu_s: f64) -> (u32, usize) {
    let batches = match cpu_s {
        ..0.2 => 9,
        ..1.0 => 5,
        ..3.0 => 3,
        _ => 1,
    };
    ((BATCH_S / cpu_s).ceil().min(MOST_RUNS) as u32, batches)
}

/// Goes round the commands until each has run often enough, and gives their medians.
pub(super) fn take_turns(
    mut all: Vec<Series>,
    mut measure: impl FnMut(&Batch<'_>) -> Result<Ended>,
) -> Result<Vec<Ended>> {
    while all.iter().any(Series::is_due) {
        for series in all.iter_mut().filter(|series| series.is_due()) {
            series.take_turn(&mut measure)?;
        }
    }
    Ok(all.into_iter().map(Series::median).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each command is a letter, and `cpu_s` is given it and the number of the turn. Gives the
    /// turns, each as its letter and runs, and the medians.
    fn play(
        letters: &[&str],
        repeats: bool,
        cpu_s: impl Fn(&str, usize) -> Result<f64, Stop>,
    ) -> (String, Vec<Result<f64, Stop>>) {
        let series = |it: &&str| Series::new(Ok(vec![it.into()]), None, repeats);
        let mut turns = Vec::new();
        let ended = take_turns(letters.iter().map(series).collect(), |batch| {
            let letter = batch.line[0].to_str().unwrap();
            turns.push(format!("{letter}{}", batch.runs));
            Ok(cpu_s(letter, turns.len()).map(|cpu_s| Cost {
                cpu_s,
                wall_s: cpu_s,
                peak_mb: 1.0,
                output: String::new(),
            }))
        });
        let medians = ended.unwrap().into_iter().map(|it| Ok(it?.cpu_s));
        (turns.join(" "), medians.collect())
    }

    #[test]
    fn commands_alternate_and_a_slow_spell_leaves_their_medians() {
        let cpu_s = |_: &str, turn| Ok(if (3..=4).contains(&turn) { 9.0 } else { 2.0 });
        let (turns, medians) = play(&["a", "b"], true, cpu_s);
        assert_eq!(turns, "a1 b1 a1 b1 a1 b1");
        assert_eq!(medians, [Ok(2.0), Ok(2.0)]);
    }

    #[test]
    fn a_short_run_is_timed_in_batches_and_a_long_one_once() {
        let cpu_s = |letter: &str, _| Ok(if letter == "a" { 0.03 } else { 20.0 });
        let (turns, _) = play(&["a", "b"], true, cpu_s);
        assert_eq!(turns, format!("a1 b1{}", " a4".repeat(9)));
        assert_eq!(play(&["a", "b"], false, cpu_s).0, "a1 b1");
        assert_eq!(plan(0.0), (50, 9));
    }

    #[test]
    fn a_command_that_stops_is_not_run_again() {
        let cpu_s = |letter: &str, _| (letter == "b").then_some(2.0).ok_or(Stop::CutOff(5));
        let (turns, medians) = play(&["a", "b"], true, cpu_s);
        assert_eq!(turns, "a1 b1 b1 b1");
        assert_eq!(medians, [Err(Stop::CutOff(5)), Ok(2.0)]);
    }
}
