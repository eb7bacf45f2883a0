//! Workloads: VMs with a trace of their load each, read from files or generated.

mod generator;
mod resample;

use std::ops::Range;

use cloud_types::{Bytes, Mips, Span, Time, VmSpec, require};

pub use self::generator::{Generator, Pattern};
use crate::{Error, Length, Load, Request, Task};

/// The VM types of CloudSim's PlanetLab experiment, after Amazon EC2's of 2011, with one core each.
pub const PLANETLAB_VM_TYPES: [VmSpec; 4] = {
    const fn vm(mips: f64, mib: u64) -> VmSpec {
        VmSpec::new(1, Mips(mips), Bytes::from_mib(mib)).with_disk(Bytes::from_mib(2500))
    }
    [
        vm(2500.0, 870),
        vm(2000.0, 1740),
        vm(1000.0, 1740),
        vm(500.0, 613),
    ]
};

/// The most samples that may be read or generated, over all VMs: 2.4 GB of them.
pub(crate) const MAX_SAMPLES: usize = 600_000_000;
/// The most sampling intervals that those may span: over nine years of five minutes.
pub(crate) const MAX_INTERVALS: usize = 1_000_000;

/// An amount of CPU that does not depend on a VM's size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Usage {
    /// A speed.
    Speed(Mips),
    /// So many of the VM's cores.
    Cores(f64),
}

/// One VM's load, and what its source says of its size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The VM's name in its source.
    pub name: String,
    /// Its samples. It leaves after the last.
    pub load: Load,
    /// The sampling interval in which it arrives, from 0.
    pub first_interval: usize,
    /// How far into that interval it arrives.
    pub arrives_after: Span,
    /// How long before the end of its last interval it leaves.
    pub leaves_before: Span,
    /// Its number of cores, if known.
    pub cores: Option<u32>,
    /// The speed of each, if known.
    pub core_speed: Option<Mips>,
    /// Its memory, if known.
    pub memory: Option<Bytes>,
    /// What a load of 100 % is, if the source gives CPU as an amount but not the VM's size. In a
    /// [`Workload`] the VM is at least that large, and its load is a share of its size.
    pub peak: Option<Usage>,
    /// The file and line at which its size last grew, for messages.
    pub sized_at: Option<(String, u64)>,
    /// The name of the host that it starts on, if its source gives one.
    pub host: Option<String>,
}

impl Trace {
    /// A VM of unknown size that is there from the start.
    pub fn new(name: impl Into<String>, load: Load) -> Self {
        Self {
            name: name.into(),
            load,
            first_interval: 0,
            arrives_after: Span::ZERO,
            leaves_before: Span::ZERO,
            cores: None,
            core_speed: None,
            memory: None,
            peak: None,
            sized_at: None,
            host: None,
        }
    }

    /// Sets the sampling interval in which it arrives.
    pub fn with_first_interval(self, first_interval: usize) -> Self {
        Self {
            first_interval,
            ..self
        }
    }

    /// The first sampling interval after it has left.
    pub fn end_interval(&self) -> usize {
        (self.first_interval).saturating_add(self.load.percent().len())
    }

    /// From when it arrives to when it leaves, with samples `interval` apart.
    pub fn lifetime(&self, interval: Span) -> Range<Time> {
        let time = |count| Time::ZERO + interval * i64::try_from(count).unwrap_or(i64::MAX);
        time(self.first_interval) + self.arrives_after
            ..time(self.end_interval()) - self.leaves_before
    }

    /// Its size, with that of `kind` for whatever it does not know.
    pub fn size(&self, kind: VmSpec) -> VmSpec {
        let mut spec = kind;
        spec.cores = self.cores.unwrap_or(spec.cores);
        spec.core_speed = self.core_speed.unwrap_or(spec.core_speed);
        spec.memory = self.memory.unwrap_or(spec.memory);
        let cores = self.peak_cores(&spec);
        match (self.peak, self.cores) {
            (Some(_), None) => spec.cores = spec.cores.max(cores.ceil() as u32),
            (Some(Usage::Speed(peak)), Some(count)) if cores > f64::from(count) => {
                spec.core_speed = Mips(peak.0 / f64::from(count));
            }
            _ => {}
        }
        spec
    }

    /// The cores of a VM of size `spec` that a load of 100 % uses.
    fn peak_cores(&self, spec: &VmSpec) -> f64 {
        match self.peak {
            Some(Usage::Speed(speed)) => speed / spec.core_speed,
            Some(Usage::Cores(cores)) => cores,
            None => spec.cores.into(),
        }
    }

    /// Gives it a size, of which its load is then a share.
    fn sized(mut self, kind: VmSpec) -> Result<(Self, VmSpec), Error> {
        let spec = self.size(kind);
        let scale = self.peak_cores(&spec) / f64::from(spec.cores);
        if self.peak.take().is_some() {
            let share = |percent: &f32| (f64::from(*percent) * scale).min(100.0) as f32;
            self.load = Load::from_percent(self.load.percent().iter().map(share))?;
        }
        Ok((self, spec))
    }
}

/// Traces with a VM size each, on one sampling interval. Both rule sets run it.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    vms: Vec<(Trace, VmSpec)>,
    interval: Span,
    intervals: usize,
    end: Time,
}

impl Workload {
    /// Gives the traces the VM `types` in equal, consecutive blocks, as CloudSim does. What a
    /// trace knows of its own size overrides its type.
    ///
    /// # Errors
    ///
    /// If there is no trace or no type, `interval` is not above 0, or a trace arrives or leaves
    /// outside its first or last interval.
    pub fn new(traces: Vec<Trace>, types: &[VmSpec], interval: Span) -> Result<Self, Error> {
        let (count, kinds) = (traces.len(), types.len());
        require(kinds > 0, "the number of VM types", kinds, "at least 1")?;
        let blocks = (0..count).map(|position| types[position / count.div_ceil(kinds)]);
        Self::with_types(traces.into_iter().zip(blocks), interval)
    }

    /// As [`new`](Self::new), with a type for each trace.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_types(
        vms: impl IntoIterator<Item = (Trace, VmSpec)>,
        interval: Span,
    ) -> Result<Self, Error> {
        let vms = Vec::from_iter(vms);
        require(!vms.is_empty(), "the number of VMs", 0, "at least 1")?;
        let sane = interval > Span::ZERO;
        require(sane, "the sampling interval", interval, "above 0")?;

        let mut end = Time::ZERO;
        for (trace, _) in &vms {
            for part in [trace.arrives_after, trace.leaves_before] {
                let (name, sane) = (
                    "the part of a sample that a VM misses",
                    Span::ZERO..interval,
                );
                require(sane.contains(&part), name, part, "0 to under the interval")?;
            }
            end = end.max(trace.lifetime(interval).end);
        }

        let intervals = vms.iter().map(|vm| vm.0.end_interval()).fold(0, usize::max);
        let sized = vms.into_iter().map(|(trace, kind)| trace.sized(kind));
        Ok(Self {
            vms: sized.collect::<Result<_, _>>()?,
            interval,
            intervals,
            end,
        })
    }

    /// Makes it last until `end`, if every VM has left before then.
    pub fn lasting_until(self, end: Time) -> Self {
        let end = self.end.max(end);
        Self { end, ..self }
    }

    /// Each VM's trace and size, by id.
    pub fn vms(&self) -> &[(Trace, VmSpec)] {
        &self.vms
    }

    /// The time between samples. Give it to [`Settings`](crate::Settings) as the sample interval.
    pub fn interval(&self) -> Span {
        self.interval
    }

    /// The number of sampling intervals until the last VM leaves.
    pub fn intervals(&self) -> usize {
        self.intervals
    }

    /// When it ends: by default, as the last VM leaves.
    pub fn end(&self) -> Time {
        self.end
    }

    /// One request for each VM, in order of id. Each is [unannounced](Task::unannounced).
    pub fn requests(&self) -> impl ExactSizeIterator<Item = Request> {
        self.vms.iter().map(|(trace, spec)| {
            let lifetime = trace.lifetime(self.interval);
            let task = Task::new(*spec)
                .with_load(trace.load.clone())
                .with_length(Length::Until(lifetime.end))
                .with_unannounced(true);
            Request::new(lifetime.start, [task])
        })
    }
}
