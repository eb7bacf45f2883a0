//! Waiting jobs by width, for finding those that fit some room without going through them.

use cloud_types::Span;

use super::contest::Prefer;
use super::room::Room;
use crate::entry::Entry;
use crate::sorted::Sorted;

/// See [`Entry::length`].
type Length = (Span, u64);
const NO_JOB: Length = (Span::MAX, u64::MAX);

/// Narrowest first.
#[derive(Debug, Default)]
pub(super) struct Index(Vec<Lane>);

/// The jobs of one width, of which there is at least one.
#[derive(Debug)]
struct Lane {
    width: u32,
    jobs: Sorted<Entry>,
    /// The shortest job in each block of `jobs`.
    blocks: Vec<Length>,
    /// The shortest below each node of a complete binary tree over those, whose root is at 1.
    tree: Vec<Length>,
}

impl Index {
    pub(super) fn insert(&mut self, job: Entry) {
        let position = self.position(job.width).unwrap_or_else(|position| {
            let lane = Lane {
                width: job.width,
                jobs: Sorted::new(),
                blocks: vec![NO_JOB],
                tree: vec![NO_JOB; 2],
            };
            self.0.insert(position, lane);
            position
        });
        self.0[position].insert(job);
    }

    pub(super) fn remove(&mut self, job: &Entry) {
        if let Ok(position) = self.position(job.width) {
            self.0[position].remove(job);
            if self.0[position].jobs.first().is_none() {
                self.0.remove(position);
            }
        }
    }

    /// The best of the jobs that fit `room`.
    pub(super) fn find(&self, room: &Room, prefer: Prefer) -> Option<Entry> {
        let narrow = self.0.iter().take_while(|lane| lane.width <= room.free);
        let longest = |lane: &Lane| match lane.width <= room.extra {
            true => Span::MAX,
            false => room.time,
        };
        let lanes = narrow.filter(|lane| lane.tree[1].0 <= longest(lane));
        if prefer == Prefer::Shortest {
            let lane = lanes.min_by_key(|lane| lane.tree[1])?;
            return lane.first_within(lane.tree[1]).copied();
        }
        let firsts = lanes.filter_map(|lane| lane.first_within((longest(lane), NO_JOB.1 - 1)));
        firsts.min_by_key(|job| job.place).copied()
    }

    fn position(&self, width: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&width, |lane| lane.width)
    }
}

impl Lane {
    fn insert(&mut self, job: Entry) {
        let block = self.jobs.locate(&job.place);
        self.jobs.push(job);
        if self.jobs.block_count() > self.blocks.len() {
            let halves = [block, block + 1].map(|block| self.shortest_in(block));
            self.blocks.splice(block..=block, halves);
            self.rebuild();
        } else if job.length() < self.blocks[block] {
            self.update(block, job.length());
        }
    }

    fn remove(&mut self, job: &Entry) {
        let block = self.jobs.locate(&job.place);
        self.jobs.remove(&job.place);
        if self.jobs.block_count() < self.blocks.len() {
            self.blocks.remove(block);
            self.rebuild();
        } else if job.length() == self.blocks[block] {
            self.update(block, self.shortest_in(block));
        }
    }

    /// The first job in the queue that is no longer than `limit`.
    fn first_within(&self, limit: Length) -> Option<&Entry> {
        let (leaves, mut at) = (self.tree.len() / 2, 1);
        while at < leaves {
            at = 2 * at + usize::from(self.tree[2 * at] > limit);
        }
        self.jobs
            .in_block(at - leaves)
            .find(|job| job.length() <= limit)
    }

    fn shortest_in(&self, block: usize) -> Length {
        let lengths = self.jobs.in_block(block).map(Entry::length);
        lengths.min().unwrap_or(NO_JOB)
    }

    fn update(&mut self, block: usize, mut shortest: Length) {
        self.blocks[block] = shortest;
        let mut at = self.tree.len() / 2 + block;
        while at > 0 && self.tree[at] != shortest {
            self.tree[at] = shortest;
            shortest = shortest.min(self.tree[at ^ 1]);
            at /= 2;
        }
    }

    fn rebuild(&mut self) {
        let leaves = self.blocks.len().next_power_of_two();
        self.tree.resize(leaves, NO_JOB);
        self.tree.extend(&self.blocks);
        self.tree.resize(2 * leaves, NO_JOB);
        for at in (1..leaves).rev() {
            self.tree[at] = self.tree[2 * at].min(self.tree[2 * at + 1]);
        }
    }
}

#[cfg(test)]
mod tests {
    use cloud_types::Time;
    use sim_core::Streams;

    use super::*;
    use crate::Rank;
    use crate::entry::{Place, Ticket};
    use crate::machine::Machine;

    #[test]
    fn agrees_with_a_scan() {
        let mut random = Streams::new(1).stream("jobs", 0);
        let (mut index, mut jobs) = (Index::default(), Vec::new());
        for serial in 0..3_000 {
            let job = Entry {
                place: Place::ranked(Rank::new(random.below(3) as u32, 0.0), serial),
                ticket: Ticket::new(serial as usize),
                width: 1 + random.below(3) as u32,
                estimate: Span::from_secs(1 + random.below(500) as i64),
                submit: Time::ZERO,
            };
            let mut room = Room::beside(&job, &Machine::new(4));
            (room.free, room.time) = (random.below(4) as u32, job.estimate);
            room.extra = room.free.min(random.below(3) as u32);
            let fitting = || jobs.iter().filter(|job| room.fits(job));
            let first = fitting().min_by_key(|job: &&Entry| job.place).copied();
            let shortest = fitting().min_by_key(|job| job.length()).copied();
            for (prefer, expected) in [(Prefer::First, first), (Prefer::Shortest, shortest)] {
                let ticket = |job: Entry| job.ticket;
                assert_eq!(index.find(&room, prefer).map(ticket), expected.map(ticket));
            }
            if random.chance(if serial < 1_200 { 0.8 } else { 0.1 }) {
                index.insert(job);
                jobs.push(job);
            } else if let Some(old) = first {
                index.remove(&old);
                jobs.retain(|job| job.ticket != old.ticket);
            }
        }
    }
}
