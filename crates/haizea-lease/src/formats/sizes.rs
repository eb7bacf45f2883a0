//! Cores and bytes in Haizea's units, and a site to try things on.

use cloud_types::Bytes;

use crate::{Capacity, HostClass, Site};

/// A core, in Haizea's unit.
const CORE: u64 = 100;

/// So many cores and so much memory, in Haizea's units.
pub fn capacity(cores: u32, memory: Bytes) -> Capacity {
    Capacity::new(CORE * u64::from(cores), megabytes(memory))
}

/// A size in Haizea's MB, which are MiB, rounded up.
pub fn megabytes(size: Bytes) -> u64 {
    size.as_mib().ceil() as u64
}

/// Eight small, four medium and four large hosts, which cost more than in proportion to their cores.
pub fn example_site() -> Site {
    let classes = [(8, 1, 1024, 10.0), (4, 2, 4096, 24.0), (4, 4, 8192, 52.0)];
    let classes = classes.map(|(hosts, cores, memory_mb, cost)| {
        HostClass::new(hosts, Capacity::new(cores * CORE, memory_mb)).with_cost(cost)
    });
    Site::new(classes).expect("the example is valid")
}
