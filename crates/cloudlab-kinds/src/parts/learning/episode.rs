//! The engines' episodes in one form, and what a kind cuts them from.

use std::any::Any;
use std::num::NonZeroUsize;
use std::ops::Range;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Metric};
use job_sched::{Measurement, Picking};

use crate::parts::checks::out_of_range;

const MOST_VISIBLE_JOBS: usize = 65_536;

/// What an agent decides, and what is decided for it. They are the same in training and in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rules {
    /// The built-in policy that advises, as a scenario would name it. It also does what the agent
    /// does not: it shifts work in time, sets the backfilling mode, or places new VMs.
    pub teacher: Option<String>,
    /// In `jobs`: [`Picking::visible`].
    pub visible_jobs: Option<usize>,
    /// In `jobs`: [`Picking::is_final`].
    pub final_picks: bool,
}

impl Rules {
    pub(crate) fn picking(&self, measurement: Measurement) -> Result<Picking, Error> {
        let mut picking = Picking::default();
        (picking.is_final, picking.measurement) = (self.final_picks, measurement);
        if let Some(count) = self.visible_jobs {
            let sane = NonZeroUsize::new(count).filter(|_| count <= MOST_VISIBLE_JOBS);
            let range = format!("from 1 to {MOST_VISIBLE_JOBS}");
            picking.visible = sane.ok_or_else(|| out_of_range("visible_jobs", count, &range))?;
        }
        Ok(picking)
    }
}

/// What all the episodes of one kind have in common.
#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) kind: &'static str,
    pub(crate) features: &'static [&'static str],
    pub(crate) costs: &'static [&'static str],
    /// What its rows are, in the plural.
    pub(crate) unit: &'static str,
    /// These three are the defaults.
    pub(crate) teacher: &'static str,
    pub(crate) length: usize,
    pub(crate) reward: &'static [(&'static str, f64)],
}

/// A prepared scenario, whose trace is a sequence of rows.
pub(crate) trait Source: Send + Sync {
    fn shape(&self) -> &'static Shape;
    fn rows(&self) -> usize;
    /// From the scenario's start to that of a row.
    fn time_of(&self, row: usize) -> Span;
    /// An episode that starts empty, and has only these rows. If `only` some costs are named by
    /// position, nothing else will be asked of it.
    fn start(
        &self,
        rows: Range<usize>,
        rules: &Rules,
        only: Option<&[(usize, f64)]>,
        context: &Context,
    ) -> Result<Box<dyn Episode>, Error>;
    /// The kind's metrics of an episode that this gave.
    fn metrics(&self, rows: Range<usize>, episode: Box<dyn Episode>) -> Result<Vec<Metric>, Error>;
}

/// The methods of each crate's own `Episode`.
pub(crate) trait Episode: Any + Send {
    fn actions(&self) -> usize;
    fn now(&self) -> Time;
    fn progress(&self) -> Option<f64>;
    fn is_over(&self) -> bool;
    fn observe(&self, rows: &mut [f32], mask: &mut [bool]);
    fn advice(&mut self) -> Option<usize>;
    fn act(&mut self, action: usize) -> Result<bool, Error>;
    fn cost(&mut self, which: usize) -> Option<f64>;
}

pub(crate) fn downcast<E: Episode>(episode: Box<dyn Episode>) -> E {
    let episode: Box<dyn Any> = episode;
    *episode.downcast().expect("its source made it")
}

/// `$acted` turns what the type's own `act` gives into a result.
macro_rules! forward {
    ($episode:ty, $acted:expr) => {
        impl Episode for $episode {
            fn actions(&self) -> usize {
                <$episode>::actions(self)
            }

            fn now(&self) -> Time {
                <$episode>::now(self)
            }

            fn progress(&self) -> Option<f64> {
                <$episode>::progress(self)
            }

            fn is_over(&self) -> bool {
                <$episode>::is_over(self)
            }

            fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
                <$episode>::observe(self, rows, mask);
            }

            fn advice(&mut self) -> Option<usize> {
                <$episode>::advice(self)
            }

            fn act(&mut self, action: usize) -> Result<bool, Error> {
                $acted(<$episode>::act(self, action))
            }

            fn cost(&mut self, which: usize) -> Option<f64> {
                <$episode>::cost(self, which)
            }
        }
    };
}

fn failed(acted: Result<bool, vm_allocation::Error>) -> Result<bool, Error> {
    acted.map_err(Error::failed)
}

forward!(vm_allocation::Episode, failed);
forward!(job_sched::Episode, Ok);
forward!(slurm_model::Episode, Ok);
forward!(datacenter_sim::Episode, Ok);

pub(crate) fn all_warm_up(rows: &Range<usize>) -> Error {
    let (length, first) = (rows.len(), rows.start);
    let cause =
        format!("it covers all of the episode of {length} rows from row {first}; raise `length`");
    Error::setting("warm_up", cause)
}

/// Says why an action was refused.
pub(super) fn illegal(action: impl std::fmt::Display, mask: &[bool]) -> String {
    const LISTED: usize = 8;
    let allowed = Vec::from_iter((0..mask.len()).filter(|&action| mask[action]));
    let listed = Vec::from_iter(allowed.iter().take(LISTED).map(usize::to_string)).join(", ");
    let more = match allowed.len().saturating_sub(LISTED) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let last = mask.len() - 1;
    format!(
        "{action} is not allowed now; of the actions 0 to {last}, the mask allows {listed}{more}"
    )
}
