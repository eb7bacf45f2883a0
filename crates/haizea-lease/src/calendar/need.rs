//! What many leases have in common, and how long the site has room for it.

use std::cmp::Reverse;

use cloud_types::{Span, Time};

use super::lanes::Lanes;
use super::mapping::view;
use super::table::{Row, Table};
use crate::Capacity;
use crate::policy::HostSelection;

/// The room that a search looks for, whatever its length.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Need {
    pub count: u32,
    /// A window that is shorter than the search's own length is of no use unless it is this long.
    pub enough: Option<Span>,
    pub lanes: Vec<Lanes>,
    pub exclusive: bool,
    /// No VM needs less of any resource.
    pub vm: Capacity,
    pub total: Capacity,
}

impl Need {
    /// The shortest window that a search of `length` could use.
    pub(super) fn shortest_window(&self, length: Span) -> Span {
        self.enough.map_or(length, |enough| enough.min(length))
    }

    /// No mapping from `start` lasts past this time, unless it is `horizon`, where the look ends.
    pub(super) fn room_until(&self, table: &Table, start: Time, horizon: Time) -> Time {
        let wanted = u64::from(self.count);
        // The places for a VM that last to the horizon, and how many others are lost when.
        let (mut lasting, mut losses) = (0, Vec::new());
        for &allowed in &self.lanes {
            for (lanes, row) in table.rows(allowed) {
                let Some((vm, mut places)) = self.places(table, row, start) else {
                    continue;
                };
                let (lanes, mut from) = (u64::from(lanes.count()), start);
                while places > 0
                    && let Some(time) = row.timeline.blocked(&vm.times(places), from, horizon)
                {
                    let left = copies(&vm, &row.timeline.free(time), places - 1);
                    losses.push((Reverse(time), u64::from(places - left) * lanes));
                    (places, from) = (left, time);
                }
                lasting += u64::from(places) * lanes;
                if lasting >= wanted {
                    return horizon;
                }
            }
        }
        losses.sort_unstable();
        let last = losses.into_iter().find(|&(_, places)| {
            lasting += places;
            lasting >= wanted
        });
        last.map_or(start, |(Reverse(time), _)| time)
    }

    /// Whether `policy` is sure to give each lease that lasts `shortest` or longer a lane
    /// whose room, from `start`, is not [`enough`](Self::enough). Other lanes may have more.
    pub(super) fn is_cut_short(
        &self,
        table: &Table,
        policy: &dyn HostSelection,
        start: Time,
        shortest: Span,
    ) -> bool {
        let is_uniform = self.vm.times(self.count) == self.total;
        let Some(enough) = self.enough.filter(|_| is_uniform && policy.ignores_id()) else {
            return false;
        };
        let rows = self.lanes.iter().flat_map(|&lanes| table.rows(lanes));
        let usable = rows.filter_map(|(lanes, row)| {
            let (vm, places) = self.places(table, row, start)?;
            let lasting = copies(&vm, &row.timeline.room(start, start + enough), places);
            Some((lanes, row.timeline.at(start), places, lasting))
        });
        let usable: Vec<_> = usable.collect();
        let mut failing = usable
            .iter()
            .filter(|(.., places, lasting)| lasting < places);
        failing.any(|(lanes, (level, next), _, lasting)| {
            let host = view(*lanes, level, *next, start);
            let rivals = usable.iter().filter(|(others, (level, next), ..)| {
                let other = view(*others, level, *next, start);
                others != lanes && !policy.always_prefers(&host, &other, shortest)
            });
            let before =
                rivals.map(|(lanes, _, places, _)| u64::from(lanes.count()) * u64::from(*places));
            before.sum::<u64>() + u64::from(*lasting) < u64::from(self.count)
        })
    }

    /// The last time that has a bearing on [that](Self::is_cut_short).
    pub(super) fn looks_until(&self, table: &Table, start: Time) -> Time {
        let rows = self.lanes.iter().flat_map(|&lanes| table.rows(lanes));
        let usable = rows.filter(|(_, row)| self.places(table, row, start).is_some());
        let changes = usable.map(|(_, row)| row.timeline.at(start).1.unwrap_or(Time::MAX));
        changes.fold(start + self.enough.unwrap_or_default(), Time::max)
    }

    /// What a VM takes of a lane of `row`, and how many fit there at `time`, if any do.
    #[inline]
    fn places(&self, table: &Table, row: &Row, time: Time) -> Option<(Capacity, u32)> {
        let free = row.timeline.free(time);
        if !self.vm.fits_in(&free) {
            return None;
        }
        let size = table.size_in(row);
        let vm = if self.exclusive { *size } else { self.vm };
        let places = copies(&vm, &free, self.count);
        (places > 0 && self.vm.fits_in(size)).then_some((vm, places))
    }
}

/// How many of `vm` fit in `free`, up to `most`.
#[inline]
fn copies(vm: &Capacity, free: &Capacity, most: u32) -> u32 {
    if most == 0 || !vm.fits_in(free) {
        0
    } else if most == 1 || !(*vm + *vm).fits_in(free) {
        1
    } else {
        vm.copies_in(free).min(most.into()) as u32
    }
}
