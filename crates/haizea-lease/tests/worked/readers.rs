//! Haizea's files: what they mean, what is refused, and that nothing makes the readers panic.

use haizea_lease::cloud_types::{Span, Time};
use haizea_lease::formats::{Config, ReadError, SiteSource, Workload, WorkloadReader};
use haizea_lease::sim_core::{Stream, Streams};
use haizea_lease::{Backfilling, Calendar, Capacity, LeaseKind, Replay, Resource, Start, StopWhen};

const WORKLOAD: &str = r#"<lease-workload>
<site><resource-types names="CPU Memory"/><nodes><node-set numnodes="2" demand="7">
<res type="CPU" amount="200" cost="3"/><res type="Memory" amount="2048" cost="4"/></node-set></nodes></site>
<lease-requests><lease-request arrival="00:10:00">
<lease preemptible="true"><nodes><node-set numnodes="1">
<res type="CPU" amount="100"/><res type="Memory" amount="512"/></node-set></nodes>
<start/>
<duration time="01:00:00"/>
<software><none/></software>
</lease></lease-request></lease-requests>
</lease-workload>"#;

const ANNOTATIONS: &str = r#"<lease-annotations><lease-annotation id="1">
<start><exact time="00:05:00"/></start><deadline time="03:00:00"/>
<extra><attr name="simul_userrate" value="0.25"/></extra></lease-annotation></lease-annotations>"#;

const CONFIG: &str = "[simulation]
resources: 4 CPU:100 Memory:1024
stop-when: exact
stop-when-time: 02:00:00
[scheduling]
backfilling: intermediate
backfilling-reservations = 3
policy-pricing: \"constant\"
[pricing]
rate: 0.5
[tracefile]
add-overhead: all
runtime-slowdown-overhead: 10
bootshutdown-overhead: 20
override-memory: 256
";

fn read(text: &str) -> Result<Workload, ReadError> {
    let mut reader = WorkloadReader::default();
    reader.read_trace(text)?;
    reader.finish()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, ReadError>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}

#[test]
fn a_site_has_costs_and_demand_and_the_disk_that_leases_ask_for() {
    let text = WORKLOAD.replace(
        r#"amount="512"/>"#,
        r#"amount="512"/><res type="Disk" amount="9"/>"#,
    );
    let class = read(&text).unwrap().site.unwrap().classes()[0];
    assert_eq!((class.hosts, class.cost, class.demand), (2, 7.0, 7));
    assert_eq!(
        class.capacity,
        Capacity::new(200, 2048).with(Resource::DISK, 1_000_000)
    );
}

#[test]
fn node_sets_add_up_unless_they_have_budgets() {
    let with_sets = |attributes: &str| {
        let sets = format!(
            r#"<node-set numnodes="2" {attributes}><res type="CPU" amount="50"/></node-set><node-set numnodes="1" {attributes}>"#
        );
        read(&WORKLOAD.replace(r#"<node-set numnodes="1">"#, &sets))
            .unwrap()
            .requests
            .remove(0)
            .lease
    };
    let (plain, economy) = (with_sets(""), with_sets(r#"budget="20""#));
    assert_eq!((plain.vm_count(), plain.choices.len()), (3, 0));
    assert_eq!((economy.vm_count(), economy.choices.len()), (2, 2));
}

#[test]
fn an_empty_start_with_a_deadline_is_the_papers_kind() {
    let workload = read(&WORKLOAD.replace("<start/>", r#"<start/><deadline time="5h"/>"#)).unwrap();
    assert_eq!(
        workload.requests[0].lease.kind(),
        LeaseKind::BestEffortDeadline
    );
}

#[test]
fn injections_are_renumbered_and_annotations_count_from_arrival() {
    let mut reader = WorkloadReader::default();
    reader.read_trace(WORKLOAD).unwrap();
    reader
        .read_injections(
            &WORKLOAD
                .replace("00:10:00", "00:01:00")
                .replace("<lease ", r#"<lease id="1" "#),
        )
        .unwrap();
    reader.read_annotations(ANNOTATIONS).unwrap();
    let requests = reader.finish().unwrap().requests;
    let (injected, lease) = (&requests[0].lease, &requests[1].lease);
    assert_eq!(
        (injected.id.0, injected.start),
        (1_000_001, Start::Whenever)
    );
    assert_eq!(
        (lease.start, lease.deadline),
        (Start::At(Time::from_mins(15)), Some(Time::from_mins(190)))
    );
    assert_eq!(lease.user_rate, Some(0.25));
}

#[test]
fn a_configuration_sets_the_hosts_and_adjusts_the_leases() {
    let config = Config::parse(CONFIG).unwrap();
    assert_eq!(config.settings.backfilling, Backfilling::Intermediate(3));
    assert_eq!(config.stop, StopWhen::At(Time::from_hours(2)));
    assert_eq!(config.pricing.to_string(), "constant:rate=0.5");
    let mut reader = WorkloadReader::default();
    reader.read_trace(WORKLOAD).unwrap();
    let workload = config.complete(reader).unwrap();
    assert_eq!(workload.site.unwrap().total(), Capacity::new(400, 4096));
    let lease = &workload.requests[0].lease;
    assert_eq!(lease.duration, Span::from_secs(3600 + 360 + 20));
    assert_eq!(lease.vms[0].capacity, Capacity::new(100, 256));
    let in_file = Config::parse("[simulation]\nresources: file:site.xml").unwrap();
    assert_eq!(in_file.site, SiteSource::File("site.xml".into()));
}

#[test]
fn what_is_ignored_is_noted() {
    let notes = read(&WORKLOAD.replace("<start/>", r#"<start/><dedline time="5h"/>"#))
        .unwrap()
        .notes;
    assert_eq!(notes, ["Ignored dedline in <lease> (1 in all)."]);
    let notes = Config::parse("[general]\nloglevel: INFO\n[scheduling]\nbackfiling: off")
        .unwrap()
        .notes;
    assert_eq!(
        notes,
        ["Ignored backfiling in [scheduling], as Haizea would."]
    );
}

#[test]
fn a_bad_workload_names_its_line_and_cause() {
    for (old, new, cause) in [
        ("01:00:00", "3600", r#"line 8: time is "3600""#),
        ("01:00:00", "00:00:00", "the duration must be above 0"),
        ("00:10:00", "soon", r#"line 4: arrival is "soon""#),
        (
            r#"numnodes="1""#,
            r#"number of nodes="1""#,
            "spelt numnodes",
        ),
        (
            r#"numnodes="1""#,
            r#"numnodes="2000000""#,
            "from 1 to 1,000,000",
        ),
        (
            r#"numnodes="1""#,
            r#"numnodes="1" duration="1h""#,
            "needs a budget too",
        ),
        (
            r#"numnodes="2""#,
            r#"numnodes="4000000000""#,
            "line 2: the number of hosts",
        ),
        ("<start/>", "<start>now</start>", "line 7: <start> needs"),
        (
            "<start/>",
            "<start/><start/>",
            "line 7: <start> is given twice",
        ),
        (
            r#"type="Memory" amount="512""#,
            r#"type="GPU" amount="1""#,
            "resource type GPU",
        ),
        ("</lease-workload>", "", "not valid XML"),
    ] {
        assert_refused(read(&WORKLOAD.replace(old, new)), cause);
    }
}

#[test]
fn a_key_that_would_change_the_schedule_is_refused_by_name() {
    let policies = |text| Config::parse(text).and_then(|config| config.policies());
    for (text, cause) in [
        (
            "[general]\nmode: opennebula",
            "line 2: mode: opennebula is not supported",
        ),
        (
            "[simulation]\nclock: real",
            "line 2: clock: real is not supported",
        ),
        (
            "[scheduling]\nmapper: my.Mapper",
            "line 2: mapper: my.Mapper is not supported",
        ),
        (
            "[scheduling]\npolicy-admission: my.policy",
            "policy-admission: my.policy is not supported",
        ),
        (
            "[scheduling]\n\nshutdown-time: soon",
            r#"line 3: shutdown-time is "soon""#,
        ),
        (
            "[scheduling]\nbackfilling: intermediate",
            "the key backfilling-reservations",
        ),
        (
            "[common:general]\nmode: simulated",
            "[common:general] is not supported",
        ),
        ("backfilling: off", "under a [section]"),
    ] {
        assert_refused(policies(text), cause);
    }
}

#[test]
fn absurd_markup_is_refused() {
    let inside = |markup: String| read(&WORKLOAD.replace("<start/>", &format!("<start/>{markup}")));
    let nested = |depth| "<a b='/>'>".repeat(depth) + &"</a>".repeat(depth);
    assert!(inside(nested(60)).is_ok());
    assert_refused(
        inside(nested(61)),
        "line 7: there are over 64 elements nested",
    );
    assert_refused(
        inside(nested(200_000)),
        "line 7: there are over 64 elements nested",
    );
    assert!(
        inside(format!(
            "<!--{0}--><![CDATA[{0}]]>{1}",
            nested(99),
            "<a/>".repeat(99)
        ))
        .is_ok()
    );
    let attributes =
        |count| (0..count).fold("<a".to_owned(), |tag, n| tag + &format!(" a{n}=''")) + "/>";
    assert!(inside(attributes(64)).is_ok());
    assert_refused(inside(attributes(65)), "over 64 attributes");
    assert_refused(
        read(&format!("<!DOCTYPE a [<!ENTITY b 'c'>]>{WORKLOAD}")),
        "DTD",
    );
}

/// Replaces a few short stretches of `text`, often with something that a reader may take for a value.
fn mangle(text: &str, random: &mut Stream) -> String {
    const PIECES: [&str; 14] = [
        "",
        "0",
        "9",
        "-1",
        "99999",
        "1e308",
        "nan",
        ":",
        "\"",
        "<",
        "\n",
        "[",
        "é",
        "18446744073709551615",
    ];
    let mut letters: Vec<char> = text.chars().collect();
    for _ in 0..=random.below(3) {
        let mut at = random.below(letters.len());
        if random.chance(0.7) {
            at += letters[at..]
                .iter()
                .position(char::is_ascii_digit)
                .unwrap_or(0);
        }
        let end = letters.len().min(at + random.below(3));
        letters.splice(at..end, PIECES[random.below(PIECES.len())].chars());
    }
    letters.into_iter().collect()
}

#[test]
fn mangled_files_are_run_or_refused() {
    let run =
        |[config, trace, annotations]: &[String; 3]| -> Result<_, Box<dyn std::error::Error>> {
            let (config, mut reader) = (Config::parse(config)?, WorkloadReader::default());
            reader.read_trace(trace)?;
            reader.read_annotations(annotations)?;
            let workload = config.complete(reader)?;
            let calendar = Calendar::new(workload.site.ok_or("no site")?, config.settings.clone())?;
            Ok(Replay::new(
                calendar.with_policies(config.policies()?),
                workload.requests,
            )?
            .finish())
        };
    let random = &mut Streams::new(1).stream("mangling", 0);
    let mut ran = 0;
    for round in 0..3000 {
        let trace = [WORKLOAD, include_str!("../../examples/paper.lwf")][round % 2];
        let mut files = [CONFIG, trace, ANNOTATIONS].map(str::to_owned);
        files[round % 3] = mangle(&files[round % 3], random);
        if let Ok(records) = run(&files) {
            assert!(
                records.iter().all(|record| record.state.is_final()),
                "{files:?}"
            );
            ran += 1;
        }
    }
    assert!((100..2900).contains(&ran), "{ran}");
}
