//! Laying resumptions, suspensions and migrations out around a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cloud_types::{HostId, Span, Time};

use super::Calendar;
use super::booking::{Booking, Move, Part, Payload, Phase, push_load};
use super::entry::{Entry, Parked};
use super::lanes::Lanes;
use super::mapping::Mapping;
use crate::{Activity, Capacity, Exclusion, Migration, Resource};

/// The CPU that saving or restoring one VM's memory takes: a core.
const COPYING_CPU: u64 = 100;

/// VMs that suspend or resume together, each on a host of its own.
struct Turn {
    length: Span,
    vms: Vec<(HostId, Capacity)>,
}

impl Calendar {
    /// Books `work` within the mapping's window, ending in a suspension if the window is too short.
    /// There is no booking if the overheads would leave no time to run.
    pub(super) fn lay_out(&self, entry: &Entry, mapping: Mapping, work: Span) -> Option<Booking> {
        let Mapping {
            hosts,
            loads,
            start,
            end,
        } = mapping;
        let mut resumption = Vec::new();
        let mut from = start;
        if entry.resumes_from().is_some() {
            for turn in self.turns(entry, &hosts, Activity::Resume) {
                resumption.push(self.copying(Activity::Resume, from, &turn));
                from += turn.length;
            }
        }
        let to = from + work;
        let finish = to + entry.shape.shutdown;
        let run = Part {
            activity: Activity::Run,
            from,
            to: finish,
            loads,
        };
        let booking = Booking {
            serial: 0,
            hosts,
            parts: resumption.into_iter().chain([run]).collect(),
            moves: Vec::new(),
            begin: start,
            from,
            to,
            end: finish,
            suspends: false,
            ahead: false,
            phase: Phase::Waiting,
        };
        if finish <= end {
            Some(booking)
        } else {
            self.cut(entry, &booking, end)
        }
    }

    /// `booking`, which is not in the table, with a suspension that is over by `end`.
    /// There is none if that would have to begin before the run does, or in the past.
    pub(super) fn cut(&self, entry: &Entry, booking: &Booking, end: Time) -> Option<Booking> {
        let end = end.min(booking.to);
        let mut suspension = Vec::new();
        let mut to = end;
        let turns = self.turns(entry, &booking.hosts, Activity::Suspend);
        let begins = end - turns.iter().map(|turn| turn.length).sum::<Span>();
        if begins <= booking.from || begins < self.now || begins >= booking.to {
            return None;
        }
        for turn in turns {
            to -= turn.length;
            suspension.push(self.copying(Activity::Suspend, to, &turn));
        }
        let kept = booking
            .parts
            .iter()
            .filter(|part| part.activity != Activity::Suspend);
        let kept = kept.map(|part| Part {
            to: part.to.min(to),
            ..part.clone()
        });
        let parts = kept.chain(suspension.into_iter().rev()).collect();
        Some(Booking {
            serial: 0,
            parts,
            to,
            end,
            suspends: true,
            ..booking.clone()
        })
    }

    /// The turns of a resumption in order, or those of a suspension from the last to the first.
    fn turns(&self, entry: &Entry, hosts: &[HostId], activity: Activity) -> Vec<Turn> {
        let settings = &self.settings;
        let pace = match activity {
            Activity::Resume => settings.resuming(),
            _ => settings.suspending(),
        };
        // VMs share a turn if they would begin and end together, were each host to work alone.
        let mut busy: BTreeMap<usize, Span> = BTreeMap::new();
        let mut turns: BTreeMap<(Span, Span), Vec<_>> = BTreeMap::new();
        for (vm, (&host, &need)) in hosts.iter().zip(entry.lease().each_vm()).enumerate() {
            let queue = match settings.exclusion {
                Exclusion::Global => 0,
                Exclusion::Local => self.machine(vm, host),
            };
            let (waited, time) = (busy.entry(queue).or_default(), pace.time(need.memory()));
            turns.entry((*waited, time)).or_default().push((host, need));
            *waited += time;
        }
        let turn = |((_, time), vms): ((Span, Span), Vec<_>)| Turn {
            length: time + settings.enactment_overhead * vms.len() as i64,
            vms,
        };
        turns.into_iter().map(turn).collect()
    }

    /// Equal for VMs that are known to share a host, which in a pool none are.
    fn machine(&self, vm: usize, lane: HostId) -> usize {
        if self.table.pooled { vm } else { lane.index() }
    }

    /// A turn holds each VM's memory and a core; or the VM's own CPU, if there is no core to spare.
    fn copying(&self, activity: Activity, from: Time, turn: &Turn) -> Part {
        let to = from + turn.length;
        let mut lanes: BTreeMap<HostId, (Capacity, u64)> = BTreeMap::new();
        for (lane, need) in &turn.vms {
            let (load, cores) = lanes.entry(*lane).or_default();
            *load += Capacity::new(need.cpu().min(COPYING_CPU), need.memory());
            *cores += 1;
        }
        let mut loads = Vec::new();
        for (lane, (own, cores)) in lanes {
            let full = own.with(Resource::CPU, cores * COPYING_CPU);
            let fits = self.table.timeline(lane).blocked(&full, from, to).is_none();
            push_load(&mut loads, Lanes::one(lane), if fits { full } else { own });
        }
        Part {
            activity,
            from,
            to,
            loads,
        }
    }

    /// How long a suspended lease must allow for migration, whether or not it will move.
    pub(super) fn migration_allowance(&self, entry: &Entry, parked: &Parked) -> Span {
        if self.settings.migration != Migration::Yes {
            return Span::ZERO;
        }
        let mut machines: BTreeMap<usize, (u64, i64)> = BTreeMap::new();
        for (vm, (&host, need)) in parked
            .ran_on
            .iter()
            .zip(entry.lease().each_vm())
            .enumerate()
        {
            let (memory, vms) = machines.entry(self.machine(vm, host)).or_default();
            *memory += need.memory();
            *vms += 1;
        }
        let memory = machines
            .values()
            .map(|&(mb, vms)| self.settings.network_time(mb) * vms);
        let disk = self.image_of(entry).map_or(0, |image| image.size_mb);
        memory.sum::<Span>() + self.settings.network_time(disk) * entry.shape.count as i64
    }

    /// Puts the moves that `booking` needs in front of it, starting now: disks, then memory.
    pub(super) fn add_migration(&self, entry: &Entry, parked: &Parked, booking: &mut Booking) {
        if self.settings.migration != Migration::Yes {
            return;
        }
        let memory: Vec<u64> = entry.lease().each_vm().map(Capacity::memory).collect();
        let disk = self.image_of(entry).map(|image| image.size_mb);
        let cargoes = [
            (Payload::Disk, &parked.disks),
            (Payload::Memory, &parked.memory),
        ];
        let targets = Arc::clone(&booking.hosts);
        let mut parts = Vec::new();
        let mut from = self.now;
        for (payload, sources) in cargoes.into_iter().skip(usize::from(disk.is_none())) {
            let size = |vm: usize| {
                disk.filter(|_| payload == Payload::Disk)
                    .unwrap_or(memory[vm])
            };
            for round in rounds(sources, &targets) {
                let largest = round.iter().map(|&vm| size(vm)).max().unwrap_or(0);
                let to = from + self.settings.network_time(largest);
                parts.push(Part::traffic(
                    Activity::Send,
                    from,
                    to,
                    round.iter().map(|&vm| sources[vm]),
                ));
                parts.push(Part::traffic(
                    Activity::Receive,
                    from,
                    to,
                    round.iter().map(|&vm| targets[vm]),
                ));
                booking.moves.extend(round.iter().map(|&vm| Move {
                    done: to,
                    vm,
                    payload,
                }));
                from = to;
            }
        }
        booking.parts = parts
            .into_iter()
            .chain(booking.parts.iter().cloned())
            .collect();
    }
}

/// The VMs that change host, in rounds that touch no host twice. Each takes the first round it can.
fn rounds(sources: &[HostId], targets: &[HostId]) -> Vec<Vec<usize>> {
    let mut rounds: Vec<Vec<usize>> = Vec::new();
    let mut busy: BTreeSet<(HostId, usize)> = BTreeSet::new();
    let mut last: BTreeMap<(HostId, HostId), usize> = BTreeMap::new();
    for (vm, (&source, &target)) in sources.iter().zip(targets).enumerate() {
        if source == target {
            continue;
        }
        // The rounds before the one that this pair of hosts last took are known to be taken.
        let round = last.entry((source, target)).or_default();
        while busy.contains(&(source, *round)) || busy.contains(&(target, *round)) {
            *round += 1;
        }
        busy.extend([(source, *round), (target, *round)]);
        rounds.resize(rounds.len().max(*round + 1), Vec::new());
        rounds[*round].push(vm);
    }
    rounds
}
