//! What holds of every sweep, through the library.

use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use cloudlab_study::cloudlab::job_sched::{ArrivalOrder, QueueOrder};
use cloudlab_study::cloudlab::sim_core::{RunningStats, Streams};
use cloudlab_study::cloudlab::{CancelToken, Registry, Runner};
use cloudlab_study::{Error, Estimate, Program, Results, Setting, Study, Sweep, Verdict};
use itertools::Itertools;
use tempfile::tempdir;

const ONE: NonZero<usize> = NonZero::<usize>::MIN;
const QUEUE: &str = "scenario = { kind = 'jobs', procs = 1, synthetic.jobs = 30 }\n";

fn swept_by(registry: &Registry, study: &str, folder: &Path) -> Sweep {
    let mut sweep = Sweep::open(&Study::from_toml(study).unwrap(), folder).unwrap();
    let runner = Runner::new(registry).with_detail(false);
    sweep.run(&runner, ONE, &|_| {}).unwrap();
    sweep
}

fn swept(study: &str, folder: &Path) -> Sweep {
    swept_by(&Registry::new(), study, folder)
}

fn settings(results: &Results) -> Vec<Setting> {
    results.settings().unwrap().try_collect().unwrap()
}

fn runs_csv(sweep: &Sweep) -> String {
    let mut bytes = Vec::new();
    sweep.results().unwrap().write_runs(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn column(csv: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let at = reader.headers().unwrap().iter().position(|n| n == name);
    let cell = |row: csv::Result<csv::StringRecord>| row.unwrap()[at.unwrap()].to_owned();
    reader.records().map(cell).collect()
}

/// Under so light a load hardly a job waits, and so the true mean turnaround is the mean run time.
#[test]
fn intervals_cover_the_true_mean_95_times_in_100() {
    const STUDIES: u32 = 300;
    let (registry, folder) = (Registry::new(), tempdir().unwrap());
    let (mut means, mut differences) = (0, 0);
    for study in 0..STUDIES {
        let study = format!(
            "scenario = {{ kind = 'jobs', seed = {}, procs = 1, synthetic = {{ jobs = 20, load = 1e-3 }} }}
             policies = ['fcfs']
             seeds = 3
             compare.synthetic.mean_run = ['1000 s', '1500 s']",
            3 * study
        );
        let mut sweep = Sweep::restart(&Study::from_toml(&study).unwrap(), &folder).unwrap();
        let runner = Runner::new(&registry).with_detail(false);
        sweep.run(&runner, ONE, &|_| {}).unwrap();
        let results = sweep.results().unwrap();
        let metric = results.metric("mean_turnaround_s").unwrap();
        let summary = settings(&results)[0].summaries[1][metric];
        let covers = |estimate: Option<Estimate>, truth| {
            let (low, high) = estimate.unwrap().interval().unwrap();
            u32::from((low..high).contains(&truth))
        };
        means += covers(summary.value, 1500.0);
        differences += covers(summary.difference, 500.0);
    }
    // 285 are expected, give or take 4. The normal quantile in place of t would give 243.
    for covered in [means, differences] {
        assert!((275..=295).contains(&covered), "{covered} of {STUDIES}");
    }
}

#[test]
fn the_statistics_are_those_of_the_rows() {
    let folder = tempdir().unwrap();
    let study = format!(
        "{QUEUE}policies = ['sjf', 'fcfs']\nbaseline = 'FCFS'\nseeds = [4, 9]
         vary.synthetic.classes = [1, 2]\nrepeat.synthetic.load = [0.5, 0.7, 0.9]"
    );
    let sweep = swept(&study, folder.path());
    let (results, csv) = (sweep.results().unwrap(), runs_csv(&sweep));
    let waits = column(&csv, "mean_wait_s");
    let waits: Vec<f64> = waits.iter().map(|wait| wait.parse().unwrap()).collect();
    assert_eq!(column(&csv, "seed")[..5], ["4", "4", "9", "9", "4"]);
    assert_eq!(column(&csv, "synthetic.load")[3..5], ["0.5", "0.7"]);
    assert_eq!(column(&csv, "synthetic.classes")[11..13], ["1", "2"]);

    let metric = results.metric("mean_wait_s").unwrap();
    for (setting, waits) in settings(&results).iter().zip_eq(waits.chunks(12)) {
        // Each load is one observation: the mean of its two seeds.
        let over = |f: fn(&[f64]) -> f64| waits.chunks(4).map(f).collect::<RunningStats>();
        let summary = setting.summaries[0][metric];
        for (found, expected) in [
            (summary.value, over(|w| (w[0] + w[2]) / 2.0)),
            (
                summary.difference,
                over(|w| (w[0] - w[1] + w[2] - w[3]) / 2.0),
            ),
        ] {
            let found = found.unwrap();
            assert_eq!(found.count, 3);
            assert!((found.mean - expected.mean().unwrap()).abs() < 1e-6);
            assert!((found.margin.unwrap() - expected.margin_95().unwrap()).abs() < 1e-6);
        }
        assert_eq!(setting.summaries[1][metric].verdict, None);
    }
}

/// On one processor there is nothing to backfill, so these policies differ only if their draws do.
#[test]
fn policies_face_the_same_draws() {
    let folder = tempdir().unwrap();
    let study = format!("{QUEUE}policies = ['fcfs', 'easy']\nseeds = 5");
    let sweep = swept(&study, folder.path());
    let results = sweep.results().unwrap();
    let summary = settings(&results)[0].summaries[1][results.metric("mean_wait_s").unwrap()];
    assert_eq!(summary.verdict, Some(Verdict::Identical));
    assert!(summary.value.unwrap().margin.unwrap() > 0.0);
    assert!(!results.notes.iter().any(|note| note.contains("The seed")));
}

/// In order of arrival the jobs wait 0, 9, 9 and 9 s. Shortest first they wait 0, 11, 4 and 4 s.
#[test]
fn the_front_and_the_ranking_follow_the_weights() {
    let folder = tempdir().unwrap();
    let trace = folder.path().join("jobs.csv");
    let jobs = "id,arrival,burst\na,0,10\nb,1,5\nc,6,1\nd,7,1\n";
    fs::write(&trace, jobs).unwrap();
    let standings = |weights: &str| {
        let study = format!(
            "scenario = {{ kind = 'jobs', trace = {trace:?} }}\npolicies = ['fcfs', 'sjf']
             seeds = 2\nweights = {{ {weights} }}"
        );
        let sweep = swept(&study, folder.path());
        let results = sweep.results().unwrap();
        assert!(results.notes[0].contains("The seed changed no result"));
        let standings = settings(&results).remove(0).standings.into_iter();
        standings
            .flatten()
            .map(|s| (s.rank, s.on_front))
            .collect_vec()
    };
    let ranked = standings("mean_wait_s = 9, max_wait_s = 1");
    assert_eq!(ranked, [(2, true), (1, true)]);
    let ranked = standings("mean_wait_s = 1, max_wait_s = 9");
    assert_eq!(ranked, [(1, true), (2, true)]);
    let ranked = standings("mean_wait_s = 1, max_wait_s = { weight = 9, better = 'higher' }");
    assert_eq!(ranked, [(2, false), (1, true)]);
    assert_eq!(standings("makespan_s = 1"), [(1, true), (1, true)]);
}

#[test]
fn a_journal_cut_or_damaged_anywhere_resumes_to_the_same_bytes() {
    let (registry, folder) = (Registry::new(), tempdir().unwrap());
    let study = format!("{QUEUE}policies = ['fcfs', 'sjf']\nseeds = 4");
    let expected = runs_csv(&swept_by(&registry, &study, folder.path()));
    let path = folder.path().join(".cloudlab-sweep/journal");
    let whole = fs::read(&path).unwrap();
    let header = whole.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let mut random = Streams::new(1).stream("damage", 0);
    for case in 0..40 {
        let at = header + (random.uniform() * (whole.len() - header) as f64) as usize;
        let mut bytes = whole.clone();
        match case % 2 {
            0 => bytes.truncate(at),
            _ => bytes[at] ^= 1,
        }
        fs::write(&path, bytes).unwrap();
        assert!(Sweep::load(&folder).unwrap().counts().missing() > 0);
        let sweep = swept_by(&registry, &study, folder.path());
        assert_eq!(runs_csv(&sweep), expected, "case {case}");
        drop(sweep);
        assert_eq!(Sweep::load(&folder).unwrap().counts().done, 8);
    }
}

#[test]
fn a_panic_fails_its_own_runs_and_they_are_tried_again() {
    static IS_MENDED: AtomicBool = AtomicBool::new(false);
    let mut registry = Registry::new();
    registry.register::<dyn QueueOrder>("mine", "Fails on one seed", |parameters| {
        let is_sound = parameters.streams().seed() != 2 || IS_MENDED.load(Ordering::Relaxed);
        assert!(is_sound, "a bug of mine");
        Ok(Box::new(ArrivalOrder))
    });
    let folder = tempdir().unwrap();
    let study = format!("{QUEUE}policies = ['fcfs', 'mine']\nseeds = 3");
    let sweep = swept_by(&registry, &study, folder.path());
    let (results, csv) = (sweep.results().unwrap(), runs_csv(&sweep));
    assert_eq!((results.counts.done, results.counts.failed), (5, 1));
    assert_eq!(column(&csv, "error")[3], "panicked: a bug of mine");
    assert_eq!(results.faults[0].first, "mine, seed 2");
    let summary = settings(&results)[0].summaries[1][results.metric("mean_wait_s").unwrap()];
    assert_eq!(summary.difference.unwrap().count, 2);
    assert_eq!(summary.verdict, Some(Verdict::Identical));

    drop(sweep);
    IS_MENDED.store(true, Ordering::Relaxed);
    let counts = swept_by(&registry, &study, folder.path()).counts();
    assert_eq!((counts.done, counts.failed), (6, 0));
}

#[test]
fn an_input_is_read_once_and_a_folder_used_by_one_sweep() {
    let (registry, folder) = (Registry::new(), tempdir().unwrap());
    let trace = folder.path().join("jobs.csv");
    fs::write(&trace, "id,burst\na,5\nb,1\n").unwrap();
    let study = format!("scenario = {{ kind = 'jobs', trace = {trace:?} }}\npolicies = 'fcfs,sjf'");
    let (study, runner) = (Study::from_toml(&study).unwrap(), Runner::new(&registry));
    study.check(&runner).unwrap();
    fs::remove_file(&trace).unwrap();

    let mut sweep = Sweep::open(&study, &folder).unwrap();
    let others = [
        Sweep::open(&study, &folder),
        Sweep::restart(&study, &folder),
    ];
    assert!(others.iter().all(|o| matches!(o, Err(Error::Busy { .. }))));
    sweep.run(&runner, ONE, &|_| {}).unwrap();
    assert_eq!(column(&runs_csv(&sweep), "total_wait_s"), ["5", "1"]);
}

#[test]
fn a_scenario_with_no_policies_named_has_a_row_for_each_of_its_own() {
    let folder = tempdir().unwrap();
    let sweep = swept(&format!("{QUEUE}seeds = 2\nbaseline = 'rr'"), folder.path());
    let results = sweep.results().unwrap();
    assert_eq!((results.candidates.len(), results.baseline), (6, 2));
    assert_eq!(column(&runs_csv(&sweep), "policy").len(), 12);
}

#[test]
fn no_mangled_study_panics() {
    const PIECES: [&str; 12] = [
        "0",
        "-1",
        "1e300",
        "nan",
        "[]",
        "{}",
        "''",
        "[[1]]",
        "9223372036854775807",
        "true",
        "{ from = 1, to = 9999999 }",
        "{ from = -1, to = -9e15, factor = 2 }",
    ];
    let tables = Study::TEMPLATE.split_once("# [compare]").unwrap();
    let tables = format!("{}[compare]{}", tables.0, tables.1.replace("\n# ", "\n"));
    let is_toml = |line: &&str| line.starts_with('[') || line.split(' ').nth(1) == Some("=");
    let lines = tables.lines().filter(is_toml).collect_vec();
    Study::from_toml(&lines.join("\n")).unwrap();

    let mut random = Streams::new(1).stream("mangling", 0);
    let mut below = |count: usize| (random.uniform() * count as f64) as usize;
    let mut refused = 0;
    for _ in 0..300 {
        let mut lines = lines.iter().map(|&line| line.to_owned()).collect_vec();
        let (at, other) = (below(lines.len()), below(lines.len()));
        match lines[at].split_once('=') {
            Some((key, _)) => lines[at] = format!("{key}= {}", PIECES[below(PIECES.len())]),
            None => lines.swap(at, other),
        }
        if let Err(error) = Study::from_toml(&lines.join("\n")) {
            assert!(error.is_bad_input(), "{error}");
            refused += 1;
        }
    }
    assert!((150..300).contains(&refused), "{refused}");
}

#[test]
fn a_folder_takes_runs_only_from_the_program_that_started_it() {
    let folder = tempdir().unwrap();
    let study = |program| {
        let study = Study::from_toml(QUEUE).unwrap().with_program(program);
        study.with_assignment("procs=2").unwrap()
    };
    let open = |program| Sweep::open(&study(program), folder.path());
    let registry = Registry::new();
    let mut sweep = open(Program::new("mylab 1", "python")).unwrap();
    sweep.run(&Runner::new(&registry), ONE, &|_| {}).unwrap();
    drop(sweep);

    for other in [Program::default(), Program::new("mylab 2", "python")] {
        assert!(matches!(open(other), Err(Error::Stale { .. })));
    }
    let resumed = open(Program::new("mylab 1", "elsewhere/python")).unwrap();
    assert_eq!(resumed.counts().missing(), 0);
}

#[test]
fn a_cancelled_sweep_leaves_its_other_runs_missing() {
    let (registry, folder, token) = (Registry::new(), tempdir().unwrap(), CancelToken::new());
    let study = Study::from_toml(&format!("{QUEUE}policies = ['fcfs']\nseeds = 5")).unwrap();
    let mut sweep = Sweep::open(&study, folder.path()).unwrap();
    let runner = Runner::new(&registry).with_cancel(token.clone());
    let stopped = sweep.run(&runner, ONE, &|_| token.cancel());
    assert_eq!(stopped.unwrap_err().to_string(), "the run was cancelled");
    assert_eq!((sweep.counts().done, sweep.counts().missing()), (1, 4));

    sweep.run_by(&|run| run.run(), ONE, &|_| {}).unwrap();
    assert_eq!(sweep.counts().done, 5);
}
