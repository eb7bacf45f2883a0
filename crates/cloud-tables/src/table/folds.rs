//! The hour that clocks show twice in autumn, told apart by the order of the rows.

use std::cmp::Ordering;

use cloud_types::{Span, Time};

/// A row's local time, and whether the clocks show it twice.
pub(super) type Local = (Time, bool);

/// What the order of one column shows, in the latest batch that had such an hour.
#[derive(Debug, Default)]
pub(super) struct Folds {
    /// The batch's number.
    pub(super) batch: Option<usize>,
    /// For each row whose reading is settled, whether it is the later.
    pub(super) is_later: Vec<Option<bool>>,
    order: Order,
    /// If the batch ends within the hour: its last time, and whether the clocks had turned by then.
    unfinished: Option<(Time, bool)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Order {
    rises: bool,
    falls: bool,
    repeats: bool,
}

impl Folds {
    pub(super) fn settle(&mut self, batch: usize, rows: &[Option<Local>], has_more: bool) {
        let follows = self.batch.is_some_and(|latest| latest + 1 == batch);
        let mut carried = self.unfinished.take().filter(|_| follows);
        self.batch = Some(batch);
        self.is_later = vec![None; rows.len()];
        let dated = rows
            .iter()
            .enumerate()
            .filter_map(|(row, local)| Some((row, (*local)?)));
        let dated: Vec<(usize, Local)> = dated.collect();

        let same_hour = |(_, a): &(usize, Local), (_, b): &(usize, Local)| {
            a.1 && b.1 && (a.0 - b.0).max(b.0 - a.0) < Span::from_days(1)
        };
        for pair in dated
            .windows(2)
            .filter(|pair| !same_hour(&pair[0], &pair[1]))
        {
            match pair[1].1.0.cmp(&pair[0].1.0) {
                Ordering::Greater => self.order.rises = true,
                Ordering::Less => self.order.falls = true,
                Ordering::Equal => self.order.repeats = true,
            }
        }
        if self.order.rises && self.order.falls {
            return;
        }
        for run in dated.chunk_by(same_hour) {
            let before = carried.take();
            if run[0].1.1 {
                self.settle_run(run, before, has_more && run.last() == dated.last());
            }
        }
    }

    /// The clocks turn where the times go against the column's order, if that happens just once.
    fn settle_run(&mut self, run: &[(usize, Local)], before: Option<(Time, bool)>, goes_on: bool) {
        let times = before
            .iter()
            .map(|carried| carried.0)
            .chain(run.iter().map(|row| row.1.0));
        let times: Vec<Time> = times.collect();
        let Order {
            rises,
            falls,
            repeats,
        } = self.order;
        let steps = |is_turn: &dyn Fn(Time, Time) -> bool| -> Vec<usize> {
            (1..times.len())
                .filter(|&at| is_turn(times[at - 1], times[at]))
                .collect()
        };
        let mut turns = steps(&|a, b| if falls { b > a } else { b < a });
        if turns.is_empty() && !repeats && (rises || falls) && times.len() == 2 {
            turns = steps(&|a, b| a == b);
        }
        let had_turned = before.is_some_and(|carried| carried.1);
        let turn = match turns[..] {
            [] if had_turned => 0,
            [] if goes_on => times.len(),
            [turn] if !had_turned && (rises || falls || goes_on || times.len() > 2) => turn,
            _ => return,
        };
        for (at, (row, _)) in (usize::from(before.is_some())..).zip(run) {
            self.is_later[*row] = Some((at >= turn) != falls);
        }
        if goes_on {
            self.unfinished = times.last().map(|&last| (last, turn < times.len()));
        }
    }
}
