//! Every public item of `cloudlab`, with its exact type. This file passes by compiling.
//!
//! `cargo-semver-checks` cannot follow an item that is re-exported from another crate.
#![allow(dead_code, reason = "the functions are only compiled")]
#![allow(clippy::type_complexity, reason = "signatures are written out")]

use std::fmt::{Debug, Display};
use std::io::{self, Write};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cloudlab::sim_core::{RunningStats, Streams};
use cloudlab::{
    Axis, Better, Block, Blocks, Chart, Error, Heatmap, InputDigest, Kind, Mark, Metric, Outcome,
    Parameters, Plot, Point, PolicyError, PolicyInfo, Provenance, Registry, Role, Run, Runner,
    Scenario, Series, Snippet, Table, TomlFile, Value,
};
use cloudlab::{
    assign_route, cloud_types, datacenter_sim, failure_model, fr_supply, haizea_lease, job_sched,
    power_model, toml, topsis, vm_placement_ga, whole_cloud,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Each type has all the traits in the brackets.
macro_rules! implement {
    ([$($bounds:tt)+] $($type:ty),+ $(,)?) => {
        const _: () = {
            const fn check<T: ?Sized + $($bounds)+>() {}
            $(check::<$type>();)+
        };
    };
}

/// The struct has these public fields. A raw pointer allows no coercion to hide another type.
macro_rules! fields {
    ($struct:ty { $($field:ident: $type:ty),+ $(,)? }) => {
        $(const _: fn(&mut $struct) -> *mut $type = |value| &raw mut value.$field;)+
    };
}

implement!(
    [Debug + Send + Unpin + 'static]
    Axis, Better, Block, Blocks, Chart, Error, Heatmap, InputDigest, Kind, Mark, Metric, Outcome,
    Parameters, Plot, Point, PolicyInfo, Provenance, Registry, Run, Runner<'static>, Scenario,
    Series, Snippet, Table, TomlFile, Value,
);
implement!(
    [Sync]
    Axis, Better, Block, Blocks, Chart, Error, Heatmap, InputDigest, Kind, Mark, Metric, Outcome,
    Plot, Point, PolicyInfo, Provenance, Registry, Run, Runner<'static>, Scenario, Series, Snippet,
    Table, TomlFile, Value,
);
implement!(
    [Clone + UnwindSafe + RefUnwindSafe]
    Axis, Better, Block, Blocks, Chart, Error, Heatmap, InputDigest, Mark, Metric, Outcome, Plot,
    Point, PolicyInfo, Provenance, Run, Scenario, Series, Snippet, Table, TomlFile, Value,
);
implement!([UnwindSafe] Kind, Parameters);
implement!([RefUnwindSafe] Kind);
implement!(
    [PartialEq]
    Axis, Block, Blocks, Chart, Heatmap, Metric, Outcome, Plot, Point, Provenance, Run, Series,
    Table, Value,
);
implement!([Eq] Better, Error, InputDigest, Mark, PolicyInfo, Snippet);
implement!([Ord] InputDigest);
implement!([Copy] Better, Mark, Point);
implement!([Default] Axis, Registry);
implement!([Display] Error, Value);
implement!([std::error::Error] Error);
implement!([Serialize + DeserializeOwned] Better, InputDigest, Provenance, Snippet, Table, Value);
implement!([From<Vec<Series>> + From<Heatmap> + From<Blocks>] Plot);
implement!([From<(f64, f64)>] Point);
implement!([From<i32> + From<i64> + From<i128> + From<u32> + From<u64> + From<usize>] Value);
implement!([From<f64> + From<String> + for<'a> From<&'a str>] Value);
implement!(
    [Role]
    assign_route::Policy,
    dyn datacenter_sim::Controller,
    dyn datacenter_sim::choice::HostChoice,
    datacenter_sim::cloudsim::PlainRegression,
    dyn datacenter_sim::detector::Detector,
    dyn datacenter_sim::selector::Selector,
    dyn fr_supply::Ranking,
    haizea_lease::Backfilling,
    dyn haizea_lease::policy::Admission,
    dyn haizea_lease::policy::HostSelection,
    dyn haizea_lease::policy::Preemption,
    dyn haizea_lease::policy::Pricing,
    dyn job_sched::QueueOrder,
    dyn power_model::PowerCurve,
);
implement!(
    [Debug]
    cloud_types::Time, failure_model::Outage, topsis::Topsis, vm_placement_ga::Problem,
    whole_cloud::Site,
);

fields!(Axis { title: String, unit: String, log: bool, includes: Vec<f64>, categories: Vec<String> });
fields!(Block {
    x: (f64, f64),
    y: (f64, f64),
    class: usize,
    label: String
});
fields!(Blocks { classes: Vec<String>, blocks: Vec<Block> });
fields!(Chart {
    name: String,
    title: String,
    caption: String,
    x: Axis,
    y: Axis,
    plot: Plot
});
fields!(Heatmap { scale: Axis, x: (f64, f64), y: (f64, f64), rows: Vec<Vec<Option<f32>>> });
fields!(InputDigest {
    path: PathBuf,
    digest: String
});
fields!(Metric { key: String, title: String, unit: String, better: Option<Better>, value: Value });
fields!(Outcome {
    kind: String,
    summary: String,
    runs: Vec<Run>,
    charts: Vec<Chart>,
    notes: Vec<String>,
    snippets: Vec<Snippet>,
    provenance: Provenance,
});
fields!(Point { x: f64, y: f64, interval: Option<(f64, f64)> });
fields!(PolicyInfo {
    name: String,
    about: String,
    role: &'static str,
    used_by: &'static [&'static str],
});
fields!(Provenance { version: String, seed: u64, scenario: toml::Table, inputs: Vec<InputDigest> });
fields!(Run { label: String, metrics: Vec<Metric>, tables: Vec<Table> });
fields!(Series { label: String, mark: Mark, points: Vec<Point>, colour_of: Option<String> });
fields!(Snippet {
    title: String,
    text: String
});
fields!(Table { name: String, columns: Vec<String>, rows: Vec<Vec<Value>>, headline: bool });

const _: &str = Metric::FRACTION;
const _: Value = Value::BLANK;

fn variants(better: Better, error: Error) {
    match better {
        Better::Lower | Better::Higher => {}
    }
    match error {
        Error::Input { path, cause, .. } => drop::<(PathBuf, String)>((path, cause)),
        Error::Setting { key, cause, .. } => drop::<(String, String)>((key, cause)),
        _ => {}
    }
    let _: fn(String) -> Error = Error::Failed;
    let _: [Mark; 7] = [
        Mark::Line,
        Mark::LineAndDots,
        Mark::Steps,
        Mark::Dots,
        Mark::Reference,
        Mark::Bars,
        Mark::StackedBars,
    ];
    let _: fn(Vec<Series>) -> Plot = Plot::Series;
    let _: fn(Heatmap) -> Plot = Plot::Heatmap;
    let _: fn(Blocks) -> Plot = Plot::Blocks;
    let _: fn(i64) -> Value = Value::Integer;
    let _: fn(f64) -> Value = Value::Number;
    let _: fn(String) -> Value = Value::Text;
    let _: fn(String) -> Value = Value::Undefined;
}

// Below, a type parameter has just the bounds that the function asks for, so that one more fails.

fn errors<P: AsRef<Path>, S: Into<String>, D: Display>() {
    let _: fn(P, D) -> Error = Error::input;
    let _: fn(S, D) -> Error = Error::setting;
    let _: fn(D) -> Error = Error::failed;
    let _: fn(&Error) -> bool = Error::is_bad_input;
    let _: Option<Box<dyn std::error::Error + Send + Sync>> = None::<PolicyError>;
}

fn kinds() {
    let _: fn() -> &'static [Kind] = Kind::all;
    let _: fn(&str) -> Result<&'static Kind, Error> = Kind::named;
    let _: fn(&Kind) -> &'static str = Kind::name;
    let _: fn(&Kind) -> &'static str = Kind::about;
    let _: fn(&Kind) -> &'static str = Kind::template;
    let _: fn() -> serde_json::Value = cloudlab::scenario_schema;
}

fn scenarios<P: AsRef<Path>, V: Serialize>() {
    let _: fn(&str) -> Result<Scenario, Error> = Scenario::new;
    let _: fn(P) -> Result<Scenario, Error> = Scenario::load;
    let _: fn(&str) -> Result<Scenario, Error> = Scenario::from_toml;
    let _: fn(toml::Table, P) -> Result<Scenario, Error> = Scenario::from_table;
    let _: fn(&Scenario) -> &'static Kind = Scenario::kind;
    let _: fn(Scenario, &str, V) -> Result<Scenario, Error> = Scenario::with;
    let _: fn(Scenario, &str, V, P) -> Result<Scenario, Error> = Scenario::with_in;
    let _: fn(Scenario, &str) -> Result<Scenario, Error> = Scenario::with_assignment;
    let _: fn(&Scenario) -> Result<(), Error> = Scenario::validate;
    let _: fn(&Scenario) -> Result<String, Error> = Scenario::to_toml;
    let _: fn(&Scenario) -> Result<Outcome, Error> = Scenario::run;
}

fn files<P: AsRef<Path>, S: Into<String>, T: DeserializeOwned>() {
    let _: fn(P) -> Result<InputDigest, Error> = InputDigest::of;
    let _: fn(P) -> Result<TomlFile, Error> = TomlFile::load;
    let _: fn(S, P) -> Result<TomlFile, Error> = TomlFile::parse;
    let _: fn(&TomlFile) -> &Path = TomlFile::path;
    let _: fn(&TomlFile) -> &Path = TomlFile::folder;
    let _: fn(&TomlFile) -> &toml::Table = TomlFile::table;
    let _: fn(&TomlFile) -> Result<T, Error> = TomlFile::read::<T>;
    let _: fn(&TomlFile, Error) -> Error = TomlFile::locate;
}

fn runners<'a>(runner: Runner<'static>) -> Runner<'a> {
    let _: fn(&'a Registry) -> Runner<'a> = Runner::new;
    let _: fn(Runner<'a>, bool) -> Runner<'a> = Runner::with_detail;
    let _: fn(Runner<'a>, &'a (dyn Fn(&str, f64) + Sync)) -> Runner<'a> = Runner::with_progress;
    let _: fn(&Runner<'a>, &Scenario) -> Result<Outcome, Error> = Runner::run;
    let _: fn(&Runner<'a>, &Scenario) -> Result<(), Error> = Runner::check;
    // A runner is covariant in its lifetime.
    runner
}

fn policies<R, F, T>(registry: &Registry) -> impl Iterator<Item = &PolicyInfo> + Send + Sync
where
    R: Role + ?Sized,
    F: Fn(&Parameters) -> Result<Box<R>, PolicyError> + Send + Sync + 'static,
    T: FromStr<Err: Display>,
{
    let _: (&'static str, &'static [&'static str]) = (R::NAME, R::USED_BY);
    let _: fn() -> Registry = Registry::new;
    let _: for<'a> fn(&'a mut Registry, &str, &str, F) -> &'a mut Registry =
        Registry::register::<R>;
    let _: fn(&Parameters, &str, T) -> Result<T, PolicyError> = Parameters::get::<T>;
    let _: fn(&Parameters, &str) -> Result<Option<T>, PolicyError> = Parameters::optional::<T>;
    let _: fn(&Parameters) -> Streams = Parameters::streams;
    registry.policies()
}

fn outcomes<P: AsRef<Path>, S: Into<String>, I: IntoIterator<Item = Table>>() {
    let _: for<'a> fn(&'a Outcome, &str) -> Option<&'a Run> = Outcome::run;
    let _: for<'a> fn(&'a Outcome, &str) -> Option<&'a Chart> = Outcome::chart;
    let _: fn(&Outcome) -> String = Outcome::to_json;
    let _: fn(P) -> Result<Outcome, Error> = Outcome::load;
    let _: fn(S, Vec<Metric>) -> Run = Run::new;
    let _: fn(Run, I) -> Run = Run::with_tables;
    let _: for<'a> fn(&'a Run, &str) -> Option<&'a Metric> = Run::metric;
    let _: fn(&Run, &str) -> Option<f64> = Run::number;
    let _: for<'a> fn(&'a Run, &str) -> Option<&'a Table> = Run::table;
}

fn metrics<S: Into<String>, T: Into<String>, V: Into<Value>>() {
    let _: fn(S, T, V) -> Metric = Metric::new;
    let _: fn(Metric, S) -> Metric = Metric::with_unit;
    let _: fn(Metric) -> Metric = Metric::fraction;
    let _: fn(Metric) -> Metric = Metric::lower_is_better;
    let _: fn(Metric) -> Metric = Metric::higher_is_better;
    let _: fn(Option<V>) -> Value = Value::from;
    let _: fn(Option<V>, &str) -> Value = Value::or_undefined;
    let _: fn(&Value) -> Option<f64> = Value::as_f64;
    let _: fn(&Value) -> String = Value::to_csv_cell;
}

fn tables<S, T, C, R, I, W>(table: &Table) -> Option<impl Iterator<Item = &Value> + Send + Sync>
where
    S: Into<String>,
    T: Into<String>,
    C: IntoIterator<Item = T>,
    R: Into<Vec<Value>>,
    I: IntoIterator<Item = R>,
    W: Write,
{
    let _: fn(S, C) -> Table = Table::new::<T>;
    let _: fn(Table) -> Table = Table::headline;
    let _: fn(&mut Table, R) = Table::push;
    let _: fn(Table, I) -> Table = Table::with_rows::<R>;
    let _: fn(&Table, W) -> io::Result<()> = Table::write_csv;
    // The cells outlive the name.
    let name = String::new();
    table.column(&name)
}

fn charts<S, T, N, L, P, I>()
where
    S: Into<String>,
    T: Into<String>,
    N: IntoIterator<Item = T>,
    L: Into<Plot>,
    P: Into<Point>,
    I: IntoIterator<Item = P>,
{
    let _: fn(S, T, Axis, Axis, L) -> Chart = Chart::new;
    let _: fn(Chart, S) -> Chart = Chart::with_caption;
    let _: fn(S, T) -> Axis = Axis::new;
    let _: fn(S, N) -> Axis = Axis::categories::<T>;
    let _: fn(f64) -> (Axis, f64) = Axis::time;
    let _: fn(Axis) -> Axis = Axis::logarithmic;
    let _: fn(Axis, f64) -> Axis = Axis::including;
    let _: fn(S, Mark, I) -> Series = Series::new::<P>;
    let _: fn(Series, S) -> Series = Series::with_colour_of;
    let _: fn(f64, &RunningStats) -> Option<Point> = Point::mean_of;
    let _: fn(Point, f64, f64) -> Point = Point::with_interval;
    let _: fn(Axis, (f64, f64), (f64, f64), Vec<Vec<Option<f32>>>) -> Heatmap = Heatmap::new;
    let _: fn(N, Vec<Block>) -> Blocks = Blocks::new::<T>;
    let _: fn((f64, f64), (f64, f64), usize) -> Block = Block::new;
    let _: fn(Block, S) -> Block = Block::with_label;
}
