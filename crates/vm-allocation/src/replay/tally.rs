//! Keeping count of requests and of how full the hosts are.

use cloud_types::{Span, Time};
use node_pool::Grant;

use super::occupancy::Occupancy;
use super::queue::Live;
use super::results::{Fate, Record, Results, Sample, Summary};
use super::running::Stint;
use super::settings::Settings;
use crate::allocator::Allocator;
use crate::request::Request;

/// At twice this many samples, every other one is dropped.
const SAMPLES: usize = 2_000;

/// Is told what happens to each request, and gives the results.
#[derive(Debug)]
pub(super) struct Tally {
    warm_up_end: Option<Time>,
    first_arrival: Option<Time>,
    /// The counts, apart from the warm-up.
    counts: Summary,
    total_wait_micros: i128,
    started: u64,
    /// How many have started or been rejected, warm-up or not.
    answered: u64,
    /// The counts with the warm-up.
    latest: Sample,
    occupancy: Occupancy,
    records: Option<Vec<Record>>,
    samples: Option<Vec<Sample>>,
    steps_per_sample: u64,
    steps_since_sample: u64,
}

impl Tally {
    pub(super) fn new(allocator: &Allocator, settings: &Settings) -> Self {
        Self {
            warm_up_end: (settings.warm_up > Span::ZERO).then(|| Time::ZERO + settings.warm_up),
            first_arrival: None,
            counts: Summary::default(),
            total_wait_micros: 0,
            started: 0,
            answered: 0,
            latest: Sample::default(),
            occupancy: Occupancy::new(allocator, settings.mix.as_deref()),
            records: settings.keeps_records.then(Vec::new),
            samples: settings.keeps_samples.then(Vec::new),
            steps_per_sample: 1,
            steps_since_sample: 0,
        }
    }

    /// How many requests have arrived, warm-up or not.
    pub(super) fn arrivals(&self) -> u64 {
        self.latest.requests
    }

    /// The arrivals, starts and ends so far, if so many running requests are `still_to_stop`. A
    /// rejection is both a start and an end, and so is the start of a request that stays.
    pub(super) fn stages_passed(&self, still_to_stop: u64) -> u64 {
        let arrived = self.latest.requests;
        arrived + self.answered + (arrived - self.latest.waiting - still_to_stop)
    }

    pub(super) fn rejected(&self) -> u64 {
        self.counts.rejected
    }

    pub(super) fn total_wait_s(&self) -> f64 {
        self.total_wait_micros as f64 / 1e6
    }

    fn is_measured(&self, time: Time) -> bool {
        self.warm_up_end.is_none_or(|end| time >= end)
    }

    /// Where the measured time starts, once a request has arrived.
    fn measured_from(&self) -> Option<Time> {
        (self.first_arrival).map(|first| self.warm_up_end.map_or(first, |end| end.max(first)))
    }

    fn record(&mut self, number: u64) -> Option<&mut Record> {
        self.records.as_mut()?.get_mut(number as usize)
    }

    /// The clock moves on, with nothing changing meanwhile.
    pub(super) fn pass(&mut self, allocator: &Allocator, from: Time, to: Time) {
        let from = self.measured_from().map_or(to, |start| start.max(from));
        if from < to {
            self.occupancy.hold(allocator, to - from);
        }
    }

    pub(super) fn arrive(&mut self, request: &Request) {
        self.first_arrival.get_or_insert(request.arrival);
        self.latest.requests += 1;
        self.latest.waiting += 1;
        self.latest.asked += request.size.amount();
        if self.is_measured(request.arrival) {
            self.counts.requests += 1;
            self.counts.waiting += 1;
        }
        if let Some(records) = &mut self.records {
            records.push(Record {
                request: request.clone(),
                fate: Fate::Waiting,
                start: None,
                end: None,
                slot: None,
                interruptions: 0,
            });
        }
    }

    pub(super) fn reject(&mut self, live: &Live, fate: Fate) {
        self.latest.waiting -= 1;
        self.latest.rejected += 1;
        self.answered += 1;
        if self.is_measured(live.request.arrival) {
            self.counts.waiting -= 1;
            self.counts.rejected += 1;
            self.counts.too_large += u64::from(fate == Fate::TooLarge);
        }
        if let Some(record) = self.record(live.number) {
            record.fate = fate;
        }
    }

    pub(super) fn start(&mut self, allocator: &Allocator, live: &Live, grant: Grant, now: Time) {
        self.resume(allocator, live, grant, now);
        self.answered += 1;
        if self.is_measured(live.request.arrival) {
            let wait = now - live.request.arrival;
            self.counts.delayed += u64::from(wait > Span::ZERO);
            self.counts.max_wait = self.counts.max_wait.max(wait);
            self.total_wait_micros += i128::from(wait.as_micros());
            self.started += 1;
        }
        if let Some(record) = self.record(live.number) {
            (record.start, record.slot) = (Some(now), Some(grant.slot()));
        }
    }

    pub(super) fn resume(&mut self, allocator: &Allocator, live: &Live, grant: Grant, now: Time) {
        self.occupancy.add(allocator.pool(), grant);
        if self.is_measured(now) {
            self.occupancy.note_peaks();
        }
        self.latest.waiting -= 1;
        self.latest.running += 1;
        if self.is_measured(live.request.arrival) {
            self.counts.waiting -= 1;
            self.counts.running += 1;
        }
        if let Some(record) = self.record(live.number) {
            record.fate = Fate::Running;
        }
    }

    /// A request that runs `until` it ends or `pauses`.
    pub(super) fn stint(&self, live: &Live, grant: Grant, until: Time, pauses: bool) -> Stint {
        let mut stint = Stint::new(live.number, grant);
        stint.pauses = pauses;
        stint.is_measured = self.is_measured(live.request.arrival);
        stint.is_late = live.request.deadline.is_some_and(|due| until > due);
        stint
    }

    #[inline]
    pub(super) fn stop(&mut self, allocator: &Allocator, stint: &Stint, now: Time) {
        self.occupancy.remove(allocator.pool(), stint.grant);
        self.latest.running -= 1;
        self.counts.running -= u64::from(stint.is_measured);
        match stint.pauses {
            true => self.pause(stint),
            false => self.finish(stint, now),
        }
    }

    fn pause(&mut self, stint: &Stint) {
        self.latest.waiting += 1;
        if stint.is_measured {
            self.counts.waiting += 1;
            self.counts.interruptions += 1;
        }
        if let Some(record) = self.record(stint.number) {
            record.fate = Fate::Waiting;
            record.interruptions += 1;
        }
    }

    fn finish(&mut self, stint: &Stint, now: Time) {
        if stint.is_measured {
            self.counts.finished += 1;
            self.counts.late += u64::from(stint.is_late);
        }
        if let Some(record) = self.record(stint.number) {
            (record.fate, record.end) = (Fate::Finished, Some(now));
        }
    }

    /// Takes a sample after every so many steps, and before a long quiet stretch.
    pub(super) fn end_step(&mut self, allocator: &Allocator, now: Time, next: Option<Time>) {
        let Some(samples) = &mut self.samples else {
            return;
        };
        self.steps_since_sample += 1;
        let is_due = match (samples.first().zip(samples.last()), next) {
            (Some((first, last)), Some(next)) => {
                let is_quiet = next > now && (next - last.time) * 500 > next - first.time;
                is_quiet || self.steps_since_sample >= self.steps_per_sample
            }
            _ => true,
        };
        if !is_due {
            return;
        }
        if samples.len() == 2 * SAMPLES {
            *samples = samples.iter().copied().step_by(2).collect();
            self.steps_per_sample = self.steps_per_sample.saturating_mul(2);
        }
        self.steps_since_sample = 0;
        samples.push(Sample {
            time: now,
            hosts_used: self.occupancy.hosts_used,
            allocated: self.occupancy.allocated,
            gpu_fragmentation: self.occupancy.gpu_fragmentation(allocator),
            ..self.latest
        });
    }

    pub(super) fn summary(&mut self, allocator: &Allocator, now: Time) -> Summary {
        let total_wait_s = self.total_wait_s();
        let mut summary = Summary {
            total_wait_s,
            mean_wait_s: (self.started > 0).then(|| total_wait_s / self.started as f64),
            makespan: (self.measured_from()).map_or(Span::ZERO, |start| now.max(start) - start),
            ..self.counts.clone()
        };
        self.occupancy.summarise(allocator, &mut summary);
        summary
    }

    pub(super) fn into_results(mut self, allocator: &Allocator, now: Time) -> Results {
        Results {
            summary: self.summary(allocator, now),
            records: self.records.unwrap_or_default(),
            samples: self.samples.unwrap_or_default(),
            drawn: None,
        }
    }
}
