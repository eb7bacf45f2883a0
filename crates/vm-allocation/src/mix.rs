//! How common each size of request is.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use node_pool::{Pool, WHOLE_GPU};

use crate::request::Size;

/// Sizes that first appear after this many others are not counted.
const MOST_SIZES: usize = 1 << 16;
/// More typical sizes than this are thinned to this many.
const MOST_TYPICAL: usize = 256;

/// How common each size is in a workload. Fragmentation is measured against it.
///
/// It counts the first 65,536 distinct sizes that it is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mix {
    counts: BTreeMap<Size, u64>,
}

impl Mix {
    /// Counts `count` more requests of this size.
    pub fn add(&mut self, size: &Size, count: u64) {
        if let Some(own) = self.counts.get_mut(size) {
            *own += count;
        } else if self.counts.len() < MOST_SIZES && count > 0 {
            self.counts.insert(size.clone(), count);
        }
    }

    /// Each size, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&Size, u64)> {
        self.counts.iter().map(|(size, &count)| (size, count))
    }

    /// The same requests, with no memory and each on one NUMA node.
    pub(crate) fn by_cores_and_gpus(&self) -> Self {
        let mut blind = Self::default();
        for (size, count) in self.iter() {
            let mut size = size.clone().with_numa_nodes(1);
            size.memory_mib = 0;
            blind.add(&size, count);
        }
        blind
    }

    /// The commonest sizes that make up 95 % of the requests, each with its weight. Of equally
    /// common ones, the larger come first.
    pub(crate) fn typical(&self) -> Vec<(Size, u64)> {
        let mut sizes: Vec<_> = self.iter().collect();
        sizes.sort_by_key(|&(size, count)| {
            let models = size.models().join("|");
            Reverse((count, size.cpu_milli, size.gpu_milli, size.gpus, models))
        });
        let (all, mut kept) = (self.counts.values().sum::<u64>(), 0);
        sizes.retain(|&(_, count)| {
            let is_needed = 100 * kept < 95 * all;
            kept += if is_needed { count } else { 0 };
            is_needed
        });
        // An even sample of the requests stands in for a list that is too long.
        let draws = match sizes.len() > MOST_TYPICAL {
            true => MOST_TYPICAL as u128,
            false => u128::from(kept),
        };
        let (mut passed, mut drawn) = (0, 0);
        let weighed = sizes.into_iter().filter_map(|(size, count)| {
            passed += u128::from(count);
            let weight = (passed * draws / u128::from(kept)) as u64 - drawn;
            drawn += weight;
            (weight > 0).then(|| (size.clone(), weight))
        });
        weighed.collect()
    }
}

impl<'a> FromIterator<&'a Size> for Mix {
    fn from_iter<I: IntoIterator<Item = &'a Size>>(sizes: I) -> Self {
        let mut mix = Self::default();
        sizes.into_iter().for_each(|size| mix.add(size, 1));
        mix
    }
}

impl FromIterator<Size> for Mix {
    fn from_iter<I: IntoIterator<Item = Size>>(sizes: I) -> Self {
        let mut mix = Self::default();
        sizes.into_iter().for_each(|size| mix.add(&size, 1));
        mix
    }
}

/// The typical requests of a workload, as FGD measures fragmentation by them: memory is ignored.
#[derive(Clone, Debug, Default)]
pub(crate) struct GpuClasses {
    groups: Vec<Group>,
    /// Of all classes, those that use no GPU included.
    weight: u64,
}

/// Classes that differ only in their cores.
#[derive(Clone, Debug)]
struct Group {
    gpus: Size,
    /// Each class's cores and weight.
    classes: Vec<(u64, u64)>,
}

impl GpuClasses {
    pub(crate) fn new(mix: &Mix) -> Self {
        let (mut groups, mut all) = (BTreeMap::<_, Vec<_>>::new(), 0);
        for (mut size, weight) in mix.by_cores_and_gpus().typical() {
            all += weight;
            let cpu_milli = std::mem::take(&mut size.cpu_milli);
            if size.gpus > 0 {
                groups.entry(size).or_default().push((cpu_milli, weight));
            }
        }
        let groups = groups.into_iter();
        Self {
            groups: (groups.map(|(gpus, classes)| Group { gpus, classes })).collect(),
            weight: all,
        }
    }

    /// What [`unusable`](Self::unusable) is to be divided by.
    pub(crate) fn weight(&self) -> u64 {
        self.weight.max(1)
    }

    /// The thousandths of a GPU that each class could not use on the host, if this much were free
    /// there, times the class's weight, added up.
    pub(crate) fn unusable(&self, pool: &Pool, host: usize, cpu_milli: u64, free: &[u16]) -> u64 {
        let total: u64 = free.iter().copied().map(u64::from).sum();
        let roomiest = free.iter().copied().max().unwrap_or(0).min(WHOLE_GPU);
        let models = &pool.node(host).gpus;
        let is_uniform = models
            .windows(2)
            .all(|pair| Arc::ptr_eq(&pair[0], &pair[1]));
        let mut usable = 0;
        for Group { gpus, classes } in &self.groups {
            if gpus.gpu_milli > roomiest
                || is_uniform && !models.first().is_some_and(|model| gpus.accepts(model))
            {
                continue;
            }
            let (mut count, mut room) = (0, 0);
            for (&free, model) in free.iter().zip(models) {
                let has_room = free >= gpus.gpu_milli && (is_uniform || gpus.accepts(model));
                count += u32::from(has_room);
                room += u64::from(has_room) * u64::from(free);
            }
            if count >= gpus.gpus {
                let fed = classes.iter().filter(|class| class.0 <= cpu_milli);
                usable += room * fed.map(|class| class.1).sum::<u64>();
            }
        }
        total * self.weight - usable
    }
}
