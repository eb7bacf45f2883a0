//! The modes that keep no plan between decisions: no backfilling, EASY and EASY-SJBF.

mod line;

use cloud_types::{Span, Time};

use crate::machine::Machine;
use crate::planner::{Entry, Place, Planner, Shape};
use line::{ByEstimate, ByPlace, Line};

#[derive(Debug)]
pub(crate) struct Greedy {
    queue: Line<ByPlace>,
    backfills: bool,
    /// The same jobs again, if the shortest are tried first.
    shortest: Option<Line<ByEstimate>>,
    /// A buffer for the jobs that one pass backfills.
    chosen: Vec<Entry>,
}

impl Greedy {
    pub(crate) fn strict() -> Self {
        Self {
            queue: Line::new(),
            backfills: false,
            shortest: None,
            chosen: Vec::new(),
        }
    }

    pub(crate) fn easy() -> Self {
        Self {
            backfills: true,
            ..Self::strict()
        }
    }

    pub(crate) fn easy_shortest_first() -> Self {
        Self {
            shortest: Some(Line::new()),
            ..Self::easy()
        }
    }

    fn insert(&mut self, entry: Entry) {
        self.queue.insert(entry);
        if let Some(shortest) = &mut self.shortest {
            shortest.insert(entry);
        }
    }

    /// Whether queueing these in turn puts any of them ahead of another job.
    fn overtake(&self, arrivals: &[Entry]) -> bool {
        let all = self.queue.last().into_iter().chain(arrivals);
        !all.is_sorted_by_key(|entry| entry.place)
    }

    fn pass(&mut self, machine: &mut Machine) {
        while let Some(&head) = self.queue.first() {
            if head.shape.width > machine.free() {
                if self.backfills {
                    self.backfill(machine, head.shape.width);
                }
                return;
            }
            self.remove(&head);
            machine.start(&head);
        }
    }

    /// Starts every job that fits beside the reservation of a head that does not fit.
    fn backfill(&mut self, machine: &mut Machine, head_width: u32) {
        let free = machine.free();
        if free == 0 || self.queue.len() < 2 {
            return;
        }
        let (shadow, extra) = machine.shadow(head_width);
        let mut room = Room {
            free,
            extra,
            time: shadow - machine.now,
        };
        match &mut self.shortest {
            None => self.queue.fill(&mut room, &mut self.chosen),
            Some(shortest) => {
                shortest.fill(&mut room, &mut self.chosen);
                self.chosen.iter().for_each(|job| self.queue.remove(job));
            }
        }
        self.chosen.drain(..).for_each(|job| machine.start(&job));
    }
}

impl Planner for Greedy {
    fn queue(&self) -> Box<dyn Iterator<Item = &Entry> + '_> {
        Box::new(self.queue.iter())
    }

    fn remove(&mut self, entry: &Entry) {
        self.queue.remove(entry);
        if let Some(shortest) = &mut self.shortest {
            shortest.remove(entry);
        }
    }

    fn reorder(&mut self, moves: &[(Entry, Place)]) {
        for &(entry, place) in moves {
            self.remove(&entry);
            self.insert(Entry { place, ..entry });
        }
    }

    fn decide(&mut self, machine: &mut Machine, arrivals: &[Entry]) {
        if arrivals.is_empty() || machine.news.changed || self.overtake(arrivals) {
            arrivals.iter().for_each(|&entry| self.insert(entry));
            self.pass(machine);
            return;
        }
        // Jobs that only join the back of the queue are taken one at a time, and under EASY one
        // that does not fit causes no pass. Published results depend on both rules.
        for &entry in arrivals {
            self.insert(entry);
            if !self.backfills || entry.shape.width <= machine.free() {
                self.pass(machine);
            }
        }
    }

    fn reservation(&self, entry: &Entry, machine: &Machine) -> Option<Time> {
        let is_head = self.queue.first()?.id == entry.id;
        (self.backfills && is_head).then(|| machine.shadow(entry.shape.width).0)
    }
}

/// What backfilling may use without delaying the head of the queue.
#[derive(Clone, Copy, Debug)]
struct Room {
    /// Processors that are free now.
    free: u32,
    /// Processors that the head will leave free when it starts.
    extra: u32,
    /// The time until it starts.
    time: Span,
}

impl Room {
    fn fits(&self, shape: Shape) -> bool {
        // Without short cuts, as this is the inner loop and its branches are hard to predict.
        (shape.width <= self.free) & ((shape.estimate <= self.time) | (shape.width <= self.extra))
    }

    fn take(&mut self, shape: Shape) {
        self.free -= shape.width;
        if shape.estimate > self.time {
            self.extra -= shape.width;
        }
    }
}
