//! The cell of a row that sets its commands beside those of another commit.

use itertools::Itertools;

use super::process::{Cost, Ended, Stop};

/// A row of more commands gives only their sum.
const MOST_LISTED: usize = 3;
const LONGEST_MESSAGE: usize = 100;

/// The seconds of one command in each build.
#[derive(Debug)]
pub(super) struct Comparison {
    ours: f64,
    theirs: Result<f64, Stop>,
    by_clock: bool,
}

impl Comparison {
    pub(super) fn new(ours: &Cost, theirs: Ended, by_clock: bool) -> Self {
        let time = |cost: &Cost| if by_clock { cost.wall_s } else { cost.cpu_s };
        Self {
            ours: time(ours),
            theirs: theirs.map(|cost| time(&cost)),
            by_clock,
        }
    }

    fn describe(&self) -> String {
        let (ours, now) = (self.ours, seconds(self.ours));
        match &self.theirs {
            Ok(theirs) => {
                let clock = if self.by_clock { " by the clock" } else { "" };
                let (then, ratio) = (seconds(*theirs), theirs / ours);
                format!("{then} / {now}{clock} = {ratio:.2}")
            }
            Err(Stop::CutOff(limit)) if self.by_clock => format!("cut off at {limit} CPU s"),
            Err(Stop::CutOff(limit)) => {
                let ratio = f64::from(*limit) / ours;
                format!("cut off at {limit} s / {now} = over {ratio:.2}")
            }
            Err(Stop::Failed(message)) => {
                let line = message.lines().next().unwrap_or_default();
                let line = String::from_iter(line.chars().take(LONGEST_MESSAGE));
                format!("cannot run it ({})", line.replace('|', "\\|"))
            }
        }
    }
}

pub(super) fn cell(commands: &[Comparison]) -> String {
    if commands.is_empty() {
        return "no ratio: measured inside xtask".to_owned();
    }
    if commands.len() <= MOST_LISTED {
        return commands.iter().map(Comparison::describe).join("; ");
    }
    let (ran, stopped): (Vec<_>, Vec<_>) = commands.iter().partition(|it| it.theirs.is_ok());
    let sum = Comparison {
        ours: ran.iter().map(|it| it.ours).sum(),
        theirs: Ok(ran.iter().flat_map(|it| &it.theirs).sum()),
        by_clock: false,
    };
    let sum = (!ran.is_empty()).then(|| format!("{} commands: {}", ran.len(), sum.describe()));
    let first = stopped.first();
    let rest = first.map(|it| format!("{} left out, the first: {}", stopped.len(), it.describe()));
    sum.into_iter().chain(rest).join("; ")
}

/// A time to three figures.
pub(super) fn seconds(time: f64) -> String {
    let decimals = [0.1, 1.0, 10.0, 100.0].iter().filter(|&&it| time < it);
    format!("{time:.*} s", decimals.count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(theirs: &[Result<f64, Stop>]) -> String {
        let comparison = |theirs: &Result<f64, Stop>| Comparison {
            ours: 2.0,
            theirs: theirs.clone(),
            by_clock: false,
        };
        cell(&Vec::from_iter(theirs.iter().map(comparison)))
    }

    #[test]
    fn a_cell_has_both_times_and_their_ratio_or_says_why_not() {
        let failed = Err(Stop::Failed("error: not a|b\n\nUsage".into()));
        assert_eq!(of(&[]), "no ratio: measured inside xtask");
        assert_eq!(
            of(&[Ok(0.5), Err(Stop::CutOff(60)), failed.clone()]),
            "0.500 s / 2.00 s = 0.25; cut off at 60 s / 2.00 s = over 30.00; \
             cannot run it (error: not a\\|b)"
        );
        assert_eq!(
            of(&[Ok(3.0), failed, Ok(4.0), Ok(5.0)]),
            "3 commands: 12.0 s / 6.00 s = 2.00; \
             1 left out, the first: cannot run it (error: not a\\|b)"
        );
    }
}
