//! The hosts, and the VMs that they are let as.

use std::ops::Range;

use cloud_types::{Bytes, HostId, HostSpec, Mips, SubnetId, VmSpec, require};
use datacenter_sim::HostType;
use haizea_lease::{Capacity, HostClass, Resource};

use crate::Error;

/// A whole core, in the calendar's unit of CPU.
const CORE: u64 = 100;

/// Like hosts, each cut into equal slots. A leased VM takes one slot, and so does each backup.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// The model of host.
    pub host: HostType,
    /// How many there are.
    pub hosts: usize,
    /// The slots on each. With more slots than cores, VMs share cores.
    pub vms_per_host: u32,
    /// What a VM costs for an hour.
    pub price: f64,
}

impl Class {
    /// So many hosts of so many slots, free of charge.
    pub fn new(host: HostType, hosts: usize, vms_per_host: u32) -> Self {
        Self {
            host,
            hosts,
            vms_per_host,
            price: 0.0,
        }
    }

    /// Sets what a VM costs for an hour.
    pub fn with_price(self, price: f64) -> Self {
        Self { price, ..self }
    }

    /// The largest VM: an equal share of the host's cores, memory, disk and link, rounded down.
    pub fn slot(&self) -> Capacity {
        let (spec, slots) = (self.host.spec(), u64::from(self.vms_per_host.max(1)));
        let megabytes = |size: Bytes| size.as_mib() as u64 / slots;
        let link = (spec.bandwidth.0 / 1e6) as u64 / slots;
        Capacity::new(u64::from(spec.cores) * CORE / slots, megabytes(spec.memory))
            .with(Resource::DISK, megabytes(spec.disk))
            .with(Resource::NET_IN, link)
            .with(Resource::NET_OUT, link)
    }

    /// Checks the class, as [`Site::new`] does.
    ///
    /// # Errors
    ///
    /// If it has no host or slot, a slot would be under 1 % of a core, a core is under 100 MIPS,
    /// or the price is negative or over 10⁹.
    pub fn validate(&self) -> Result<(), Error> {
        self.host.validate()?;
        let (spec, slots, price) = (self.host.spec(), self.vms_per_host, self.price);
        require(self.hosts > 0, "hosts", self.hosts, "at least 1")?;
        let sane = (1..=u64::from(spec.cores) * CORE).contains(&slots.into());
        require(sane, "vms_per_host", slots, "from 1 to 100 for each core")?;
        let speed = spec.core_speed;
        require(
            speed.0 >= CORE as f64,
            "core_speed",
            speed,
            "at least 100 MIPS",
        )?;
        require(
            (0.0..=1e9).contains(&price),
            "price",
            price,
            "from 0 to 1e9",
        )?;
        Ok(())
    }

    /// The VMs that `hosts` of these hosts can hold, each with its backups.
    pub(crate) fn room(&self, hosts: usize, backups: u32) -> usize {
        hosts * self.vms_per_host as usize / (backups as usize + 1)
    }

    /// A VM of `size` on these hosts. Whole MIPS add up exactly, so a host holds all its slots.
    pub(crate) fn vm(&self, size: Capacity) -> VmSpec {
        let (cpu, cores) = (size.get(Resource::CPU).max(1), virtual_cores(size));
        let speed = self.host.spec().core_speed.0 * cpu as f64 / (CORE * u64::from(cores)) as f64;
        let bytes = |resource| Bytes::from_mib(size.get(resource));
        VmSpec::new(cores, Mips(speed.floor()), bytes(Resource::MEMORY))
            .with_disk(bytes(Resource::DISK))
    }
}

fn virtual_cores(size: Capacity) -> u32 {
    size.get(Resource::CPU).div_ceil(CORE).max(1) as u32
}

/// A provider's classes of host. Hosts count from 0, class after class.
#[derive(Clone, Debug)]
pub struct Site {
    classes: Vec<Class>,
    /// The first host of each class, then the number of hosts.
    firsts: Vec<usize>,
}

impl Site {
    /// The most classes in a site.
    pub const MAX_CLASSES: usize = 100;
    /// The most cores in a site, and the most slots.
    pub const MAX_CORES: usize = 1_000_000;

    /// A site of these classes.
    ///
    /// # Errors
    ///
    /// If there is none, one is [invalid](Class::validate), or a limit is passed.
    pub fn new(classes: impl IntoIterator<Item = Class>) -> Result<Self, Error> {
        let classes: Vec<Class> = classes.into_iter().collect();
        let sane = (1..=Self::MAX_CLASSES).contains(&classes.len());
        require(
            sane,
            "the number of classes",
            classes.len(),
            "from 1 to 100",
        )?;
        classes.iter().try_for_each(Class::validate)?;
        let total = |each: fn(&Class) -> u32| -> u128 {
            classes
                .iter()
                .map(|class| class.hosts as u128 * u128::from(each(class)))
                .sum()
        };
        for (name, count) in [
            (
                "the number of cores",
                total(|class| class.host.spec().cores),
            ),
            ("the number of slots", total(|class| class.vms_per_host)),
        ] {
            require(
                count <= Self::MAX_CORES as u128,
                name,
                count,
                "at most 1,000,000",
            )?;
        }
        let mut firsts = vec![0];
        for (number, class) in classes.iter().enumerate() {
            firsts.push(firsts[number] + class.hosts);
        }
        Ok(Self { classes, firsts })
    }

    /// The classes, in order.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The number of hosts.
    pub fn host_count(&self) -> usize {
        self.firsts[self.classes.len()]
    }

    /// The indices of the hosts of `class`.
    ///
    /// # Panics
    ///
    /// If there is no such class.
    pub fn hosts_of(&self, class: usize) -> Range<usize> {
        self.firsts[class]..self.firsts[class + 1]
    }

    /// The class of `host`, if the site has such a host.
    pub fn class_of(&self, host: HostId) -> Option<usize> {
        let class = self.firsts.partition_point(|&first| first <= host.index()) - 1;
        (class < self.classes.len()).then_some(class)
    }

    /// Every host, as [`failure_model::generate`] takes them. Each class is one subnet.
    pub fn hosts(&self) -> Vec<HostSpec> {
        let of_class = |(number, class): (usize, &Class)| {
            let spec = class.host.spec().with_subnet(SubnetId::from_index(number));
            std::iter::repeat_n(spec, class.hosts)
        };
        self.classes.iter().enumerate().flat_map(of_class).collect()
    }

    /// What is on offer when each VM has `backups`: a site whose hosts are the VMs that can be let.
    ///
    /// # Errors
    ///
    /// If a class has no more hosts than that.
    pub fn on_offer(&self, backups: u32) -> Result<haizea_lease::Site, Error> {
        let offer = |(number, class): (usize, &Class)| {
            let hosts = class.hosts;
            if hosts <= backups as usize {
                return Err(Error::TooManyBackups {
                    class: number,
                    hosts,
                    backups,
                });
            }
            let vms = class.room(hosts, backups) as u32;
            Ok(HostClass::new(vms, class.slot()).with_cost(class.price))
        };
        let classes: Result<Vec<_>, _> = self.classes.iter().enumerate().map(offer).collect();
        Ok(haizea_lease::Site::new(classes?)?)
    }

    /// The virtual cores there are when every slot on offer is let at its full size.
    pub(crate) fn most_virtual_cores(&self, backups: u32) -> u32 {
        let of_class =
            |class: &Class| class.room(class.hosts, backups) as u32 * virtual_cores(class.slot());
        self.classes.iter().map(of_class).sum()
    }
}
