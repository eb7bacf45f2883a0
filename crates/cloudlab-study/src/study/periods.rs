//! Cutting one input into the days, weeks or months that a study repeats over.

use std::ops::Range;
use std::path::Path;

use cloudlab::cloud_tables::TimeZone;
use cloudlab::cloud_types::{Span, Time};
use cloudlab::{Error, InputSpan, Runner, Scenario};
use itertools::{Itertools, chain};
use jiff::civil::Date;
use toml::{Table, Value};

use super::file::EVERY;
use crate::design::{Design, Factor, Period, Periods};
use crate::values::Values;

/// No log starts on the stroke of midnight. A period is whole if the records miss no more than
/// this share of it at either end.
const SLACK: f64 = 0.02;
const MAX_PERIODS: usize = 10_000;
const MOST_NAMED: usize = 10;

/// `design`, repeated over each whole period of its input that has something to run.
pub(super) fn cut(design: &Design, every: Period, runner: &Runner) -> Result<Design, Error> {
    let scenarios = variants(design)?;
    let input = Input::shared_by(&scenarios, runner)?;
    if design.seeds.len() > 1 {
        let span = |scenario: &Scenario| runner.prepare(scenario).map(|run| run.input_span());
        let reseeded = scenarios[0].clone().with("seed", design.seeds.get(1))?;
        if span(&reseeded)? != span(&scenarios[0])? {
            return Err(wrong(
                "each seed draws a workload of another length; use `seeds` alone",
            ));
        }
    }
    if every == Period::Month && !input.is_dated {
        return Err(wrong(
            r#"the input has no dates, and so no months; give "day" or "week""#,
        ));
    }
    let bounds = input.bounds(&design.scenario.parse().map_err(Error::failed)?)?;
    let (mut kept, mut partial, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    let mut why_empty = String::new();
    for period in input.periods(every, &bounds)? {
        let ends = [period.start, period.end].map(|time| input.spell(time));
        if !input.covers(&period, &bounds) {
            partial.push(ends);
        } else if let Some(cause) = refusal(&scenarios, &ends, runner)? {
            if empty.is_empty() {
                why_empty = format!(" ({cause})");
            }
            empty.push(ends);
        } else {
            kept.push(ends);
        }
    }
    if kept.is_empty() {
        let first = input.spell(input.first.max(bounds.start));
        let last = input.spell(input.last.min(bounds.end));
        let name = every.name();
        return Err(wrong(format!(
            "from {first} to {last}, the input has no whole {name} to run{why_empty}"
        )));
    }
    let notes = [
        left_out(every, &partial, "covered only in part").map(|note| note + "."),
        left_out(every, &empty, "with nothing to run").map(|note| format!("{note}{why_empty}.")),
    ];
    let factor = |key: &str, end: usize| Factor {
        key: key.to_owned(),
        values: Values::List(kept.iter().map(|ends| ends[end].as_str().into()).collect()),
    };
    let mut design = design.clone();
    design.repeat = vec![factor("from", 0)];
    design.periods = Some(Periods {
        every,
        ends: factor("to", 1),
        notes: notes.into_iter().flatten().collect(),
    });
    design.check_size().map_err(wrong)?;
    Ok(design)
}

fn wrong(cause: impl AsRef<str>) -> Error {
    Error::setting(format!("repeat.{EVERY}"), cause.as_ref())
}

/// The first run's scenario, and the same with each other value of one key, which may name
/// another input. The policies are the kind's own, as they have no bearing on the input.
fn variants(design: &Design) -> Result<Vec<Scenario>, Error> {
    let mut design = design.clone();
    design.policies.clear();
    let first = design.scenario(&design.base()?, 0)?;
    let folder = design.folder.as_deref().unwrap_or(Path::new(""));
    let others = design.factors().flat_map(|factor| {
        let values = factor.values.samples().into_iter().skip(1);
        values.map(|value| first.clone().with_in(&factor.key, value, folder))
    });
    chain([Ok(first.clone())], others).collect()
}

/// Why a period has nothing to run, if it has not. The whole input has been accepted, so only
/// what is missing from the period can be refused.
fn refusal(
    scenarios: &[Scenario],
    [from, to]: &[String; 2],
    runner: &Runner,
) -> Result<Option<String>, Error> {
    for scenario in scenarios {
        match runner.check(&scenario.clone().with("from", from)?.with("to", to)?) {
            Err(Error::Input { cause, .. } | Error::Setting { cause, .. }) => {
                return Ok(Some(cause));
            }
            other => other?,
        }
    }
    Ok(None)
}

fn left_out(every: Period, periods: &[[String; 2]], why: &str) -> Option<String> {
    let starts = periods
        .iter()
        .take(MOST_NAMED)
        .map(|[start, _]| start)
        .join(", ");
    let more = if periods.len() > MOST_NAMED {
        " and later"
    } else {
        ""
    };
    let count = every.counted(periods.len());
    (!periods.is_empty()).then(|| format!("Left out: {count} {why}, from {starts}{more}"))
}

/// The time that a study's inputs all cover.
struct Input {
    first: Time,
    last: Time,
    is_dated: bool,
    zone: TimeZone,
}

impl Input {
    fn shared_by(scenarios: &[Scenario], runner: &Runner) -> Result<Self, Error> {
        let mut shared: Option<Self> = None;
        for scenario in scenarios {
            let prepared = runner.prepare(scenario)?;
            let Some(InputSpan {
                start,
                end,
                is_dated,
                ..
            }) = prepared.input_span()
            else {
                return Err(wrong(
                    "this scenario has no trace or log to cut into periods",
                ));
            };
            let input = shared.get_or_insert_with(|| Self {
                first: start,
                last: end,
                is_dated,
                zone: prepared.time_zone().clone(),
            });
            (input.first, input.last) = (input.first.max(start), input.last.min(end));
            if input.is_dated != is_dated || input.first > input.last {
                return Err(wrong(
                    "the study's inputs have no time in common; give each its own study",
                ));
            }
        }
        Ok(shared.expect("a study has a first run"))
    }

    /// What the scenario's own `from` and `to` leave.
    fn bounds(&self, scenario: &Table) -> Result<Range<Time>, Error> {
        let text = |key: &str| scenario.get(key).and_then(Value::as_str);
        let date = |key| self.zone.parse(text(key)?);
        let after = |key, zero: Time| Some(zero + text(key)?.parse::<Span>().ok()?);
        if !self.is_dated && date("from").or(date("to")).is_some() {
            return Err(wrong(
                "the input has no dates, so give `from` and `to` as spans, such as 7d",
            ));
        }
        let zero = if self.is_dated {
            self.first
        } else {
            Time::ZERO
        };
        let from = date("from").or(after("from", zero));
        let to = date("to").or(after("to", date("from").unwrap_or(zero)));
        Ok(from.unwrap_or(Time::from_micros(i64::MIN))..to.unwrap_or(Time::MAX))
    }

    /// The periods that reach into both the records and `bounds`.
    fn periods(&self, every: Period, bounds: &Range<Time>) -> Result<Vec<Range<Time>>, Error> {
        let mut start = self.first.max(bounds.start);
        let mut periods = Vec::new();
        while start < self.last.min(bounds.end) {
            if periods.len() == MAX_PERIODS {
                let many = every.counted(MAX_PERIODS);
                return Err(wrong(format!(
                    "the input has over {many}; bound them with `from` and `to`"
                )));
            }
            let period = self.period_of(start, every)?;
            start = period.end;
            periods.push(period);
        }
        Ok(periods)
    }

    /// Weeks start on Monday. Without dates, periods count from the input's zero.
    fn period_of(&self, time: Time, every: Period) -> Result<Range<Time>, Error> {
        if !self.is_dated {
            let length = Span::from_days(if every == Period::Week { 7 } else { 1 });
            let start = Time::ZERO + length * time.as_micros().div_euclid(length.as_micros());
            return Ok(start..start + length);
        }
        let date = self.zone.format(time).parse::<Date>();
        let date = date.map_err(|_| wrong("the input's dates are beyond the calendar"))?;
        let (past, days) = match every {
            Period::Day => (0, 1),
            Period::Week => (date.weekday().to_monday_zero_offset(), 7),
            Period::Month => (date.day() - 1, date.days_in_month()),
        };
        let midnight = |later: i8| self.zone.at_time_of_day(time, later.into(), Span::ZERO);
        Ok(midnight(-past)..midnight(days - past))
    }

    fn covers(&self, period: &Range<Time>, bounds: &Range<Time>) -> bool {
        let slack = (period.end - period.start).mul_f64(SLACK);
        (self.first - slack).max(bounds.start) <= period.start
            && period.end <= (self.last + slack).min(bounds.end)
    }

    /// As `from` and `to` take it.
    fn spell(&self, time: Time) -> String {
        let days = time.as_micros() / Span::from_days(1).as_micros();
        match self.is_dated {
            true => self.zone.format(time).replacen(' ', "T", 1),
            false if time == Time::from_days(days) => format!("{days} d"),
            false => time.to_string(),
        }
    }
}
