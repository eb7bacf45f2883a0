//! Cooling, money and carbon, as scenarios describe them.

use std::path::PathBuf;

use cloud_types::Span;
use cloudlab_core::{Context, Error, Metric};
use datacenter_sim::Results;
use power_model::{Meter, Tariff, read_tariff};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The keys of the table that are paths.
pub(crate) const PATHS: &[&str] = &["energy.price_file", "energy.carbon_file"];

/// What the hosts' energy comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Accounting {
    /// Power usage effectiveness: the facility's energy over the hosts'.
    pub(crate) pue: f64,
    /// The price of a kilowatt-hour, in any currency.
    pub(crate) price: Option<f64>,
    /// In its place, a CSV file with the columns `time` and `price`.
    pub(crate) price_file: Option<PathBuf>,
    /// The grams of CO₂ in a kilowatt-hour.
    pub(crate) carbon: Option<f64>,
    /// In their place, a CSV file with the columns `time` and `carbon`.
    pub(crate) carbon_file: Option<PathBuf>,
    /// Repeats the files with this period, such as a day. By default their last value holds.
    pub(crate) repeat: Option<Span>,
}

impl Default for Accounting {
    fn default() -> Self {
        Self {
            pue: 1.0,
            price: None,
            price_file: None,
            carbon: None,
            carbon_file: None,
            repeat: None,
        }
    }
}

impl Accounting {
    /// The meter. A file overrides a constant.
    pub(crate) fn to_meter(&self, context: &Context) -> Result<Meter, Error> {
        let blame = |name| move |error| Error::setting(format!("energy.{name}"), error);
        let tariff = |name, constant: Option<f64>, file: &Option<PathBuf>| {
            let Some(file) = file else {
                return constant
                    .map(Tariff::constant)
                    .transpose()
                    .map_err(blame(name));
            };
            let series = Tariff::clone(&*context.read(file, "", |input| read_tariff(input))?);
            match self.repeat {
                Some(period) => series.repeating(period).map(Some).map_err(blame("repeat")),
                None => Ok(Some(series)),
            }
        };
        let mut meter = Meter::default().with_pue(self.pue).map_err(blame("pue"))?;
        if let Some(price) = tariff("price", self.price, &self.price_file)? {
            meter = meter.with_price(price);
        }
        if let Some(carbon) = tariff("carbon", self.carbon, &self.carbon_file)? {
            meter = meter.with_carbon(carbon);
        }
        Ok(meter)
    }
}

/// `energy_kwh`, and then what the `[energy]` table asks for.
pub(crate) fn metrics(results: &Results) -> Vec<Metric> {
    let bill = results.bill;
    let facility = (bill.facility_energy != bill.it_energy).then(|| bill.facility_energy.as_kwh());
    [
        ("energy_kwh", "Energy", "kWh", Some(results.energy.as_kwh())),
        ("facility_energy_kwh", "Energy with PUE", "kWh", facility),
        ("cost", "Cost of energy", "", bill.cost),
        ("carbon_kg", "Carbon", "kg", bill.carbon_kg),
    ]
    .into_iter()
    .filter_map(|(key, title, unit, value)| Some(Metric::new(key, title, value?).with_unit(unit)))
    .map(Metric::lower_is_better)
    .collect()
}
