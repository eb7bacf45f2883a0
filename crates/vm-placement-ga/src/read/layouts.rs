//! The headings of tables of hosts and VMs.

use cloud_tables::{Field, Layout};

use super::names::folded;
use super::{List, ReadError};

/// These names, each alone and with a unit as its ending.
macro_rules! sized {
    ($($name:literal),*) => {
        &[$(
            $name,
            concat!($name, "_mb"), concat!($name, "_mib"),
            concat!($name, "_gb"), concat!($name, "_gib"),
            concat!($name, "_tb"), concat!($name, "_tib"),
        )*]
    };
}

const MEMORY_NAMES: &[&str] = sized!("ram", "memory", "mem");
const DISK_NAMES: &[&str] = sized!("storage", "disk");

const CPU: Field = Field::required("cpu", &["cpu", "cpus", "vcpu", "vcpus", "mips", "cores"]);
const COUNT: Field = Field::defaulted(
    "count",
    &["count", "copies", "quantity"],
    &["replica", "instances", "qty"],
);
const CORE_SPEED: Field = Field::optional("core_speed", &[]);
const CLUSTER: Field = Field::optional("cluster", &[]);

const VM_NAME: Field = Field::optional("name", &["name", "vm", "id"]);
const MEMORY: Field = Field::defaulted("memory", MEMORY_NAMES, &["mem", "ram"]);
const DISK: Field = Field::defaulted("disk", DISK_NAMES, &["disk", "storage"]);
const GPU: Field = Field::defaulted("gpu", &["gpu", "gpus"], &["gpu"]);
const GROUP: Field = Field::defaulted("group", &[], &["group", "affinity", "rule"]);
const HOST: Field = Field::defaulted("host", &["host", "node"], &["host", "node", "hypervisor"]);
const STATE: Field = Field::defaulted(
    "state",
    &["state", "Powerstate", "status"],
    &["powerstate", "powerstatus", "powered"],
);
const TEMPLATE: Field = Field::optional("template", &["is template"]);

const HOST_NAME: Field = Field::optional("name", &["name", "host", "hostname", "node", "id"]);
const HOST_COUNT: Field = Field::defaulted("hosts", &["count", "copies", "quantity"], &["qty"]);
const IDLE_W: Field = Field::defaulted("idle_w", &["idle_w", "idle", "idle_power"], &["idle"]);
const MAX_W: Field = Field::defaulted("max_w", &["max_w", "max", "max_power", "peak_w"], &["watt"]);
const SERVER: Field = Field::optional("server", &[]);
const EXTRA_COST: Field = Field::optional("extra_cost", &[]);

const AFFINITY: Field = Field::optional("affinity", &["affinity", "together"]);
const PINNED: Field = Field::optional("pinned", &["pinned", "pin"]);
const MAINTENANCE: Field = Field::optional(
    "maintenance",
    &[
        "in Maintenance Mode",
        "maintenance",
        "vHostinMaintenanceMode",
    ],
);

/// Its `Disks` is a number of them, and they are on shared storage. Some versions of RVTools start
/// each heading with the name of its tab.
const V_INFO: &[Field] = &[
    Field::optional("name", &["VM", "name", "vInfoVMName", "id", "VM ID"]),
    COUNT,
    Field::required("cpu", &["CPUs", "vInfoCPUs"]),
    Field::defaulted("memory", &["Memory", "vInfoMemory"], &["mem"]).with_unit("MiB"),
    Field::optional("disk", DISK_NAMES),
    Field::optional("gpu", &[]),
    Field::defaulted("group", &[], &["group", "antiaffinity"]),
    Field::defaulted("host", &["Host", "node", "vInfoHost"], &["host", "node"]),
    Field::optional("state", &["Powerstate", "vInfoPowerstate"]),
    Field::optional("template", &["is template", "vInfoTemplate"]),
    Field::optional("placeholder", &["SRM Placeholder", "vInfoSRMPlaceholder"]),
    Field::optional("cluster", &["vInfoCluster"]),
    Field::optional("datacenter", &["vInfoDatacenter"]),
    Field::optional("rules", &["Cluster rule(s)", "vInfoClusterRule"]),
    Field::defaulted(
        "rule_names",
        &["Cluster rule name(s)", "vInfoClusterRuleName"],
        &["rule name"],
    ),
    AFFINITY,
    PINNED,
];

const V_HOST: &[Field] = &[
    Field::optional("name", &["name", "Host", "hostname", "vHostName"]),
    HOST_COUNT,
    Field::required("sockets", &["# CPU", "Num CPU", "CPUs", "vHostNumCpu"]),
    Field::required("cores_per_socket", &["Cores per CPU", "vHostCoresPerCPU"]),
    Field::optional(
        "memory",
        &["memory", "Memory Size", "ram", "vHostMemorySize"],
    )
    .with_unit("MiB"),
    Field::optional("disk", DISK_NAMES),
    Field::optional("gpu", &["gpu", "gpus"]),
    MAINTENANCE,
    CORE_SPEED,
    IDLE_W,
    MAX_W,
    SERVER,
    EXTRA_COST,
    Field::optional("cluster", &["vHostCluster"]),
    Field::optional("datacenter", &["vHostDatacenter"]),
];

const VMS: &[Layout] = &[
    Layout::new("RVTools' vInfo", V_INFO).with_marks(&["Powerstate", "CPUs", "Memory"]),
    Layout::new("RVTools' vInfo", V_INFO).with_marks(&["vInfoPowerstate", "vInfoCPUs"]),
    Layout::new(
        "a list of VMs",
        &[
            VM_NAME, COUNT, CPU, MEMORY, DISK, GPU, CORE_SPEED, GROUP, HOST, STATE, TEMPLATE,
            CLUSTER, AFFINITY, PINNED,
        ],
    ),
];

/// Whether a missing resource matters depends on the VMs, so none has a default here.
const HOSTS: &[Layout] = &[
    Layout::new("RVTools' vHost", V_HOST).with_marks(&["Cores per CPU"]),
    Layout::new("RVTools' vHost", V_HOST).with_marks(&["vHostCoresPerCPU"]),
    Layout::new(
        "a list of hosts",
        &[
            HOST_NAME,
            HOST_COUNT,
            CPU,
            Field::optional("memory", MEMORY_NAMES),
            Field::optional("disk", DISK_NAMES),
            Field::optional("gpu", &["gpu", "gpus"]),
            CORE_SPEED,
            IDLE_W,
            MAX_W,
            SERVER,
            EXTRA_COST,
            CLUSTER,
            MAINTENANCE,
        ],
    ),
];

const BOTH: &[Layout] = &[Layout::new(
    "a list of hosts and VMs",
    &[
        Field::optional("kind", &["kind", "type"]),
        VM_NAME,
        COUNT,
        CPU,
        MEMORY,
        DISK,
        GPU,
        CORE_SPEED,
        IDLE_W,
        MAX_W,
        SERVER,
        EXTRA_COST,
        GROUP,
        HOST,
        STATE,
        TEMPLATE,
        CLUSTER,
        AFFINITY,
        PINNED,
        MAINTENANCE,
    ],
)];

pub(super) const PLACEMENT: &[Layout] = &[Layout::new(
    "a placement",
    &[
        Field::required("vm", &["vm", "name"]),
        Field::required("host", &["host", "node"]),
        Field::optional("vm_name", &[]),
        Field::optional("host_name", &[]),
    ],
)];

/// The layouts of a table that holds this list, or both.
pub(super) fn of(list: Option<List>) -> &'static [Layout] {
    match list {
        Some(List::Hosts) => HOSTS,
        Some(List::Vms) => VMS,
        None => BOTH,
    }
}

/// Checks that a `resource` which no host gives may be taken to be unlimited.
///
/// # Errors
///
/// If one of the hosts' `unread_columns` could hold it.
pub fn check_unlimited(resource: &str, unread_columns: &[String]) -> Result<(), ReadError> {
    let (field, stems) = match resource {
        "ram" => ("memory", ["mem", "ram"]),
        "storage" => ("disk", ["disk", "storage"]),
        other => (other, [other; 2]),
    };
    let could_hold = |heading: &&String| stems.iter().any(|stem| folded(heading).contains(stem));
    match unread_columns.iter().find(could_hold) {
        None => Ok(()),
        Some(heading) => Err(ReadError::new(format!(
            "no host has `{resource}`, but `{heading:.60}` could hold it; read it with \
             `--column '{field}={heading:.60}'`, or leave it out with `--column '{heading:.60}='`"
        ))),
    }
}
