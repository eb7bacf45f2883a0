//! Cells with two readings, which the table's first rows choose between.

use std::cell::{Cell, OnceCell};

use crate::batch::{Batch, Kind};

/// Which of two readings a table follows.
#[derive(Debug, Default)]
pub(super) struct Convention {
    shown: OnceCell<Option<usize>>,
    /// The reading that some cell has been given, though it had both.
    pub(super) relied_on: Cell<Option<usize>>,
}

pub(super) enum Doubt {
    /// The cell has two readings, and nothing tells which is meant.
    Ambiguous,
    /// The cell shows that earlier cells may have been given the wrong reading.
    Contradicts,
}

impl Convention {
    /// The one meaning of a cell, asking `choose` only if there are two.
    pub(super) fn settle<T: PartialEq + Copy>(
        &self,
        readings: [Option<T>; 2],
        is_in_head: bool,
        choose: impl FnOnce() -> Option<usize>,
    ) -> Result<Option<T>, Doubt> {
        match (readings, self.relied_on.get()) {
            ([Some(a), Some(b)], _) if a != b => {
                let which = choose().ok_or(Doubt::Ambiguous)?;
                self.relied_on.set(Some(which));
                Ok(readings[which])
            }
            ([None, Some(_)], Some(0)) | ([Some(_), None], Some(1)) if !is_in_head => {
                Err(Doubt::Contradicts)
            }
            ([a, b], _) => Ok(a.or(b)),
        }
    }

    /// The reading that is the only one for some cells, unless the other is too.
    pub(super) fn shown(&self, head: &Batch, allows: fn(&str) -> [bool; 2]) -> Option<usize> {
        *self.shown.get_or_init(|| {
            let mut shown = [false; 2];
            for record in head.records() {
                for index in (0..record.len()).filter(|&at| record.kind(at) == Kind::Text) {
                    match allows(record.cell(index)) {
                        [true, false] => shown[0] = true,
                        [false, true] => shown[1] = true,
                        _ => {}
                    }
                }
            }
            (shown[0] != shown[1]).then_some(usize::from(shown[1]))
        })
    }
}
