//! Files going in and coming out, whatever the kind.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::sandbox::{Sandbox, metric};

/// In order of arrival these wait 0, 5 and 8 s.
const JOBS: &str = "id,burst\na,5\nb,3\nc,1\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_may_be_zipped_or_have_a_byte_order_mark() {
    let marked = format!("\u{feff}{JOBS}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let padded = [gzip(JOBS.as_bytes()), vec![0; 512]].concat();
    for bytes in [marked.into_bytes(), gzip(&utf16), utf16, padded] {
        let sandbox = Sandbox::new();
        let results = sandbox
            .write("j.csv", bytes)
            .json("jobs j.csv --policy fcfs");
        assert_eq!(metric(&results, "fcfs", "total_wait_s"), 13.0);
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    let zipped = gzip(JOBS.as_bytes());
    sandbox.write("cut.csv", &zipped[..zipped.len() - 4]);
    sandbox.refuses("rank cut.csv", &["cut.csv", "truncated"]);
    sandbox.write("bomb.csv", gzip(&[b'\n'; 1 << 20]).repeat(4096));
    sandbox.refuses("rank bomb.csv", &["bomb.csv", "200 times"]);
    File::create(sandbox.path("huge.csv"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    sandbox.refuses("run huge.csv", &["huge.csv", "1 GiB"]);
    sandbox.write("book.xlsx", b"PK\x03\x04\0\0");
    sandbox.refuses("rank book.xlsx", &["workbook is damaged"]);
    sandbox.refuses("run book.xlsx", &["only a text file"]);
    sandbox.refuses("rank .", &["a folder"]);
    sandbox.refuses("rank absent.csv", &["absent.csv"]);
}

#[test]
fn a_scenarios_faults_name_their_line() {
    let sandbox = Sandbox::new();
    let deep = format!("kind = 'jobs'\nx = {}", "[".repeat(100_000));
    for (text, causes) in [
        (
            "kind = 'consolidate'\n\nhots = 5",
            ["line 3", "did you mean `hosts`"],
        ),
        (
            "kind = 'consolidate'\r\nhosts = -5",
            ["line 2", "whole number"],
        ),
        (
            "kind = 'jobs'\npolicies = ['fcsf']",
            ["line 2", "did you mean `fcfs`"],
        ),
        ("kind = 'jobs'\npolicies = 'sjf, SJF'", ["line 2", "twice"]),
        (
            "kind = 'consolidate'\n[parameters.thx]\nx = 1",
            ["line 2", "did you mean `thr`"],
        ),
        ("kind = 'jobs'\nseed = ", ["line 2", "s.toml"]),
        (
            "format = 2\nkind = 'jobs'",
            ["line 1", "reads format 1, not 2"],
        ),
        ("seed = 2", ["s.toml", "needs a line such as kind"]),
        (&deep, ["line 2", "recurs"]),
    ] {
        sandbox.write("s.toml", text).refuses("run s.toml", &causes);
    }
    sandbox.write("s.toml", "kind = 'consolidate'\nhosts = 5");
    sandbox.refuses("run s.toml --set hosts=many", &["error: `hosts`"]);
    sandbox.refuses("run s.toml --set hosts", &["KEY=VALUE"]);
}

#[test]
fn paths_start_from_the_scenario_or_from_where_they_were_typed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("sub/j.csv", JOBS)
        .write("j.csv", "id,burst\na,1\nb,1\n");
    sandbox.write(
        "sub/s.toml",
        "kind = 'jobs'\ntrace = 'j.csv'\npolicies = 'fcfs'",
    );
    let wait = |arguments| metric(&sandbox.json(arguments), "fcfs", "total_wait_s");
    assert_eq!(wait("run sub/s.toml --out deep/out"), 13.0);
    assert_eq!(wait("run deep/out/scenario.toml"), 13.0);
    assert_eq!(wait("run sub/s.toml --set trace=j.csv"), 1.0);
}

#[test]
fn out_replaces_its_own_files_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.write("j.csv", JOBS).write("out/notes.txt", "mine");
    sandbox.run("jobs j.csv --policy fcfs,sjf --out out");
    sandbox.write("out/sjf/mine.csv", "mine");
    sandbox.run("jobs j.csv --policy easy --out out");
    assert!(sandbox.path("out/easy/jobs.csv").exists());
    assert!(!sandbox.path("out/fcfs").exists() && !sandbox.path("out/sjf/jobs.csv").exists());
    assert_eq!(
        [
            sandbox.read("out/notes.txt"),
            sandbox.read("out/sjf/mine.csv")
        ],
        ["mine"; 2]
    );

    let earlier = sandbox.read("out/results.json");
    sandbox.write("out/fcfs/jobs.csv", "mine");
    sandbox.refuses(
        "jobs j.csv --policy fcfs --out out",
        &["jobs.csv", "not be replaced"],
    );
    sandbox.refuses("jobs absent.csv --out out", &["absent.csv"]);
    sandbox.write("out/scenario.toml", "edited");
    sandbox.refuses(
        "jobs j.csv --policy easy --out out",
        &["scenario.toml", "not be replaced"],
    );
    sandbox.refuses("jobs j.csv --out j.csv", &["needs a folder"]);
    assert_eq!(sandbox.read("out/results.json"), earlier);
    assert_eq!(sandbox.read("out/fcfs/jobs.csv"), "mine");
}

#[test]
fn names_stay_text_in_every_file() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m.csv",
        "name,speed,size\n=cmd(),1,5\n<script>x</script>,2,3\n",
    );
    sandbox.run("rank m.csv --out out");
    assert!(sandbox.read("out/rank/ranking.csv").contains("\n'=cmd(),"));
    let charts = fs::read_dir(sandbox.path("out/charts")).unwrap();
    for path in charts
        .map(|c| c.unwrap().path())
        .chain([sandbox.path("out/report.html")])
    {
        assert!(!fs::read_to_string(path).unwrap().contains("<script"));
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::new();
    let ended = sandbox.command("schema").stdout(writer).output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let full = Stdio::from(File::options().write(true).open("/dev/full").unwrap());
    let ended = Sandbox::new()
        .command("schema")
        .stdout(full)
        .output()
        .unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("No space left"));
}

#[test]
fn out_neither_removes_nor_replaces_an_input_of_its_run() {
    let sandbox = Sandbox::new();
    sandbox.run("jobs --set synthetic.jobs=20 --policy easy,fcfs --out j");
    let jobs = sandbox.read("j/easy/jobs.csv");
    sandbox.run("balance j/easy/../easy/jobs.csv --out ./j");
    assert!(!sandbox.path("j/fcfs").exists());
    sandbox.run("run j/scenario.toml --out j");
    let again = "jobs j/easy/jobs.csv --procs 999 --policy easy --out j";
    sandbox.refuses(again, &["jobs.csv is an input"]);
    assert_eq!(sandbox.read("j/easy/jobs.csv"), jobs);

    sandbox.run("place --vms 12 --out p");
    let placement = sandbox.read("p/place/placement.csv");
    let again = "place --vms 12 --current p/place/placement.csv --out p";
    sandbox.refuses(again, &["placement.csv is an input"]);
    assert_eq!(sandbox.read("p/place/placement.csv"), placement);
}

#[test]
#[cfg(unix)]
fn an_input_is_known_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.run("jobs --set synthetic.jobs=20 --policy easy --out j");
    std::os::unix::fs::symlink("j/easy/jobs.csv", sandbox.path("link.csv")).unwrap();
    sandbox.run("balance link.csv --out j");
    assert!(sandbox.path("link.csv").exists());
}

#[test]
fn whatever_is_in_the_way_is_found_before_anything_is_exchanged() {
    for obstacle in ["out/sjf", "out/sjf/jobs.csv/mine"] {
        let sandbox = Sandbox::new();
        sandbox
            .write("j.csv", JOBS)
            .run("jobs j.csv --policy fcfs --out out");
        let files = [
            "results.json",
            "report.html",
            "fcfs/jobs.csv",
            ".cloudlab-files",
        ];
        let contents = || files.map(|name| sandbox.read(&format!("out/{name}")));
        let earlier = contents();
        sandbox.write(obstacle, "mine");
        sandbox.refuses(
            "jobs j.csv --policy easy,sjf --out out",
            &["sjf", "not be replaced"],
        );
        assert!(contents() == earlier && !sandbox.path("out/easy").exists());
        assert_eq!(sandbox.read(obstacle), "mine");
    }
}
