//! Following a record of what was started, up to a time.

use cloud_types::Time;

use super::Replay;
use super::event::Event;

#[derive(Debug, Default)]
pub(super) struct History {
    until: Option<Time>,
    /// The starts still to make: a time, a job and its nodes, the next last.
    starts: Vec<(Time, usize, Vec<usize>)>,
}

impl Replay {
    /// Holds the run to a record until a time, so that what follows is a forecast from the site's true
    /// state. Each of `starts` is a job, when it started and its nodes. Before `until` the scheduler
    /// starts nothing itself. A job that finds no room at its time starts as soon as there is some.
    #[must_use]
    pub fn with_history(
        mut self,
        until: Time,
        starts: impl IntoIterator<Item = (usize, Time, Vec<usize>)>,
    ) -> Self {
        let starts = starts.into_iter().filter(|start| start.1 < until);
        self.history.starts = starts
            .map(|(job, time, nodes)| (time, job, nodes))
            .collect();
        self.history.starts.sort_by(|a, b| b.cmp(a));
        self.history.until = Some(until);
        for time in (self.history.starts.iter().map(|start| start.0)).chain([until]) {
            self.events.push(time.max(self.now), Event::Change);
        }
        self
    }

    /// Makes the recorded starts that are due, and tells whether the record still holds.
    pub(super) fn follow_history(&mut self) -> bool {
        let now = self.now;
        if self.history.until.is_none_or(|until| until <= now) {
            return false;
        }
        let first_due = self.history.starts.partition_point(|start| start.0 > now);
        for at in (first_due..self.history.starts.len()).rev() {
            let (_, job, nodes) = &self.history.starts[at];
            // Where the scheduler would choose these nodes itself, it also knows the CPUs of each.
            let own = self.scheduler.place(*job, now).filter(|own| {
                let shares = own.shares();
                shares.len() == nodes.len() && shares.iter().all(|it| nodes.contains(&it.node))
            });
            let placement = own.or_else(|| self.scheduler.place_on(*job, nodes));
            if let Some(start) = placement.and_then(|it| self.scheduler.start(it, now).ok()) {
                self.history.starts.remove(at);
                self.launch(start, false);
            }
        }
        true
    }
}
