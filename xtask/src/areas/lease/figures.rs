//! The economy-lease paper: its listings, its search, and what alternatives are worth.

use anyhow::{Context, Result, ensure};
use cloudlab::haizea_lease::{Catalogue, Search};
use cloudlab::sim_core::RunningStats;
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series};
use itertools::Itertools;

use super::catalogues::{self, Demands, RequestKind, SEARCHES, serve};
use crate::claims::{Claim, TOLERANCE, show};
use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, metric, runner};

const LISTINGS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/haizea-lease/examples/paper.lwf"
);
const SIZES: [usize; 7] = [16, 64, 256, 1024, 4096, 16_384, LARGEST];
const LARGEST: usize = 65_536;
const REQUESTS: usize = 200;
const LOADS: [f64; 6] = [0.2, 0.4, 0.6, 0.8, 1.0, 1.2];
const SEEDS: u64 = 10;
const LEASES: u32 = 400;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::EconomyLeases,
        "Economy leases and binary search",
        "The paper prints two listings and no measurement, so its statements are tested on random \
         catalogues and workloads. A search's comparisons include finding and updating the demand.",
    );
    listings(gallery)?;
    exact_search(gallery)?;
    shortlist_search(gallery)?;
    alternatives(gallery)
}

fn listings(gallery: &mut Gallery) -> Result<()> {
    let outcome = runner().run(&Scenario::new("lease")?.with("workload", LISTINGS)?)?;
    let decisions = outcome.run("lease").and_then(|run| run.table("decisions"));
    let mut table = decisions.context("no table of decisions")?.clone();
    table.name = "lease-listings".into();
    gallery.table("The paper's lease on the paper's site", table);
    let figure = |key| metric(&outcome, "lease", key);
    let (done, later, price) = (
        figure("done")?,
        figure("later_choices")?,
        figure("revenue")?,
    );
    gallery.claim(Claim::statement(
        "The sample lease is served on the sample site within its budget",
        "a budget of 200",
        format!("a price of {}", show(price)),
        "it is done, on its first choice, for at most 200",
        done == 1.0 && later == 0.0 && price <= 200.0,
    ));
    Ok(())
}

/// For each size, the mean comparisons of a request. Every answer is checked against the scan's.
fn comparisons(
    search: Search,
    request_kind: RequestKind,
    demands: Demands,
) -> Result<Vec<(f64, f64)>> {
    let point = |classes: usize| {
        let site = catalogues::site(classes, demands)?;
        let (mut catalogue, scan) = (
            Catalogue::new(&site, search),
            Catalogue::new(&site, Search::Scan),
        );
        let mut total = 0;
        for request in catalogues::requests(&site, request_kind, REQUESTS) {
            let found = serve(&mut catalogue, &request);
            ensure!(
                found.classes == scan.find(&request.0).classes,
                "{search:?} disagrees with the scan"
            );
            total += found.comparisons;
        }
        Ok((classes as f64, total as f64 / REQUESTS as f64))
    };
    SIZES.into_iter().map(point).collect()
}

fn search_chart(name: &str, title: &str, series: Vec<Series>) -> Chart {
    let x = Axis::new("Classes in the catalogue", "").logarithmic();
    Chart::new(
        name,
        title,
        x,
        Axis::new("Comparisons for a request", "").logarithmic(),
        series,
    )
}

fn exact_search(gallery: &mut Gallery) -> Result<()> {
    let [scan, binary, index] =
        SEARCHES.map(|(search, _)| comparisons(search, RequestKind::Exactly, Demands::Random));
    let (scan, binary) = (scan?, binary?);
    let level = comparisons(Search::Demand, RequestKind::Exactly, Demands::Equal)?;
    let at_largest = |points: &[(f64, f64)]| points[SIZES.len() - 1].1;
    gallery.claim(Claim::value(
        format!("A linear search of n classes takes n comparisons (n = {LARGEST})"),
        LARGEST as f64,
        at_largest(&scan),
        TOLERANCE,
    ));
    for (points, when) in [(&binary, ""), (&level, ", when all demands are equal")] {
        let (first, last) = (points[0].1, at_largest(points));
        let allowed = f64::from(LARGEST.ilog2()) / f64::from(SIZES[0].ilog2());
        gallery.claim(Claim::statement(
            format!("Binary search by demand takes time in log n{when}"),
            "log n",
            format!(
                "{} comparisons at n = {}, and {} at {LARGEST}",
                show(first),
                SIZES[0],
                show(last)
            ),
            format!("the comparisons grow no more than log n does, which is {allowed} times"),
            last <= allowed * first,
        ));
    }
    let series = SEARCHES.iter().zip([scan, binary, index?]);
    let series = series.map(|((_, name), points)| Series::new(*name, Mark::LineAndDots, points));
    let level = Series::new("binary search, equal demands", Mark::Dots, level);
    let chart = search_chart(
        "lease-search-exact",
        "Finding an exact class",
        series.chain([level]).collect(),
    );
    gallery.chart(chart.with_caption("Each request names the amounts of a class drawn at random."));
    Ok(())
}

fn shortlist_search(gallery: &mut Gallery) -> Result<()> {
    let request_kind = RequestKind::AtLeast(1.0);
    let mut series = Vec::new();
    for ((search, name), mark) in
        SEARCHES
            .into_iter()
            .zip([Mark::LineAndDots, Mark::Dots, Mark::LineAndDots])
    {
        series.push(Series::new(
            name,
            mark,
            comparisons(search, request_kind, Demands::Random)?,
        ));
    }
    let chart = search_chart(
        "lease-search-shortlist",
        "Finding every class that is enough and within budget",
        series,
    );
    gallery.chart(chart.with_caption(
        "Each request asks for at least the amounts of a random class, for at most its cost. The \
         order by demand is of no help here, so that search falls back on the scan.",
    ));

    let site = catalogues::site(LARGEST, Demands::Random)?;
    let found = |search, request_kind| {
        let catalogue = Catalogue::new(&site, search);
        let requests = catalogues::requests(&site, request_kind, REQUESTS);
        requests
            .iter()
            .map(|(query, _)| catalogue.find(query).classes.len())
            .sum::<usize>() as f64
            / REQUESTS as f64
    };
    let (binary, all) = (
        found(Search::Demand, RequestKind::Exactly),
        found(Search::Scan, request_kind),
    );
    gallery.claim(Claim::statement(
        "Binary search by demand can replace the linear search that shortlists classes for TOPSIS",
        "the same search, sooner",
        format!(
            "it finds {} of the {} classes that qualify, on average",
            show(binary),
            show(all)
        ),
        format!("among {LARGEST} classes it finds all that meet a request's capacity and budget"),
        binary == all,
    ));
    Ok(())
}

/// For each load, the runs of economy leases that start at a set time or not at all.
fn sweep(alternatives: bool) -> Result<Vec<Replicates>> {
    let scenario = Scenario::new("lease")?
        .with("synthetic.leases", LEASES)?
        .with("synthetic.economy", 1)?
        .with("synthetic.reservations", 0.5)?
        .with("synthetic.immediate", 0.5)?
        .with("synthetic.deadlines", 0)?
        .with("economy.alternatives", alternatives)?;
    let at = |load| {
        let scenario = scenario.clone().with("synthetic.load", load)?;
        Replicates::run(&runner(), &scenario, SEEDS)
    };
    LOADS.into_iter().map(at).collect()
}

fn alternatives(gallery: &mut Gallery) -> Result<()> {
    let (with, without) = (sweep(true)?, sweep(false)?);
    for (key, title, unit, factor, claim) in [
        (
            "acceptance",
            "Acceptance",
            "%",
            100.0,
            "A second choice keeps customers who would be turned away",
        ),
        (
            "revenue",
            "Revenue",
            "cost units",
            1.0,
            "Without a second choice the provider loses business",
        ),
    ] {
        let values = |runs: &Replicates| -> Result<Vec<f64>> {
            runs.0
                .iter()
                .map(|outcome| Ok(factor * metric(outcome, "lease", key)?))
                .collect()
        };
        let (mut upper, mut lower, mut gains) = (Vec::new(), Vec::new(), Vec::new());
        for ((load, with), without) in LOADS.into_iter().zip(&with).zip(&without) {
            let (with, without) = (values(with)?, values(without)?);
            let gain = with
                .iter()
                .zip(&without)
                .map(|(with, without)| with - without)
                .collect_vec();
            for (points, values) in [
                (&mut upper, with),
                (&mut lower, without),
                (&mut gains, gain),
            ] {
                points.extend(Point::mean_of(
                    load,
                    &values.into_iter().collect::<RunningStats>(),
                ));
            }
        }
        let (least, most) = gains
            .iter()
            .map(|gain| gain.y)
            .minmax()
            .into_option()
            .context("no load was run")?;
        gallery.claim(Claim::statement(
            claim,
            "stated, not measured",
            format!(
                "{key} changes by {} to {} {}",
                show(least),
                show(most),
                unit.replace('%', "points")
            ),
            "at every load, the 95 % interval of the gain on the same requests lies above zero",
            gains
                .iter()
                .all(|gain| gain.interval.is_some_and(|(low, _)| low > 0.0)),
        ));
        let series = vec![
            Series::new("two choices", Mark::LineAndDots, upper),
            Series::new("first choice only", Mark::LineAndDots, lower),
        ];
        let (x, y) = (
            Axis::new("Offered load", "share of the CPU"),
            Axis::new(title, unit).including(0.0),
        );
        let chart = Chart::new(
            format!("lease-{key}"),
            format!("{title} with and without alternatives"),
            x,
            y,
            series,
        );
        gallery.chart(chart.with_caption(format!(
            "{LEASES} economy leases, half reservations and half immediate, on 16 hosts of three \
             classes. The second choice is the next cheaper class, for half as long again."
        )));
    }
    Ok(())
}
