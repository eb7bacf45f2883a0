//! `cloudlab sweep --slurm`, against a real Slurm:
//! `.ci/slurm cargo test --test slurm -- --ignored`.
#![cfg(unix)]

#[expect(dead_code, reason = "the other test binary uses the rest")]
#[path = "cli/sandbox.rs"]
mod sandbox;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use cloudlab_study::{Program, Study, Sweep, Waiting};
use sandbox::Sandbox;

const SWEEP: &str = "sweep study.toml --out out --slurm";
const PASSED_ON: &str = r#"real "$@""#;
const SITE: (&str, &str) = ("scontrol", "echo 'ClusterName = here'");
const TIMED_OUT: &str = "echo 'sbatch: error: Batch job submission failed: \
                         Socket timed out on send/recv operation' >&2; exit 1";
const QUEUE: &str = "scenario = { kind = 'jobs', procs = 8, synthetic.jobs = 50 }
policies = ['fcfs', 'easy']
seeds = 10
";

/// What a command prints.
fn call(line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let ended = Command::new(&words[0]).args(&words[1..]).output().unwrap();
    assert!(ended.status.success(), "{line}: {ended:?}");
    String::from_utf8(ended.stdout).unwrap()
}

/// The id and the number of tasks of each array that `messages` tell of.
fn submitted(messages: &str) -> Vec<(&str, usize)> {
    let lines = messages.lines();
    let jobs =
        lines.filter_map(|line| line.strip_prefix("Submitted job ")?.split_once("; tasks: "));
    jobs.map(|(job, tasks)| (job, tasks.trim_end_matches('.').parse().unwrap()))
        .collect()
}

fn sizes(messages: &str) -> Vec<usize> {
    submitted(messages).into_iter().map(|job| job.1).collect()
}

fn assert_as_if_local(sandbox: &Sandbox, folder: &str) {
    sandbox.run("sweep study.toml --out local --threads 1");
    for name in ["runs.csv", "summary.csv", "results.json", "report.html"] {
        let [ours, local] = [folder, "local"].map(|f| sandbox.read(&format!("{f}/{name}")));
        assert!(ours == local, "{name} differs");
    }
}

/// Runs the sweep with `variables` set, and gives its messages. Each of `scripts` stands for one
/// of Slurm's commands, and can call the real one as `real`.
fn sweep_with(
    sandbox: &Sandbox,
    scripts: &[(&str, &str)],
    variables: &[(&str, &str)],
    status: i32,
) -> String {
    let path = std::env::var("PATH").unwrap();
    let _ = fs::remove_dir_all(sandbox.path("bin"));
    for (name, script) in scripts {
        let real = format!("real() {{ PATH=$REAL_PATH {name} \"$@\"; }}");
        let file = format!("bin/{name}");
        sandbox.write(
            &file,
            format!("#!/bin/sh\n{real}\necho \"$*\" >>{name}.calls\n{script}\n"),
        );
        fs::set_permissions(sandbox.path(&file), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = sandbox.command(SWEEP);
    command.env("PATH", format!("{}:{path}", sandbox.path("bin").display()));
    let ended = command
        .env("REAL_PATH", path)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let messages = String::from_utf8(ended.stderr).unwrap();
    assert_eq!(ended.status.code(), Some(status), "{messages}");
    messages
}

fn batches(sandbox: &Sandbox) -> usize {
    let entries = fs::read_dir(sandbox.path("out/.cloudlab-sweep/slurm"));
    let entries = entries.into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.path().join("batch.json").exists())
        .count()
}

#[test]
#[ignore = "needs Slurm"]
fn short_runs_share_a_task_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let slurm = "[slurm]\npartition = 'other'\naccount = 'a$(id);b'\ntime = '7 min'
                 memory = '300MB'\ncpus_per_task = 2";
    sandbox.write("study.toml", format!("{QUEUE}{slurm}"));
    let folder = "it's $(touch x) `id` \"%j\"\n#SBATCH";
    let quoted = shlex::try_quote(folder).unwrap();
    let (_, messages) = sandbox.expect(&format!("sweep study.toml --slurm --out {quoted}"), 0);
    let [(job, 1)] = submitted(&messages)[..] else {
        panic!("{messages}");
    };
    let asked = call(&format!("squeue -h -t all -j {job} -o '%P %a %l %m %c'"));
    assert_eq!(asked, "other a$(id);b 7:00 300M 2\n");
    assert_as_if_local(&sandbox, folder);
    let left = fs::read_dir(sandbox.path(folder).join(".cloudlab-sweep/slurm"));
    assert_eq!(left.unwrap().count(), 0);
}

#[test]
#[ignore = "needs Slurm"]
fn more_tasks_than_an_array_holds_complete_after_one_is_cancelled() {
    assert!(call("scontrol show config").contains("MaxArraySize            = 4\n"));
    let sandbox = Sandbox::new();
    let study = format!("{QUEUE}[slurm]\nruns_per_task = 2\n");
    sandbox.write("study.toml", format!("{study}options = ['--hold']"));
    let (_, first) = sandbox.expect(&format!("{SWEEP} --detach"), 0);
    assert_eq!(sizes(&first), [4, 4, 2]);

    sandbox.write("study.toml", study);
    let (_, again) = sandbox.expect(&format!("{SWEEP} --detach"), 0);
    assert!(submitted(&again).is_empty() && again.contains("10 waiting (JobHeldUser)"));
    for other in ["", "--restart"] {
        let (_, message) = sandbox.expect(&format!("sweep study.toml --out out {other}"), 1);
        assert!(message.contains("in Slurm's queue"), "{message}");
    }
    call(&format!("scancel {}_1", submitted(&first)[1].0));
    for (job, _) in submitted(&first) {
        // This reports the task that was cancelled, and releases the others.
        let mut release = Command::new("scontrol");
        release.args(["release", job]).output().unwrap();
    }
    let (_, last) = sandbox.expect(SWEEP, 0);
    assert!(last.contains("Runs still missing: 2."), "{last}");
    assert_eq!(sizes(&last), [1]);
    assert_as_if_local(&sandbox, "out");
}

#[test]
#[ignore = "needs Slurm"]
fn the_queue_holds_no_more_tasks_than_allowed() {
    let sandbox = Sandbox::new();
    let slurm = "[slurm]\nruns_per_task = 3\nmax_tasks = 5\nmax_running = 3";
    sandbox.write("study.toml", format!("{QUEUE}{slurm}"));
    let (_, messages) = sandbox.expect(SWEEP, 0);
    assert_eq!(sizes(&messages), [4, 1, 2]);
    let first = call(&format!("scontrol show job {}", submitted(&messages)[0].0));
    assert!(first.contains("ArrayTaskThrottle=3"), "{first}");
    assert_as_if_local(&sandbox, "out");
}

#[test]
#[ignore = "needs Slurm"]
fn a_run_whose_task_keeps_dying_fails_alone() {
    let sandbox = Sandbox::new();
    let study = "scenario.kind = 'jobs'\npolicies = ['fcfs']\nslurm.runs_per_task = 4
                 vary.trace = ['a.csv', 'endless', 'absent', 'b.csv']";
    sandbox.write("study.toml", study);
    sandbox.write("a.csv", "id,burst\na,1\n");
    sandbox.write("b.csv", "id,burst\nb,1\n");
    call(&format!("mkfifo {}", sandbox.path("endless").display()));

    let mut command = sandbox.command(SWEEP);
    let command = command.stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut messages, mut pipe) = (String::new(), None);
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        let line = line.unwrap() + "\n";
        if let [(job, _)] = submitted(&line)[..] {
            // Opening the pipe waits for the task to reach the run that reads it.
            drop(pipe.take());
            pipe = Some(File::create(sandbox.path("endless")).unwrap());
            call(&format!("scancel {job}_0"));
        }
        messages += &line;
    }
    assert_eq!(child.wait().unwrap().code(), Some(1), "{messages}");
    assert_eq!(sizes(&messages), [1, 2]);
    let runs = sandbox.read("out/runs.csv");
    let rows: Vec<&str> = runs.lines().skip(1).collect();
    assert!(
        rows[0].contains(",done,") && rows[3].contains(",done,"),
        "{runs}"
    );
    assert!(rows[1].contains("its Slurm task died twice"), "{runs}");
    assert!(rows[2].contains("No such file"), "{runs}");
}

#[test]
#[ignore = "needs Slurm"]
fn a_refusal_is_passed_on_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.partition = 'none'"));
    let (_, message) = sandbox.expect(SWEEP, 1);
    assert!(message.contains("invalid partition"), "{message}");
    sandbox.run("sweep study.toml --out out");
}

#[test]
fn without_slurm_the_message_says_so() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.write("study.toml", QUEUE).command(SWEEP);
    let ended = command.env("PATH", sandbox.path("")).output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("not on the PATH"));
}

/// A shell stands for the interpreter, and notes each time that it is started.
#[test]
#[ignore = "needs Slurm"]
fn tasks_run_the_program_that_is_named() {
    let sandbox = Sandbox::new();
    let cloudlab = env!("CARGO_BIN_EXE_cloudlab");
    let identity = cloudlab::InputDigest::of(cloudlab).unwrap().digest;
    let script = r#"echo "${SLURM_JOB_ID:+task}" >> "$0"; exec "$@""#;
    let log = sandbox.path("started here");
    let arguments = ["-c", script, log.to_str().unwrap(), cloudlab];
    let program = Program::new(identity, "sh").with_arguments(arguments);

    let study = Study::from_toml(QUEUE).unwrap().with_program(program);
    let mut sweep = Sweep::open(&study, sandbox.path("out")).unwrap();
    assert!(sweep.run_on_slurm(Waiting::Follow, &mut |_| {}).unwrap());
    assert_eq!(sweep.counts().done, 20);
    assert!(sandbox.read("started here").contains("task"));
}

#[test]
#[ignore = "needs Slurm"]
fn another_cluster_is_refused_before_anything_is_submitted() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.toml",
        format!("{QUEUE}slurm.options = ['--cluster=west']"),
    );
    sandbox.refuses(SWEEP, &["cannot take --cluster"]);
    sandbox.write("study.toml", QUEUE);
    let scripts = [("sbatch", PASSED_ON)];
    for variable in ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"] {
        let message = sweep_with(&sandbox, &scripts, &[(variable, "loopback,west")], 2);
        assert!(message.contains(variable), "{message}");
    }
    assert!(!sandbox.path("sbatch.calls").exists());
    sweep_with(&sandbox, &scripts, &[("SLURM_CLUSTERS", "loopback")], 0);
}

#[test]
fn a_job_that_the_site_sends_to_another_cluster_is_cancelled() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.runs_per_task = 9"));
    let scripts = [
        SITE,
        ("sbatch", "echo '7;west'"),
        ("scancel", ""),
        ("squeue", ""),
    ];
    let message = sweep_with(&sandbox, &scripts, &[], 1);
    assert!(message.contains("job 7 to the cluster west"), "{message}");
    assert_eq!(sandbox.read("scancel.calls"), "--clusters=west 7\n");
    assert_eq!(sandbox.read("sbatch.calls").lines().count(), 1);
}

#[test]
#[ignore = "needs Slurm"]
fn jobs_that_sbatch_queued_before_it_timed_out_are_found_and_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.runs_per_task = 4"));
    let sbatch = format!("{PASSED_ON} >>ids; {TIMED_OUT}");
    let messages = sweep_with(&sandbox, &[("sbatch", &sbatch)], &[], 0);
    let ids = sandbox.read("ids");
    assert_eq!(
        submitted(&messages),
        Vec::from_iter(ids.lines().zip([4, 1]))
    );
    assert_as_if_local(&sandbox, "out");
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_that_may_be_queued_is_followed_by_the_next_command() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.runs_per_task = 20"));
    let sbatch = format!("{PASSED_ON}; {TIMED_OUT}");
    let message = sweep_with(
        &sandbox,
        &[("sbatch", &sbatch), ("squeue", "exit 1")],
        &[],
        1,
    );
    assert!(message.contains("may have been queued"), "{message}");
    assert_eq!(batches(&sandbox), 1);
    assert!(submitted(&sandbox.expect(SWEEP, 0).1).is_empty());
    assert_as_if_local(&sandbox, "out");
}

/// The first task to start dies before its first run.
#[test]
#[ignore = "needs Slurm"]
fn the_users_preferences_for_sbatch_lose_no_run() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.runs_per_task = 5"));
    let sbatch = r#"for word; do case $word in */task.sh)
                      sed -i '1a mkdir died 2>/dev/null && kill -9 $$' "$word";; esac; done
                    real "$@""#;
    let variables = [
        ("SBATCH_WAIT", "1"),
        ("SBATCH_ERROR", "errors"),
        ("SQUEUE_USERS", "nobody"),
    ];
    let messages = sweep_with(&sandbox, &[("sbatch", sbatch)], &variables, 0);
    assert_eq!(sizes(&messages), [4, 1]);
    assert!(!sandbox.path("errors").exists());
    assert_as_if_local(&sandbox, "out");
}

#[test]
fn a_submit_limit_of_zero_stops_the_sweep_with_slurms_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{QUEUE}slurm.runs_per_task = 5"));
    let sbatch = "echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1";
    let message = sweep_with(
        &sandbox,
        &[SITE, ("sbatch", sbatch), ("squeue", "")],
        &[],
        1,
    );
    assert!(message.contains("AssocMaxSubmitJobLimit"), "{message}");
    assert_eq!(batches(&sandbox), 0);
}

#[test]
#[ignore = "needs Slurm"]
fn the_queue_is_asked_seldom_and_for_one_users_jobs() {
    let sandbox = Sandbox::new();
    let slurm = "[slurm]\nruns_per_task = 20\noptions = ['--begin=now+10']";
    sandbox.write("study.toml", format!("{QUEUE}{slurm}"));
    sweep_with(&sandbox, &[("squeue", PASSED_ON)], &[], 0);
    let calls = sandbox.read("squeue.calls");
    assert!(calls.lines().count() <= 8, "{calls}");
    assert!(calls.lines().all(|call| call.contains(" --me ")), "{calls}");
}

#[test]
#[ignore = "needs Slurm"]
fn an_input_may_name_files_from_the_working_directory() {
    let sandbox = Sandbox::new();
    let study = "scenario = { kind = 'lease', config = 'in/h.conf', hosts = 2 }";
    sandbox
        .write("study.toml", study)
        .write("data/j.csv", "id,burst\na,50\nb,30\n");
    sandbox.write("in/h.conf", "[tracefile]\ntracefile: data/j.csv\n");
    sandbox.run(SWEEP);
    assert_as_if_local(&sandbox, "out");
}
