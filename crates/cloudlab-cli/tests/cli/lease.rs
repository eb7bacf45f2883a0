//! `cloudlab lease`.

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
