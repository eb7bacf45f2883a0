//! Where searches far ahead may still find room, so that they do not try every end each time.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};
use itertools::Itertools;

use super::booking::{Booking, Part};
use super::lanes::Lanes;
use super::need::Need;
use super::search::WindowSearch;
use super::timeline::Direction;
use crate::Activity;

const INSTANT: Span = Span::from_micros(1);
/// With so many changes noted, all is forgotten. That bounds the memory.
const MOST_CHANGES: usize = if cfg!(test) { 200 } else { 1 << 16 };

/// For each need that has been searched for, the times that are not known to be of no use.
///
/// Changes to the bookings are noted once, and each need catches up with them at its next search.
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

/// The ends in `from..=to`, at which a booking may begin.
#[derive(Clone, Copy, Debug)]
struct Opening {
    from: Time,
    to: Time,
    limit: Option<Limit>,
}

/// Why one start is of no use to long leases: the room ends, or the policy picks a lane whose does.
#[derive(Clone, Copy, Debug)]
struct Limit {
    /// The longest [`extent`] that may be booked.
    longest: Span,
    /// That holds until something changes between the start and this time.
    depends_until: Time,
}

/// Room that was taken or given back on some of `lanes`.
#[derive(Clone, Copy, Debug)]
struct Change {
    direction: Direction,
    lanes: Lanes,
    from: Time,
    to: Time,
}

impl Openings {
    pub(super) fn forget(&mut self) {
        self.needs.clear();
        self.changes.clear();
    }

    pub(super) fn note_booking(&mut self, booking: &Booking, direction: Direction) {
        if self.needs.is_empty() {
            return;
        }
        let loads = booking.parts.iter().flat_map(|part| &part.loads);
        let lanes =
            (loads.map(|&(lanes, _)| lanes)).fold(Lanes::one(booking.hosts[0]), Lanes::spanning);
        let change = |from, to| Change {
            direction,
            lanes,
            from,
            to,
        };
        let is_move = |part: &&Part| matches!(part.activity, Activity::Send | Activity::Receive);
        if let Some(last) = booking.parts.iter().take_while(is_move).last() {
            self.note(change(booking.parts[0].from, last.to));
        }
        self.note(change(booking.begin, booking.end));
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
        let (mut opened, mut touched) = (Vec::<Opening>::new(), Vec::new());
        let has_limits = self.openings.iter().any(|opening| opening.limit.is_some());
        for change in &changes[std::mem::replace(&mut self.changes, changes.len())..] {
            let Change { from, to, .. } = *change;
            let is_near = need.lanes.iter().any(|lanes| lanes.overlaps(change.lanes));
            let is_freed = change.direction == Direction::Return;
            // Taking room can change which lanes the policy picks, but makes no room last longer.
            if has_limits && is_near && (is_freed || need.enough.is_some()) {
                touched.push((from, to));
            }
            let opening = match (is_freed, is_near) {
                (false, _) => Opening::unknown(to, to),
                (true, true) => Opening::unknown(from - need.enough.unwrap_or_default(), to),
                (true, false) => continue,
            };
            match opened.last_mut() {
                _ if opening.from >= unexplored => {}
                Some(last) if last.from <= opening.to && opening.from <= last.to => {
                    *last = Opening::unknown(last.from.min(opening.from), last.to.max(opening.to));
                }
                _ => opened.push(opening),
            }
        }
        self.lift_limits(touched);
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

    /// Drops the limits that depend on any of these stretches of time.
    fn lift_limits(&mut self, mut touched: Vec<(Time, Time)>) {
        touched.sort_unstable();
        let (mut touched, mut reach) = (touched.into_iter().peekable(), Time::ZERO);
        for Opening { from, limit, .. } in &mut self.openings {
            while let Some((_, to)) = touched.next_if(|next| next.0 <= *from) {
                reach = reach.max(to);
            }
            let next = touched.peek().map(|next| next.0);
            limit.take_if(|limit| {
                *from < reach || next.is_some_and(|next| next <= limit.depends_until)
            });
        }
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
            let is_too_long = |limit: Limit| limit.longest < extent(search, need);
            if opening.to <= first || opening.limit.is_some_and(is_too_long) {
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
                    kept.push(Opening::at(start, cut_short(search, need, start)));
                } else if until > start && need.enough.is_none() {
                    let (longest, depends_until) = (until - start, until);
                    kept.push(Opening::at(
                        start,
                        Some(Limit {
                            longest,
                            depends_until,
                        }),
                    ));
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

/// How long a lease is, for a [`Limit`]: room must last for all of its window, while a policy
/// looks at its duration, which is no less than its work.
fn extent(search: &WindowSearch<'_>, need: &Need) -> Span {
    match need.enough {
        Some(_) => search.work,
        None => search.length,
    }
}

/// The limit on `start`, if the policy leaves no lease as long as this one a useful window there.
fn cut_short(search: &WindowSearch<'_>, need: &Need, start: Time) -> Option<Limit> {
    let calendar = search.calendar;
    let (table, policy) = (&calendar.table, &*calendar.policies.host_selection);
    // Transfers change the hosts' scores, and are not among the changes.
    let is_known = calendar.settings.transfers.is_none();
    (is_known && need.is_cut_short(table, policy, start, search.work)).then(|| Limit {
        longest: search.work - INSTANT,
        depends_until: need.looks_until(table, start),
    })
}

impl Opening {
    fn unknown(from: Time, to: Time) -> Self {
        let limit = None;
        Self { from, to, limit }
    }

    fn at(start: Time, limit: Option<Limit>) -> Self {
        let (from, to) = (start, start);
        Self { from, to, limit }
    }
}
