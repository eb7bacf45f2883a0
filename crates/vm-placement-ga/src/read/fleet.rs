//! Hosts that are described elsewhere, put in the measure of the VMs that they are to hold.

use std::fmt::Display;

use cloud_types::{HostSpec, Mips, Watts};
use rand::SeedableRng;

use super::amount::Amount;
use super::entry::{Entry, Label, STANDARD};
use super::{Instance, Inventory, ReadError};
use crate::{Host, Objective, Problem, Random, Sample, sample};

/// One named host of a fleet, for [`Inventory::with_fleet`] and [`Sample::generate_on`].
///
/// ```
/// use cloud_types::{Bytes, HostSpec, Mips};
/// use vm_placement_ga::read::{self, FleetHost};
///
/// let spec = HostSpec::new(16, Mips(0.0), Bytes::from_gib(64));
/// let fleet = ["a", "b"].map(|name| FleetHost::new(name.into(), spec));
/// let vms = read::json(r#"{"vms": [{"count": 5, "cpu": 4, "ram": "8 GiB"}]}"#)?;
/// assert_eq!(vms.with_fleet(&fleet)?.into_instance()?.host_name(1), "b");
/// # Ok::<(), read::ReadError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct FleetHost {
    name: String,
    spec: HostSpec,
    /// When idle and at full load.
    power: Option<(Watts, Watts)>,
}

impl FleetHost {
    /// A host whose power is unknown. The core speed in `spec` is 0 if that is unknown too.
    pub fn new(name: String, spec: HostSpec) -> Self {
        Self {
            name,
            spec,
            power: None,
        }
    }

    /// Sets its power when idle and at full load. Give it to every host of a fleet, and power is
    /// minimised; or to none, and hosts are counted.
    #[must_use]
    pub fn with_power(mut self, idle: Watts, max: Watts) -> Self {
        self.power = Some((idle, max));
        self
    }

    fn error(&self, cause: impl Display) -> ReadError {
        ReadError::new(format!("host `{:.60}` of the fleet {cause}", self.name))
    }

    fn known_speed(&self) -> Option<Mips> {
        Some(self.spec.core_speed).filter(|speed| speed.0 > 0.0)
    }

    /// The speed of a core, which is needed because of `reason`.
    fn speed(&self, reason: &str) -> Result<f64, ReadError> {
        let unknown = || self.error(format!("has no core speed, and {reason}; give it one"));
        Ok(self.known_speed().ok_or_else(unknown)?.0)
    }

    fn entry(&self, cpu_is_speed: bool) -> Result<Entry, ReadError> {
        let amount = |name: &str, value: f64, unit: &str| {
            let amount = Amount::new(value, unit).map(Some);
            amount.map_err(|problem| self.error(format!("is too large: its `{name}` {problem}")))
        };
        let cores = f64::from(self.spec.cores);
        let (cpu, unit) = match cpu_is_speed {
            true => (cores * self.speed("the VMs' `cpu` is a speed")?, "MIPS"),
            false => (cores, ""),
        };
        Ok(Entry {
            name: Some(Label::Text(self.name.clone())),
            cpu: amount("cpu", cpu, unit)?,
            ram: amount("ram", self.spec.memory.0 as f64, "B")?,
            storage: amount("storage", self.spec.disk.0 as f64, "B")?,
            core_speed: self.known_speed(),
            idle_w: self.power.map(|(idle, _)| idle),
            max_w: self.power.map(|(_, max)| max),
            ..Entry::default()
        })
    }

    /// The host in the units of `sample`, rounded down.
    fn in_units_of(&self, sample: Sample) -> Result<Host, ReadError> {
        let HostSpec { memory, disk, .. } = self.spec;
        let (cores, mib) = (u64::from(self.spec.cores), memory.0 >> 20);
        let host = if sample == Sample::Paper {
            let speed = self.speed("the paper's VMs are measured in MIPS")?;
            Host::new([(cores as f64 * speed) as u64, mib, disk.0 / 1_000_000])
                .with_core_speed(speed as u64)
        } else {
            Host::new([cores * 1000, mib, disk.0 / 1_000_000_000])
        };
        let (Watts(idle), Watts(max)) = self.power.unwrap_or_default();
        Ok(host.with_power(idle, max))
    }
}

impl Inventory {
    /// Gives `hosts` to an inventory that has only VMs, in the VMs' own measure: cores if their
    /// `cpu` is a plain number or in cores, MIPS if it is a speed, and bytes for `ram` and `storage`.
    ///
    /// # Errors
    ///
    /// If it has hosts already, the VMs' `ram` or `storage` has no unit, they ask for a resource or
    /// a speed that the fleet does not give, or the fleet is empty or gives only some hosts' power.
    /// An error about the VMs has a [key](ReadError::key), and one about the fleet has none.
    pub fn with_fleet(mut self, hosts: &[FleetHost]) -> Result<Self, ReadError> {
        if let Some(own) = self.hosts.first() {
            return Err(ReadError {
                line: own.line,
                key: Some("hosts".into()),
                ..ReadError::new("there are hosts here and a fleet too; give one of them")
            });
        }
        check(hosts)?;
        self.settle_units();
        for (index, vm) in self.vms.iter().enumerate() {
            check_measures(vm).map_err(|cause| self.vm_error(index, cause))?;
        }
        let asks_speed = |vm: &Entry| vm.core_speed.is_some_and(|speed| speed.0 > 0.0);
        if self.vms.iter().any(asks_speed) {
            for host in hosts {
                host.speed("a VM asks for a `core_speed`")?;
            }
        }
        let cpu = self
            .vms
            .iter()
            .flat_map(|vm| &vm.cpu)
            .find(|cpu| !cpu.is_zero());
        let cpu_is_speed = cpu.is_some_and(|cpu| cpu.unit == "MIPS");
        let entries = hosts.iter().map(|host| host.entry(cpu_is_speed));
        self.hosts = entries.collect::<Result<_, _>>()?;
        Ok(self)
    }
}

impl Sample {
    /// The VMs that [`generate`](Self::generate) gives for this seed, on `hosts` converted to the
    /// sample's units. The paper's MB are MiB of memory, and millions of bytes of storage.
    ///
    /// # Errors
    ///
    /// If the sample has no units or needs a core speed that is unknown, there are too many VMs,
    /// or the fleet is empty or gives only some hosts' power.
    pub fn generate_on(
        self,
        hosts: &[FleetHost],
        vms: usize,
        seed: u64,
    ) -> Result<Instance, ReadError> {
        if matches!(self, Self::Vectors | Self::Triplets) {
            return Err(ReadError::new(
                "this sample has no units, so it cannot be put on a fleet; choose `catalogue`, \
                 `irregular`, `large` or `paper`",
            ));
        }
        check(hosts)?;
        sample::check_count(vms).map_err(ReadError::new)?;
        let converted = hosts.iter().map(|host| host.in_units_of(self));
        let converted: Vec<Host> = converted.collect::<Result<_, _>>()?;
        let vms = self.vms(vms, &mut Random::seed_from_u64(seed));
        let problem = Problem::new(converted, vms).map_err(ReadError::new)?;
        let problem = problem.with_objective(match hosts[0].power {
            Some(_) => Objective::Power,
            None => Objective::HostCount,
        });
        Ok(Instance {
            host_names: hosts.iter().map(|host| host.name.clone()).collect(),
            ..Instance::new(problem, STANDARD)
        })
    }
}

/// Refuses a fleet that is empty or too large, or whose power cannot be used.
fn check(hosts: &[FleetHost]) -> Result<(), ReadError> {
    if !(1..=Problem::MAX_COUNT).contains(&hosts.len()) {
        let (count, limit) = (hosts.len(), Problem::MAX_COUNT);
        let cause = format!("the fleet has {count} hosts; give 1 to {limit}");
        return Err(ReadError::new(cause));
    }
    let has_power = hosts.iter().any(|host| host.power.is_some());
    for host in hosts {
        let (Watts(idle), Watts(max)) = host.power.unwrap_or_default();
        if has_power && host.power.is_none() {
            return Err(host.error("has no power, though others do; give it to all or to none"));
        }
        if !(0.0 <= idle && idle <= max && max <= Problem::MAX_COST) {
            return Err(host.error(format!(
                "draws {idle} W idle and {max} W at full load; need 0 <= idle <= max <= 1e12"
            )));
        }
    }
    Ok(())
}

/// Refuses a VM whose needs cannot be compared with what a fleet gives.
fn check_measures(vm: &Entry) -> Result<(), String> {
    let measures: [(_, &[_], _); 3] = [
        (
            "cpu",
            &["", "MIPS"],
            "cores, or a speed such as `2500 MIPS`",
        ),
        ("ram", &["B"], "a size with its unit, such as `4 GiB`"),
        ("storage", &["B"], "a size with its unit, such as `40 GB`"),
    ];
    for (name, units, fix) in measures {
        if let Some(amount) = vm.amount(name)
            && !amount.is_zero()
            && !units.contains(&amount.unit.as_str())
        {
            let measure = amount.measure();
            return Err(format!(
                "`{name}` is {measure}, which cannot be compared with the fleet's; give {fix}"
            ));
        }
    }
    match vm.resources.iter().find(|(_, amount)| !amount.is_zero()) {
        Some((name, _)) => Err(format!(
            "a fleet has no `{name:.60}`; leave it out, or list the hosts beside the VMs"
        )),
        None => Ok(()),
    }
}
