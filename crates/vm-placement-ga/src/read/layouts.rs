//! The headings of tables of hosts and VMs.

use cloud_tables::{Field, Layout};

use super::List;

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

const VMS: &[Layout] = &[
    // Its `Disks` is a number of them, and they are on shared storage.
    Layout::new(
        "RVTools' vInfo",
        &[
            VM_NAME,
            COUNT,
            CPU,
            MEMORY.with_unit("MiB"),
            Field::optional("disk", DISK_NAMES),
            Field::optional("gpu", &[]),
            Field::defaulted("group", &[], &["group", "affinity", "rule name"]),
            HOST,
            STATE,
            TEMPLATE,
            CLUSTER,
        ],
    )
    .with_marks(&["Powerstate", "CPUs", "Memory"]),
    Layout::new(
        "a list of VMs",
        &[
            VM_NAME, COUNT, CPU, MEMORY, DISK, GPU, CORE_SPEED, GROUP, HOST, STATE, TEMPLATE,
            CLUSTER,
        ],
    ),
];

/// A resource that the VMs ask for and the hosts lack is an error, so none has a default here.
const HOSTS: &[Layout] = &[
    Layout::new(
        "RVTools' vHost",
        &[
            HOST_NAME,
            HOST_COUNT,
            Field::required("sockets", &["# CPU", "Num CPU", "CPUs"]),
            Field::required("cores_per_socket", &["Cores per CPU"]),
            Field::optional("memory", &["memory", "Memory Size", "ram"]).with_unit("MiB"),
            Field::optional("disk", DISK_NAMES),
            Field::optional("gpu", &["gpu", "gpus"]),
            Field::optional("maintenance", &["in Maintenance Mode"]),
            CORE_SPEED,
            IDLE_W,
            MAX_W,
            SERVER,
            EXTRA_COST,
            CLUSTER,
        ],
    )
    .with_marks(&["Cores per CPU"]),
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
