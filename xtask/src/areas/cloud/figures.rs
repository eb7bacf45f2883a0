//! What is lost when each layer in turn is replaced by its plain baseline.

use anyhow::Result;
use cloudlab::sim_core::RunningStats;
use cloudlab::whole_cloud::Layer;
use cloudlab::{Axis, Chart, Mark, Point, Scenario, Series, Table};

use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, runner};

const SEEDS: u64 = 8;

/// A metric as it is drawn.
struct Loss {
    key: &'static str,
    /// What a loss is called, and its unit.
    title: &'static str,
    unit: &'static str,
    /// The loss, from the full cloud's value and a plain one's.
    between: fn(f64, f64) -> f64,
}

const LOSSES: [Loss; 6] = [
    Loss {
        key: "energy_kwh",
        title: "Energy and carbon added",
        unit: "%",
        between: rise,
    },
    Loss {
        key: "revenue",
        title: "Revenue lost",
        unit: "%",
        between: |full, plain| -rise(full, plain),
    },
    Loss {
        key: "acceptance",
        title: "Acceptance lost",
        unit: "percentage points",
        between: |full, plain| 100.0 * (full - plain),
    },
    Loss {
        key: "availability",
        title: "Availability lost",
        unit: "parts per million",
        between: |full, plain| 1e6 * (full - plain),
    },
    Loss {
        key: "mean_slowdown",
        title: "Job slowdown added",
        unit: "%",
        between: rise,
    },
    Loss {
        key: "mean_lease_wait_s",
        title: "Lease wait added",
        unit: "%",
        between: rise,
    },
];

fn rise(full: f64, plain: f64) -> f64 {
    100.0 * (plain / full - 1.0)
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::Ours,
        "The whole cloud: what each layer is worth",
        &format!(
            "The four papers as one system, which none of them measures: `cloudlab cloud` over \
             {SEEDS} seeds. Each layer in turn is replaced by its plain baseline and faces the same \
             leases, jobs and outages. A difference is within noise if its paired 95 % interval \
             holds zero. Below zero, the plain baseline is the better."
        ),
    );
    let runs = Replicates::run(&runner(), &Scenario::new("cloud")?, SEEDS)?;
    let columns = [
        "plain layer",
        "measure",
        "unit",
        "mean",
        "margin",
        "plain is",
    ];
    let mut table = Table::new("cloud-losses", columns);
    let mut points = LOSSES.map(|_| Vec::new());
    for (position, layer) in (0..).map(f64::from).zip(Layer::ALL) {
        for (loss, points) in LOSSES.iter().zip(&mut points) {
            let stats = loss.over(&runs, *layer)?;
            let point = Point::mean_of(position, &stats);
            let verdict = match point.and_then(|point| point.interval) {
                Some((low, _)) if low > 0.0 => "worse",
                Some((_, high)) if high < 0.0 => "better",
                Some((0.0, 0.0)) => "the same",
                _ => "within noise",
            };
            let (mean, margin) = (stats.mean().into(), stats.margin_95().into());
            table.push([
                layer.name().into(),
                loss.title.into(),
                loss.unit.into(),
                mean,
                margin,
                verdict.into(),
            ]);
            points.extend(point);
        }
    }
    for (loss, points) in LOSSES.iter().zip(points) {
        gallery.chart(Chart::new(
            format!("cloud-{}", loss.key.replace('_', "-")),
            format!("{} with one layer plain", loss.title),
            Axis::categories(
                "The plain layer",
                Layer::ALL.iter().map(|layer| layer.name()),
            ),
            Axis::new(loss.title, loss.unit).including(0.0),
            vec![Series::new(loss.title, Mark::Bars, points)],
        ));
    }
    gallery.table("Differences from the full cloud", table);
    Ok(())
}

impl Loss {
    /// The loss under each seed.
    fn over(&self, runs: &Replicates, layer: Layer) -> Result<RunningStats> {
        let plain = format!("plain-{}", layer.name());
        runs.paired(["full", &plain], self.key, self.between)
    }
}
