//! The jobs on one node, and the room that each leaves when its limit ends.

use cloud_types::Time;
use node_pool::Grant;

use super::need::{Need, Room, Size};

/// Whose a part of a node is, and when its time limit ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub(crate) job: usize,
    pub(crate) partition: usize,
    pub(crate) end: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Holdings {
    /// The room now, and when that first changes.
    now: Room,
    first_end: Time,
    /// The room after each job's end, in order.
    later: Vec<(Time, Room)>,
    jobs: Vec<(Holder, Grant)>,
}

impl Holdings {
    pub(super) fn new(size: &Size) -> Self {
        Self {
            now: size.room(),
            first_end: Time::MAX,
            later: Vec::new(),
            jobs: Vec::new(),
        }
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = usize> {
        self.jobs.iter().map(|(holder, _)| holder.job)
    }

    pub(super) fn add(&mut self, holder: Holder, grant: Grant) {
        let at = self.later.partition_point(|&(end, _)| end <= holder.end);
        let after = at
            .checked_sub(1)
            .map_or(self.now, |last| self.later[last].1);
        let taken = room_of(&grant);
        self.before(at).for_each(|room| room.take(&taken));
        self.later.insert(at, (holder.end, after));
        self.jobs.insert(at, (holder, grant));
        self.first_end = self.later[0].0;
    }

    pub(super) fn remove(&mut self, job: usize) -> Option<Grant> {
        let at = self.jobs().position(|own| own == job)?;
        let (_, grant) = self.jobs.remove(at);
        let freed = room_of(&grant);
        self.before(at).for_each(|room| room.give(&freed));
        self.later.remove(at);
        self.first_end = self.later.first().map_or(Time::MAX, |first| first.0);
        Some(grant)
    }

    /// The rooms before the job at this position ends.
    fn before(&mut self, at: usize) -> impl Iterator<Item = &mut Room> {
        let later = self.later[..at].iter_mut().map(|(_, room)| room);
        later.chain([&mut self.now])
    }

    /// How many CPUs the node offers once the jobs whose limits end by `time` have left.
    #[inline]
    pub(super) fn offer(&self, size: &Size, need: &Need, time: Time) -> u32 {
        let gone = match time < self.first_end {
            true => 0,
            false => self.later.iter().take_while(|it| it.0 <= time).count(),
        };
        self.offer_without(gone, size, need)
    }

    /// When the node first has room, which is `now` if it has already.
    #[inline]
    pub(super) fn ready(&self, size: &Size, need: &Need, now: Time) -> Time {
        match (0..=self.later.len()).find(|&gone| self.offer_without(gone, size, need) > 0) {
            Some(0) => now,
            Some(gone) => self.later[gone - 1].0,
            None => Time::MAX,
        }
    }

    #[inline]
    fn offer_without(&self, gone: usize, size: &Size, need: &Need) -> u32 {
        let room = gone
            .checked_sub(1)
            .map_or(&self.now, |last| &self.later[last].1);
        let held_by_partition = need.partition_cap.map_or(0, |(partition, _)| {
            let own = self.jobs[gone..]
                .iter()
                .filter(|it| it.0.partition == partition);
            own.map(|(_, grant)| room_of(grant).cpus).sum()
        });
        need.offer(size, room, held_by_partition)
    }
}

fn room_of(grant: &Grant) -> Room {
    Room {
        cpus: (grant.amount().cpu_milli / 1_000) as u32,
        memory: grant.amount().memory_mib,
        gpus: grant.slot().gpus().map(|gpu| 1 << gpu).sum(),
    }
}
