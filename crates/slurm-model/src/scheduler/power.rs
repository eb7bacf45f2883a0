//! Sleeping nodes, and the power cap.

use cloud_types::{Span, Time, Watts};

use crate::nodes::{Cluster, NOW, NodeSet};
use crate::{Error, Share, Site};

/// Power is counted in whole milliwatts, so that sums do not drift.
type Milliwatts = i64;

#[derive(Debug)]
pub(super) struct Power {
    pub(super) suspend_times: Vec<Option<Span>>,
    pub(super) resume_time: Span,
    pub(super) going_down: NodeSet,
    /// When each node that was woken is up, and the latest of those times.
    up_at: Vec<Time>,
    pub(super) all_up_at: Time,
    cap: Option<Milliwatts>,
    /// What each node may draw as things stand. One that is down or booting counts as on.
    draws: Vec<Milliwatts>,
    total: Milliwatts,
    /// The least that the nodes can draw together.
    floor: Milliwatts,
}

/// The power that the first job held by the cap in a pass is promised, so that it does not starve.
#[derive(Clone, Copy, Debug)]
pub(super) struct Promise {
    time: Time,
    spare: Milliwatts,
}

impl Power {
    pub(super) fn new(site: &Site, cluster: &Cluster) -> Result<Self, Error> {
        let mut power = Self {
            suspend_times: suspend_times(site, cluster)?,
            resume_time: (site.power_saving.as_ref()).map_or(Span::ZERO, |it| it.resume_time),
            going_down: NodeSet::empty(cluster.len()),
            up_at: vec![NOW; cluster.len()],
            all_up_at: NOW,
            cap: site.power_cap.map(|cap| milliwatts(cap.0)),
            draws: vec![0; cluster.len()],
            total: 0,
            floor: 0,
        };
        let Some(cap) = site.power_cap else {
            return Ok(power);
        };
        for (at, node) in cluster.nodes.iter().enumerate() {
            if node.power.as_ref().is_none_or(|it| it.curve.is_empty()) {
                return Err(Error::Setting(format!(
                    "a power cap needs the power of every node, and {} has none",
                    node.name
                )));
            }
            power.update(at, cluster);
            power.floor += power.least(at, cluster);
        }
        if power.floor > milliwatts(cap.0) {
            return Err(Error::Setting(format!(
                "the power cap of {cap} is below the {} that the nodes draw with no jobs",
                Watts(power.floor as f64 / 1e3)
            )));
        }
        Ok(power)
    }

    /// Takes note of a node's load and sleep.
    pub(super) fn update(&mut self, node: usize, cluster: &Cluster) {
        if self.cap.is_some() {
            let draw = match cluster.asleep.contains(node) {
                true => off(node, cluster),
                false => on(node, cluster.load(node), cluster),
            };
            self.total += draw - std::mem::replace(&mut self.draws[node], draw);
        }
    }

    /// Wakes those of a job's nodes that sleep, and gives the time at which all are up.
    pub(super) fn wake(&mut self, shares: &[Share], cluster: &mut Cluster, now: Time) -> Time {
        let mut start = now;
        for share in shares {
            let node = cluster.from_site[share.node];
            if cluster.asleep.contains(node) {
                cluster.asleep.remove(node);
                self.all_up_at = now + self.resume_time;
                self.up_at[node] = self.all_up_at;
            }
            start = start.max(self.up_at[node]);
        }
        start
    }

    fn least(&self, node: usize, cluster: &Cluster) -> Milliwatts {
        match self.suspend_times[node] {
            Some(_) => off(node, cluster),
            None => on(node, (0, 0), cluster),
        }
    }

    /// Whether a job with these shares fits under the cap if it is alone.
    pub(super) fn could_admit(&self, shares: &[Share], cluster: &Cluster) -> bool {
        let added = shares.iter().map(|share| {
            let node = cluster.from_site[share.node];
            on(node, (share.cpus, share.gpus), cluster) - self.least(node, cluster)
        });
        (self.cap).is_none_or(|cap| self.floor + added.sum::<Milliwatts>() <= cap)
    }

    /// What starting a job with these shares would add.
    pub(super) fn added(&self, shares: &[Share], cluster: &Cluster) -> Milliwatts {
        let added = shares.iter().map(|share| {
            let node = cluster.from_site[share.node];
            let (cpus, gpus) = cluster.load(node);
            on(node, (cpus + share.cpus, gpus + share.gpus), cluster) - self.draws[node]
        });
        self.cap.map_or(0, |_| added.sum())
    }

    /// Whether a job that adds so much until `end` may start. The first that may not is promised the
    /// power of the `running` jobs that end soonest, and later ones must keep that promise.
    pub(super) fn admits(
        &self,
        (added, end): (Milliwatts, Time),
        promise: &mut Option<Promise>,
        running: impl Iterator<Item = (Time, Milliwatts)>,
    ) -> bool {
        let Some(cap) = self.cap else { return true };
        let mut spare = cap - self.total - added;
        if spare < 0 {
            promise.get_or_insert_with(|| {
                let mut running: Vec<_> = running.collect();
                running.sort_unstable();
                let enough = running.into_iter().find(|(_, freed)| {
                    spare += freed;
                    spare >= 0
                });
                // If ends are not enough it waits for nodes to sleep, and none is to be woken.
                let time = enough.map_or(NOW, |(time, _)| time);
                Promise { time, spare }
            });
            return false;
        }
        match promise {
            Some(promise) if end > promise.time => {
                let fits = added <= promise.spare;
                promise.spare -= if fits { added } else { 0 };
                fits
            }
            _ => true,
        }
    }
}

fn on(node: usize, (cpus, gpus): (u32, u32), cluster: &Cluster) -> Milliwatts {
    let node = &cluster.nodes[node];
    let share = f64::from(cpus) / f64::from(node.cpus);
    (node.power.as_ref()).map_or(0, |power| milliwatts(power.draw(share, gpus)))
}

fn off(node: usize, cluster: &Cluster) -> Milliwatts {
    (cluster.nodes[node].power.as_ref()).map_or(0, |power| milliwatts(power.off.0))
}

fn milliwatts(watts: f64) -> Milliwatts {
    (watts.min(1e10) * 1e3).round() as Milliwatts
}

/// A node in several partitions that have a `SuspendTime` takes the longest.
fn suspend_times(site: &Site, cluster: &Cluster) -> Result<Vec<Option<Span>>, Error> {
    let mut times = vec![None; cluster.len()];
    let Some(saving) = &site.power_saving else {
        return Ok(times);
    };
    for partition in &site.partitions {
        for node in partition.nodes.iter().filter_map(|name| cluster.find(name)) {
            times[node] = times[node].max(partition.suspend_time);
        }
    }
    let excluded = cluster.named(&saving.excluded, "SuspendExcNodes")?;
    for (node, time) in times.iter_mut().enumerate() {
        let is_finite = |time: &Span| (Span::ZERO..Span::from_days(3_650)).contains(time);
        *time =
            (time.or(saving.suspend_time)).filter(|it| is_finite(it) && !excluded.contains(node));
    }
    Ok(times)
}
