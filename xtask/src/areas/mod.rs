//! What each part of the project adds to the tasks.

mod allocate;
mod balance;
mod carbon;
mod cloud;
mod consolidate;
mod events;
mod jobs;
mod learning;
mod lease;
mod place;
mod plan;
mod rank;
mod slurm;
mod supply;
mod sweep;

use clap::builder::PossibleValuesParser;

use crate::bench::Measure;
use crate::conformance::Check;
use crate::figures::Draw;

pub(crate) struct Area {
    pub(crate) name: &'static str,
    pub(crate) figures: Option<Draw>,
    pub(crate) conformance: Option<Check>,
    /// Its benchmarks, in named parts.
    pub(crate) bench: &'static [(&'static str, Measure)],
}

static ALL: &[Area] = &[
    events::AREA,
    consolidate::AREA,
    supply::AREA,
    place::AREA,
    plan::AREA,
    allocate::AREA,
    carbon::AREA,
    jobs::AREA,
    slurm::AREA,
    learning::AREA,
    balance::AREA,
    lease::AREA,
    rank::AREA,
    sweep::AREA,
    cloud::AREA,
];

#[derive(Debug, clap::Args)]
pub(crate) struct Selection {
    /// Only these areas
    #[arg(
        long,
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(ALL.iter().map(|area| area.name))
    )]
    only: Vec<String>,
}

impl Selection {
    /// The name and the `part` of each selected area that has that part.
    pub(crate) fn parts<T>(&self, part: fn(&Area) -> Option<T>) -> Vec<(&'static str, T)> {
        let is_named = |area: &Area| self.only.iter().any(|name| name == area.name);
        ALL.iter()
            .filter(|area| self.only.is_empty() || is_named(area))
            .filter_map(|area| Some((area.name, part(area)?)))
            .collect()
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct BenchSelection {
    /// Only these areas, or parts of areas
    #[arg(long, value_delimiter = ',', value_parser = bench_name)]
    only: Vec<String>,
}

impl BenchSelection {
    /// Each selected part, named as `AREA/PART`.
    pub(crate) fn parts(&self) -> Vec<(String, Measure)> {
        let is_named = |part: &str| self.only.iter().any(|name| names(name, part));
        (bench_parts().filter(|(part, _)| self.only.is_empty() || is_named(part))).collect()
    }
}

fn bench_parts() -> impl Iterator<Item = (String, Measure)> {
    ALL.iter().flat_map(|area| {
        (area.bench.iter()).map(|&(part, measure)| (format!("{}/{part}", area.name), measure))
    })
}

/// Whether `name` is the part's, or that of its area.
fn names(name: &str, part: &str) -> bool {
    name == part || part.split('/').next() == Some(name)
}

fn bench_name(name: &str) -> Result<String, String> {
    let parts = Vec::from_iter(bench_parts().map(|(part, _)| part));
    let is_area = ALL.iter().any(|area| area.name == name);
    match is_area || parts.iter().any(|part| part == name) {
        true => Ok(name.to_owned()),
        false => Err(format!("give an area, or one of {}", parts.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn benchmarks_are_picked_by_area_or_by_part() {
        let only = ["sweep/days", "rank"].map(|name| bench_name(name).unwrap());
        let parts = BenchSelection { only: only.into() }.parts();
        let names = Vec::from_iter(parts.iter().map(|part| &part.0));
        assert_eq!(names, ["rank/topsis", "sweep/days"]);
        assert!(bench_name("sweep/day").unwrap_err().contains("sweep/days"));
    }
}
