//! A meter's reading as metrics and notes.

use std::ops::Range;

use cloud_types::{Energy, Span, Time, Watts};
use cloudlab_core::{Findings, Metric};
use datacenter_sim::Results;
use power_model::{Embodied, Reading};

/// What one run drew.
pub(crate) struct Metered {
    bill: Reading,
    /// The mean draw in each period, if charts are wanted. A period may be an instant.
    pub(super) power: Vec<(Range<Time>, Watts)>,
}

impl Metered {
    pub(crate) fn new(
        bill: Reading,
        power: impl IntoIterator<Item = (Range<Time>, Watts)>,
    ) -> Self {
        let power = power.into_iter().collect();
        Self { bill, power }
    }
}

impl From<&Results> for Metered {
    fn from(results: &Results) -> Self {
        let measured = (results.series.iter()).filter(|period| period.start >= results.start);
        Self::new(results.bill, measured.map(|p| (p.start..p.end, p.power)))
    }
}

/// A metric of which less is better, if it has a value: its key, title, unit and value.
type Row = (&'static str, &'static str, &'static str, Option<f64>);

fn to_metrics(rows: impl IntoIterator<Item = Row>) -> impl Iterator<Item = Metric> {
    rows.into_iter().filter_map(|(key, title, unit, value)| {
        Some(
            Metric::new(key, title, value?)
                .with_unit(unit)
                .lower_is_better(),
        )
    })
}

/// `energy_kwh`, and then what the `[energy]` table asks for.
pub(crate) fn metrics(results: &Results) -> Vec<Metric> {
    bill_metrics(results.energy, &results.bill)
}

/// As [`metrics`], for hosts that drew `energy`.
pub(crate) fn bill_metrics(energy: Energy, bill: &Reading) -> Vec<Metric> {
    let facility = (bill.facility_energy != bill.it_energy).then(|| bill.facility_energy.as_kwh());
    to_metrics([
        ("energy_kwh", "Energy", "kWh", Some(energy.as_kwh())),
        ("facility_energy_kwh", "Energy with PUE", "kWh", facility),
        ("cost", "Cost of energy", "", bill.cost),
        ("carbon_kg", "Carbon", "kg", bill.carbon_kg),
    ])
    .collect()
}

/// `embodied` is that of one host, and the number of hosts.
pub(super) fn add(
    findings: &mut Findings,
    cap: Option<Watts>,
    embodied: Option<(Embodied, usize)>,
    runs: &[Metered],
) {
    let mut over = Vec::new();
    for (run, Metered { bill, .. }) in findings.runs.iter_mut().zip(runs) {
        let hosts = embodied.map(|(each, hosts)| each.kg_over(bill.duration) * hosts as f64);
        run.metrics.extend(site_metrics(bill, hosts));
        if bill.over_cap.is_some_and(|excess| excess.time > Span::ZERO) {
            over.push(run.label.as_str());
        }
    }
    if let Some(cap) = cap.filter(|_| !over.is_empty()) {
        findings.notes.push(format!(
            "Under {}, the hosts drew more than the power cap of {cap}; over_cap_s and \
             over_cap_kwh say by how much.",
            over.join(", ")
        ));
    }
}

fn site_metrics(bill: &Reading, hosts_embodied_kg: Option<f64>) -> Vec<Metric> {
    let kilowatts = |power: Option<Watts>| power.map(|power| power.0 / 1000.0);
    let (battery, over) = (bill.battery, bill.over_cap);
    let battery_embodied_kg = battery.and_then(|battery| battery.embodied_carbon_kg);
    let embodied = [hosts_embodied_kg, battery_embodied_kg]
        .into_iter()
        .flatten();
    let embodied = embodied.reduce(|hosts, battery| hosts + battery);
    let over_s = over.map(|over| over.time.as_secs_f64());
    let over_kwh = over.map(|over| over.energy.as_kwh());
    let grid_kwh = battery.map(|_| bill.grid_energy.as_kwh());
    let grid_kw = battery.and(kilowatts(bill.peak_grid_power));
    let mut metrics = Vec::from_iter(to_metrics([
        (
            "peak_power_kw",
            "Peak power",
            "kW",
            kilowatts(bill.peak_power),
        ),
        ("over_cap_s", "Time over the power cap", "s", over_s),
        ("over_cap_kwh", "Energy over the power cap", "kWh", over_kwh),
        ("embodied_carbon_kg", "Embodied carbon", "kg", embodied),
        ("grid_energy_kwh", "Energy from the grid", "kWh", grid_kwh),
        ("peak_grid_power_kw", "Peak from the grid", "kW", grid_kw),
    ]));
    if let Some(battery) = battery {
        let kwh =
            |key, title, energy: Energy| Metric::new(key, title, energy.as_kwh()).with_unit("kWh");
        metrics.extend([
            kwh(
                "battery_discharged_kwh",
                "Energy from the battery",
                battery.discharged,
            ),
            kwh("battery_charge_kwh", "Left in the battery", battery.charge),
        ]);
    }
    metrics
}
