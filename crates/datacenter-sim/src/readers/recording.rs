//! VMs' samples at any times, and making traces of them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};

use cloud_tables::{Clock, Column, Error as ReadError, Instant, Row};
use cloud_types::{Bytes, Mips, Span, Time, require};
use unicode_normalization::UnicodeNormalization;

use super::cpu::Measure;
use super::lifetimes::{Rhythm, lifetimes};
use super::remarks::Remarks;
use super::samples::Samples;
use super::stays::Stays;
use crate::workload::{MAX_SAMPLES, Trace, Usage};
use crate::{Error, Load};

const ALWAYS: Range<Time> = Time::from_micros(i64::MIN)..Time::MAX;

/// The samples of every VM read so far.
#[derive(Debug)]
pub(super) struct Recordings {
    vms: Vec<Recording>,
    /// Each VM's position, under every form of its name that has been seen.
    positions: HashMap<String, usize>,
    /// The dates whose samples are kept.
    dates: Range<Time>,
    /// `None` before the first sample.
    is_dated: Option<bool>,
    pub(super) has_times_of_day: bool,
    kept_samples: usize,
    pub(super) remarks: Remarks,
}

/// One VM's samples, and the greatest size that it was seen to have.
#[derive(Debug)]
pub(super) struct Recording {
    name: String,
    measure: Measure,
    samples: Samples,
    /// Of all its samples, kept or not: their earliest and latest times, and their greatest value.
    span: Option<(Time, Time)>,
    peak: f32,
    /// The time of its last row, and whether times have ever risen or fallen from row to row.
    previous: Option<Time>,
    has_risen: bool,
    has_fallen: bool,
    pub(super) size: Size,
    sized_at: Option<(String, u64)>,
    pub(super) stays: Stays,
}

/// What a row says of a VM's size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub(super) cores: Option<u32>,
    pub(super) core_speed: Option<Mips>,
    pub(super) memory: Option<Bytes>,
}

impl Size {
    /// All of the VM's CPU, if this size tells it in that measure.
    pub(super) fn whole(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Percent => Some(100.0),
            Measure::Cores => self.cores.map(f64::from),
            Measure::Mips => Some(f64::from(self.cores?) * self.core_speed?.0),
        }
    }
}

impl Recordings {
    pub(super) fn new() -> Self {
        Self {
            vms: Vec::new(),
            positions: HashMap::new(),
            dates: ALWAYS,
            is_dated: None,
            has_times_of_day: false,
            kept_samples: 0,
            remarks: Remarks::default(),
        }
    }

    pub(super) fn keep(&mut self, from: Option<Time>, to: Option<Time>) {
        self.dates = from.unwrap_or(ALWAYS.start)..to.unwrap_or(ALWAYS.end);
    }

    pub(super) fn kept(&self) -> Range<Time> {
        if self.is_dated() {
            self.dates.clone()
        } else {
            ALWAYS
        }
    }

    pub(super) fn is_dated(&self) -> bool {
        self.is_dated == Some(true)
    }

    pub(super) fn span(&self) -> Option<RangeInclusive<Time>> {
        let spans = self.vms.iter().filter_map(|vm| vm.span);
        let (first, last) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(first..=last)
    }

    /// The position of the VM of this name, in any Unicode form. A new name is a new VM.
    pub(super) fn find(
        &mut self,
        name: &str,
        measure: Measure,
        line: u64,
    ) -> Result<usize, ReadError> {
        let position = self.positions.get(name).copied().unwrap_or_else(|| {
            let (composed, next) = (String::from_iter(name.nfkc()), self.vms.len());
            let position = *self.positions.entry(composed.clone()).or_insert(next);
            self.positions.insert(name.to_owned(), position);
            self.vms
                .extend((position == next).then(|| Recording::new(composed, measure)));
            position
        });
        if self.vms[position].measure != measure {
            let cause = format!("the CPU of `{name:.60}` was given in another kind of unit before");
            return Err(ReadError::new(line, cause));
        }
        Ok(position)
    }

    /// As [`TraceReader::append`](super::TraceReader::append).
    pub(super) fn append(&mut self, next: Self) -> bool {
        let is_apart = self.dates == next.dates
            && agree(self.is_dated, next.is_dated)
            && self.kept_samples + next.kept_samples <= MAX_SAMPLES
            && !(next.positions.keys()).any(|name| self.positions.contains_key(name));
        if is_apart {
            let positions = next.positions.into_iter();
            (self.positions).extend(positions.map(|(name, at)| (name, self.vms.len() + at)));
            self.vms.extend(next.vms);
            self.is_dated = self.is_dated.or(next.is_dated);
            self.has_times_of_day |= next.has_times_of_day;
            self.kept_samples += next.kept_samples;
            self.remarks.add_those_of_reading(next.remarks);
        }
        is_apart
    }

    pub(super) fn len(&self) -> usize {
        self.vms.len()
    }

    pub(super) fn is_empty(&self, position: usize) -> bool {
        self.vms[position].span.is_none()
    }

    pub(super) fn vm(&mut self, position: usize) -> &mut Recording {
        &mut self.vms[position]
    }

    /// Forgets the samples of a VM.
    pub(super) fn skip(&mut self, position: usize) {
        let vm = &mut self.vms[position];
        (vm.samples, vm.span) = (Samples::default(), None);
    }

    /// Adds a sample, or gives the one that the VM has at that time. Of two, it keeps the greater.
    #[inline]
    pub(super) fn insert(
        &mut self,
        vm: usize,
        (time, is_dated): (Time, bool),
        value: f32,
        line: u64,
    ) -> Result<Option<f32>, ReadError> {
        if *self.is_dated.get_or_insert(is_dated) != is_dated {
            let cause = "some times are dates and some are not; give them all in one way";
            return Err(ReadError::new(line, cause));
        }
        let (kept, vm) = (self.kept(), &mut self.vms[vm]);
        let (first, last) = vm.span.unwrap_or((time, time));
        (vm.span, vm.peak) = (Some((first.min(time), last.max(time))), vm.peak.max(value));
        self.kept_samples += usize::from(kept.contains(&time));
        if self.kept_samples > MAX_SAMPLES {
            let cause = "there are over 600 million samples; give --from and --to as dates";
            return Err(ReadError::new(line, cause));
        }
        let earlier = vm.samples.insert(time, value, &kept);
        if earlier.is_some() {
            vm.samples.raise(time, value);
            self.remarks.repeated_samples += 1;
        }
        Ok(earlier)
    }

    /// Adds the sample of a monitor, which has one value for each time. `column` has the time.
    #[inline]
    pub(super) fn add(
        &mut self,
        vm: usize,
        at: Instant,
        value: f32,
        row: &Row,
        column: Column,
    ) -> Result<(), ReadError> {
        let Some(time) = self.vms[vm].settle(at) else {
            let problem = "comes twice as the clocks go back; sort the rows by time, or give times with their offset";
            return Err(row.error(column, problem));
        };
        self.has_times_of_day |= at.clock == Clock::TimeOfDay;
        match self.insert(vm, (time, at.clock == Clock::Date), value, row.line())? {
            Some(earlier) if earlier != value => {
                let name = &self.vms[vm].name;
                let problem = format!("has another CPU value for `{name:.60}` in an earlier row");
                Err(row.error(column, problem))
            }
            _ => Ok(()),
        }
    }

    /// The traces in `window`, the remarks on them, and when the last VM leaves.
    pub(super) fn resample(
        &self,
        window: &Range<Time>,
        interval: Span,
    ) -> Result<(Vec<Trace>, Remarks, Time), Error> {
        let mut remarks = self.remarks.clone();
        let (vms, rhythms): (Vec<&Recording>, Vec<Rhythm>) = (self.vms.iter())
            .filter_map(|vm| Some((vm, Rhythm::of(&vm.samples.around(window))?)))
            .unzip();
        remarks.similar_names = similar_names(vms.iter().map(|vm| &vm.name));
        let lives = lifetimes(&rhythms, window.start, interval, &mut remarks);
        let end = lives.iter().map(|life| life.end).max().unwrap_or_default();

        let (mut traces, mut total) = (Vec::new(), 0);
        for (vm, life) in vms.into_iter().zip(lives) {
            if let Some(trace) = vm.trace(life, window, interval, &mut remarks)? {
                total += trace.load.percent().len();
                let sane = total <= MAX_SAMPLES;
                require(sane, "the number of samples", total, "at most 600 million")?;
                traces.push(trace);
            }
        }
        traces.sort_by(by_data);
        Ok((traces, remarks, end))
    }
}

/// Whether two things are the same, as far as both are known.
pub(super) fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

impl Recording {
    fn new(name: String, measure: Measure) -> Self {
        Self {
            name,
            measure,
            samples: Samples::default(),
            span: None,
            peak: 0.0,
            previous: None,
            has_risen: false,
            has_fallen: false,
            size: Size::default(),
            sized_at: None,
            stays: Stays::default(),
        }
    }

    /// Whether `value` is the greatest of its samples so far, if it has any.
    pub(super) fn peaks_at(&self, value: f32) -> bool {
        self.span.is_none() || self.peak == value
    }

    /// Makes the VM at least as large as a line of a file says.
    pub(super) fn grow(&mut self, seen: Size, file: &str, line: u64) {
        let faster = seen.core_speed > self.size.core_speed;
        let size = Size {
            cores: self.size.cores.max(seen.cores),
            core_speed: if faster { seen } else { self.size }.core_speed,
            memory: self.size.memory.max(seen.memory),
        };
        if size != self.size {
            (self.size, self.sized_at) = (size, Some((file.to_owned(), line)));
        }
    }

    /// The time of its next row. In the repeated hour of autumn, that is the reading which keeps
    /// its own rows in order; `None` if they are in none.
    fn settle(&mut self, at: Instant) -> Option<Time> {
        let time = match (at.later, self.previous) {
            (Some(_), _) if self.has_risen && self.has_fallen => return None,
            (Some(later), Some(previous)) => {
                let is_falling = self.has_fallen || (!self.has_risen && later < previous);
                match is_falling {
                    true if later < previous => later,
                    false if at.time <= previous => later,
                    _ => at.time,
                }
            }
            _ => at.time,
        };
        if let Some(previous) = self.previous.replace(time) {
            self.has_risen |= time > previous;
            self.has_fallen |= time < previous;
        }
        Some(time)
    }

    fn trace(
        &self,
        life: Range<Time>,
        window: &Range<Time>,
        interval: Span,
        remarks: &mut Remarks,
    ) -> Result<Option<Trace>, Error> {
        let (known, peak) = (self.size.whole(self.measure), f64::from(self.peak));
        let whole = known.unwrap_or(peak).max(f64::MIN_POSITIVE);
        let mut samples = self.samples.around(window);
        for (time, sample) in &mut samples {
            let percent = (f64::from(*sample) / whole * 100.0) as f32;
            remarks.clipped_samples += u64::from(percent > 100.0 && window.contains(time));
            *sample = percent.min(100.0);
        }
        let trace = Trace {
            cores: self.size.cores,
            core_speed: self.size.core_speed,
            memory: self.size.memory,
            peak: known.is_none().then_some(match self.measure {
                Measure::Cores => Usage::Cores(peak),
                _ => Usage::Speed(Mips(peak)),
            }),
            sized_at: self.sized_at.clone(),
            host: self.stays.host_at(window.start).map(str::to_owned),
            ..Trace::new(&self.name, Load::full())
        };
        trace.with_samples(&samples, life, window, interval)
    }
}

/// By arrival, then the largest first, then by load. Names part only VMs that are alike in all.
fn by_data(a: &Trace, b: &Trace) -> Ordering {
    let arrival = |vm: &Trace| (vm.first_interval, vm.arrives_after);
    let size = |vm: &Trace| (vm.cores, vm.core_speed, vm.memory);
    let peak = |vm: &Trace| {
        vm.peak.map(|peak| match peak {
            Usage::Speed(speed) => (speed.0, 0.0),
            Usage::Cores(cores) => (0.0, cores),
        })
    };
    (
        arrival(a),
        size(b),
        peak(b),
        a.load.percent(),
        b.leaves_before,
        &a.name,
    )
        .partial_cmp(&(
            arrival(b),
            size(a),
            peak(a),
            b.load.percent(),
            a.leaves_before,
            &b.name,
        ))
        .unwrap_or(Ordering::Equal)
}

/// The first two names that may be one, typed in two ways.
fn similar_names<'a>(names: impl Iterator<Item = &'a String>) -> Option<(String, String)> {
    let (mut names, mut seen) = (Vec::from_iter(names), BTreeMap::new());
    names.sort_unstable();
    names.into_iter().find_map(|name| {
        let plain = name.trim_matches(|c: char| !c.is_alphanumeric());
        Some((
            seen.insert(plain.to_lowercase(), name)?.clone(),
            name.clone(),
        ))
    })
}
