//! The sizes of VMs, as scenarios describe them.

use cloud_types::{Bytes, Mips, VmSpec};
use cloudlab_core::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A size of VM.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "VmSize")]
pub(crate) struct VmType {
    /// Its virtual cores.
    #[serde(default = "one")]
    cores: u32,
    /// The speed of each at full use. A host's cores must be at least as fast.
    core_speed: Mips,
    /// Its memory.
    memory: Bytes,
    /// Its disk.
    #[serde(default)]
    disk: Bytes,
}

fn one() -> u32 {
    1
}

impl VmType {
    /// The sizes that `vm_types` lists.
    pub(crate) fn to_specs(types: &[Self]) -> Result<Vec<VmSpec>, Error> {
        if types.is_empty() {
            return Err(Error::setting("vm_types", "give at least one type of VM"));
        }
        let spec = |(index, kind): (usize, &Self)| {
            if kind.cores == 0 || kind.core_speed <= Mips::ZERO {
                let cause = "a VM needs at least one core, with a speed above 0";
                return Err(Error::setting(format!("vm_types[{index}]"), cause));
            }
            Ok(VmSpec::new(kind.cores, kind.core_speed, kind.memory).with_disk(kind.disk))
        };
        types.iter().enumerate().map(spec).collect()
    }
}

impl From<VmSpec> for VmType {
    fn from(spec: VmSpec) -> Self {
        Self {
            cores: spec.cores,
            core_speed: spec.core_speed,
            memory: spec.memory,
            disk: spec.disk,
        }
    }
}
