//! `--threads` changes no byte and no message.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::sandbox::Sandbox;

/// Checks that a command does the same on one thread and on three, and gives all that it printed.
fn same_on_any_threads(sandbox: &Sandbox, arguments: &str, status: i32) -> String {
    let on = |threads| sandbox.expect(&format!("{arguments} --json --threads {threads}"), status);
    let (output, message) = on(1);
    assert_eq!(on(3), (output.clone(), message.clone()), "{arguments}");
    output + &message
}

#[test]
fn the_number_is_a_key_too_and_is_never_stored() {
    let sandbox = Sandbox::new();
    let scenario = "kind = 'consolidate'\ngenerate.vms = 30\n";
    sandbox.write("plain.toml", scenario);
    sandbox.write("two.toml", format!("{scenario}threads = 2"));
    assert_eq!(sandbox.json("run two.toml"), sandbox.json("run plain.toml"));
    assert!(!same_on_any_threads(&sandbox, "run two.toml", 0).contains("threads"));
    sandbox.refuses("run plain.toml --threads 0", &["--threads"]);
    sandbox.write("none.toml", format!("{scenario}threads = 0"));
    sandbox.refuses("run none.toml", &["line 3", "threads"]);

    sandbox.write("study.toml", "scenario = 'two.toml'\nseeds = 2");
    sandbox.run("sweep study.toml --out runs");
    let (_, message) = sandbox.expect("sweep study.toml --out runs --threads 1", 0);
    assert!(message.contains("Keeping 10 of 10 runs"), "{message}");
}

#[test]
fn a_folder_is_read_side_by_side_as_it_is_in_turn() {
    let (sandbox, run) = (Sandbox::new(), "consolidate day --policy dvfs");
    for vm in 0..300 {
        sandbox.write(
            &format!("day/{vm:03}"),
            format!("{}\n{}\n7\n", vm % 90 + 1, vm % 7 + 1),
        );
    }
    assert!(same_on_any_threads(&sandbox, run, 0).contains("300 VMs"));
    sandbox.write("day/290", "1\nmuch\n3\n");
    assert!(same_on_any_threads(&sandbox, run, 2).contains("290: line 2"));
    sandbox.write("day/200", "1\n2\n");
    assert!(same_on_any_threads(&sandbox, run, 2).contains("but `000` has 3"));
    sandbox.write("day/100", "time,vm,cpu\n0,web,5\n");
    assert!(same_on_any_threads(&sandbox, run, 2).contains("the file before is a PlanetLab"));
}

#[test]
fn so_is_a_folder_in_which_one_vm_has_several_files() {
    let (sandbox, run) = (Sandbox::new(), "consolidate export --policy dvfs");
    let file = |name: &str, vm: &str, start: u32, cpu: u32| {
        let rows = (start..start + 3).map(|sample| format!("{},{vm},{cpu}\n", 300 * sample));
        let text = format!(
            "time,vm,cpu (%)\n{}{},{vm},\n",
            String::from_iter(rows),
            300 * start
        );
        sandbox.write(&format!("export/{name}.csv"), text);
    };
    for (name, vm, start) in [
        ("a", "web", 0),
        ("b", "db", 0),
        ("c", "mail", 1),
        ("d", "web", 3),
        ("e", "new", 2),
    ] {
        file(name, vm, start, 10 + start);
    }
    let results = same_on_any_threads(&sandbox, run, 0);
    assert!(
        results.contains("4 VMs") && results.contains("no CPU value: 5"),
        "{results}"
    );
    file("d", "web", 2, 50);
    assert!(same_on_any_threads(&sandbox, run, 2).contains("d.csv: line 2"));
}

#[test]
fn a_long_file_is_unzipped_ahead_with_the_same_errors() {
    let (sandbox, run) = (Sandbox::new(), "jobs log.csv.gz --policy fcfs");
    let zip = |text: &str| {
        let mut zipper = GzEncoder::new(Vec::new(), Compression::none());
        zipper.write_all(text.as_bytes()).unwrap();
        zipper.finish().unwrap()
    };
    let rows = String::from_iter((0..70_000).map(|id| format!("{id},{id}00,60\n")));
    let whole = zip(&format!("id,arrival,burst\n{rows}"));
    sandbox.write("log.csv.gz", &whole);
    assert!(same_on_any_threads(&sandbox, run, 0).contains("70000 jobs"));
    sandbox.write("log.csv.gz", &whole[..whole.len() - 100]);
    assert!(same_on_any_threads(&sandbox, run, 2).contains("truncated"));
    sandbox.write(
        "log.csv.gz",
        zip(&format!("id,arrival,burst\n1,soon,2\n{rows}{rows}{rows}")),
    );
    assert!(same_on_any_threads(&sandbox, run, 2).contains("line 2"));
}
