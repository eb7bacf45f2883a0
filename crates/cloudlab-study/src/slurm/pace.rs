//! When to ask Slurm for its queue. Every call burdens a controller that all users share.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_secs(5);
/// Once every run has ended, the tasks are about to leave the queue.
const CLOSING_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// Pauses that double. Times count from the first question.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    next: Duration,
    pause: Duration,
    is_closing: bool,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self {
            next: Duration::ZERO,
            pause: FIRST_PAUSE,
            is_closing: false,
        }
    }

    /// Whether to ask `now`, given whether the tasks' own files show that their runs have ended.
    pub(super) fn is_due(&mut self, now: Duration, have_runs_ended: bool) -> bool {
        if have_runs_ended && !self.is_closing {
            (self.is_closing, self.pause) = (true, CLOSING_PAUSE);
            self.next = self.next.min(now + CLOSING_PAUSE);
        }
        let is_due = now >= self.next;
        if is_due {
            self.next = now + self.pause;
            self.pause = LONGEST_PAUSE.min(2 * self.pause);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_grow_rare_until_the_runs_have_ended() {
        let mut pace = Pace::new();
        let asked =
            (0..410).filter(|&second| pace.is_due(Duration::from_secs(second), second >= 400));
        let expected = [0, 5, 15, 35, 75, 155, 275, 395, 401, 402, 404, 408];
        assert_eq!(Vec::from_iter(asked), expected);
    }
}
