//! A made-up workload, for trying things without a trace.

use cloud_types::{OutOfRange, Span, Time, require};
use node_pool::Node;
use sim_core::{Stream, Streams};

use crate::host::Host;
use crate::request::{Request, Size};

/// Each size's weight, cores, GiB, and thousandths of a GPU.
const SIZES: [(u32, u64, u64, u16); 12] = [
    (18, 1, 4, 0),
    (14, 2, 8, 0),
    (9, 4, 32, 0),
    (6, 8, 16, 0),
    (3, 16, 64, 0),
    (9, 2, 8, 250),
    (8, 4, 16, 400),
    (8, 4, 24, 500),
    (6, 6, 24, 700),
    (14, 10, 48, 1_000),
    (4, 16, 96, 2_000),
    (1, 48, 192, 4_000),
];
/// The deviation of the logarithm of a lifetime.
const SPREAD: f64 = 1.0;
/// How far the rate of arrivals swings about its mean over a day.
const SWING: f64 = 0.3;

/// A made-up workload of twelve sizes, of which half use GPUs. Arrivals are Poisson and peak at
/// 14:00, and lifetimes are log-normal. It is fitted to no trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Synthetic {
    /// How many requests. The default is 10,000.
    pub requests: u64,
    /// The mean cores or GPUs asked for, whichever is the greater share of the hosts'. The default
    /// is 0.8.
    pub load: f64,
    /// The mean lifetime. The default is 4 hours.
    pub mean_lifetime: Span,
    /// The share of requests that have a deadline. The default is 0.3.
    pub deadline_share: f64,
    /// How long one of those could wait and still meet it. The default is 12 hours.
    pub slack: Span,
    /// The share of those that can be interrupted. The default is 0.5.
    pub interruptible_share: f64,
}

impl Default for Synthetic {
    fn default() -> Self {
        Self {
            requests: 10_000,
            load: 0.8,
            mean_lifetime: Span::from_hours(4),
            deadline_share: 0.3,
            slack: Span::from_hours(12),
            interruptible_share: 0.5,
        }
    }
}

impl Synthetic {
    /// Hosts that suit it, each with 64 cores and 384 GiB on two NUMA nodes, and four GPUs.
    pub fn hosts(count: usize) -> Vec<Host> {
        let node = Node::new(64_000, 384 << 10).with_numa_nodes(2);
        Host::alike(count, &node.with_gpus(4, "gpu"))
    }

    /// The requests, made as they are asked for. Sizes that use GPUs are left out if no host has one.
    ///
    /// # Errors
    ///
    /// If a setting is out of its range, or the hosts have no cores.
    pub fn generate(
        &self,
        hosts: &[Host],
        streams: Streams,
    ) -> Result<impl Iterator<Item = Request> + Clone + Send + Sync + use<>, OutOfRange> {
        self.check()?;
        let all: node_pool::Amount = hosts.iter().map(|host| host.node.capacity()).sum();
        require(all.cpu_milli > 0, "the hosts' cores", 0, "above 0")?;
        let mut sizes = Vec::new();
        for (weight, cores, gib, gpu_milli) in SIZES {
            let size = Size::new(cores * 1_000, gib << 10);
            let size = match gpu_milli {
                1.. if all.gpu_milli == 0 => continue,
                1_000.. => size.with_gpus(u32::from(gpu_milli / 1_000)),
                _ => size.with_gpu_share(gpu_milli),
            };
            sizes.extend(std::iter::repeat_n(size, weight as usize));
        }
        let asked: node_pool::Amount = sizes.iter().map(Size::amount).sum();
        let share = (asked.cpu_milli as f64 / all.cpu_milli as f64)
            .max(asked.gpu_milli as f64 / all.gpu_milli.max(1) as f64);
        let gap_s = self.mean_lifetime.as_secs_f64() * share / sizes.len() as f64 / self.load;
        let years = gap_s * self.requests as f64 / Span::from_days(365).as_secs_f64();
        require(years <= 1e3, "the years of arrivals", years, "at most 1000")?;
        let [mut arrivals, mut kinds, mut lives, mut deadlines] =
            ["arrivals", "sizes", "lifetimes", "deadlines"].map(|name| streams.stream(name, 0));
        let (settings, mut now_s) = (self.clone(), 0.0);
        Ok((0..self.requests).map(move |id| {
            let arrival = Time::from_secs(now_s as i64);
            now_s = next_arrival(now_s, gap_s, &mut arrivals);
            let factor = libm::exp(SPREAD * lives.standard_normal() - SPREAD * SPREAD / 2.0);
            let lifetime = Span::from_secs(settings.mean_lifetime.mul_f64(factor).as_secs().max(1));
            let size = sizes[kinds.below(sizes.len())].clone();
            let mut request = Request::new(id, size).with_arrival(arrival);
            let may_wait = deadlines.chance(settings.deadline_share);
            request.interruptible = deadlines.chance(settings.interruptible_share) && may_wait;
            request.deadline = may_wait.then(|| arrival + lifetime + settings.slack);
            request.with_lifetime(lifetime)
        }))
    }

    fn check(&self) -> Result<(), OutOfRange> {
        let (load, life, slack) = (self.load, self.mean_lifetime, self.slack);
        let (count, most) = (self.requests, Span::from_days(3_650));
        let holds = (1..=1_000_000_000).contains(&count);
        require(holds, "requests", count, "from 1 to 1000000000")?;
        require(
            load > 0.0 && load <= 100.0,
            "load",
            load,
            "above 0 and at most 100",
        )?;
        let holds = (Span::from_secs(1)..=most).contains(&life);
        require(holds, "mean_lifetime", life, "from 1 s to 3650 d")?;
        let holds = (Span::ZERO..=most).contains(&slack);
        require(holds, "slack", slack, "from 0 to 3650 d")?;
        for (name, share) in [
            ("deadline_share", self.deadline_share),
            ("interruptible_share", self.interruptible_share),
        ] {
            require((0.0..=1.0).contains(&share), name, share, "from 0 to 1")?;
        }
        Ok(())
    }
}

/// Draws at the peak rate, and keeps each arrival in proportion to the rate at its time of day.
fn next_arrival(mut now_s: f64, gap_s: f64, stream: &mut Stream) -> f64 {
    loop {
        now_s -= gap_s / (1.0 + SWING) * libm::log(stream.uniform());
        let phase = std::f64::consts::TAU * (now_s / 3_600.0 - 14.0) / 24.0;
        if stream.chance((1.0 + SWING * libm::cos(phase)) / (1.0 + SWING)) {
            return now_s;
        }
    }
}
