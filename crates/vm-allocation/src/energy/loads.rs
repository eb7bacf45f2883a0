//! Each host's load, and the power that follows from it.

use std::sync::Arc;

use cloud_types::{Mips, Watts};
use node_pool::{Slot, WHOLE_GPU};
use power_model::PowerCurve;

use crate::error::Error;
use crate::host::Host;
use crate::request::Request;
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
    hosts: Vec<HostLoad>,
    empty_hosts: EmptyHosts,
    total: i128,
}

#[derive(Clone, Debug)]
struct HostLoad {
    curve: Arc<dyn PowerCurve>,
    gpu_curve: Option<Arc<dyn PowerCurve>>,
    cpu_milli: u64,
    core_speed: Option<Mips>,
    requests: usize,
    cpu: i64,
    /// Empty if the GPUs have no curve of their own.
    gpus: Vec<i64>,
    power: i64,
}

impl HostLoad {
    #[inline]
    fn watts(&self) -> f64 {
        let cpu = self.curve.power(self.cpu as f64 / FULL_LOAD).0;
        self.gpu_curve.as_ref().map_or(cpu, |curve| {
            let gpus = self.gpus.iter();
            cpu + gpus
                .map(|&load| curve.power(load as f64 / FULL_LOAD).0)
                .sum::<f64>()
        })
    }
}

impl Loads {
    /// These hosts, empty.
    pub(crate) fn new(hosts: &[Host], empty_hosts: EmptyHosts) -> Result<Self, Error> {
        let empty = |host: &Host| {
            let curve = host.power.clone();
            Ok(HostLoad {
                curve: curve.ok_or_else(|| Error::NoPowerCurve(host.name.clone()))?,
                gpu_curve: host.gpu_power.clone(),
                cpu_milli: host.node.cpu_milli,
                core_speed: host.core_speed.filter(|speed| speed.0 > 0.0),
                requests: 0,
                cpu: 0,
                gpus: vec![0; host.gpu_power.as_ref().map_or(0, |_| host.node.gpus.len())],
                power: 0,
            })
        };
        let mut loads = Self {
            hosts: hosts.iter().map(empty).collect::<Result<_, Error>>()?,
            empty_hosts,
            total: 0,
        };
        (0..hosts.len()).for_each(|host| loads.refresh(host));
        Ok(loads)
    }

    pub(crate) fn power(&self) -> Watts {
        Watts(self.total as f64 / WATT)
    }

    /// Use in MHz is a share of the host's speed, or of the request's own if that is not known.
    pub(crate) fn scale(&self, request: &Request, host: usize) -> Scale {
        let (host, size) = (&self.hosts[host], &request.size);
        let cpu_milli = host.cpu_milli.max(1) as f64;
        let gpu = f64::from(size.gpu_milli) / f64::from(WHOLE_GPU);
        match request.usage.as_deref().and_then(Usage::speeds) {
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
            EmptyHosts::Off => added + Watts(self.hosts[host].watts()),
        }
    }

    fn added(
        &self,
        host: usize,
        load: Load,
        gpus: u32,
        rise: impl Fn(&dyn PowerCurve, f64) -> f64,
    ) -> Watts {
        let host = &self.hosts[host];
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
        let host = &mut self.hosts[slot.node()];
        host.cpu += new.cpu - old.cpu;
        if !host.gpus.is_empty() {
            slot.gpus()
                .for_each(|gpu| host.gpus[gpu] += new.gpu - old.gpu);
        }
        self.refresh(slot.node());
    }

    #[inline]
    fn refresh(&mut self, host: usize) {
        let host = &mut self.hosts[host];
        let power = match (host.requests, self.empty_hosts) {
            (0, EmptyHosts::Off) => 0,
            _ => (host.watts() * WATT) as i64,
        };
        self.total += i128::from(power) - i128::from(std::mem::replace(&mut host.power, power));
    }
}
