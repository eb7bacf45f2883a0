//! What an environment is told, apart from its scenario.

use std::ops::Range;

use cloudlab_core::{Error, unknown};

use super::episode::{Episode, Rules, Shape};
use crate::parts::checks::out_of_range;

/// How an environment cuts its episodes, and rewards them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// What the agent decides, and what is decided for it.
    pub rules: Rules,
    /// The part of the trace that episodes come from.
    pub part: Part,
    /// The share of the trace's rows, at its end, that is the test part. By default 0.3.
    pub test_share: f64,
    /// How many rows an episode has.
    pub length: Length,
    /// Costs by name, each with a weight. A reward is the fall in their weighted sum. With none,
    /// they are those that suit the scenario.
    pub reward: Vec<(String, f64)>,
}

/// A part of a trace, whose rows are its requests, its jobs or its sampling intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The rows before the test part.
    Train,
    /// The last rows.
    Test,
    /// Every row.
    All,
}

/// How many rows an episode has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// The kind's usual number, or the whole part if that has fewer.
    Usual,
    /// This many.
    Rows(usize),
    /// The whole part.
    All,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            part: Part::Train,
            test_share: 0.3,
            length: Length::Usual,
            reward: Vec::new(),
        }
    }
}

impl Settings {
    /// The part's rows, of `rows` in all.
    pub(super) fn window(&self, rows: usize, unit: &str) -> Result<Range<usize>, Error> {
        if !(0.0..=1.0).contains(&self.test_share) {
            return Err(out_of_range("test_share", self.test_share, "from 0 to 1"));
        }
        let split = rows - (rows as f64 * self.test_share).round() as usize;
        let window = match self.part {
            Part::Train => 0..split,
            Part::Test => split..rows,
            Part::All => 0..rows,
        };
        if window.is_empty() {
            let cause = format!("this leaves the part none of the scenario's {rows} {unit}");
            return Err(Error::setting("test_share", cause));
        }
        Ok(window)
    }

    /// The position and weight of each cost, which `episode` must measure.
    pub(super) fn weights(
        &self,
        shape: &Shape,
        episode: &mut dyn Episode,
    ) -> Result<Vec<(usize, f64)>, Error> {
        let given = Vec::from_iter(self.reward.iter().map(|(name, weight)| (&**name, *weight)));
        let check = |&(name, weight): &(&str, f64)| {
            let cause = match shape.costs.iter().position(|&known| known == name) {
                None => unknown("cost", name, shape.costs.iter().copied()),
                Some(_) if !weight.is_finite() => format!("the weight of `{name}` is {weight}"),
                Some(at) if episode.cost(at).is_some() => return Ok((at, weight)),
                Some(_) => format!(
                    "this scenario does not measure `{name}`; it needs power curves, and carbon \
                     or a price under `energy`"
                ),
            };
            Err(Error::setting("reward", cause))
        };
        let costs = if given.is_empty() {
            shape.reward
        } else {
            &given
        };
        costs.iter().map(check).collect()
    }
}

impl Length {
    pub(super) fn within(self, room: usize, shape: &Shape) -> Result<usize, Error> {
        match self {
            Self::Usual => Ok(shape.length.min(room)),
            Self::All => Ok(room),
            Self::Rows(rows) if (1..=room).contains(&rows) => Ok(rows),
            Self::Rows(rows) => {
                let range = format!("from 1 to the {room} {} that there are", shape.unit);
                Err(out_of_range("length", rows, &range))
            }
        }
    }
}
