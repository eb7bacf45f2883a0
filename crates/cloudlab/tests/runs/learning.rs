//! Scenarios as environments, and agents as policies.

use std::fmt::Write;
use std::num::NonZeroUsize;

use cloudlab::learning::{
    Agent, Environment, Length, Part, Rules, Settings, Start, VectorEnvironment,
};
use cloudlab::sim_core::Streams;
use cloudlab::{Metric, Registry, Runner, Scenario};

use crate::scenario;

const ALLOCATE: &str = "hosts = 4\ngenerate = { requests = 300, load = 1.1 }\n";
const JOBS: &str = "procs = 16\nsynthetic = { jobs = 200, load = 1.1 }\n";
const CONSOLIDATE: &str = "hosts = 16\ngenerate = { vms = 16, duration = '4 h', mean_lifetime = '3 h' }\n\
                           datacenter.memory_overcommit = 4\n";
const SITE: &str = "example_site = true\nsynthetic = { jobs = 200, load = 3 }\n";
const KINDS: [(&str, &str); 4] = [
    ("allocate", ALLOCATE),
    ("jobs", JOBS),
    ("consolidate", CONSOLIDATE),
    ("jobs", SITE),
];

fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

fn whole(teacher: Option<&str>) -> Settings {
    settings(|it| {
        (it.part, it.length) = (Part::All, Length::All);
        it.rules.teacher = teacher.map(str::to_owned);
    })
}

fn seeded(seed: u64) -> Start {
    let mut start = Start::default();
    start.seed = Some(seed);
    start
}

fn observe(environment: &Environment) -> (Vec<f32>, Vec<bool>) {
    let mut rows = vec![f32::NAN; environment.actions() * environment.features().len()];
    let mut mask = vec![true; environment.actions()];
    environment.observe(&mut rows, &mut mask);
    assert!(rows.iter().all(|value| (0.0..=4.0).contains(value)));
    (rows, mask)
}

/// Plays an episode, and gives the sum of its rewards and its metrics.
fn play(
    environment: &mut Environment,
    mut agent: impl FnMut(&mut Environment) -> usize,
) -> (f64, Vec<Metric>) {
    environment.reset(&seeded(1)).unwrap();
    let mut total = 0.0;
    while !environment.is_over() {
        let action = agent(environment);
        total += environment.step(action as i64).unwrap();
    }
    (total, environment.finish().unwrap())
}

fn advised(environment: &mut Environment) -> usize {
    let action = environment.advice().unwrap();
    assert!(observe(environment).1[action]);
    action
}

/// An agent whose choice follows from all that it is shown, and is no built-in policy's.
fn by_digest(rows: &[f32], mask: &[bool]) -> usize {
    let allowed = Vec::from_iter((0..mask.len()).filter(|&action| mask[action]));
    let digest: usize = rows
        .iter()
        .map(|value| value.to_bits() as usize % 1009)
        .sum();
    allowed[digest % allowed.len()]
}

fn number(metrics: &[Metric], key: &str) -> f64 {
    let metric = metrics.iter().find(|metric| metric.key == key);
    metric.unwrap().value.as_f64().unwrap()
}

fn assert_among(metrics: &[Metric], plain: &[Metric], case: &str) {
    assert!(metrics.len() > 10);
    for metric in metrics {
        let same = plain.iter().find(|other| other.key == metric.key);
        assert_eq!(Some(metric), same, "{case}");
    }
}

#[test]
fn an_episode_under_its_teacher_is_the_plain_run() {
    let placements =
        "first-fit worst-fit least-waste balanced-fit fgd gpu-clustering best-fit+shift";
    let orders =
        "fcfs f1 wfp3+easy unicep+easy-sjbf sjf+conservative priority-backfill rr:quantum=20min";
    let controllers = "npa dvfs best-fit thr-mmt lr-mc iqr-rs-wf forecast";
    let cases = [
        (0, "", placements),
        (0, "when_full = 'wait'\nwarm_up = '2 h'", placements),
        (0, "when_full = 'overtake'", placements),
        (1, "", orders),
        (
            1,
            "ageing = '3 h'\nwarm_up = '2 h'\nmaintenance = ['5h..7h']",
            orders,
        ),
        (2, "", controllers),
        (3, "", "slurm slurm+sjf slurm+wfp3 slurm:demand=1.2"),
        (
            3,
            "warm_up = '1 h'\nmaintenance = ['5h..7h']\ntime_limit = '2 h'\npower_down_after = '10 min'",
            "slurm slurm+k-backfill",
        ),
        (
            2,
            "datacenter.wake_time = '2 min'\nwarm_up = '1 h'",
            controllers,
        ),
    ];
    for (kind, more, teachers) in cases {
        let scenario = scenario(KINDS[kind].0, &[KINDS[kind].1, more].concat());
        for teacher in teachers.split(' ') {
            let plain = scenario.clone().with("policies", teacher).unwrap();
            let plain = Runner::new(&Registry::new())
                .with_detail(false)
                .run(&plain)
                .unwrap();
            let (_, metrics) = play(
                &mut scenario.environment(&whole(Some(teacher))).unwrap(),
                advised,
            );
            assert_among(
                &metrics,
                &plain.runs[0].metrics,
                &format!("{teacher} {more}"),
            );
        }
    }
}

#[test]
fn rewards_add_up_to_the_metrics() {
    let waiting = "when_full = 'wait'\nwarm_up = '1 h'";
    let billed = "energy.carbon = 300\nwarm_up = '1 h'";
    let cases = [
        (0, "", "rejected", "rejected", 1.0),
        (0, waiting, "wait_h", "total_wait_s", 3600.0),
        (0, waiting, "peak_hosts", "peak_hosts_used", 1.0),
        (0, waiting, "energy_kwh", "energy_kwh", 1.0),
        (0, "", "carbon_kg", "carbon_kg", 1.0),
        (1, "warm_up = '1 h'", "wait_h", "total_wait_s", 3600.0),
        (1, "warm_up = '1 h'", "makespan_h", "makespan_s", 3600.0),
        (2, billed, "energy_kwh", "energy_kwh", 1.0),
        (2, billed, "carbon_kg", "carbon_kg", 1.0),
        (2, billed, "migrations", "migrations", 1.0),
        (3, "", "makespan_h", "makespan_s", 3600.0),
        (3, "warm_up = '10 min'", "makespan_h", "makespan_s", 3600.0),
        (
            3,
            "warm_up = '10 min'\ndemand = 1.5\ntime_limit = '2 h'",
            "wait_h",
            "total_wait_s",
            3600.0,
        ),
    ];
    for (kind, more, cost, key, scale) in cases {
        let settings = settings(|it| {
            (it.part, it.test_share) = (Part::Test, 0.6);
            it.reward = vec![(cost.to_owned(), scale)];
        });
        let scenario = scenario(KINDS[kind].0, &[KINDS[kind].1, more].concat());
        let (total, metrics) = play(&mut scenario.environment(&settings).unwrap(), |it| {
            let (rows, mask) = observe(it);
            by_digest(&rows, &mask)
        });
        let expected = number(&metrics, key);
        assert!(
            expected > 0.0 && (total / expected + 1.0).abs() < 1e-9,
            "{cost}: {total}, {expected}"
        );
    }
}

struct Digest(&'static str, Rules, usize);

impl Agent for Digest {
    fn kind(&self) -> &str {
        self.0
    }

    fn rules(&self) -> &Rules {
        &self.1
    }

    fn act(&mut self, observation: &[f32], mask: &[bool]) -> usize {
        by_digest(observation, mask) + self.2
    }
}

#[test]
fn an_agent_as_a_policy_does_what_it_does_in_the_environment() {
    for (kind, lines) in KINDS {
        let mut registry = Registry::new();
        for (name, kind, offset) in [
            ("own", kind, 0),
            ("wild", kind, 1000),
            ("alien", "lease", 0),
        ] {
            registry.register::<dyn Agent>(name, "", move |_| {
                Ok(Box::new(Digest(kind, Rules::default(), offset)))
            });
        }
        let scenario = scenario(kind, lines);
        let runner = Runner::new(&registry).with_detail(false);
        let run = |name| runner.run(&scenario.clone().with("policies", name).unwrap());
        let mut environment = scenario.environment(&whole(None)).unwrap();
        let (_, metrics) = play(&mut environment, |it| {
            let (rows, mask) = observe(it);
            by_digest(&rows, &mask)
        });
        assert_among(&metrics, &run("own").unwrap().runs[0].metrics, kind);
        assert_ne!(metrics, play(&mut environment, advised).1);
        assert!(
            run("wild")
                .unwrap_err()
                .to_string()
                .contains("is not allowed now")
        );
        assert!(
            run("alien")
                .unwrap_err()
                .to_string()
                .contains("is one for `lease`")
        );
    }
}

#[test]
fn an_agent_plays_every_seed_of_a_site() {
    let mut registry = Registry::new();
    registry.register::<dyn Agent>("own", "", |_| {
        Ok(Box::new(Digest("jobs", Rules::default(), 0)))
    });
    let lines = [SITE, "seeds = 2\npolicies = ['own', 'slurm']"].concat();
    let runner = Runner::new(&registry).with_detail(false);
    let runs = runner.run(&scenario("jobs", &lines)).unwrap().runs;
    let mut environment = scenario("jobs", SITE).environment(&whole(None)).unwrap();
    let (total, first) = play(&mut environment, |it| {
        let (rows, mask) = observe(it);
        by_digest(&rows, &mask)
    });
    let slowdowns = number(&first, "mean_bsld_10s") * number(&first, "jobs");
    assert!((total / slowdowns + 1.0).abs() < 1e-9);
    let second = |mean: &[Metric], first: &[Metric]| {
        2.0 * number(mean, "mean_wait_s") - number(first, "mean_wait_s")
    };
    let taught = second(&runs[1].metrics, &play(&mut environment, advised).1);
    assert_eq!(number(&runs[0].metrics, "seeds"), 2.0);
    assert!((second(&runs[0].metrics, &first) - taught).abs() > 1.0);
}

#[test]
fn a_teacher_still_advises_an_agent_that_strays() {
    for (kind, teacher) in [
        (0, "least-waste"),
        (1, "wfp3+easy"),
        (3, "slurm+wfp3"),
        (2, "lr-mmt"),
        (2, "forecast"),
        (2, "best-fit"),
    ] {
        let scenario = scenario(KINDS[kind].0, KINDS[kind].1);
        let mut chance = Streams::new(1).stream("test", 0);
        play(
            &mut scenario.environment(&whole(Some(teacher))).unwrap(),
            |it| {
                let ((rows, mask), advice) = (observe(it), advised(it));
                if chance.chance(0.3) {
                    by_digest(&rows, &mask)
                } else {
                    advice
                }
            },
        );
    }
}

#[test]
fn episodes_follow_the_seed_and_stay_in_their_part() {
    let scenario = scenario("jobs", JOBS);
    for (part, window) in [(Part::Train, 0..140), (Part::Test, 140..200)] {
        let settings = settings(|it| (it.part, it.length) = (part, Length::Rows(50)));
        let mut environment = scenario.environment(&settings).unwrap();
        let mut draw = |seed| {
            let starts = [seeded(seed)]
                .into_iter()
                .chain(vec![Start::default(); 999]);
            Vec::from_iter(starts.map(|start| {
                environment.reset(&start).unwrap();
                environment.rows()
            }))
        };
        let rows = draw(7);
        assert!(rows == draw(7) && rows != draw(8));
        assert_eq!(rows.iter().map(|it| it.start).min(), Some(window.start));
        assert_eq!(rows.iter().map(|it| it.end).max(), Some(window.end));
    }
}

#[test]
fn a_stretch_of_time_is_the_scenario_of_that_window() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("carbon.csv");
    let mut text = "time,carbon\n".to_owned();
    (0..24).for_each(|hour| writeln!(text, "2024-01-01 {hour:02}:00,{}", 100 + 30 * hour).unwrap());
    std::fs::write(&path, text).unwrap();
    // VMs that come and go would be given their types afresh under `from`.
    let scenario = scenario(
        "consolidate",
        "generate = { vms = 16, duration = '4 h' }\ndatacenter.memory_overcommit = 4",
    )
    .with("energy.carbon_file", path)
    .unwrap();
    let settings = settings(|it| (it.part, it.test_share) = (Part::Test, 0.25));
    let (_, metrics) = play(&mut scenario.environment(&settings).unwrap(), advised);
    let window = scenario
        .with("from", "3h")
        .unwrap()
        .with("policies", "thr-mmt")
        .unwrap();
    let plain = &window.run().unwrap().runs[0].metrics;
    for key in ["energy_kwh", "migrations", "sla_overall"] {
        assert_eq!(number(&metrics, key), number(plain, key), "{key}");
    }
    let grams = 1000.0 * number(&metrics, "carbon_kg") / number(&metrics, "energy_kwh");
    assert!(
        (grams - 190.0).abs() < 1e-6,
        "the fourth hour has 190 g, not {grams}"
    );
}

#[test]
fn copies_on_threads_are_environments_of_their_own() {
    for (kind, lines) in KINDS {
        let settings = settings(|it| it.length = Length::Rows(6));
        let first = scenario(kind, lines).environment(&settings).unwrap();
        let mut vector = VectorEnvironment::new(&first, 40, NonZeroUsize::new(3)).unwrap();
        let (mut singles, starts) = (vec![first; 40], Vec::from_iter((0..40).map(seeded)));
        let mut batch = vector.reset(&starts).unwrap();
        (singles.iter_mut().zip(&starts)).for_each(|(it, start)| it.reset(start).unwrap());
        let mut ends = 0;
        for _ in 0..40 {
            let seen = Vec::from_iter(singles.iter().map(observe));
            assert!(
                batch
                    .observations
                    .iter()
                    .eq(seen.iter().flat_map(|it| &it.0))
            );
            assert!(batch.masks.iter().eq(seen.iter().flat_map(|it| &it.1)));
            let actions = Vec::from_iter(vector.advice().into_iter().map(|action| action as i64));
            let mut wild = actions.clone();
            wild[39] = -1;
            assert!(batch.ended[39] || vector.step(&wild).is_err());
            batch = vector.step(&actions).unwrap();
            for (at, single) in singles.iter_mut().enumerate() {
                let reward = match single.is_over() {
                    true => single.reset(&Start::default()).map(|()| 0.0),
                    false => single.step(actions[at]),
                };
                assert_eq!(
                    (Ok(batch.rewards[at]), batch.ended[at]),
                    (reward, single.is_over())
                );
                ends += usize::from(single.is_over());
            }
        }
        assert!(ends > 0);
    }
}

#[test]
fn what_cannot_be_an_environment_is_refused_by_its_key() {
    let refusal = |scenario: Scenario, change: fn(&mut Settings)| {
        scenario
            .environment(&settings(change))
            .unwrap_err()
            .to_string()
    };
    let jobs = || scenario("jobs", JOBS);
    for (message, key) in [
        (refusal(scenario("lease", ""), |_| ()), "only allocate"),
        (
            refusal(scenario("jobs", SITE), |it| it.rules.final_picks = true),
            "`final_picks`",
        ),
        (
            refusal(scenario("jobs", SITE), |it| {
                it.rules.teacher = Some("easy".into())
            }),
            "on a site, a policy is `slurm`",
        ),
        (
            refusal(scenario("consolidate", "rules = 'cloudsim'"), |_| ()),
            "physical rules",
        ),
        (
            refusal(jobs(), |it| it.length = Length::Rows(141)),
            "140 jobs",
        ),
        (
            refusal(jobs(), |it| it.test_share = f64::NAN),
            "`test_share`",
        ),
        (refusal(jobs(), |it| it.test_share = 1.0), "`test_share`"),
        (
            refusal(jobs(), |it| it.rules.visible_jobs = Some(0)),
            "`visible_jobs`",
        ),
        (
            refusal(jobs(), |it| it.rules.teacher = Some("sfj".into())),
            "`teacher`",
        ),
        (
            refusal(jobs(), |it| it.reward = vec![("wait".into(), 1.0)]),
            "`wait_h`",
        ),
        (
            refusal(scenario("allocate", ALLOCATE), |it| {
                it.reward = vec![("cost".into(), 1.0)]
            }),
            "not measure",
        ),
    ] {
        assert!(message.contains(key), "{message}");
    }
}
