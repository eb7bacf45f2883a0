//! Times when a machine takes no jobs.

use std::ops::Range;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error};

use super::job_log::Period;

/// How long before an outage of the log the scheduler is taken to have known of it.
pub(crate) const NOTICE: Span = Span::from_days(7);

/// One entry of the key `maintenance`.
pub(crate) struct Window {
    /// On the jobs' clock.
    pub(crate) during: Range<Time>,
    pub(crate) nodes: Option<Vec<String>>,
}

impl Window {
    /// Reads `FROM..TO` or `FROM..TO@NODES`. A span counts from the start of the run.
    pub(crate) fn parse(text: &str, period: Period, context: &Context) -> Result<Self, Error> {
        let blame =
            |problem: &str| Error::setting("maintenance", format!("`{text:.80}` {problem}"));
        let malformed =
            || blame("is not FROM..TO, as in 2026-03-02T08:00..2026-03-02T18:00 or 2d..2d10h");
        let time = |text: &str| match (context.time_zone().parse(text), context.origin()) {
            (Some(date), Some(origin)) => Ok(period.origin + (date - origin)),
            (Some(_), None) => Err(blame(
                "has dates, but the jobs have none; give spans, as in 2d..3d",
            )),
            (None, _) => Ok(period.origin + text.trim().parse::<Span>().map_err(|_| malformed())?),
        };
        let (times, nodes) = text
            .split_once('@')
            .map_or((text, None), |(times, nodes)| (times, Some(nodes)));
        let (from, to) = times.split_once("..").ok_or_else(malformed)?;
        let during = time(from)?..time(to)?;
        if during.is_empty() {
            return Err(blame("does not end after it starts"));
        } else if during.end <= period.origin {
            return Err(blame("is over before the run starts"));
        }
        let names = |list| {
            cloud_tables::expand_hosts(list).ok_or_else(|| blame("has no host list after the @"))
        };
        Ok(Self {
            during: during.start.max(Time::ZERO)..during.end,
            nodes: nodes.map(names).transpose()?,
        })
    }
}
