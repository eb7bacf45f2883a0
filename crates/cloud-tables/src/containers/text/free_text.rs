//! Cells between bars, where names and comments may hold bars too.

use crate::batch::{Batch, Kind};

pub(super) struct FreeText {
    /// The number of cells in a row.
    width: usize,
    free: Vec<usize>,
    /// The columns that fields are read from.
    read: Vec<usize>,
    /// Whether each column has held cells that start with a digit, and cells that do not.
    shapes: Vec<[bool; 2]>,
    /// Where each piece of the latest line starts, and where another would.
    starts: Vec<usize>,
}

impl FreeText {
    pub(super) fn new(width: usize, free: Vec<usize>, read: Vec<usize>) -> Self {
        let shapes = vec![[false; 2]; width];
        Self {
            width,
            free,
            read,
            shapes,
            starts: Vec::new(),
        }
    }

    /// A row whose surplus could be in two places is left too wide, and so is refused.
    pub(super) fn split(&mut self, line: &str, batch: &mut Batch) {
        self.starts.clear();
        self.starts.push(0);
        let bars = line.bytes().enumerate().filter(|&(_, byte)| byte == b'|');
        self.starts.extend(bars.map(|(at, _)| at + 1));
        self.starts.push(line.len() + 1);
        let pieces = self.starts.len() - 1;
        let holder = (pieces > self.width).then(|| self.holder(line)).flatten();
        if let Some(holder) = holder {
            self.starts.drain(holder + 1..=holder + pieces - self.width);
        }
        for (column, piece) in self.starts.windows(2).enumerate() {
            let cell = &line[piece[0]..piece[1] - 1];
            if pieces == self.width {
                self.shapes[column][shape(cell)] = true;
            }
            batch.push(cell, Kind::Text);
        }
    }

    /// The column that holds the surplus, going by the cells that would move if another did.
    fn holder(&self, line: &str) -> Option<usize> {
        let surplus = self.starts.len() - 1 - self.width;
        let (&first, &last) = (self.free.first()?, self.free.last()?);
        let movable = || {
            let between = self
                .read
                .iter()
                .copied()
                .filter(move |at| (first..last).contains(at));
            between.filter(|column| !self.free.contains(column))
        };
        let is_plausible = |&&holder: &&usize| {
            movable().all(|column| {
                let piece = if column > holder {
                    column + surplus
                } else {
                    column
                };
                self.shapes[column][shape(&line[self.starts[piece]..])]
            })
        };
        let mut plausible = self.free.iter().filter(is_plausible);
        let holder = *plausible.next()?;
        let moves_none = |&other: &usize| !movable().any(|at| (holder..other).contains(&at));
        plausible.all(moves_none).then_some(holder)
    }
}

fn shape(cell: &str) -> usize {
    usize::from(cell.starts_with(|c: char| c.is_ascii_digit()))
}
