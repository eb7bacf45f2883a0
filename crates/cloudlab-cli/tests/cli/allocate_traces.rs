//! `cloudlab allocate` and `cloudlab inspect` on the layouts of the published traces.

use crate::sandbox::{Sandbox, metric};

const NODES: &str =
    "sn,cpu_milli,memory_mib,gpu,model\nt4,16000,65536,1,T4\nv100,16000,65536,1,V100\n";
const PODS: &str = "\
name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
a,4000,8192,1,300,V100,LS,Running,0,50,0
b,4000,8192,1,300,,LS,Running,10,40,12
c,4000,8192,1,1000,,LS,Running,60,90,60
";
const EVENTS: &str = "\
vmid,cpu,memory,time,type
0,32,8,0,0
1,32,8,0,0
2,12,8,5,0
3,12,24,6,0
2,12,8,15,1
3,12,24,16,1
0,32,8,100,1
1,32,8,100,1
";
const AZURE: &str = "\
Vq+1,s,d,300,900,80.5,50,61.2,Interactive,16,112
x/Q2,s,d,0,600,12.5,25,9.1,Unknown,>24,>64
";

#[test]
fn alibabas_pods_follow_their_times_or_stay() {
    let sandbox = Sandbox::new();
    sandbox.write("nodes.csv", NODES).write("pods.csv", PODS);
    let command = "allocate pods.csv --host-list nodes.csv --policy first-fit,gpu-packing";
    let timed = sandbox.json(command);
    assert_eq!(metric(&timed, "first-fit", "rejected"), 0.0);
    assert_eq!(metric(&timed, "first-fit", "makespan_s"), 90.0);
    let staying = sandbox.json(&format!("{command} --column arrival="));
    assert_eq!(metric(&staying, "first-fit", "rejected"), 1.0);
    assert_eq!(metric(&staying, "gpu-packing", "gpu_allocation"), 0.8);
    sandbox.refuses(
        "allocate pods.csv --host-list pods.csv",
        &["pods.csv", "list of pods"],
    );
}

#[test]
fn the_typical_requests_can_come_from_another_file() {
    let sandbox = Sandbox::new();
    sandbox.write("nodes.csv", NODES);
    sandbox.write("pods.csv", "cores,gpus\n1,0.3\n1,0.3\n");
    sandbox.write("typical.csv", "cores,gpus\n1,0.7\n");
    let command = "allocate pods.csv --host-list nodes.csv --policy fgd";
    let hosts_used = |more| {
        metric(
            &sandbox.json(&format!("{command} {more}")),
            "fgd",
            "peak_hosts_used",
        )
    };
    assert_eq!(hosts_used(""), 1.0);
    assert_eq!(hosts_used("--set typical_requests=typical.csv"), 2.0);
}

#[test]
fn a_large_vm_of_huaweis_is_split_over_both_numa_nodes() {
    // Each NUMA node has 8 cores left, so only a VM that is split fits before 100 s.
    let sandbox = Sandbox::new();
    sandbox.write("events.csv", EVENTS);
    let command = "allocate events.csv --hosts 1 --policy first-fit";
    let value = |more, key| {
        metric(
            &sandbox.json(&format!("{command} {more}")),
            "first-fit",
            key,
        )
    };
    assert_eq!(value("", "rejected"), 1.0);
    assert_eq!(value("--set split_above=32GiB", "rejected"), 2.0);
    assert_eq!(value("--when-full overtake", "total_wait_s"), 95.0);
    assert_eq!(value("--when-full wait", "total_wait_s"), 189.0);
}

#[test]
fn azures_table_needs_no_header_and_gives_the_load() {
    let sandbox = Sandbox::new();
    sandbox.write("vmtable.csv", AZURE);
    let power = "--set 'host.power=linear:idle=0 W:peak=64000 W'";
    let results = sandbox.json(&format!(
        "allocate vmtable.csv --hosts 1 --policy best-fit {power}"
    ));
    // Half of 16 cores and a quarter of 30, at a kilowatt each.
    assert!((metric(&results, "best-fit", "peak_power_kw") - 15.5).abs() < 1e-9);
}

#[test]
fn inspect_knows_each_layout() {
    for (text, content, layout) in [
        (PODS, "requests", "Alibaba's pod list"),
        (NODES, "nodes", "Alibaba's node list"),
        (EVENTS, "requests", "Huawei's VM events"),
        (AZURE, "requests", "Azure's VM table"),
        (
            "vmid,cpu,mem,at,lt\n0,4,16,0.0,194.0\n",
            "requests",
            "Huawei's VMs with lifetimes",
        ),
        (
            "arrival,lifetime,cores,gpus\n0,60,1,0.5\n",
            "requests",
            "a table of requests",
        ),
        (
            "name,cores,memory (GiB),numa_nodes\nh,8,32,2\n",
            "nodes",
            "a list of hosts",
        ),
    ] {
        let results = Sandbox::new().write("file", text).json("inspect file");
        let metrics = &results["runs"][0]["metrics"];
        let told = ["content", "layout", "usable"].map(|key| &metrics[key]);
        assert_eq!(told, [content, layout, "yes"]);
    }
    let results = Sandbox::new().write("file", EVENTS).json("inspect file");
    let metrics = &results["runs"][0]["metrics"];
    assert_eq!(
        [&metrics["requests"], &metrics["cores"]].map(|n| n.as_f64()),
        [Some(4.0), Some(88.0)]
    );
}
