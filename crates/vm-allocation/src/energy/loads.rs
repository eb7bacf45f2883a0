//! Each host's load, and the power that follows from it.

use std::sync::Arc;

use cloud_types::{Mips, Watts};
use node_pool::{Slot, WHOLE_GPU};
use power_model::PowerCurve;

use crate::error::Error;
use crate::host::Host;
use crate::request::{Request, Size};
use crate::usage::{Step, Usage};

/// Loads and watts are whole numbers of small parts, so that taking one away undoes adding it.
const FULL_LOAD: f64 = (1_u64 << 36) as f64;
const WATT: f64 = (1_u64 << 32) as f64;
/// A request counts for at most this many times a host, which draws no more above a load of 1.
const MAX_LOAD: f64 = 16.0;

/// What a host draws while it holds no request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EmptyHosts {
    /// Its idle power.
    #[default]
    Idle,
    /// Nothing. It wakes at once, and at no cost.
    Off,
}

/// One request's share of its host's cores, and of each GPU that it is on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    cpu: i64,
    gpu: i64,
}

/// Turns a request's steps into its load on one host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    cpu: f64,
    gpu: f64,
}

impl Scale {
    #[inline]
    pub(crate) fn load(self, step: Step) -> Load {
        let parts = |share: f64| (share.clamp(0.0, MAX_LOAD) * FULL_LOAD) as i64;
        Load {
            cpu: parts(f64::from(step.cpu) * self.cpu),
            gpu: parts(f64::from(step.gpu) * self.gpu),
        }
    }
}

#[inline]
pub(crate) fn steps_of(usage: Option<&Usage>) -> &[Step] {
    usage.map_or(&[Step::FULL], Usage::as_steps)
}

#[derive(Clone, Debug)]
pub(crate) struct Loads {
    /// A run of hosts that are alike is described once, which keeps a large site in the cache.
    kinds: Vec<Kind>,
    hosts: Vec<HostLoad>,
    gpus: Vec<i64>,
    empty_hosts: EmptyHosts,
    total: i128,
}

#[derive(Clone, Debug)]
struct Kind {
    curve: Arc<dyn PowerCurve>,
    gpu_curve: Option<Arc<dyn PowerCurve>>,
    cpu_milli: u64,
    core_speed: Option<Mips>,
    /// None are counted if they have no curve of their own.
    gpus: usize,
}

impl Kind {
    fn of(host: &Host) -> Result<Self, Error> {
        let curve = host.power.clone();
        Ok(Self {
            curve: curve.ok_or_else(|| Error::NoPowerCurve(host.name.clone()))?,
            gpu_curve: host.gpu_power.clone(),
            cpu_milli: host.node.cpu_milli,
            core_speed: host.core_speed.filter(|speed| speed.0 > 0.0),
            gpus: host.gpu_power.as_ref().map_or(0, |_| host.node.gpus.len()),
        })
    }

    fn is_like(&self, other: &Self) -> bool {
        let key = |it: &Self| {
            let curves = (
                Arc::as_ptr(&it.curve),
                it.gpu_curve.as_ref().map(Arc::as_ptr),
            );
            (curves, it.cpu_milli, it.core_speed, it.gpus)
        };
        key(self) == key(other)
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct HostLoad {
    kind: u32,
    requests: u32,
    first_gpu: usize,
    cpu: i64,
    power: i64,
}

impl Loads {
    /// These hosts, empty.
    pub(crate) fn new(hosts: &[Host], empty_hosts: EmptyHosts) -> Result<Self, Error> {
        let mut loads = Self {
            kinds: Vec::new(),
            hosts: Vec::with_capacity(hosts.len()),
            gpus: Vec::new(),
            empty_hosts,
            total: 0,
        };
        for (at, host) in hosts.iter().enumerate() {
            let (kind, first_gpu) = (Kind::of(host)?, loads.gpus.len());
            loads.gpus.resize(first_gpu + kind.gpus, 0);
            if !loads.kinds.last().is_some_and(|last| last.is_like(&kind)) {
                loads.kinds.push(kind);
            }
            loads.hosts.push(HostLoad {
                kind: loads.kinds.len() as u32 - 1,
                first_gpu,
                ..HostLoad::default()
            });
            loads.refresh(at);
        }
        Ok(loads)
    }

    #[inline]
    fn kind(&self, host: usize) -> &Kind {
        &self.kinds[self.hosts[host].kind as usize]
    }

    #[inline]
    fn watts(&self, host: usize) -> f64 {
        let (kind, host) = (self.kind(host), &self.hosts[host]);
        let cpu = kind.curve.power(host.cpu as f64 / FULL_LOAD).0;
        kind.gpu_curve.as_ref().map_or(cpu, |curve| {
            let gpus = self.gpus[host.first_gpu..][..kind.gpus].iter();
            cpu + gpus
                .map(|&load| curve.power(load as f64 / FULL_LOAD).0)
                .sum::<f64>()
        })
    }

    pub(crate) fn power(&self) -> Watts {
        Watts(self.total as f64 / WATT)
    }

    /// Use in MHz is a share of the host's speed, or of the request's own if that is not known.
    pub(crate) fn scale(&self, request: &Request, host: usize) -> Scale {
        let speeds = request.usage.as_deref().and_then(Usage::speeds);
        self.scale_at(&request.size, speeds, host)
    }

    /// The load of a request that uses all that it takes.
    #[inline]
    pub(super) fn full_load(&self, size: &Size, host: usize) -> Load {
        self.scale_at(size, None, host).load(Step::FULL)
    }

    #[inline]
    fn scale_at(&self, size: &Size, speeds: Option<(Mips, Mips)>, host: usize) -> Scale {
        let host = self.kind(host);
        let cpu_milli = host.cpu_milli.max(1) as f64;
        let gpu = f64::from(size.gpu_milli) / f64::from(WHOLE_GPU);
        match speeds {
            None => Scale {
                cpu: size.cpu_milli as f64 / cpu_milli,
                gpu,
            },
            Some((core, gpus)) => Scale {
                cpu: 1000.0 / (cpu_milli * host.core_speed.unwrap_or(core).0),
                gpu: if gpus.0 > 0.0 { gpu / gpus.0 } else { 0.0 },
            },
        }
    }

    /// The most that the request ever loads the host's cores, and its GPUs.
    pub(crate) fn peak_load(&self, request: &Request, host: usize) -> Load {
        let peak = request.usage.as_deref().map_or(Step::FULL, Usage::peak);
        self.scale(request, host).load(peak)
    }

    /// What a load on so many `gpus` adds to the draw of the host when it is idle.
    pub(crate) fn added_alone(&self, host: usize, load: Load, gpus: u32) -> Watts {
        self.added(host, load, gpus, |curve, load| {
            (curve.power(load) - curve.idle()).0
        })
    }

    /// The most that the request could add to the host's draw, whatever else runs there.
    pub(crate) fn most_added(&self, request: &Request, host: usize) -> Watts {
        let steepest = |curve: &dyn PowerCurve, load: f64| {
            // A table bends at each tenth, so the rise is greatest from one of those or up to one.
            let tenths = (0..=10).map(|tenth| f64::from(tenth) / 10.0);
            let starts = tenths.flat_map(|bend| [bend, (bend - load).max(0.0)]);
            let rise = |from: f64| (curve.power((from + load).min(1.0)) - curve.power(from)).0;
            starts.map(rise).fold(0.0, f64::max)
        };
        let added = self.added(
            host,
            self.peak_load(request, host),
            request.size.gpus,
            steepest,
        );
        match self.empty_hosts {
            EmptyHosts::Idle => added,
            EmptyHosts::Off => added + Watts(self.watts(host)),
        }
    }

    fn added(
        &self,
        host: usize,
        load: Load,
        gpus: u32,
        rise: impl Fn(&dyn PowerCurve, f64) -> f64,
    ) -> Watts {
        let host = self.kind(host);
        let gpu = host.gpu_curve.as_deref().filter(|_| gpus > 0);
        let gpu = gpu.map_or(0.0, |curve| rise(curve, load.gpu as f64 / FULL_LOAD));
        Watts(rise(&*host.curve, load.cpu as f64 / FULL_LOAD) + f64::from(gpus) * gpu)
    }

    pub(super) fn add(&mut self, slot: Slot, load: Load) {
        self.hosts[slot.node()].requests += 1;
        self.replace(slot, Load::default(), load);
    }

    pub(super) fn remove(&mut self, slot: Slot, load: Load) {
        self.hosts[slot.node()].requests -= 1;
        self.replace(slot, load, Load::default());
    }

    #[inline]
    pub(super) fn replace(&mut self, slot: Slot, old: Load, new: Load) {
        self.hosts[slot.node()].cpu += new.cpu - old.cpu;
        if self.kind(slot.node()).gpus > 0 {
            let gpus = &mut self.gpus[self.hosts[slot.node()].first_gpu..];
            slot.gpus().for_each(|gpu| gpus[gpu] += new.gpu - old.gpu);
        }
        self.refresh(slot.node());
    }

    #[inline]
    fn refresh(&mut self, host: usize) {
        let power = match (self.hosts[host].requests, self.empty_hosts) {
            (0, EmptyHosts::Off) => 0,
            _ => (self.watts(host) * WATT) as i64,
        };
        let before = std::mem::replace(&mut self.hosts[host].power, power);
        self.total += i128::from(power) - i128::from(before);
    }
}
