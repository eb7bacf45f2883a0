//! The keys of a battery.

use cloud_types::{Energy, Span, Watts};
use cloudlab_core::Error;
use power_model::{Battery, BatteryRule, Meter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{blame, embodied};
use crate::parts::checks::out_of_range;

const TABLE: &str = "energy.battery";
const LIFETIME_YEARS: f64 = 10.0;
const TIME_TO_CHARGE: Span = Span::from_hours(4);
/// 10 Wh. Anything less is kilowatt-hours written without their unit.
const LEAST_CAPACITY: Energy = Energy(36e3);

/// A battery, which charges from the grid and discharges into the site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Battery")]
pub(crate) struct BatteryKeys {
    /// What it gives when full, such as "320 kWh".
    capacity: Energy,
    /// What it draws while it charges. By default, enough to fill it in four hours.
    charge_power: Option<Watts>,
    /// The most that it gives. By default it carries the whole load.
    discharge_power: Option<Watts>,
    /// The share of the energy taken from the grid that comes back.
    efficiency: f64,
    /// What it holds at first, which is charged to nobody. By default it is empty.
    initial_charge: Option<Energy>,
    /// What it tries to save. By default carbon, unless only the price changes.
    follows: Option<Follows>,
    /// Charges when the signal is below this, in place of following the forecast.
    charge_below: Option<f64>,
    /// With `charge_below`, discharges when the signal is above this.
    discharge_above: Option<f64>,
    /// The kilograms of CO₂ emitted in making it. Never part of `carbon_kg`.
    embodied_carbon: Option<f64>,
    /// The years over which those are spread. By default 10.
    lifetime_years: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Follows {
    /// The carbon intensity.
    Carbon,
    /// The price.
    Price,
}

impl Default for BatteryKeys {
    fn default() -> Self {
        Self {
            capacity: Energy::ZERO,
            charge_power: None,
            discharge_power: None,
            efficiency: 0.9,
            initial_charge: None,
            follows: None,
            charge_below: None,
            discharge_above: None,
            embodied_carbon: None,
            lifetime_years: None,
        }
    }
}

impl BatteryKeys {
    /// The battery, for a `meter` that has its signals.
    pub(super) fn to_battery(&self, meter: &Meter) -> Result<Battery, Error> {
        if self.capacity < LEAST_CAPACITY {
            let range = "at least 10 Wh, and given with its unit, as in \"320 kWh\"";
            return Err(out_of_range(
                format!("{TABLE}.capacity"),
                self.capacity,
                range,
            ));
        }
        let rule = match (self.charge_below, self.discharge_above) {
            (None, None) => BatteryRule::Forecast,
            (Some(low), Some(high)) => BatteryRule::Band { low, high },
            _ => {
                let cause = "give both `charge_below` and `discharge_above`, or neither";
                return Err(Error::setting(TABLE, cause));
            }
        };
        let mut battery = self.sized(rule).map_err(blame(TABLE))?;
        let (kg, years) = (self.embodied_carbon, self.lifetime_years);
        if let Some(embodied) = embodied(TABLE, kg, years, LIFETIME_YEARS)? {
            battery = battery.with_embodied(embodied);
        }
        let changes = |signal: &&power_model::Signal| !signal.tariff().is_constant();
        let (carbon, price) = (
            meter.carbon().filter(changes),
            meter.price().filter(changes),
        );
        let files = match (self.follows, carbon, price) {
            (None | Some(Follows::Carbon), Some(_), _) => return Ok(battery),
            (None | Some(Follows::Price), _, Some(_)) => return Ok(battery.following_price()),
            (Some(Follows::Carbon), ..) => "`energy.carbon_file`",
            (Some(Follows::Price), ..) => "`energy.price_file`",
            (None, ..) => "`energy.carbon_file` or `energy.price_file`",
        };
        let cause = format!("a battery needs values that change over time; give them in {files}");
        Err(Error::setting(TABLE, cause))
    }

    fn sized(&self, rule: BatteryRule) -> Result<Battery, power_model::Error> {
        // A wrong efficiency must not be blamed on the usual power, which follows from it.
        let drawn = self.capacity.0 / self.efficiency.max(1e-9);
        let usual = Watts(drawn / TIME_TO_CHARGE.as_secs_f64());
        Battery::new(self.capacity, self.charge_power.unwrap_or(usual))?
            .with_efficiency(self.efficiency)?
            .with_discharge_power(self.discharge_power.unwrap_or(Watts(f64::INFINITY)))?
            .with_initial_charge(self.initial_charge.unwrap_or(Energy::ZERO))?
            .with_rule(rule)
    }
}
