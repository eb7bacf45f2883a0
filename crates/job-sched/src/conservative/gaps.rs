//! Where in the profile each width of job is known to have no gap of a given length.
//!
//! Compression asks, of every waiting job after every end, whether a gap has opened ahead of it.
//! It hardly ever has. So for each width that is waiting we keep a few bounds on how long its gaps
//! are up to some time. Taking processors leaves them true, freeing some loosens them, and a search
//! starts at the first that allows the job and tightens those that it passes.

use cloud_types::Span;

use super::bounds::{Bound, Bounds};
use super::profile::{Profile, StepId, Stretch, length};

/// Stands for a width for as long as a job of that width waits.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaneId(u32);

#[derive(Debug, Default)]
pub(super) struct Gaps {
    /// Narrowest first.
    widths: Vec<(i64, LaneId)>,
    lanes: Vec<Lane>,
    unused: Vec<LaneId>,
    /// A buffer for the bounds that a search finds.
    found: Vec<Bound>,
}

/// The profile as the jobs of one width see it.
#[derive(Debug, Default)]
struct Lane {
    bounds: Bounds,
    /// Of the waiting jobs, longest first.
    estimates: Vec<Span>,
    /// The last and the first of those. Shorter gaps go unnoted, and longer ones unmeasured.
    shortest: Span,
    longest: Span,
}

impl Gaps {
    /// Notes one more job.
    pub(super) fn add(&mut self, width: i64, estimate: Span) -> LaneId {
        let position = self.widths.partition_point(|&(other, _)| other < width);
        if (self.widths.get(position)).is_none_or(|&(other, _)| other != width) {
            let id = self.unused.pop().unwrap_or_else(|| {
                self.lanes.push(Lane::default());
                LaneId(self.lanes.len() as u32 - 1)
            });
            self.lanes[id.0 as usize].bounds.forget();
            self.lanes[id.0 as usize].shortest = estimate;
            self.widths.insert(position, (width, id));
        }
        let id = self.widths[position].1;
        let lane = &mut self.lanes[id.0 as usize];
        if estimate < lane.shortest {
            (lane.bounds).loosen(Bound::anywhere(lane.shortest - Span::from_micros(1)));
            lane.shortest = estimate;
        }
        let position = lane.estimates.partition_point(|&other| other >= estimate);
        lane.estimates.insert(position, estimate);
        lane.longest = lane.estimates[0];
        id
    }

    /// Notes one job fewer.
    pub(super) fn remove(&mut self, id: LaneId, estimate: Span) {
        let lane = &mut self.lanes[id.0 as usize];
        let after = lane.estimates.partition_point(|&other| other >= estimate);
        lane.estimates.remove(after - 1);
        if let Some(&shortest) = lane.estimates.last() {
            (lane.shortest, lane.longest) = (shortest, lane.estimates[0]);
            lane.bounds.drop_below(shortest);
        } else {
            self.widths.retain(|(_, other)| other.0 != id.0);
            self.unused.push(id);
        }
    }

    pub(super) fn forget(&mut self) {
        for (_, id) in &self.widths {
            self.lanes[id.0 as usize].bounds.forget();
        }
    }

    #[inline]
    pub(super) fn bounds(&self, id: LaneId) -> &Bounds {
        &self.lanes[id.0 as usize].bounds
    }

    /// The first step before `limit` at which a job fits, or else `limit`. That is the end of
    /// time, or follows a step that has no room for the job.
    #[inline(never)]
    pub(super) fn earliest(
        &mut self,
        profile: &Profile,
        id: LaneId,
        (width, estimate): (i64, Span),
        limit: StepId,
    ) -> StepId {
        let lane = &mut self.lanes[id.0 as usize];
        let (first, Bound { after, near, .. }) = lane.bounds.first_allowing(estimate);
        let known = lane.bounds.longest_before(first);
        let mut longest = known.unwrap_or(lane.shortest - Span::from_micros(1));
        let bound = |start: StepId, longest| Bound {
            after: profile[start].time.max(after),
            longest,
            near: start,
        };
        self.found.clear();
        let mut start = profile.start_of_room(profile.seek(after, near, limit), width);
        loop {
            while start != limit && profile[start].free < width {
                start = profile[start].next;
            }
            if start == limit {
                break;
            }
            let (from, mut end) = (profile[start].time, profile[start].next);
            let until = from + estimate;
            while profile[end].free >= width && profile[end].time < until {
                end = profile[end].next;
            }
            if profile[end].time >= until {
                break;
            }
            if profile[end].time - from > longest {
                longest = profile[end].time - from;
                self.found.push(bound(start, longest));
            }
            start = end;
        }
        (lane.bounds).tighten(first, &self.found, bound(start, Span::MAX));
        start
    }

    /// Notes that `freed` processors have just been given back over `stretch`.
    #[inline(always)]
    pub(super) fn opened(&mut self, profile: &Profile, stretch: &Stretch, freed: i64) {
        // A width that had room all through the stretch gains nothing, nor does one that still
        // has none anywhere in it.
        let had_room = stretch.least - freed;
        let after = profile[stretch.start].time;
        let period = after..profile[stretch.end].time;
        // A narrower job's gap holds a wider one's, so this only grows.
        let mut room = stretch.start..stretch.end;
        let widths = self.widths.iter().rev();
        for &(width, id) in widths.skip_while(|&&(width, _)| width > stretch.most) {
            if width <= had_room {
                break;
            }
            let lane = &mut self.lanes[id.0 as usize];
            if lane.bounds.unknown_after() <= after {
                continue;
            }
            let around = profile.widen(&mut room, &period, width, lane.longest);
            let mut longest = length(around.clone());
            if longest < lane.shortest {
                continue;
            }
            if stretch.least < width {
                longest = profile.longest_part(around, stretch, width);
            }
            if longest >= lane.longest {
                longest = Span::MAX;
            }
            if (longest >= lane.shortest) & !lane.bounds.surely_allow(longest, after) {
                lane.bounds.loosen(Bound {
                    after,
                    longest,
                    near: stretch.start,
                });
            }
        }
    }
}
