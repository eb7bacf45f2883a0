//! Exports of RVTools, Proxmox and Kubernetes, as estates.
#![cfg(feature = "readers")]

use capacity_plan::read::{Import, ImportOptions, Inventory, List, ReadError, Unplaced};
use capacity_plan::{HostState, Mobility, Vm};
use serde_json::{Value, json};

const V_HOST: &str = "\
Host,Datacenter,Cluster,in Maintenance Mode,# CPU,Cores per CPU,# Memory,# VMs
esx1.lab.test,north,prod,False,2,8,\"65,536\",1
esx2.lab.test,south,prod,True,2,8,\"65,536\",0
esx3.lab.test,south,,False,1,4,\"16,384\",3
";

fn read(text: &str, list: Option<List>) -> Result<Inventory, ReadError> {
    Inventory::read(
        "file".as_ref(),
        text.as_bytes(),
        list,
        &[],
        &Default::default(),
    )
}

fn rvtools(rows: &str, options: &ImportOptions) -> Result<Import, ReadError> {
    let header = "VM,Powerstate,Template,CPUs,Memory,Cluster rule(s),Cluster rule name(s),Host\n";
    let vms = read(&format!("{header}{rows}"), Some(List::Vms))?;
    read(V_HOST, Some(List::Hosts))?.with(vms).import(options)
}

#[test]
fn rvtools_gives_clusters_maintenance_and_rules() {
    let rows = "a,poweredOn,False,2,\"4,096\",\"Anti Affinity, Affinity\",\"dc, app\",ESX1\n\
                t,poweredOff,True,2,512,,,esx2.lab.test\n";
    let import = rvtools(rows, &ImportOptions::default()).unwrap();
    let estate = &import.estate;
    assert_eq!(
        estate.clusters(),
        ["north/prod", "south/prod", "esx3.lab.test alone"]
    );
    assert_eq!(estate.hosts[0].capacity, [16.0, 65536.0]);
    assert_eq!(estate.hosts[1].state, HostState::Maintenance);
    let [vm] = &estate.vms[..] else {
        panic!("{:?}", estate.vms)
    };
    assert_eq!((vm.host, &vm.demand[..]), (Some(0), &[2.0, 4096.0][..]));
    assert_eq!(
        (&vm.anti_affinity[..], &vm.affinity[..]),
        (&["dc".to_owned()][..], &["app".to_owned()][..])
    );
    let notes = import.notes.join("\n");
    assert!(
        notes.contains("templates (1)") && notes.contains("counts 3 and has 0"),
        "{notes}"
    );
}

#[test]
fn headings_may_start_with_their_tab() {
    let hosts = "vHostName,vHostNumCpu,vHostCoresPerCPU,vHostMemorySize\nh,2,6,8192\n";
    let vms = "vInfoVMName,vInfoPowerstate,vInfoCPUs,vInfoMemory,vInfoHost\na,poweredOn,2,1024,h\n";
    let both = read(hosts, None).unwrap().with(read(vms, None).unwrap());
    let estate = both.import(&ImportOptions::default()).unwrap().estate;
    assert_eq!(estate.hosts[0].capacity, [12.0, 8192.0]);
    assert_eq!(estate.vms, [Vm::new("a", [2.0, 1024.0], Some(0))]);
}

#[test]
fn what_does_not_agree_is_named_and_can_be_settled() {
    let rows = "a,poweredOn,False,2,1024,,,old-esx1\nb,poweredOn,False,0,0,,,esx1\n\
                c,poweredOn,False,2,1024,,,esx1.other.test\nd,poweredOff,False,,,,,gone\n";
    let mut options = ImportOptions::default();
    let refusal = rvtools(rows, &options).unwrap_err().to_string();
    for part in [
        "`a` (line 2)",
        "`b` (line 3)",
        "`c` (line 4)",
        "--host-alias 'old-*=*'",
    ] {
        assert!(refusal.contains(part), "{refusal}");
    }
    assert!(!refusal.contains("gone"), "{refusal}");

    options.host_aliases.push("old-*=*".parse().unwrap());
    options.unsized_vms = "1,2GiB".parse().unwrap();
    options.unplaced = Unplaced::Place;
    assert!(
        rvtools(rows, &options)
            .unwrap_err()
            .cause()
            .contains("nor a cluster")
    );
    options.unplaced = Unplaced::Skip;
    let import = rvtools(rows, &options).unwrap();
    let vms = [
        Vm::new("a", [2.0, 1024.0], Some(0)),
        Vm::new("b", [1.0, 2048.0], Some(0)),
    ];
    assert_eq!(import.estate.vms, vms);
    assert!(
        import
            .notes
            .iter()
            .any(|note| note.contains("no known host: 1 VM, `c`"))
    );
}

#[test]
fn proxmox_counts_guests_and_no_pools() {
    let guest = |id: u32, status: &str, template: u32| {
        json!({"type": "qemu", "id": format!("qemu/{id}"), "vmid": id, "name": "app", "node": "a",
               "status": status, "template": template, "maxcpu": 2, "maxmem": 1 << 30})
    };
    let rows = json!([
        {"type": "pool", "id": "/pool/p", "maxcpu": 64, "maxmem": 1 << 30},
        {"type": "node", "node": "a", "status": "online", "maxcpu": 8, "maxmem": 1_u64 << 34},
        {"type": "node", "node": "b", "status": "online", "hastate": "maintenance", "maxcpu": 8, "maxmem": 1_u64 << 34},
        {"type": "node", "node": "c", "status": "offline"},
        guest(100, "running", 0), guest(101, "paused", 0), guest(102, "stopped", 0), guest(103, "stopped", 1),
    ]);
    for text in [rows.to_string(), json!({"data": rows}).to_string()] {
        let import = read(&text, None).unwrap().import(&ImportOptions::default());
        let estate = import.unwrap().estate;
        let states: Vec<_> = estate.hosts.iter().map(|host| host.state).collect();
        assert_eq!(states, [HostState::On, HostState::Maintenance]);
        let vm = |name| Vm::new(name, [2.0, 1024.0], Some(0));
        assert_eq!(estate.vms, [vm("app (100)"), vm("app (101)")]);
    }
}

fn node(name: &str, zone: &str, spec: Value) -> Value {
    json!({"kind": "Node", "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "zone": zone}},
           "spec": spec, "status": {"capacity": {"cpu": "9"}, "allocatable": {"cpu": "7500m", "memory": "16Gi", "pods": "110"}}})
}

/// Its label `app` is the first letter of its name.
fn pod(name: &str, node: &str, mut spec: Value) -> Value {
    spec["nodeName"] = node.into();
    json!({"kind": "Pod", "metadata": {"name": name, "namespace": "ns", "labels": {"app": name[..1]},
           "ownerReferences": [{"kind": if name.starts_with('d') { "DaemonSet" } else { "ReplicaSet" }}]},
           "spec": spec, "status": {"phase": if node.is_empty() { "Pending" } else { "Running" }}})
}

/// Node 2 is tainted, and node 3 is cordoned.
fn cluster(pods: impl IntoIterator<Item = Value>) -> Import {
    let taint = json!({"taints": [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]});
    let nodes = [
        node("n0", "a", json!({})),
        node("n1", "b", json!({})),
        node("n2", "a", taint),
        node("n3", "b", json!({"unschedulable": true})),
    ];
    let items = Vec::from_iter(nodes.into_iter().chain(pods));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    let inventory = read(&list.to_string(), None).unwrap();
    inventory.import(&ImportOptions::default()).unwrap()
}

fn allowed(import: &Import) -> Vec<Vec<usize>> {
    let of = |vm: &Vm| {
        vm.allowed_hosts
            .as_deref()
            .unwrap_or(&[0, 1, 2, 3])
            .to_vec()
    };
    import.estate.vms.iter().map(of).collect()
}

fn required(kind: &str, app: &str, topology: &str) -> Value {
    let term = json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology});
    json!({"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}})
}

/// Running, the pod asks for 1 + 0.5 cores. Starting, it asks for 2 before the sidecar and 1.75 + 0.5
/// after it. Overhead is added to the greatest.
#[test]
fn a_pod_needs_its_busiest_phase_and_its_overhead() {
    let asks = |cpu: &str, memory: &str| json!({"resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": {"cpu": "7"}}});
    let mut sidecar = asks("500m", "1Gi");
    sidecar["restartPolicy"] = "Always".into();
    let spec = json!({"containers": [asks("1", "2Gi")], "overhead": {"cpu": "250m"},
                      "initContainers": [asks("2", "1e6"), sidecar, asks("1.75", "1Mi")]});
    let mut finished = pod("f", "n0", json!({}));
    finished["status"]["phase"] = "Succeeded".into();
    let estate = cluster([pod("a", "n0", spec), pod("d", "n1", json!({})), finished]).estate;
    assert_eq!(estate.resources, ["cpu", "ram (MiB)", "pods"]);
    assert_eq!(estate.hosts[0].capacity, [7.5, 16384.0, 110.0]);
    assert_eq!(estate.hosts[3].state, HostState::Cordoned);
    assert_eq!(estate.vms[0].demand, [2.5, 3072.0, 1.0]);
    assert_eq!(
        (estate.vms.len(), estate.vms[1].mobility),
        (2, Mobility::Daemon)
    );
}

#[test]
fn taints_and_selectors_limit_where_a_pod_may_go() {
    let term = json!({"matchExpressions": [{"key": "zone", "operator": "NotIn", "values": ["a"]}]});
    let terms =
        json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}});
    let import = cluster([
        pod("a", "n0", json!({})),
        pod(
            "b",
            "n0",
            json!({"tolerations": [{"key": "gpu", "operator": "Exists"}], "nodeSelector": {"zone": "a"}}),
        ),
        pod("c", "n2", json!({"affinity": {"nodeAffinity": terms}})),
        pod("p", "", json!({})),
        pod("q", "", json!({"nodeSelector": {"zone": "none"}})),
    ]);
    assert_eq!(
        allowed(&import),
        [&[0, 1, 3][..], &[0, 2], &[1, 2, 3], &[0, 1, 3]]
    );
    assert_eq!(import.estate.vms[3].host, None);
    assert!(
        import
            .notes
            .iter()
            .any(|note| note.contains("even when empty: ns/q"))
    );
}

#[test]
fn rules_between_pods_bind_only_the_pairs_that_they_mean() {
    let host = "kubernetes.io/hostname";
    let port = json!({"containers": [{"ports": [{"hostPort": 80}]}]});
    let import = cluster([
        pod("w1", "n0", required("podAntiAffinity", "w", host)),
        pod("w2", "n1", required("podAntiAffinity", "w", host)),
        pod("x1", "n0", required("podAntiAffinity", "y", host)),
        pod("y1", "n1", json!({})),
        pod("y2", "n1", json!({})),
        pod("c", "n1", required("podAffinity", "w", host)),
        pod("z1", "n0", required("podAntiAffinity", "z", "zone")),
        pod("z2", "", required("podAntiAffinity", "z", "zone")),
        pod("p", "n0", port.clone()),
        pod("d", "n1", port),
    ]);
    let vms = &import.estate.vms;
    let pairs = |groups: fn(&Vm) -> &Vec<String>| {
        let all = (0..vms.len()).flat_map(|a| (a + 1..vms.len()).map(move |b| (a, b)));
        Vec::from_iter(
            all.filter(|&(a, b)| groups(&vms[a]).iter().any(|g| groups(&vms[b]).contains(g))),
        )
    };
    assert_eq!(pairs(|vm| &vm.anti_affinity), [(0, 1), (2, 3), (2, 4)]);
    assert_eq!(pairs(|vm| &vm.affinity), [(1, 5)]);
    assert_eq!(allowed(&import)[6..9], [&[0][..], &[1, 3], &[0, 3]]);
}

#[test]
fn a_fault_in_kubernetes_objects_says_what_to_do() {
    let cause = |text: &str| {
        read(text, None)
            .and_then(|all| all.import(&Default::default()))
            .unwrap_err()
    };
    assert!(
        cause("apiVersion: v1\nitems: []\n")
            .cause()
            .contains("-o json")
    );
    let pods = json!({"apiVersion": "v1", "kind": "PodList", "items": [pod("a", "n0", json!({}))]});
    assert!(cause(&pods.to_string()).cause().contains("no nodes"));
    let bad = pod("a", "n0", json!({"overhead": {"cpu": "lots"}}));
    let error = cause(&format!("{{\"apiVersion\": \"v1\",\n\"items\": [{bad}]}}"));
    assert!(
        error.line() == Some(2) && error.cause().contains("`lots`"),
        "{error}"
    );
}

#[test]
fn kubernetes_objects_may_give_their_kind_last() {
    let status = json!({"allocatable": {"cpu": "4", "memory": "1Gi"}, "note": "x".repeat(100_000)});
    let node = json!({"status": status, "metadata": {"name": "n0"}});
    let text = format!(r#"{{"items": [{node}], "apiVersion": "v1", "kind": "NodeList"}}"#);
    assert!(read(&text, Some(List::Hosts)).unwrap().has_hosts());
}
