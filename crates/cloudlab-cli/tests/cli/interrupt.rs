//! Ctrl-C.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::sandbox::{Sandbox, signal};

const SIGINT: i32 = 2;

/// Interrupts a command while it waits to read the pipe `log.csv`, and gives its message.
fn interrupt(sandbox: &Sandbox, arguments: &str) -> String {
    let mut command = sandbox.command(arguments);
    let child = (command.stdout(Stdio::piped()).stderr(Stdio::piped()))
        .spawn()
        .unwrap();
    // This returns once the command has opened the other end.
    let _pipe = File::create(sandbox.path("log.csv")).unwrap();
    signal(&child, "INT");
    let ended = child.wait_with_output().unwrap();
    assert_eq!(
        (ended.status.signal(), ended.stdout.len()),
        (Some(SIGINT), 0)
    );
    String::from_utf8(ended.stderr).unwrap()
}

#[test]
fn it_ends_a_command_at_once_says_so_and_leaves_earlier_results() {
    let sandbox = Sandbox::new();
    sandbox.run("jobs --out results");
    let before = sandbox.read("results/results.json");
    let made = Command::new("mkfifo").arg(sandbox.path("log.csv")).status();
    assert!(made.unwrap().success());

    let message = interrupt(&sandbox, "jobs log.csv --out results");
    assert_eq!(message, "Interrupted. Nothing was written.\n");
    assert_eq!(sandbox.read("results/results.json"), before);

    sandbox.write(
        "study.toml",
        "seeds = 2\n[scenario]\nkind = 'jobs'\ntrace = 'log.csv'",
    );
    let message = interrupt(&sandbox, "sweep study.toml --out runs");
    assert!(message.contains("the same command goes on"), "{message}");
}
