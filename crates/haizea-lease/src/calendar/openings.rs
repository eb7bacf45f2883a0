//! Where searches far ahead may still find room, so that they do not try every end each time.

use std::collections::BTreeMap;

use cloud_types::{HostId, Span, Time};
use itertools::Itertools;

use super::booking::Booking;
use super::lanes::Lanes;
use super::need::Need;
use super::search::WindowSearch;

const INSTANT: Span = Span::from_micros(1);
/// With so many changes noted, all is forgotten. That bounds the memory.
const MOST_CHANGES: usize = if cfg!(test) { 200 } else { 1 << 16 };

/// For each need that has been searched for, the times that are not known to be of no use.
///
/// Taking room leaves that true. Room that comes free, and new ends, are noted once, and each need
/// catches up with them at its next search.
#[derive(Debug, Default)]
pub(super) struct Openings {
    needs: BTreeMap<Need, Known>,
    changes: Vec<Change>,
}

#[derive(Debug)]
struct Known {
    /// In order of time, and apart. The last has no end.
    openings: Vec<Opening>,
    /// How many of the changes they allow for.
    changes: usize,
}

/// A window that begins at an end in `from..=to` may last until `until`, and no longer.
#[derive(Clone, Copy, Debug)]
struct Opening {
    from: Time,
    to: Time,
    until: Time,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    /// Room on some of these lanes, within these times.
    Freed(Lanes, Time, Time),
    End(Time),
}

impl Openings {
    pub(super) fn forget(&mut self) {
        self.needs.clear();
        self.changes.clear();
    }

    pub(super) fn note_freed(&mut self, booking: &Booking) {
        if !self.needs.is_empty()
            && let Some((&HostId(first), last)) = booking.hosts.iter().minmax().into_option()
        {
            let end = last.0 + 1;
            self.note(Change::Freed(
                Lanes { first, end },
                booking.begin,
                booking.end,
            ));
        }
    }

    pub(super) fn note_end(&mut self, end: Time) {
        if !self.needs.is_empty() {
            self.note(Change::End(end));
        }
    }

    fn note(&mut self, change: Change) {
        self.changes.push(change);
        if self.changes.len() >= MOST_CHANGES {
            self.forget();
        }
    }

    /// The same as [`WindowSearch::after`].
    pub(super) fn after(
        &mut self,
        search: &WindowSearch<'_>,
        first: Time,
        latest: Time,
    ) -> Option<Booking> {
        let mut need = search.need();
        need.enough.take_if(|enough| search.length < *enough);
        if !self.needs.contains_key(&need) {
            let openings = vec![Opening::unknown(Time::ZERO, Time::MAX)];
            let changes = self.changes.len();
            self.needs.insert(need.clone(), Known { openings, changes });
        }
        let known = self.needs.get_mut(&need)?;
        known.catch_up(&need, &self.changes, search.calendar.now);
        let seen = known.search(search, &need, first, latest);
        seen.or_else(|| search.overlooked(first, latest))
    }
}

impl Known {
    /// Opens the times again that the changes since the last search may have made useful.
    fn catch_up(&mut self, need: &Need, changes: &[Change], now: Time) {
        let unexplored = self.openings.last().map_or(now, |last| last.from);
        let (mut opened, mut freed) = (Vec::<Opening>::new(), Vec::new());
        for &change in &changes[std::mem::replace(&mut self.changes, changes.len())..] {
            let opening = match change {
                Change::End(end) => Opening::unknown(end, end),
                Change::Freed(lanes, from, to) if need.lanes.iter().any(|l| l.overlaps(lanes)) => {
                    freed.extend(need.enough.is_none().then_some((from, to)));
                    Opening::unknown(from - need.enough.unwrap_or_default(), to)
                }
                Change::Freed(..) => continue,
            };
            match opened.last_mut() {
                _ if opening.from >= unexplored => {}
                Some(last) if last.from <= opening.to && opening.from <= last.to => {
                    *last = Opening::unknown(last.from.min(opening.from), last.to.max(opening.to));
                }
                _ => opened.push(opening),
            }
        }
        // A window that ran into room that is now free may go on.
        freed.sort_unstable();
        let (mut freed, mut reach) = (freed.into_iter().peekable(), Time::ZERO);
        if freed.peek().is_some() {
            for opening in &mut self.openings {
                while let Some((_, to)) = freed.next_if(|&(from, _)| from <= opening.from) {
                    reach = reach.max(to);
                }
                let next = freed.peek().map_or(Time::MAX, |&(from, _)| from);
                if opening.from < reach || next <= opening.until {
                    opening.until = Time::MAX;
                }
            }
        }
        if opened.is_empty() {
            return;
        }
        opened.sort_unstable_by_key(|opening| opening.from);
        let all = (self.openings.iter().copied()).merge_by(opened, |a, b| a.from <= b.from);
        let joined = all.coalesce(|a, b| match b.from <= a.to {
            true => Ok(Opening::unknown(a.from, a.to.max(b.to))),
            false => Err((a, b)),
        });
        self.openings = joined.filter(|opening| opening.to > now).collect();
    }

    /// The first booking at an end that is seen from `first`. What it finds of no use is closed.
    fn search(
        &mut self,
        search: &WindowSearch<'_>,
        need: &Need,
        first: Time,
        latest: Time,
    ) -> Option<Booking> {
        let (table, ends) = (&search.calendar.table, &search.calendar.ends);
        let length = need.shortest_window(search.length);
        let (mut kept, mut passed, mut found) = (Vec::new(), 0, None);
        let mut obstacle = Time::ZERO..Time::ZERO;
        for &opening in self.openings.iter().take_while(|next| next.from <= latest) {
            passed += 1;
            if opening.to <= first || opening.until < opening.from + length {
                kept.push(opening);
                continue;
            }
            kept.extend((opening.from <= first).then(|| Opening::unknown(opening.from, first)));
            let mut from = opening.from.max(first + INSTANT);
            let starts = ends.within(from, opening.to.min(latest));
            let starts = starts.coalesce(|a, b| {
                if a.0 == b.0 {
                    Ok(a.max(b))
                } else {
                    Err((a, b))
                }
            });
            for (start, seen_until) in starts {
                // A start before an obstacle that an earlier start ran into would run into it too.
                if obstacle.end <= start {
                    let horizon = opening.to.min(latest);
                    obstacle = table.shortage(&need.total, start..start + length, horizon);
                }
                let until = match obstacle.is_empty() {
                    true => need.room_until(table, start, start + length),
                    false => obstacle.start,
                };
                if until == start + length {
                    found = (seen_until > first)
                        .then(|| search.ahead_at(start))
                        .flatten();
                    if found.is_some() {
                        from = start;
                        break;
                    }
                    kept.push(Opening::unknown(start, start));
                } else if until > start && need.enough.is_none() {
                    let (from, to) = (start, start);
                    kept.push(Opening { from, to, until });
                }
                from = start + INSTANT;
            }
            if found.is_some() || (opening.to >= latest && from <= opening.to) {
                kept.push(Opening::unknown(from, opening.to));
                break;
            }
        }
        self.openings.splice(..passed, kept);
        found
    }
}

impl Opening {
    fn unknown(from: Time, to: Time) -> Self {
        let until = Time::MAX;
        Self { from, to, until }
    }
}
