//! Energy against service under `forecast`, beside the classic policies.

use anyhow::Result;
use cloudlab::{Axis, Chart, Mark, Scenario, Series, Table};

use super::PLANETLAB_DAY;
use super::margins::{Margins, classics, contest};
use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, runner};

/// The values of `safety` drawn, besides the default.
const SAFETIES: [[f64; 2]; 2] = [[0.5, 0.7], [2.0, 8.0]];
/// None of these was used to choose the policy's defaults.
const SEEDS: [u64; 4] = [11, 12, 13, 14];

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::Ours,
        "Consolidation by forecast",
        "The forecast policy weighs watts, the risk of overload and the price of a move. Its one \
         parameter, safety, trades energy against service. Memory is unlimited here, so that CPU \
         decides how many hosts are on.",
    );
    let [bold, careful] =
        SAFETIES.map(|values| values.map(|safety| format!("forecast:safety={safety}")));
    let line = [&bold[..], &["forecast".to_owned()], &careful].concat();
    let scenario = contest(false)?.with("policies", [&classics()[..], &line].concat())?;
    let reason = "Generated loads rise through the day, and any VM may burst to most of its size, \
                  which a slow mean does not foresee. So the default saves energy by denying more CPU.";
    let seeds = SEEDS.map(|seed| scenario.clone().with("seed", seed));
    let seeds = seeds.into_iter().collect::<Result<Vec<_>, _>>()?;
    figure(
        gallery,
        ("generated", "four generated days", reason),
        &seeds,
        &line,
    )?;
    if let Some(day) = gallery.path(PLANETLAB_DAY) {
        let reason = "These loads are noise about a level. The classic detectors take each spike for \
                      a trend and move VMs for it; a slow forecast moves one only when a host is \
                      short. The defaults were chosen on this day, and the guide gives the other nine.";
        let words = ("planetlab", "PlanetLab's 3 March 2011", reason);
        figure(gallery, words, &[scenario.with("traces", day)?], &line)?;
    }
    Ok(())
}

fn figure(
    gallery: &mut Gallery,
    (name, workload, reason): (&str, &str, &str),
    scenarios: &[Scenario],
    line: &[String],
) -> Result<()> {
    let outcomes = scenarios.iter().map(|scenario| runner().run(scenario));
    let runs = Replicates(outcomes.collect::<Result<_, _>>()?);
    let point = |label: &String| -> Result<(f64, f64)> {
        Ok((
            runs.mean(label, "energy_kwh")?,
            100.0 * runs.mean(label, "sla_overall")?,
        ))
    };
    let points = line.iter().map(point).collect::<Result<Vec<_>>>()?;
    let default = point(&"forecast".to_owned())?;
    let mut series = vec![
        Series::new("forecast, safety 0.5 to 8", Mark::LineAndDots, points)
            .with_colour_of("forecast"),
        Series::new("forecast", Mark::Dots, [default]),
    ];
    for label in classics() {
        series.push(Series::new(&label, Mark::Dots, [point(&label)?]));
    }
    let chart = Chart::new(
        format!("forecast-{name}"),
        format!("Energy and CPU denied on {workload}"),
        Axis::new("Energy", "kWh"),
        Axis::new("CPU denied", "%").including(0.0),
        series,
    );
    let margins = Margins::of(&runs.0)?;
    let result = format!("By default, against the best classic policy on each metric: {margins}.");
    gallery.chart(chart).we_get(result).because(reason);

    let headings = [
        "Policy",
        "Energy (kWh)",
        "Its bound (kWh)",
        "CPU denied (%)",
        "Migrations",
    ];
    let mut table = Table::new(format!("forecast-{name}-means"), headings);
    for label in classics().iter().chain(line) {
        let (energy, denied) = point(label)?;
        let (bound, moves) = (
            runs.mean(label, "energy_bound_kwh")?,
            runs.mean(label, "migrations")?,
        );
        table.push([
            label.as_str().into(),
            energy.into(),
            bound.into(),
            denied.into(),
            moves.into(),
        ]);
    }
    gallery.table(&format!("Means on {workload}"), table);
    Ok(())
}
