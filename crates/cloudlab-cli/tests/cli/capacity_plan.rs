//! `cloudlab place` on an inventory: audits, rules, drains, growth and measured load.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, metric};

/// 72 GiB are free on b and c, but neither has room for `erp`.
const HOSTS: &str = "name,cpu,RAM (GiB)\na,16,64\nb,16,64\nc,16,64\n";
const VMS: &str = "name,cpu,RAM (GiB),host\nerp,8,40,a\nmail,8,28,b\nwiki,4,28,c\n";
const TABLES: &str = "place vms.csv --host-list hosts.csv";
const V_HOST: &str = "\
Host,Cluster,in Maintenance Mode,# CPU,Cores per CPU,# Memory,Model
e1,east,False,1,4,32768,R650
e2,east,False,1,4,32768,R650
e3,east,False,1,4,32768,R650
e4,east,True,1,4,32768,R650
w1,west,False,1,4,32768,R750
";
const V_INFO: &str = "\
VM,Powerstate,CPUs,Memory,Cluster rule(s),Cluster rule name(s),Cluster,Host
dc1,poweredOn,6,2048,Anti Affinity,DCs,east,e1
dc2,poweredOn,1,2048,Anti Affinity,DCs,east,e2
app,poweredOn,1,2048,,,east,e4
old,poweredOff,1,2048,,,east,e3
edge,poweredOn,1,2048,,,west,w1
";
const V_CLUSTER: &str = "Name,HA enabled,Failover Level\neast,True,1\nwest,False,1\n";

fn with_tables(hosts: &str, vms: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", hosts).write("vms.csv", vms);
    sandbox
}

fn with_tabs() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut book = Workbook::new();
    for (tab, text) in [
        ("vInfo", V_INFO),
        ("vCPU", V_INFO),
        ("vHost", V_HOST),
        ("vCluster", V_CLUSTER),
    ] {
        sandbox.write(&format!("tabs/RVTools_tab{tab}.csv"), text);
        let sheet = book.add_worksheet().set_name(tab).unwrap();
        for (row, line) in (0..).zip(text.lines()) {
            sheet.write_row(row, 0, line.split(',')).unwrap();
        }
    }
    book.save(sandbox.path("export.xlsx")).unwrap();
    sandbox
}

fn of<const N: usize>(results: &Value, keys: [&str; N]) -> [f64; N] {
    keys.map(|key| metric(results, "place", key))
}

#[test]
fn the_audit_packs_and_a_spare_takes_a_move() {
    let sandbox = with_tables(HOSTS, VMS);
    assert_eq!(
        of(
            &sandbox.json(TABLES),
            ["unprotected_hosts_before", "hosts_used"]
        ),
        [1.0, 2.0]
    );
    let command = format!("{TABLES} --spare 1 --objective moves");
    let results = sandbox.json(&command);
    assert_eq!(
        of(&results, ["hosts_used", "migrations", "unprotected_hosts"]),
        [3.0, 1.0, 0.0]
    );
    let text = sandbox.run(&command);
    let sentence = text.lines().next().unwrap();
    assert!(
        sentence.contains("1 move")
            && sentence.contains("N+1")
            && sentence.contains("failure of a ")
    );
    let places = ["Hosts before and after", "\nMoves\n", "can take erp"]
        .map(|part| text.find(part).unwrap());
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn an_impossible_spare_is_explained_with_the_audit() {
    let sandbox = with_tables(HOSTS, VMS);
    let command = format!("{TABLES} --spare 2");
    sandbox.refuses(
        &command,
        &[
            "N+2 is impossible",
            "the VMs need",
            "failure of a ",
            "--spare-where-possible",
        ],
    );
    let results = sandbox.json(&format!("{command} --spare-where-possible"));
    assert_eq!(
        of(&results, ["clusters_short_of_spares", "unprotected_hosts"]),
        [1.0, 0.0]
    );
}

#[test]
fn each_rule_is_a_flag() {
    let sandbox = with_tables(
        HOSTS,
        "name,cpu,RAM (GiB),host\nx,10,20,a\ny,10,20,b\nz,10,20,c\n",
    );
    for (flags, hosts) in [
        ("--cpu-overcommit 1", 3.0),
        ("--cpu-overcommit 2", 1.0),
        ("--cpu-overcommit 2 --headroom 10%", 2.0),
        ("--cpu-overcommit 2 --memory-overcommit 0.5", 3.0),
        ("--cpu-overcommit 2 --apart x,y", 2.0),
        ("--cpu-overcommit 2 --apart '*'", 3.0),
        ("--cpu-overcommit 2 --pin x,z", 2.0),
        ("--cpu-overcommit 2 --together x,y --objective moves", 2.0),
        ("--cpu-overcommit 2 --maintenance a --objective moves", 2.0),
        ("--cpu-overcommit 2 --drain a", 2.0),
    ] {
        assert_eq!(
            of(&sandbox.json(&format!("{TABLES} {flags}")), ["hosts_used"]),
            [hosts],
            "{flags}"
        );
    }
    for (flags, cause) in [
        ("--drain d", "unknown host `d`"),
        ("--drain a", "the VMs"),
        ("--cpu-overcommit 2 --drain a --pin x", "pinned"),
        ("--headroom 10", "under 1"),
        ("--cpu-overcommit inf", "cpu_overcommit"),
        ("--apart x", "one VM"),
        ("--spare 1 --method best-fit", "hybrid"),
        ("--cluster-spare east=1", "unknown cluster"),
        ("--percentile 90", "usage"),
    ] {
        sandbox.refuses(&format!("{TABLES} {flags}"), &[cause]);
    }
}

#[test]
fn each_rule_is_a_column_too() {
    let hosts =
        "name,cluster,cpu,maintenance\na,east,8,no\nb,east,8,no\nc,east,8,yes\nd,west,8,no\n";
    let vms = "name,cpu,group,affinity,pinned,host,disk\n\
               p,1,g;h,,yes,b,9\nq,1,h,t,,c,9\nr,1,,t,,b,9\ns,1,,,,d,9\n";
    let sandbox = with_tables(hosts, vms);
    let text = sandbox.run(&format!("{TABLES} --out out"));
    assert!(text.contains("No host gives `storage`"), "{text}");
    let placement = sandbox.read("out/place/placement.csv");
    assert!(
        placement.ends_with("0,1,p,b\n1,0,q,a\n2,0,r,a\n3,3,s,d\n"),
        "{placement}"
    );
}

/// `x` and `y` must change places, and only `c` has room for one of them meanwhile.
#[test]
fn a_swap_takes_a_temporary_move() {
    let hosts = "name,cpu,ram\na,10,10\nb,10,10\nc,6,6\n";
    let vms = "name,cpu,ram,group,pinned,host\n\
               p,4,4,g,yes,a\nx,6,6,g;k,,a\nq,4,4,h,yes,b\ny,6,6,h;m,,b\n";
    let sandbox = with_tables(hosts, vms);
    let results = sandbox.json(&format!("{TABLES} --out out"));
    assert_eq!(
        of(
            &results,
            ["hosts_used", "migrations", "moves", "broken_rules_before"]
        ),
        [2.0, 2.0, 3.0, 2.0]
    );
    let moves = sandbox.read("out/place/migrations.csv");
    assert!(moves.lines().nth(1).unwrap().ends_with(",c,1,1"), "{moves}");
}

/// The least power has the two VMs change places, for which there is no room.
#[test]
fn a_plain_packing_that_no_order_reaches_is_not_given() {
    let hosts = "name,cpu,ram,idle_w,max_w\nlean,10,10,10,20\nhungry,10,10,10,200\n";
    let sandbox = with_tables(hosts, "name,cpu,ram,host\nbusy,9,6,hungry\nidle,2,6,lean\n");
    assert_eq!(of(&sandbox.json(TABLES), ["migrations"]), [0.0]);
    assert!(sandbox.run(TABLES).contains("No order of moves"));
}

#[test]
fn rvtools_is_the_same_as_a_workbook_a_folder_or_two_tabs() {
    let sandbox = with_tabs();
    let (info, host) = ("tabs/RVTools_tabvInfo.csv", "tabs/RVTools_tabvHost.csv");
    for files in [
        "export.xlsx",
        "tabs",
        &format!("{info} --host-list {host}"),
        &format!("{info} --fleet {host}"),
    ] {
        let results = sandbox.json(&format!("place {files}"));
        let keys = ["hosts_used", "migrations", "broken_rules_before", "vms"];
        assert_eq!(of(&results, keys), [3.0, 1.0, 1.0, 4.0], "{files}");
    }
    let text = sandbox.run("place export.xlsx");
    assert!(
        text.contains("2 vCPUs a core are assumed") && text.contains("1 failure in east"),
        "{text}"
    );
    for (flags, hosts) in [
        ("--spare-from-ha", 4.0),
        ("--spare 1 --cluster-spare west=0", 4.0),
        ("--cluster west", 1.0),
        ("--merge-clusters", 2.0),
    ] {
        assert_eq!(
            of(
                &sandbox.json(&format!("place tabs {flags}")),
                ["hosts_used"]
            ),
            [hosts],
            "{flags}"
        );
    }
    sandbox.refuses(&format!("place {info}"), &["--host-list"]);
    sandbox.refuses(
        "place tabs --cpu-overcommit 1",
        &["dc1", "--cpu-overcommit 1.5"],
    );
}

#[test]
fn an_inconsistent_export_is_totalled_refused_and_then_settled() {
    let sandbox = with_tabs();
    let info = V_INFO
        .replace("east,e2", "east,gone")
        .replace("edge,poweredOn,1", "edge,poweredOn,");
    sandbox.write("tabs/RVTools_tabvInfo.csv", info);
    let seen = &sandbox.json("inspect tabs")["runs"][0]["metrics"];
    assert_eq!(
        json!([seen["usable"], seen["cores"], seen["running"]]),
        json!(["no", 20, 4])
    );
    sandbox.refuses(
        "place tabs",
        &["vInfo.csv", "`dc2` (line 3)", "`edge` (line 6)"],
    );
    for (flags, vms) in [
        ("--unplaced place --unsized-vms 1,1GiB", 4.0),
        ("--host-alias gone=e3 --unsized-vms skip", 3.0),
        ("--unplaced skip --unsized-vms skip", 2.0),
    ] {
        assert_eq!(
            of(&sandbox.json(&format!("place tabs {flags}")), ["vms"]),
            [vms],
            "{flags}"
        );
    }
}

#[test]
fn kubernetes_is_one_list_two_files_or_a_folder() {
    let node = |name: &str| json!({"kind": "Node", "metadata": {"name": name}, "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "3"}}});
    let pod = |name: &str, node: &str, owner: &str| json!({"kind": "Pod", "metadata": {"name": name, "ownerReferences": [{"kind": owner}]}, "spec": {"nodeName": node}});
    let nodes = ["n1", "n2", "n3"].map(node).to_vec();
    let mut pods = ["n1", "n2", "n3"]
        .map(|on| pod(&format!("agent-{on}"), on, "DaemonSet"))
        .to_vec();
    pods.extend([
        pod("a", "n1", "Job"),
        pod("b", "n3", "Job"),
        pod("new", "", "Job"),
    ]);
    let list =
        |items: &[Value]| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let sandbox = Sandbox::new();
    sandbox
        .write("k/nodes.json", list(&nodes))
        .write("k/pods/all.json", list(&pods));
    sandbox.write("all.json", list(&[nodes, pods].concat()));
    for files in ["all.json", "k", "k/pods/all.json --host-list k/nodes.json"] {
        let results = sandbox.json(&format!("place {files} --drain n3"));
        assert_eq!(
            of(&results, ["hosts_used", "migrations", "started_vms"]),
            [2.0, 1.0, 1.0],
            "{files}"
        );
    }
}

/// The hosts have 192 GiB and the VMs take 96. With a spare, 128 GiB are left.
#[test]
fn growth_is_counted_in_vms_or_in_hosts() {
    let sandbox = with_tables(HOSTS, VMS);
    for (flags, key, count) in [
        ("--grow-vm 1,8GiB", "more_vms", 12.0),
        ("--grow-vm cpu=1,ram=8GiB --spare 1", "more_vms", 4.0),
        ("--grow-by 100% --new-host a", "more_hosts", 1.0),
        ("--grow-by 0 --spare 2", "more_hosts", 1.0),
        ("--grow-by 3 --new-host 64,256GiB", "more_hosts", 1.0),
    ] {
        assert_eq!(
            of(&sandbox.json(&format!("{TABLES} {flags}")), [key]),
            [count],
            "{flags}"
        );
    }
    sandbox.refuses(
        &format!("{TABLES} --grow-vm 1,8"),
        &["grow_vm", "plain number"],
    );
}

/// The VMs use 4 and 8 of their 16 vCPUs on average, and 6 and 8 at most. Two hosts draw
/// 2 * 100 + 12 * 10 W, and one 100 W less.
#[test]
fn measured_use_sets_the_packing_and_the_watts() {
    let sandbox = with_tables(HOSTS, "name,cpu,RAM (GiB),host\nx,16,8,a\ny,16,8,b\n");
    sandbox.write(
        "use.csv",
        "time,vm,cpu (%)\n0,x.lab:9100,12.5\n0,Y,50\n300,x.lab:9100,37.5\n300,Y,50\n",
    );
    sandbox.write("prices.csv", "time,price\n0,1\n300,0\n600,0\n");
    let command = format!("{TABLES} --usage use.csv --percentile 100 --watts 100,260");
    let results = sandbox.json(&format!("{command} --price 0.25 --carbon 500"));
    let keys = [
        "hosts_used",
        "power_before_w",
        "power_w",
        "annual_energy_saved_kwh",
        "annual_cost_saved",
        "annual_carbon_saved_kg",
    ];
    assert_eq!(
        of(&results, keys).map(f64::round),
        [1.0, 320.0, 220.0, 876.0, 219.0, 438.0]
    );
    // Only the first five minutes are paid for, and the host then draws 200 W.
    let results = sandbox.json(&format!("{command} --set energy.price_file=prices.csv"));
    assert_eq!(of(&results, ["annual_cost"]).map(f64::round), [876.0]);
    for flags in ["--headroom 0.2", "--cpu-overcommit 1.5"] {
        assert_eq!(
            of(&sandbox.json(&format!("{command} {flags}")), ["hosts_used"]),
            [2.0],
            "{flags}"
        );
    }
    sandbox.write("use.csv", "time,vm,cpu (%)\n0,other,20\n300,other,20\n");
    sandbox.refuses(&command, &["use.csv", "other", "x, y"]);
}

#[test]
fn watts_are_given_or_there_is_no_figure_for_energy() {
    let sandbox = with_tabs();
    let metrics = &sandbox.json("place tabs")["runs"][0]["metrics"];
    assert!(metrics["power_w"].is_null() && metrics.get("annual_energy_kwh").is_none());
    sandbox.refuses("place tabs --price 0.2", &["--watts 'R650=IDLE,MAX'"]);
    sandbox.refuses(
        "place tabs --watts R650=100,100",
        &["w1", "'R750=IDLE,MAX'"],
    );
    let command = "place tabs --watts R650=100,100 --watts west=50,50";
    assert_eq!(of(&sandbox.json(command), ["power_w"]), [250.0]);
    assert!(sandbox.run(command).contains("not from their use"));
}
