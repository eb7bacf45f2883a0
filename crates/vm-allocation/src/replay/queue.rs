//! The requests that wait.

use std::collections::VecDeque;

use node_pool::{Pool, Waitlist};
use rustc_hash::FxHashMap;

use super::settings::WhenFull;
use crate::request::{Request, Size};
use crate::slab::Slab;

/// With more hosts freed at once, their room is not measured again after each start.
const FEW_HOSTS: usize = 16;

/// A request that has arrived, and has neither finished nor been rejected.
#[derive(Clone, Debug)]
pub(crate) struct Live {
    /// Its place in the order of arrival, from 0. That is also its turn in the queue.
    pub(crate) number: u64,
    pub(crate) request: Request,
}

/// Requests in order of arrival. Whenever room is freed, a pass offers it to them in turn.
#[derive(Debug)]
pub(super) enum Queue {
    /// A pass ends at the first that cannot start.
    InOrder(VecDeque<Live>),
    Overtaking(Box<BySize>),
}

/// Of each size only the first is ever offered a place, since the others fit only where it does.
/// And a size that fitted nowhere can fit only on the hosts that have been freed since.
#[derive(Debug)]
pub(super) struct BySize {
    keys: FxHashMap<Size, usize>,
    lines: Slab<Line>,
    /// The first of each line, under the line's key.
    firsts: Waitlist,
    /// The hosts that this pass is for.
    freed: Vec<usize>,
}

/// The requests of one size.
#[derive(Debug)]
struct Line {
    requests: VecDeque<Live>,
    /// Whether there was room for it, but a booking or the power cap was in its way.
    had_room: bool,
}

impl Queue {
    pub(super) fn new(when_full: WhenFull, pool: &Pool) -> Self {
        match when_full {
            WhenFull::Overtake => Self::Overtaking(Box::new(BySize {
                keys: FxHashMap::default(),
                lines: Slab::default(),
                firsts: Waitlist::new(pool),
                freed: Vec::new(),
            })),
            _ => Self::InOrder(VecDeque::new()),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::InOrder(requests) => requests.is_empty(),
            Self::Overtaking(sizes) => sizes.keys.is_empty(),
        }
    }

    /// Adds the request that arrived last, which cannot start whether or not it `has_room`.
    pub(super) fn push(&mut self, live: Live, has_room: bool) {
        match self {
            Self::InOrder(requests) => requests.push_back(live),
            Self::Overtaking(sizes) => sizes.push(live, has_room),
        }
    }

    /// Begins a pass, since room has been `freed` on these hosts.
    pub(super) fn begin_pass(&mut self, pool: &Pool, freed: impl Iterator<Item = usize>) {
        if let Self::Overtaking(sizes) = self {
            sizes.freed.clear();
            sizes.freed.extend(freed);
            sizes.firsts.offer(pool, sizes.freed.iter().copied());
        }
    }

    /// The next request of this pass from the number `from` on, with the key of its line.
    pub(super) fn first_from(&self, from: u64) -> Option<(usize, &Live)> {
        let key = match self {
            Self::InOrder(_) => 0,
            Self::Overtaking(sizes) => sizes.firsts.first_from(from)?,
        };
        Some((key, self.first_of(key).filter(|live| live.number >= from)?))
    }

    /// The first request of a line.
    pub(super) fn first_of(&self, key: usize) -> Option<&Live> {
        match self {
            Self::InOrder(requests) => requests.front(),
            Self::Overtaking(sizes) => sizes.lines[key].requests.front(),
        }
    }

    /// The first of a line goes on waiting, whether or not it `has_room`.
    pub(super) fn keep(&mut self, key: usize, has_room: bool) {
        if let Self::Overtaking(sizes) = self
            && std::mem::replace(&mut sizes.lines[key].had_room, has_room) != has_room
        {
            sizes.list(key);
        }
    }

    /// Takes out the first of a line, which has started in the `pool` or been rejected.
    pub(super) fn remove(&mut self, key: usize, pool: &Pool) {
        match self {
            Self::InOrder(requests) => drop(requests.pop_front()),
            Self::Overtaking(sizes) => sizes.remove(key, pool),
        }
    }
}

impl BySize {
    fn push(&mut self, live: Live, had_room: bool) {
        if let Some(&key) = self.keys.get(&live.request.size) {
            return self.lines[key].requests.push_back(live);
        }
        let (size, requests) = (live.request.size.clone(), VecDeque::from([live]));
        let key = self.lines.insert(Line { requests, had_room });
        self.keys.insert(size, key);
        self.list(key);
    }

    fn remove(&mut self, key: usize, pool: &Pool) {
        let requests = &mut self.lines[key].requests;
        let live = requests.pop_front().expect("no line is empty");
        if requests.is_empty() {
            requests.shrink_to_fit();
            self.keys.remove(&live.request.size);
            self.lines.release(key);
            self.firsts.remove(key);
        } else {
            self.list(key);
        }
        if self.freed.len() <= FEW_HOSTS {
            self.firsts.offer(pool, self.freed.iter().copied());
        }
    }

    /// One that had room is listed as needing nothing, so that every pass tries it.
    fn list(&mut self, key: usize) {
        let (line, nothing) = (&self.lines[key], Size::new(0, 0));
        let first = &line.requests[0];
        let need = match line.had_room {
            true => &nothing,
            false => &first.request.size,
        };
        self.firsts.set(key, first.number, need);
    }
}
