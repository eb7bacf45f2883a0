//! A configuration with the files that it names.

use std::path::Path;
use std::sync::Arc;

use haizea_lease::Site;
use haizea_lease::cloud_types::{Bytes, Job, JobId, Span, Time};
use haizea_lease::formats::{Config, Inputs, JobLog, Loader, capacity, example_site};

const CONFIG: &str = "[simulation]\nresources: file:site.xml
[tracefile]\ntracefile: a.lwf\ninjectionfile: b.lwf\nannotationfile: terms.xml";
const TRACE: &str = r#"<lease-workload><lease-requests><lease-request arrival="00:15:00">
  <lease id="1" preemptible="true">
    <nodes><node-set numnodes="2"><res type="CPU" amount="100"/></node-set></nodes>
    <start/><duration time="01:00:00"/><software><none/></software>
  </lease>
</lease-request></lease-requests></lease-workload>"#;
const SITE: &str = r#"<site><resource-types names="CPU Memory"/><nodes><node-set numnodes="3">
  <res type="CPU" amount="100"/><res type="Memory" amount="1024"/>
</node-set></nodes></site>"#;

fn text(path: &Path) -> Result<String, &'static str> {
    let text = match path.file_name().and_then(|name| name.to_str()) {
        Some("run.conf") => CONFIG,
        Some("a.lwf" | "b.lwf") => TRACE,
        Some("site.xml") => SITE,
        Some("terms.xml") => "<lease-annotations/>",
        _ => return Err("no such file"),
    };
    Ok(text.to_owned())
}

fn configured() -> Loader {
    Loader::open(Path::new("runs/run.conf"), text).unwrap()
}

fn unconfigured() -> Loader {
    Loader::new(Config::default(), None)
}

fn load(loader: &Loader) -> Result<Inputs, String> {
    let inputs = loader.load(text, |_, _| Err("no such log"));
    inputs.map_err(|error| error.to_string())
}

#[test]
fn files_are_read_in_order_from_the_configurations_folder() {
    let mut opened = Vec::new();
    let read = |path: &Path| {
        opened.push(path.to_owned());
        text(path)
    };
    let inputs = configured().load(read, |_, _| Err("no log")).unwrap();
    let names = ["a.lwf", "site.xml", "b.lwf", "terms.xml"];
    assert_eq!(opened, names.map(|name| Path::new("runs").join(name)));
    let ids = inputs.requests.iter().map(|request| request.lease.id.0);
    assert!(ids.eq([1, 1_000_001]));
    assert_eq!(inputs.site.host_count(), 3);
}

#[test]
fn a_file_that_is_not_beside_the_configuration_is_sought_in_the_working_directory() {
    let trace = |name: &str| {
        let config = Config::parse(&format!("[tracefile]\ntracefile: {name}")).unwrap();
        let loader = Loader::new(config, Some(Path::new("src/run.conf")));
        loader.trace().unwrap().to_owned()
    };
    assert_eq!(trace("lib.rs"), Path::new("src/lib.rs"));
    assert_eq!(trace("Cargo.toml"), Path::new("Cargo.toml"));
}

#[test]
fn the_callers_site_comes_first_and_the_example_last() {
    let own = Site::uniform(7, capacity(2, Bytes::from_gib(4))).unwrap();
    assert_eq!(
        load(&configured().with_site(own.clone())).unwrap().site,
        own
    );
    let inputs = load(&Loader::new(Config::paper(), None)).unwrap();
    assert_eq!((inputs.site, inputs.requests), (example_site(), Vec::new()));
}

#[test]
fn a_job_log_brings_its_machine_unless_there_is_another_site() {
    let job = Job::new(JobId(9), Time::from_secs(5), Span::from_secs(60)).with_width(4);
    let loader = unconfigured()
        .with_trace("log.SWF.gz")
        .with_job_memory(Bytes::from_gib(2));
    let elsewhere = loader.clone().with_site_file("site.xml");
    for (loader, other_site, hosts) in [(loader, false, 8), (elsewhere, true, 3)] {
        let read_log = |_: &Path, any_width| {
            assert_eq!(any_width, other_site);
            Ok(JobLog::new(Arc::new([job]), Some(8)))
        };
        let inputs = loader.load(text, read_log).unwrap();
        let vms = inputs.requests[0].lease.vms[0];
        assert_eq!(inputs.site.host_count(), hosts);
        assert_eq!(
            (vms.count, vms.capacity),
            (4, capacity(1, Bytes::from_gib(2)))
        );
    }
}

#[test]
fn errors_name_the_file_at_fault() {
    for (loader, start) in [
        (configured().with_annotations("x"), "x: no such file"),
        (configured().with_trace("x.swf"), "x.swf: no such log"),
        (
            configured().with_injections("site.xml"),
            "site.xml: line 1: the root",
        ),
        (
            unconfigured().with_injections("b.lwf"),
            "b.lwf: injections need",
        ),
        (
            unconfigured().with_trace("a.lwf"),
            "a.lwf: it does not say what the hosts",
        ),
    ] {
        let message = load(&loader).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}
