use std::collections::BTreeSet;

use cloud_types::{Bytes, Mips, Resources, Span, SubnetId, Time, VmSpec, require};
use datacenter_sim::{Fleet, HostType, Length, Load, Request, Task};
use sim_core::{Distribution, Streams};

use crate::Error;

/// A random load repeats after this many samples: a day, at five minutes each.
const SAMPLES: usize = 288;

/// Tasks with work to finish: one batch at time zero, or a steady stream.
///
/// The requests depend on the seed alone, never on how earlier ones were served, so every policy
/// faces the same.
///
/// | setting | default |
/// |---|---|
/// | [backups](Self::with_backups) | 0 |
/// | [usage](Self::with_usage) | full |
/// | [renewal](Self::renewed_until) | none: one batch |
/// | [primaries in a request](Self::with_primaries_per_request) | all of a batch; 1 in a stream |
#[derive(Debug, Clone, PartialEq)]
pub struct Workload {
    tasks: usize,
    sizes: Vec<VmSpec>,
    seconds: Distribution,
    backups: u32,
    usage: Usage,
    until: Option<Time>,
    primaries_per_request: Option<usize>,
}

/// How much of its CPU a task uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Usage {
    /// All of it.
    #[default]
    Full,
    /// A share that is uniform from 0 to 100 %, and new in each sampling interval.
    Random,
}

impl Workload {
    /// The most VMs in a workload, backups included.
    pub const MAX_VMS: usize = 2_000_000;

    /// So many `tasks`, which take the VM `sizes` in turn, each with `seconds` of work.
    pub fn new(tasks: usize, sizes: Vec<VmSpec>, seconds: Distribution) -> Self {
        Self {
            tasks,
            sizes,
            seconds,
            backups: 0,
            usage: Usage::Full,
            until: None,
            primaries_per_request: None,
        }
    }

    /// How many tasks, each with `backups`, ask for the share `load` of the scarcest resource of
    /// `fleet`, when they take the VM `sizes` in turn.
    pub fn tasks_for_load(load: f64, fleet: &Fleet, sizes: &[VmSpec], backups: u32) -> usize {
        let amounts = |of: Resources| [of.cpu.0, of.memory.0 as f64, of.disk.0 as f64];
        let rounds = |resource: usize| {
            let has = fleet
                .ids()
                .map(|id| amounts(fleet.spec(id).capacity())[resource]);
            let asked = sizes.iter().map(|size| amounts(size.demand())[resource]);
            has.sum::<f64>() / asked.sum::<f64>()
        };
        let vms_that_fit = (0..3).map(rounds).fold(f64::INFINITY, f64::min) * sizes.len() as f64;
        (load * vms_that_fit / (1.0 + f64::from(backups))).round() as usize
    }

    /// The largest VM that every host of `fleet` can hold.
    pub fn whole_host(fleet: &Fleet) -> VmSpec {
        let largest = VmSpec::new(u32::MAX, Mips(f64::INFINITY), Bytes::MAX);
        (fleet.types().iter().map(HostType::spec)).fold(largest, |vm, host| {
            let speed = Mips(vm.core_speed.0.min(host.core_speed.0));
            VmSpec::new(vm.cores.min(host.cores), speed, vm.memory.min(host.memory))
        })
    }

    /// Sets the number of backups of each task.
    pub fn with_backups(self, backups: u32) -> Self {
        Self { backups, ..self }
    }

    /// Sets how much of its CPU a task uses.
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Keeps the tasks requested until `end`: each request is followed by another at the moment
    /// when it would finish if nothing delayed it. The tasks of one request then share a length.
    pub fn renewed_until(self, end: Time) -> Self {
        let until = Some(end);
        Self { until, ..self }
    }

    /// Sets how many primaries arrive together: the paper's `a`.
    pub fn with_primaries_per_request(mut self, primaries: usize) -> Self {
        self.primaries_per_request = Some(primaries);
        self
    }

    /// Draws the requests, in order of arrival. They come from the fleet's subnets in turn.
    ///
    /// # Errors
    ///
    /// If there is no task or no size, or there would be more than 2,000,000 VMs.
    pub fn requests(&self, fleet: &Fleet, streams: &Streams) -> Result<Vec<Request>, Error> {
        let default = self.until.map_or(self.tasks, |_| 1);
        let together = self.primaries_per_request.unwrap_or(default);
        let most_tasks = Self::MAX_VMS / (self.backups as usize + 1);
        for (name, count) in [
            ("the number of tasks", self.tasks),
            ("the number of VM sizes", self.sizes.len()),
            ("the number of primaries in a request", together),
        ] {
            require(count > 0, name, count, "at least 1")?;
        }
        if self.tasks > most_tasks {
            return Err(too_many_vms());
        }
        let subnets: BTreeSet<SubnetId> = fleet.ids().map(|id| fleet.spec(id).subnet).collect();
        let tasks: Vec<Task> = (0..self.tasks).map(|n| self.task(n, streams)).collect();

        let (mut requests, mut drawn) = (Vec::new(), 0);
        for ((line, tasks), &home) in (0..)
            .zip(tasks.chunks(together))
            .zip(subnets.iter().cycle())
        {
            let mut lengths = streams.stream("task lengths", line);
            let mut draw = || Span::from_secs_f64(self.seconds.sample(&mut lengths).max(0.0));
            let with_work = |task: &Task, work| task.clone().with_length(Length::Work(work));
            let Some(until) = self.until else {
                let tasks = tasks.iter().map(|task| with_work(task, draw()));
                requests.push(Request::new(Time::ZERO, tasks).with_home(home));
                continue;
            };
            let mut arrival = Time::ZERO;
            while arrival < until {
                drawn += tasks.len();
                if drawn > most_tasks {
                    return Err(too_many_vms());
                }
                let work = draw();
                let tasks = tasks.iter().map(|task| with_work(task, work));
                requests.push(Request::new(arrival, tasks).with_home(home));
                arrival += work;
            }
        }
        requests.sort_by_key(|request| request.arrival);
        Ok(requests)
    }

    fn task(&self, number: usize, streams: &Streams) -> Task {
        let task = Task::new(self.sizes[number % self.sizes.len()]).with_backups(self.backups);
        if self.usage == Usage::Full {
            return task;
        }
        let mut stream = streams.stream("task usage", number as u64);
        let samples = (0..SAMPLES).map(|_| (100.0 * stream.uniform()) as f32);
        task.with_load(Load::from_percent(samples).expect("shares are from 0 to 100 %"))
    }
}

fn too_many_vms() -> Error {
    Error::Workload {
        name: "the number of VMs in the whole run",
        value: "too large".to_owned(),
        range: "at most 2,000,000; use fewer or longer tasks, or a shorter run",
    }
}
