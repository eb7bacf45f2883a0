//! Where in the profile each shape of job is known not to fit.
//!
//! Compression asks, of every waiting job after every end, whether a gap has opened ahead of it.
//! It hardly ever has. So for each shape that is waiting we keep a time before which no gap large
//! enough ends. A search stops there, and only freeing processors can bring that time forward.

use cloud_types::{Span, Time};

use super::profile::{Profile, StepId, Stretch};
use crate::entry::Shape;

const NOTHING_KNOWN: Time = Time::ZERO;

/// Stands for a shape for as long as a job of that shape waits.
#[derive(Clone, Copy, Debug)]
pub(super) struct ShapeId(u32);

#[derive(Debug, Default)]
pub(super) struct Gaps {
    /// Narrowest first.
    shapes: Vec<Known>,
    /// By [`ShapeId`]: no gap that holds the shape ends before this.
    none_before: Vec<Time>,
    unused: Vec<ShapeId>,
}

#[derive(Debug)]
struct Known {
    shape: Shape,
    id: ShapeId,
    jobs: u32,
}

impl Gaps {
    /// Notes one more job of this shape.
    pub(super) fn add(&mut self, shape: Shape) -> ShapeId {
        let position = self.position(shape).unwrap_or_else(|position| {
            let id = self.unused.pop().unwrap_or_else(|| {
                self.none_before.push(NOTHING_KNOWN);
                ShapeId(self.none_before.len() as u32 - 1)
            });
            self.none_before[id.0 as usize] = NOTHING_KNOWN;
            self.shapes.insert(position, Known { shape, id, jobs: 0 });
            position
        });
        self.shapes[position].jobs += 1;
        self.shapes[position].id
    }

    /// Notes one job fewer of this shape.
    pub(super) fn remove(&mut self, shape: Shape) {
        if let Ok(position) = self.position(shape) {
            self.shapes[position].jobs -= 1;
            if self.shapes[position].jobs == 0 {
                self.unused.push(self.shapes.remove(position).id);
            }
        }
    }

    pub(super) fn forget(&mut self) {
        self.none_before.fill(NOTHING_KNOWN);
    }

    /// Whether [`earliest`](Self::earliest) could give anything but `start`.
    #[inline]
    pub(super) fn may_move(
        &self,
        profile: &Profile,
        id: ShapeId,
        width: u32,
        start: StepId,
    ) -> bool {
        let before = &profile[profile[start].previous];
        before.free >= width.into() || before.time >= self.none_before[id.0 as usize]
    }

    /// The earliest step at which a job fits, given that it has room of its own from `start`.
    pub(super) fn earliest(
        &mut self,
        profile: &Profile,
        id: ShapeId,
        shape: Shape,
        start: StepId,
    ) -> StepId {
        let none_before = &mut self.none_before[id.0 as usize];
        let mut best = start;
        // Room that reaches `start` continues into the job's own, so any length of it will do.
        let mut latest_start = Time::MAX;
        let mut at = profile[start].previous;
        loop {
            let step = &profile[at];
            if step.free >= shape.width.into() {
                if step.time <= latest_start {
                    best = at;
                }
            } else if step.time < *none_before {
                break;
            } else {
                latest_start = step.time - shape.estimate;
            }
            at = step.previous;
        }
        *none_before = profile[best].time.max(*none_before);
        best
    }

    /// Notes that `freed` processors have just been given back over `stretch`.
    pub(super) fn opened(&mut self, profile: &Profile, stretch: &Stretch, freed: u32) {
        // A shape that had room all through the stretch gains nothing, nor does one that still
        // has none anywhere in it.
        let had_room = stretch.least - i64::from(freed);
        let first = self
            .shapes
            .partition_point(|known| i64::from(known.shape.width) <= had_room);
        let opened_at = profile[stretch.start].time;
        // A wider shape's gap lies within a narrower one's, so this only shrinks.
        let (mut width, mut gap_start, mut longest) = (0, opened_at, Span::MAX);
        for &Known { shape, id, .. } in &self.shapes[first..] {
            if i64::from(shape.width) > stretch.most {
                break;
            }
            let none_before = &mut self.none_before[id.0 as usize];
            if shape.estimate > longest || *none_before <= opened_at {
                continue;
            }
            if shape.width != width {
                let (start, end) = profile.surroundings(stretch, shape.width);
                (width, gap_start, longest) = (shape.width, start, end - start);
            }
            if shape.estimate <= longest {
                *none_before = (gap_start + shape.estimate).min(*none_before);
            }
        }
    }

    fn position(&self, shape: Shape) -> Result<usize, usize> {
        self.shapes
            .binary_search_by_key(&shape, |known| known.shape)
    }
}
