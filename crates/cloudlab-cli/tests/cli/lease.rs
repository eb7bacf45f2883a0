//! `cloudlab lease`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use cloudlab::haizea_lease::Lease;
use cloudlab::haizea_lease::policy::{Admission, Load};
use cloudlab::{Registry, Runner, Scenario};

use crate::sandbox::{Sandbox, metric};

const SITE: &str = r#"<site><resource-types names="CPU Memory"/><nodes><node-set numnodes="2">
<res type="CPU" amount="100" cost="3"/><res type="Memory" amount="1024" cost="4"/></node-set></nodes></site>"#;

const CONFIG: &str = "[scheduling]
policy-preemption: ar-preempts-everything
suspension: all
[tracefile]
tracefile: day.lwf
";

/// A request at time zero for two VMs for two hours.
fn request(set: &str, start: &str) -> String {
    format!(
        r#"<lease-request arrival="00:00:00"><lease preemptible="true"><nodes><node-set numnodes="2" {set}>
<res type="CPU" amount="100"/><res type="Memory" amount="1024"/></node-set></nodes>
<start>{start}</start><duration time="02:00:00"/><software><none/></software></lease></lease-request>"#
    )
}

fn workload(site: &str, requests: &[String]) -> String {
    format!(
        "<lease-workload>{site}<lease-requests>{}</lease-requests></lease-workload>",
        requests.concat()
    )
}

/// A best-effort lease, and a reservation that arrives a minute later and begins in its second hour.
fn day(site: &str) -> String {
    let reservation = request("", r#"<exact time="01:00:00"/>"#).replace("00:00:00", "00:01:00");
    workload(site, &[request("", ""), reservation])
}

#[test]
fn a_configuration_gives_haizeas_table_and_a_chart() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/haizea.conf", CONFIG)
        .write("in/day.lwf", day(SITE));
    sandbox.run("lease -c in/haizea.conf --out out");
    assert_eq!(
        sandbox.read("out/lease/leases.csv"),
        "lease_id,type,state,start_s,end_s,preemptions,suspensions,runs\n\
         1,best-effort,done,0,14464,1,1,0-3568@1..2;10832-14464@1..2\n\
         2,ar,done,3600,10800,0,0,3600-10800@1..2\n"
    );
    assert!(sandbox.read("out/report.html").contains("reservation"));
}

#[test]
fn paths_resolve_from_the_configuration_and_then_from_the_working_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("in/haizea.conf", CONFIG);
    sandbox.refuses("lease -c in/haizea.conf", &["day.lwf"]);
    let leases = |command| metric(&sandbox.json(command), "lease", "leases");
    sandbox.write("day.lwf", workload(SITE, &[request("", "")]));
    assert_eq!(leases("lease -c in/haizea.conf"), 1.0);
    sandbox.write("in/day.lwf", day(SITE));
    assert_eq!(leases("lease -c in/haizea.conf"), 2.0);
    assert_eq!(leases("lease day.lwf -c in/haizea.conf"), 1.0);
}

#[test]
fn the_site_comes_from_wherever_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox.write("day.lwf", day("")).write("site.xml", SITE);
    sandbox.refuses("lease day.lwf", &["day.lwf", "--hosts"]);
    let done = |command| metric(&sandbox.json(command), "lease", "done");
    assert_eq!(done("lease day.lwf --site site.xml"), 1.0);
    assert_eq!(done("lease day.lwf --hosts 4"), 2.0);
    assert_eq!(
        done(r#"lease day.lwf --set 'classes=[{hosts=1, cores=4, memory="4 GiB"}]'"#),
        2.0
    );
}

#[test]
fn variants_run_side_by_side() {
    let sandbox = Sandbox::new();
    sandbox.write("day.lwf", day(SITE));
    let results = sandbox.json("lease day.lwf --policy no-preemption,by-priority+constant:rate=2");
    assert_eq!(metric(&results, "no-preemption", "acceptance"), 0.5);
    assert_eq!(
        metric(&results, "by-priority+constant:rate=2", "revenue"),
        16.0
    );
    sandbox.refuses(
        "lease --policy conservativ",
        &["did you mean `conservative`"],
    );
    sandbox.refuses("lease --policy off+aggressive", &["named twice"]);
}

#[test]
fn each_economy_lease_says_what_it_got_or_why_not() {
    let sandbox = Sandbox::new();
    let requests = [r#"budget="13""#, r#"budget="14""#].map(|budget| request(budget, ""));
    sandbox.write("economy.lwf", workload(SITE, &requests));
    assert!(
        sandbox
            .run("lease economy.lwf --out out")
            .contains("no class within the budget")
    );
    assert!(
        sandbox
            .read("out/lease/decisions.csv")
            .contains("2,best-effort,done,0,0,1,1,14")
    );
}

/// The second job needs the whole machine, and starts when the first really ends.
#[test]
fn a_job_log_runs_as_best_effort_leases_on_its_own_machine() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "log.swf",
        "; MaxProcs: 4\n\
         1 0 0 100 2 -1 -1 2 500 -1 1 1 1 -1 -1 -1 -1 -1\n\
         2 10 0 50 4 -1 -1 4 60 -1 1 1 1 -1 -1 -1 -1 -1\n",
    );
    assert_eq!(
        metric(&sandbox.json("lease log.swf"), "lease", "max_wait_s"),
        90.0
    );
    assert_eq!(
        metric(
            &sandbox.json("lease log.swf --hosts 3"),
            "lease",
            "rejected"
        ),
        1.0
    );
}

#[test]
fn bad_input_names_the_file_the_line_and_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("time.lwf", day(SITE).replace("02:00:00", "7200"));
    sandbox.refuses("lease time.lwf", &["time.lwf", "line 4", "7200"]);
    sandbox.write("deep.lwf", "<a>".repeat(1_000_000));
    sandbox.refuses("lease deep.lwf", &["deep.lwf", "line 1", "nested"]);
    sandbox.write("real.conf", "[simulation]\nclock: real");
    sandbox.refuses("lease -c real.conf", &["real.conf", "line 2", "clock"]);
    sandbox.write("own.conf", "[scheduling]\npolicy-admission: my.Policy");
    sandbox.refuses(
        "lease -c own.conf --set synthetic.leases=5",
        &["own.conf", "policy-admission"],
    );
    sandbox.write("empty.conf", "");
    sandbox.refuses("lease -c empty.conf", &["empty.conf", "no tracefile"]);
    sandbox.refuses("lease --hosts 4000000000", &["hosts", "1,000,000"]);
    sandbox.refuses(
        "lease --set synthetic.leases=4000000000",
        &["synthetic", "at most"],
    );
}

#[test]
fn the_built_in_example_shows_every_kind_preemption_and_a_second_choice() {
    let sandbox = Sandbox::new();
    let results = sandbox.json("lease --out out");
    for key in ["rejected", "suspensions", "later_choices", "revenue"] {
        assert!(metric(&results, "lease", key) > 0.0, "{key}");
    }
    assert_eq!(metric(&results, "lease", "unfinished"), 0.0);
    assert_eq!(sandbox.read("out/lease/kinds.csv").lines().count(), 6);
}

struct Narrow(u32);

impl Admission for Narrow {
    fn admit(&mut self, lease: &Lease, _: &Load) -> bool {
        lease.vm_count() <= self.0
    }
}

#[test]
fn an_outside_admission_policy_is_named_in_a_scenario_or_a_configuration() {
    let mut registry = Registry::new();
    registry.register::<dyn Admission>("narrow", "Refuses wide leases", |parameters| {
        Ok(Box::new(Narrow(parameters.get("vms", 1)?)))
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("day.lwf", day(SITE))
        .write("own.conf", "[scheduling]\npolicy-admission: narrow");
    for (keys, done) in [
        ("scheduling.admission = 'narrow'", 0.0),
        ("scheduling.admission = 'narrow:vms=2'", 1.0),
        ("policies = ['narrow+by-priority']", 0.0),
        (
            "policies = ['narrow+by-priority']\nparameters.narrow.vms = 2",
            2.0,
        ),
        ("config = 'own.conf'", 0.0),
    ] {
        sandbox.write(
            "own.toml",
            format!("kind = 'lease'\nworkload = 'day.lwf'\n{keys}"),
        );
        let outcome =
            Runner::new(&registry).run(&Scenario::load(sandbox.path("own.toml")).unwrap());
        assert_eq!(
            outcome.unwrap().runs[0].number("done"),
            Some(done),
            "{keys}"
        );
    }
}

/// Five types, of which the first four are alike but for their names.
const FLEET: &str = "name,count,cores,memory (GiB)
cpu,2,8,32\ngpu,1,8,32\nfpga,1,8,32\narm,1,8,32\nbig,1,64,512\n";
/// `c` finds the one GPU node taken, though others are free.
const BOOKINGS: &str = "id,arrival,start,end,node type,count
a,2024-05-13 08:00,2024-05-13 09:00,2024-05-13 12:00,gpu,1
b,2024-05-13 08:10,2024-05-13 09:00,2024-05-13 10:00,cpu,2
c,2024-05-13 08:20,2024-05-13 11:00,2024-05-13 12:00,gpu,1
d,2024-05-13 09:30,2024-05-13 10:00,2024-05-13 12:00,big,1
";

fn with_bookings() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("fleet.csv", FLEET)
        .write("bookings.dat", BOOKINGS);
    sandbox
}

fn metrics<const N: usize>(sandbox: &Sandbox, command: &str, keys: [&str; N]) -> [f64; N] {
    let results = sandbox.json(command);
    keys.map(|key| metric(&results, "lease", key))
}

#[test]
fn reservations_get_only_nodes_of_their_type() {
    let sandbox = with_bookings();
    let command = "lease bookings.dat --fleet fleet.csv --out out";
    assert_eq!(
        metrics(&sandbox, command, ["acceptance", "unserved", "makespan_s"]),
        [0.75, 0.125, 14400.0]
    );
    assert_eq!(
        sandbox.read("out/lease/node_types.csv"),
        "node_type,hosts,leases,rejected,acceptance,utilisation,unserved\n\
         cpu,2,1,0,1,0.25,0\ngpu,1,2,1,0.5,0.75,0.25\nfpga,1,0,0,,0,\narm,1,0,0,,0,\nbig,1,1,0,1,0.5,0\n"
    );
    assert!(
        sandbox
            .read("out/lease/leases.csv")
            .contains("3600-14400@3,a,gpu")
    );
    sandbox.write("bookings.dat", BOOKINGS.replace("big", "tpu"));
    sandbox.refuses(command, &["line 5", "`tpu`", "`fpga`, `arm`, `big`"]);
}

#[test]
fn a_reservation_takes_whole_nodes_unless_it_has_a_size() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "fleet.csv",
        "host,type,cores,memory\nn1,x86,4,8 GiB\nn2,arm,4,8 GiB\nn3,x86,16,64 GiB\n",
    );
    for (cores, count, done) in [("", 2, 1.0), ("", 3, 0.0), ("4", 5, 1.0), ("4", 6, 0.0)] {
        sandbox.write(
            "r.csv",
            format!("start,duration,type,count,cores\n0,1 h,x86,{count},{cores}\n"),
        );
        assert_eq!(
            metrics(&sandbox, "lease r.csv --fleet fleet.csv", ["done"]),
            [done]
        );
    }
}

/// Each type has one host with room for many VMs, and one unit of its own resource.
#[test]
fn a_site_has_any_number_of_resource_types() {
    let types = ["a", "b", "c", "d", "e", "f", "g"];
    let own = |name: &str| format!(r#"<res type="{name}" amount="1"/></node-set>"#);
    let hosts = types.map(|name| {
        format!(r#"<node-set numnodes="1"><res type="CPU" amount="800"/><res type="Memory" amount="8192"/>{}"#, own(name))
    });
    let site = format!(
        r#"<site><resource-types names="CPU Memory {}"/><nodes>{}</nodes></site>"#,
        types.join(" "),
        hosts.concat()
    );
    let requests = ["g", "g", "d", "a", "a"].map(|name| {
        let request = request("", "<now/>").replace(r#"numnodes="2""#, r#"numnodes="1""#);
        request.replace("</node-set>", &own(name))
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("typed.lwf", workload(&site, &requests))
        .run("lease typed.lwf --out out");
    let leases = sandbox.read("out/lease/leases.csv");
    let runs = leases
        .lines()
        .skip(1)
        .map(|line| line.splitn(8, ',').last().unwrap());
    assert!(
        runs.eq(["0-7200@7,g", ",g", "0-7200@4,d", "0-7200@1,a", ",a"]),
        "{leases}"
    );
    sandbox.write("r.csv", "start,duration,type\n0,60,f\n0,60,f\n0,60,e\n");
    assert_eq!(
        metrics(&sandbox, "lease r.csv --site typed.lwf", ["done"]),
        [2.0]
    );
}

#[test]
fn a_job_lists_start_is_kept_to_or_left_out_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", "id,arrival,start,runtime\na,0,100,50\n");
    sandbox.refuses("lease jobs.csv --hosts 1", &["--column start="]);
    for (column, end) in [("start=", 50.0), ("duration=runtime", 150.0)] {
        let command = format!("lease jobs.csv --hosts 1 --column {column}");
        assert_eq!(metrics(&sandbox, &command, ["makespan_s"]), [end]);
    }
}

#[test]
fn reservations_that_could_be_misread_are_refused() {
    let sandbox = with_bookings();
    for (right, wrong, cause) in [
        ("count", "how many nodes", "--column count="),
        (
            "2024-05-13 10:00,cpu",
            "2024-05-13 08:30,cpu",
            "not after the start",
        ),
        ("gpu,1", "gpu,0", "from 1 to"),
    ] {
        sandbox.write("bookings.dat", BOOKINGS.replacen(right, wrong, 1));
        sandbox.refuses(
            "lease bookings.dat --fleet fleet.csv",
            &["bookings.dat", cause],
        );
    }
    sandbox.write(
        "one.csv",
        "start,duration,type,size\n0,60,cpu,9\n0,60,cpu,9\n",
    );
    assert_eq!(
        metrics(
            &sandbox,
            "lease one.csv --fleet fleet.csv --column count=",
            ["done"]
        ),
        [2.0]
    );
}

#[test]
fn every_source_takes_a_window_and_a_warm_up() {
    let sandbox = with_bookings();
    sandbox.write("day.lwf", day(SITE)).write(
        "jobs.csv",
        "id,arrival,runtime\na,2024-05-13 09:00,60\nb,2024-05-13 10:00,60\n",
    );
    for (arguments, expected) in [
        (
            "bookings.dat --fleet fleet.csv --from 2024-05-13T08:15 --to 2024-05-13T09:00",
            [1.0, 13500.0],
        ),
        (
            "bookings.dat --fleet fleet.csv --warm-up 1h",
            [1.0, 10800.0],
        ),
        ("day.lwf --from 30s", [1.0, 10770.0]),
        ("jobs.csv --hosts 1", [2.0, 3660.0]),
        ("jobs.csv --hosts 1 --from 2024-05-13T09:30", [1.0, 1860.0]),
    ] {
        let command = format!("lease {arguments}");
        assert_eq!(
            metrics(&sandbox, &command, ["done", "makespan_s"]),
            expected,
            "{command}"
        );
    }
    let leases = |window: &str| metrics(&sandbox, &format!("lease {window}"), ["leases"])[0];
    assert_eq!(leases("--to 3h") + leases("--from 3h"), 200.0);
    assert_eq!(leases("--warm-up 3h"), leases("--from 3h"));
    sandbox.refuses("lease day.lwf --warm-up 1h", &["no lease to measure"]);
}

#[test]
fn ids_neither_order_the_jobs_nor_need_to_differ() {
    let sandbox = Sandbox::new();
    for ids in [[1, 2, 3], [3, 2, 1], [7, 7, 7]] {
        let [a, b, c] = ids;
        let rows = format!("{c},20,100,2,200\n{b},10,300,1,600\n{a},0,200,2,400\n");
        sandbox.write(
            "jobs.csv",
            format!("id,arrival,runtime,procs,estimate\n{rows}"),
        );
        let results = sandbox.json("lease jobs.csv --hosts 2 --policy conservative");
        assert!((metric(&results, "conservative", "mean_wait_s") - 670.0 / 3.0).abs() < 1e-9);
    }
}

#[test]
fn a_short_lease_has_a_slowdown_of_one() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", "id,runtime\na,2\n");
    assert_eq!(
        metrics(&sandbox, "lease jobs.csv --hosts 1", ["mean_slowdown"]),
        [1.0]
    );
}

#[test]
fn a_job_too_wide_for_its_own_machine_is_unserved() {
    let sandbox = Sandbox::new();
    let job =
        |id, width| format!("{id} 0 0 100 {width} -1 -1 {width} 100 -1 1 1 1 -1 -1 -1 -1 -1\n");
    sandbox.write(
        "log.swf",
        format!("; MaxProcs: 4\n{}{}", job(1, 2), job(2, 6)),
    );
    for command in ["lease log.swf", "lease log.swf --hosts 4"] {
        assert_eq!(metrics(&sandbox, command, ["unserved"]), [0.75]);
    }
}

#[test]
fn conservative_backfilling_that_is_heading_for_minutes_says_so_while_it_runs() {
    let sandbox = Sandbox::new();
    let rows = String::from_iter((0..3000).map(|id| format!("{id},60,120\n")));
    sandbox.write("jobs.csv", format!("id,runtime,estimate\n{rows}"));
    let mut command = sandbox.command("lease jobs.csv --hosts 1 --policy conservative");
    let mut child = (command.stdout(Stdio::null()).stderr(Stdio::piped()))
        .spawn()
        .unwrap();
    let first = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(
        first
            .unwrap()
            .unwrap()
            .contains("intermediate:reservations=16")
    );

    let (_, meanwhile) = sandbox.expect("lease jobs.csv --hosts 1 --policy intermediate", 0);
    assert_eq!(meanwhile, "");
}
