//! Requests in order of their turns, to find the first that some nodes may have room for.

use crate::pool::Pool;
use crate::reach::{Gauge, Reach};
use crate::request::Request;
use crate::tree::Tree;

/// The reverse of an [`Index`](crate::Index): requests to one pool, in rising order of their turns.
/// When room is freed, it passes over those that still cannot fit there.
///
/// The caller numbers the requests. Memory follows the highest number, so reuse them.
///
/// ```
/// use node_pool::{Node, Pool, Request, Waitlist};
///
/// let pool = Pool::new([Node::new(8_000, 4_096), Node::new(2_000, 4_096)])?;
/// let mut waiting = Waitlist::new(&pool);
/// waiting.set(0, 10, &Request::new(4_000, 1_024));
/// waiting.set(1, 20, &Request::new(1_000, 1_024));
/// waiting.offer(&pool, [1]);
/// assert_eq!(waiting.first_from(0), Some(1));
/// # Ok::<(), node_pool::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Waitlist {
    gauge: Gauge,
    /// Needs and room are both negated, so that the greatest reach is the least need.
    requests: Tree,
    room: Reach,
}

impl Waitlist {
    /// No request, and no room on offer.
    pub fn new(pool: &Pool) -> Self {
        Self {
            gauge: Gauge::new(pool),
            requests: Tree::new(),
            room: Reach::NONE,
        }
    }

    /// Adds a request, or replaces the one of that number.
    pub fn set(&mut self, number: usize, turn: u64, request: &Request) {
        let need = self.gauge.need(request).negated();
        self.requests.set(number, turn.into(), need);
    }

    /// Takes a request out, if it is there.
    pub fn remove(&mut self, number: usize) {
        self.requests.remove(number);
    }

    /// Offers the room that these nodes now have, in the place of any earlier offer.
    pub fn offer(&mut self, pool: &Pool, nodes: impl IntoIterator<Item = usize>) {
        let mut room = Reach::NONE;
        (nodes.into_iter()).for_each(|node| room.join(&self.gauge.offer(pool, node)));
        self.room = room.negated();
    }

    /// The number of the first request from `turn` on that may fit the room on offer. None that
    /// does fit is passed over.
    pub fn first_from(&self, turn: u64) -> Option<usize> {
        self.requests.first(turn.into(), &self.room, |_| true)
    }
}
