//! Random problems of known kinds, for examples, tests and studies.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::{Error, Host, Objective, Problem, Random, Vm};

/// A kind of random problem. Each has three resources: processor, memory and storage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Sample {
    /// The two hosts and four one-core VMs of Liu and others' paper, in MIPS and MB.
    Paper,
    /// Twelve sizes of VM on six kinds of modern host, with two VMs in five in groups of 2 or 3.
    /// Sizes are in thousandths of a core, MiB and GB.
    Catalogue,
    /// The same hosts and groups, with VMs of nearly all different sizes.
    Irregular,
    /// As irregular, with VMs twice the size, three in five of them in groups of 2 to 5.
    Large,
    /// Like hosts to be counted, and VMs that take 5 % to 45 % of one in each resource,
    /// independently.
    Vectors,
    /// Like hosts to be counted, and VMs made by cutting full hosts in three, so that the best
    /// placement leaves nothing spare.
    Triplets,
}

/// Capacity, and idle and full watts.
type HostKind = ([u64; 3], f64, f64);

const PAPER_HOSTS: [HostKind; 2] = [
    ([3720, 4096, 1_000_000], 70.2, 117.0),
    ([5320, 4096, 1_000_000], 81.0, 135.0),
];
const PAPER_VMS: [[u64; 3]; 4] = [
    [2500, 870, 2500],
    [2000, 1740, 2500],
    [1000, 1740, 2500],
    [500, 613, 2500],
];
/// The size in each resource of the hosts that are only counted.
const BIN: u64 = 1000;
/// Invented, to span the shapes and efficiencies that one fleet may hold.
const MODERN_HOSTS: [HostKind; 6] = [
    ([32_000, 128 << 10, 2000], 60.0, 210.0),
    ([48_000, 384 << 10, 4000], 95.0, 270.0),
    ([64_000, 128 << 10, 2000], 50.0, 180.0),
    ([112_000, 384 << 10, 4000], 70.0, 440.0),
    ([128_000, 256 << 10, 4000], 60.0, 260.0),
    ([160_000, 1024 << 10, 8000], 130.0, 600.0),
];

impl Sample {
    /// A problem with so many VMs, and hosts enough for 1.6 times their needs in every resource.
    /// Where hosts are counted, there is one for each VM.
    ///
    /// # Errors
    ///
    /// If there are more than [`Problem::MAX_COUNT`] VMs.
    pub fn generate(self, vms: usize, seed: u64) -> Result<Problem, Error> {
        check_count(vms)?;
        let random = &mut Random::seed_from_u64(seed);
        if matches!(self, Self::Vectors | Self::Triplets) {
            return self.bin_packing(vms, random);
        }
        let list = self.vms(vms, random);
        Problem::new(self.hosts_for(&list, random), list)
    }

    /// The VMs of a sample that has units.
    pub(crate) fn vms(self, vms: usize, random: &mut Random) -> Vec<Vm> {
        let mut list = Vec::with_capacity(vms);
        while list.len() < vms {
            let (mut vm, copies) = (self.vm(random), self.group_size(random));
            if copies > 1 {
                vm = vm.with_group(list.len() as u64);
            }
            list.extend(std::iter::repeat_n(vm, copies.min(vms - list.len())));
        }
        list.shuffle(random);
        list
    }

    fn bin_packing(self, vms: usize, random: &mut Random) -> Result<Problem, Error> {
        let mut list = Vec::with_capacity(vms + 2);
        while list.len() < vms {
            let sizes: [[u64; 3]; 3] = std::array::from_fn(|_| {
                if self == Self::Vectors {
                    return std::array::from_fn(|_| random.random_range(BIN / 20..=BIN * 9 / 20));
                }
                let first = random.random_range(BIN * 38 / 100..BIN / 2);
                let second = random.random_range(BIN / 4..=(BIN - first) / 2);
                let mut parts = [first, second, BIN - first - second];
                parts.shuffle(random);
                parts
            });
            list.extend((0..3).map(|vm| Vm::new(sizes.map(|resource| resource[vm]))));
        }
        list.truncate(vms);
        list.shuffle(random);
        Ok(
            Problem::new(vec![Host::new([BIN; 3]); vms], list)?
                .with_objective(Objective::HostCount),
        )
    }

    fn vm(self, random: &mut Random) -> Vm {
        let mut pick = |choices: &[u64]| choices.choose(random).copied().unwrap_or(1);
        match self {
            Self::Paper => {
                let size = PAPER_VMS[pick(&[0, 1, 2, 3]) as usize];
                Vm::new(size).with_core_speed(size[0])
            }
            Self::Catalogue => {
                let (cores, gib_per_core) =
                    (pick(&[2, 2, 4, 4, 4, 12, 12, 28]), pick(&[2, 4, 4, 8]));
                Vm::new([
                    cores * 1000,
                    (cores * gib_per_core) << 10,
                    cores * (20 + 4 * gib_per_core),
                ])
            }
            _ => {
                // A product of random factors is skewed as real sizes are, nearly lognormal.
                let mut skewed = |factors| {
                    (0..factors)
                        .map(|_| random.random_range(0.4..1.6))
                        .product::<f64>()
                };
                let cores =
                    (if self == Self::Large { 24.0 } else { 11.0 } * skewed(3)).clamp(0.5, 48.0);
                let (gib, gb) = (
                    (4.2 * cores * skewed(2)).min(240.0),
                    (35.0 * cores * skewed(2)).min(1900.0),
                );
                Vm::new([
                    (cores * 100.0) as u64 * 10,
                    (gib * 16.0) as u64 * 64,
                    gb as u64,
                ])
            }
        }
    }

    fn group_size(self, random: &mut Random) -> usize {
        match self {
            Self::Catalogue | Self::Irregular if random.random_bool(0.21) => {
                random.random_range(2..=3)
            }
            Self::Large if random.random_bool(0.3) => random.random_range(2..=5),
            _ => 1,
        }
    }

    fn hosts_for(self, vms: &[Vm], random: &mut Random) -> Vec<Host> {
        let kinds: &[HostKind] = if self == Self::Paper {
            &PAPER_HOSTS
        } else {
            &MODERN_HOSTS
        };
        let sets_for = |resource: usize| {
            let demand: u64 = vms.iter().map(|vm| vm.demand[resource]).sum();
            (demand * 8).div_ceil(5 * kinds.iter().map(|kind| kind.0[resource]).sum::<u64>())
        };
        // Only the paper's faster host runs its two faster VMs, and no more than two of them.
        let is_fast = |vm: &&Vm| vm.core_speed > PAPER_HOSTS[0].0[0] / 2;
        let for_fast = (vms.iter().filter(is_fast).count() as u64 * 5).div_ceil(8);
        let sets = (0..3).map(sets_for).fold(for_fast.max(2), u64::max) as usize;
        let host = |&(capacity, idle_w, max_w): &HostKind| {
            let host = Host::new(capacity).with_power(idle_w, max_w);
            if self == Self::Paper {
                host.with_core_speed(capacity[0] / 2)
            } else {
                host
            }
        };
        let mut hosts: Vec<Host> = kinds
            .iter()
            .cycle()
            .take(sets * kinds.len())
            .map(host)
            .collect();
        if self != Self::Paper {
            hosts.shuffle(random);
        }
        hosts
    }
}

/// Refuses too many VMs before they are drawn.
pub(crate) fn check_count(count: usize) -> Result<(), Error> {
    if count > Problem::MAX_COUNT {
        return Err(Error::TooMany { what: "VMs", count });
    }
    Ok(())
}
