//! Carrying out what is due at the present instant.

use std::sync::Arc;

use super::booking::{Payload, Phase};
use super::entry::Parked;
use super::{Calendar, Slot};
use crate::{Change, Event, LeaseKind, Run, State, Stop};

impl Calendar {
    /// Serves the queue and starts what it books, again if that gives room back at once.
    pub(super) fn settle(&mut self) {
        loop {
            self.serve_queue();
            if !self.progress() {
                return;
            }
        }
    }

    /// Early ends, then what ends, then what starts. Returns whether any booking came to an end.
    pub(super) fn progress(&mut self) -> bool {
        let mut freed = false;
        while self.next_change().is_some_and(|next| next <= self.now) {
            let mut due = std::mem::take(&mut self.due);
            self.list_due(&mut due);
            let ends_early = |&slot: &Slot| self.entries[slot].early_end() == Some(self.now);
            if due.iter().any(ends_early) {
                due.retain(ends_early);
                due.sort_by_key(|&slot| self.entries[slot].bookings[0].to);
                due.iter().for_each(|&slot| self.finish_early(slot));
                freed = true;
                self.list_due(&mut due);
            }
            for &slot in &due {
                freed |= self.end_due(slot);
            }
            self.progress_transfers();
            freed |= self.evict_overbooked();
            self.list_due(&mut due);
            due.iter().for_each(|&slot| self.start_due(slot));
            self.due = due;
        }
        freed
    }

    /// Lists the leases that the agenda has for now, in the order that they were booked.
    fn list_due(&self, due: &mut Vec<Slot>) {
        let agenda = self.agenda.iter();
        due.clear();
        due.extend(agenda.map_while(|&(time, slot)| (time <= self.now).then_some(slot)));
        due.sort_by_key(|&slot| self.entries[slot].bookings[0].serial);
    }

    /// Returns whether the lease's booking is over.
    fn end_due(&mut self, slot: Slot) -> bool {
        let (entry, now) = (&mut self.entries[slot], self.now);
        let booking = &mut entry.bookings[0];
        if booking.phase == Phase::Waiting && booking.begin <= now && entry.parked.is_none() {
            return false;
        }
        if let Some(parked) = &mut entry.parked {
            let arrived = booking.moves.partition_point(|step| step.done <= now);
            for step in booking.moves.drain(..arrived) {
                let places = if step.payload == Payload::Disk {
                    &mut parked.disks
                } else {
                    &mut parked.memory
                };
                places[step.vm] = booking.hosts[step.vm];
            }
        }
        if booking.phase == Phase::Running && booking.to <= now {
            booking.phase = Phase::Stopped;
            let stop = if booking.suspends {
                Stop::Suspended
            } else {
                Stop::Finished
            };
            self.stop_run(slot, stop);
        }
        let entry = &mut self.entries[slot];
        if entry.phase() != Some(Phase::Stopped) || entry.bookings[0].end > now {
            self.reindex(slot);
            return false;
        }
        let over = entry.bookings.remove(0);
        entry.worked += over.to - over.from;
        self.ends.remove(&over);
        if !over.suspends {
            self.end(slot, State::Done);
            return true;
        }
        let (memory, disks) = (over.hosts.to_vec(), over.hosts.to_vec());
        entry.parked = Some(Box::new(Parked {
            ran_on: over.hosts,
            memory,
            disks,
        }));
        if entry.bookings.is_empty() {
            self.enqueue(slot);
        }
        self.reindex(slot);
        true
    }

    fn start_due(&mut self, slot: Slot) {
        let (entry, now) = (&mut self.entries[slot], self.now);
        let booking = &mut entry.bookings[0];
        if booking.phase == Phase::Waiting && booking.begin <= now {
            booking.phase = Phase::Resuming;
        }
        if booking.phase == Phase::Resuming && booking.from <= now {
            booking.phase = Phase::Running;
            let hosts = Arc::clone(&booking.hosts);
            entry.record.runs.reserve_exact(1);
            entry.record.runs.push(Run {
                from: now,
                to: booking.to,
                hosts: Arc::clone(&hosts),
                stop: None,
            });
            entry.record.state = State::Running;
            // From here on an economy lease is held to its choice and class.
            entry.offers = Vec::new();
            // As in Haizea, only a lease with a deadline can go back to an earlier suspension.
            if entry.kind() == LeaseKind::BestEffort {
                entry.parked = None;
            }
            self.report(slot, Change::Started(hosts));
        }
        self.reindex(slot);
    }

    /// Ends a running lease now, with no shutdown, and offers its room to those booked later.
    pub(super) fn finish_early(&mut self, slot: Slot) {
        let entry = &self.entries[slot];
        let (vms, unused) = (entry.shape.count, entry.remaining_at(self.now));
        self.stop_run(slot, Stop::Finished);
        self.end(slot, State::Done);
        self.use_freed_room();
        self.fill_unused_time(vms, unused);
    }

    pub(super) fn use_freed_room(&mut self) {
        self.advance_queued_deadlines();
        self.rebook_ahead();
    }

    /// Closes the lease's run, if it is running.
    pub(super) fn stop_run(&mut self, slot: Slot, stop: Stop) {
        let record = &mut self.entries[slot].record;
        if let Some(run) = record.runs.last_mut().filter(|run| run.stop.is_none()) {
            (run.to, run.stop) = (self.now, Some(stop));
            record.state = State::Booked;
            self.report(slot, Change::Stopped(stop));
        }
    }

    /// Gives the lease its final state, and lets go of all that it holds.
    pub(super) fn end(&mut self, slot: Slot, state: State) {
        self.stop_run(slot, Stop::Withdrawn);
        self.replace(slot, Vec::new());
        self.entries[slot].parked = None;
        self.drop_delivery(slot);
        let entry = &mut self.entries[slot];
        (entry.offers, entry.shape) = (Vec::new(), Arc::clone(&self.no_shape));
        entry.record.state = state;
        entry.record.end = (!matches!(state, State::Rejected(_))).then_some(self.now);
        self.report(slot, Change::Ended(state));
    }

    pub(super) fn report(&mut self, slot: Slot, change: Change) {
        let lease = self.entries[slot].lease().id;
        self.events.push(Event {
            time: self.now,
            lease,
            change,
        });
    }
}
