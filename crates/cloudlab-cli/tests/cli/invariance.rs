//! What must change no result: the dates, the zone, the order of rows, names and the container.

#[path = "../../../cloud-tables/tests/containers/writers.rs"]
mod writers;

use cloudlab::cloud_tables::TimeZone;
use cloudlab::cloud_types::{Span, Time};
use cloudlab::sim_core::{Stream, Streams};
use serde_json::Value;

use crate::sandbox::Sandbox;

/// Two days before Europe's clocks go forward, in 2024.
const START: Time = Time::from_secs(1_711_670_400);
const FLEET: &str =
    "type,count,cores,core_speed,memory,idle_w,max_w\nbig,5,8,3 GHz,32 GiB,90,300\n";

#[derive(Clone)]
enum Cell {
    /// So many minutes after the start.
    Date(usize),
    /// One of the things that a user names.
    Name(usize),
    Plain(String),
}

struct Table {
    name: &'static str,
    header: &'static str,
    rows: Vec<Vec<Cell>>,
}

/// One way to write the same tables.
#[derive(Clone)]
struct Spelling {
    shift: Span,
    zone: &'static str,
    names: Vec<usize>,
    /// The seed of the rows' order, if they are shuffled.
    order: Option<u64>,
    container: (&'static str, fn(&writers::Grid) -> Vec<u8>),
}

impl Spelling {
    fn plain() -> Self {
        Self {
            shift: Span::ZERO,
            zone: "UTC",
            names: (0..100).collect(),
            order: None,
            container: ("csv", writers::csv),
        }
    }

    /// Each change alone, and then all together.
    fn others(random: &mut Stream) -> Vec<(&'static str, Self)> {
        let (plain, mut names) = (Self::plain, Self::plain().names);
        random.shuffle(&mut names);
        let shift = Span::from_mins(random.below(5_000_000) as i64);
        let order = Some(random.below(1000) as u64);
        let container = ("xlsx", writers::xlsx as fn(&writers::Grid) -> Vec<u8>);
        vec![
            ("shifted", Self { shift, ..plain() }),
            (
                "in Berlin",
                Self {
                    zone: "Europe/Berlin",
                    ..plain()
                },
            ),
            ("reordered", Self { order, ..plain() }),
            (
                "renamed",
                Self {
                    names: names.clone(),
                    ..plain()
                },
            ),
            (
                "as xlsx",
                Self {
                    container,
                    ..plain()
                },
            ),
            (
                "as JSON",
                Self {
                    container: ("json", writers::json),
                    ..plain()
                },
            ),
            (
                "as Parquet",
                Self {
                    container: ("parquet", writers::parquet),
                    ..plain()
                },
            ),
            (
                "aligned",
                Self {
                    container: ("txt", writers::aligned),
                    ..plain()
                },
            ),
            (
                "all at once",
                Self {
                    shift,
                    zone: "Asia/Kolkata",
                    names,
                    order,
                    container,
                },
            ),
        ]
    }

    /// The metrics of `command`, in which each table's name in capitals stands for its file.
    fn metrics(&self, command: &str, tables: &[Table]) -> Vec<Value> {
        let (sandbox, zone) = (Sandbox::new(), TimeZone::named(self.zone).unwrap());
        let mut command = format!("{command} --time-zone {}", self.zone);
        let spell = |cell: &Cell| match cell {
            Cell::Date(minutes) => {
                zone.format(START + self.shift + Span::from_mins(*minutes as i64))[..19].to_owned()
            }
            Cell::Name(thing) => format!("n{}", self.names[*thing]),
            Cell::Plain(text) => text.clone(),
        };
        for table in tables {
            let mut rows: Vec<Vec<String>> = (table.rows.iter())
                .map(|row| row.iter().map(spell).collect())
                .collect();
            if let Some(seed) = self.order {
                Streams::new(seed).stream("rows", 0).shuffle(&mut rows);
            }
            let (ending, write) = self.container;
            let file = format!("{}.{ending}", table.name);
            sandbox.write(&file, write(&[writers::grid(table.header), rows].concat()));
            command = command.replace(&table.name.to_uppercase(), &file);
        }
        let results = sandbox.write("fleet.csv", FLEET).json(&command);
        let runs = results["runs"].as_array().unwrap().iter();
        runs.map(|run| run["metrics"].clone()).collect()
    }
}

fn holds(command: &str, draw: impl Fn(&mut Stream) -> Vec<Table>) {
    for seed in 0..2 {
        let random = &mut Streams::new(seed).stream("tables", 0);
        let tables = draw(random);
        let plain = Spelling::plain().metrics(command, &tables);
        for (change, spelling) in Spelling::others(random) {
            assert_eq!(
                spelling.metrics(command, &tables),
                plain,
                "{change}, seed {seed}"
            );
        }
    }
}

fn number(random: &mut Stream, least: usize, most: usize) -> Cell {
    Cell::Plain((least + random.below(most - least + 1)).to_string())
}

fn table(
    name: &'static str,
    header: &'static str,
    rows: usize,
    row: impl FnMut(usize) -> Vec<Cell>,
) -> Table {
    let rows = (0..rows).map(row).collect();
    Table { name, header, rows }
}

/// No two arrive together, since ties keep the file's order.
fn jobs(random: &mut Stream) -> Table {
    table("jobs", "id,submit,runtime,procs", 60, |job| {
        let submit = Cell::Date(70 * job + random.below(70));
        vec![
            Cell::Name(job),
            submit,
            number(random, 60, 20_000),
            number(random, 1, 4),
        ]
    })
}

fn outages(random: &mut Stream) -> Table {
    table("outages", "node,down,up", 40, |outage| {
        let down = 110 * outage + random.below(50);
        vec![
            Cell::Name(random.below(5)),
            Cell::Date(down),
            Cell::Date(down + 1 + random.below(50)),
        ]
    })
}

fn carbon(random: &mut Stream) -> Table {
    table("carbon", "time,carbon", 200, |hour| {
        vec![Cell::Date(60 * hour), number(random, 50, 600)]
    })
}

#[test]
fn of_a_job_log() {
    for command in [
        "jobs JOBS --procs 6 --policy easy,sjf --warm-up 5h",
        "balance JOBS --cores 6 --policy oracle --from 3h",
        "lease JOBS --hosts 6 --to 2d",
    ] {
        holds(command, |random| vec![jobs(random)]);
    }
}

#[test]
fn of_monitoring_data_and_a_tariff() {
    let command =
        "consolidate USAGE --fleet fleet.csv --policy thr-mmt --set energy.carbon_file=CARBON";
    holds(command, |random| {
        let usage = table("usage", "time,vm,cpu (%),cores", 400, |row| {
            let (vm, sample) = (row % 10, row / 10);
            let time = Cell::Date(2800 + 5 * sample + 60 * (vm % 3));
            vec![
                time,
                Cell::Name(vm),
                number(random, 2, 100),
                Cell::Plain("4".into()),
            ]
        });
        vec![usage, carbon(random)]
    });
}

#[test]
fn of_a_failure_log() {
    holds("failures OUTAGES", |random| vec![outages(random)]);
    let command = "supply --failure-log OUTAGES --hosts 8 --policy fr --set task_length=3h \
                   --set energy.carbon_file=CARBON";
    holds(command, |random| vec![outages(random), carbon(random)]);
}

#[test]
fn of_a_whole_cloud() {
    let command =
        "cloud --fleet fleet.csv --policy full --trace JOBS --failure-log OUTAGES --duration 1d";
    holds(command, |random| vec![jobs(random), outages(random)]);
}

#[test]
fn of_reservations() {
    holds("lease BOOKINGS --fleet fleet.csv", |random| {
        vec![table(
            "bookings",
            "id,arrival,start,end,type,count",
            50,
            |booking| {
                let (arrival, start) = (80 * booking, 80 * booking + random.below(600));
                let [arrival, start, end] =
                    [arrival, start, start + 10 + random.below(400)].map(Cell::Date);
                vec![
                    Cell::Name(booking),
                    arrival,
                    start,
                    end,
                    Cell::Plain("big".into()),
                    number(random, 1, 3),
                ]
            },
        )]
    });
}

#[test]
fn of_a_list_of_vms() {
    holds("place VMS --fleet fleet.csv --method best-fit", |random| {
        vec![table("vms", "name,cpu,memory (GiB)", 12, |vm| {
            vec![Cell::Name(vm), number(random, 1, 3), number(random, 1, 12)]
        })]
    });
}
