//! The headings of each trace of requests.

use cloud_tables::{Field, Layout};

pub(super) const MEMORY: &[&str] = &[
    "memory",
    "mem",
    "ram",
    "memory_gib",
    "memory_gb",
    "memory_mib",
    "memory_mb",
    "mem_gib",
    "mem_gb",
    "mem_mib",
    "mem_mb",
    "ram_gib",
    "ram_gb",
    "ram_mb",
];
pub(super) const CORES: &[&str] = &["cores", "cpu", "cpus", "vcpus", "vcpu", "cpu_cores"];
pub(super) const GPUS: &[&str] = &["gpus", "gpu", "num_gpu", "num_gpus", "gpu_count"];
pub(super) const NUMA_NODES: Field = Field::defaulted("numa_nodes", &["numa"], &["numa"]);

const DEADLINE: Field = Field::defaulted("deadline", &["deadline_s", "due"], &["deadline"]);
const SLACK: Field = Field::defaulted("slack", &["slack_s"], &["slack"]).with_unit("s");
const INTERRUPTIBLE: Field =
    Field::defaulted("interruptible", &["preemptible"], &["interrupt", "preempt"]);

/// These fields, and those that a user may add to any trace.
macro_rules! fields {
    ($($field:expr),* $(,)?) => { &[$($field,)* NUMA_NODES, DEADLINE, SLACK, INTERRUPTIBLE] };
}

pub(super) const ALIBABA: &str = "Alibaba's pod list";
pub(super) const HUAWEI_EVENTS: &str = "Huawei's VM events";
pub(super) const HUAWEI_LIFETIMES: &str = "Huawei's VMs with lifetimes";
pub(super) const AZURE: &str = "Azure's VM table";
pub(super) const AZURE_BINNED: &str = "Azure's VMs with binned lifetimes";
pub(super) const PLAIN: &str = "a table of requests";

const AZURE_FIELDS: &[Field] = fields![
    Field::optional("name", &["vm id"]),
    Field::optional("arrival", &["vm created", "timestamp vm created"]),
    Field::optional("end", &["vm deleted", "timestamp vm deleted"]),
    Field::optional("cpu_use", &["avg cpu"]).with_unit("%"),
    Field::required(
        "cores",
        &[
            "vm core count",
            "vm core count bucket",
            "vm virtual core count",
            "vm virtual core count bucket",
        ],
    ),
    Field::required(
        "memory",
        &["vm memory", "vm memory bucket", "vm memory (gb) bucket"],
    )
    .with_unit("GiB"),
];

pub(super) const REQUESTS: &[Layout] = &[
    Layout::new(
        ALIBABA,
        fields![
            Field::optional("name", &[]),
            Field::required("cores", &["cpu_milli"]),
            Field::defaulted("memory", &["memory_mib"], &["mem"]).with_unit("MiB"),
            Field::required("gpus", &["num_gpu"]),
            Field::defaulted("gpu_milli", &[], &["milli"]),
            Field::defaulted("gpu_model", &["gpu_spec"], &["spec", "model"]),
            Field::defaulted("arrival", &["creation_time"], &["creat"]),
            Field::defaulted("end", &["deletion_time"], &["delet"]),
            Field::optional("start", &[]),
        ],
    )
    .with_marks(&["cpu_milli"]),
    Layout::new(
        HUAWEI_LIFETIMES,
        fields![
            Field::optional("name", &["vmid"]),
            Field::required("cores", &["cpu"]),
            Field::required("memory", &["mem"]).with_unit("GiB"),
            Field::optional("arrival", &["at"]),
            Field::optional("lifetime", &["lt"]),
        ],
    )
    .with_marks(&["at", "lt"]),
    Layout::new(
        HUAWEI_EVENTS,
        &[
            Field::required("name", &["vmid"]),
            Field::required("cores", &["cpu"]),
            Field::required("memory", &["memory", "mem"]).with_unit("GiB"),
            Field::required("arrival", &["time"]),
            Field::required("event", &["type"]),
            NUMA_NODES,
        ],
    )
    .with_marks(&["vmid", "time", "type"]),
    Layout::new(
        AZURE_BINNED,
        fields![
            Field::optional("arrival", &["arrival_s"]),
            Field::required("cores", &[]),
            Field::required("memory", &["memory_gb"]).with_unit("GiB"),
            Field::optional("lifetime", &["life_max_s"]),
            Field::optional("censored", &[]),
        ],
    )
    .with_marks(&["life_max_s"]),
    Layout::new(AZURE, AZURE_FIELDS).with_marks(&["subscription id"]),
    Layout::new(
        PLAIN,
        fields![
            Field::optional("name", &["name", "id", "request", "vm", "vmid", "pod"]),
            Field::defaulted("count", &["copies"], &["replica", "instances", "qty"]),
            Field::required("cores", CORES),
            Field::defaulted("memory", MEMORY, &["mem", "ram"]),
            Field::defaulted("gpus", GPUS, &["gpu"]),
            Field::defaulted("gpu_milli", &[], &["gpumilli", "gpushare", "gpufrac"]),
            Field::defaulted(
                "gpu_model",
                &["gpu_models", "gpu_type", "gpu_spec"],
                &["model"],
            ),
            Field::defaulted(
                "arrival",
                &[
                    "arrival",
                    "arrival_s",
                    "arrival_time",
                    "submit",
                    "submit_s",
                    "submit_time",
                    "created",
                ],
                &["arriv", "submi", "creat", "start", "begin", "time", "date"],
            ),
            Field::defaulted(
                "lifetime",
                &[
                    "lifetime",
                    "lifetime_s",
                    "lifetime_h",
                    "duration",
                    "duration_s",
                    "duration_h",
                    "runtime",
                    "runtime_s",
                ],
                &["life", "durat", "runtime", "length", "elapsed", "hours"],
            )
            .with_unit("s"),
            Field::defaulted(
                "end",
                &["end_s", "end_time", "departure", "departure_s", "deleted"],
                &["depart", "delet", "finish", "ended", "stop"],
            ),
            Field::optional("start", &["start_s", "start_time"]),
            Field::defaulted("cpu_use", &["cpu_usage", "utilization"], &["util", "usage"]),
        ],
    ),
    Layout::new(AZURE, AZURE_FIELDS).with_header(&[
        "vmid",
        "subscriptionid",
        "deploymentid",
        "vmcreated",
        "vmdeleted",
        "maxcpu",
        "avgcpu",
        "p95maxcpu",
        "vmcategory",
        "vmcorecount",
        "vmmemory",
    ]),
];
