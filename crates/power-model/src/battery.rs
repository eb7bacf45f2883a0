//! A battery between the grid and a site.

mod rule;

use cloud_types::{Energy, Span, Time, Watts};

pub use self::rule::BatteryRule;
use self::rule::{Controller, Intent};
use crate::{Embodied, Error, Signal};

/// A battery, which a [`Meter`](crate::Meter) charges from the grid and discharges into the site.
/// It never feeds the grid.
///
/// | setting | default | range |
/// |---|---|---|
/// | [efficiency](Self::with_efficiency) | 1 | above 0, up to 1 |
/// | [discharge power](Self::with_discharge_power) | the whole load | above 0 |
/// | [initial charge](Self::with_initial_charge) | empty | up to the capacity |
/// | [rule](Self::with_rule) | [`BatteryRule::Forecast`] | |
/// | [signal](Self::following_price) | carbon, or price if the meter has no carbon | |
#[derive(Debug, Clone, PartialEq)]
pub struct Battery {
    capacity: Energy,
    charge_power: Watts,
    discharge_power: Watts,
    efficiency: f64,
    initial_charge: Energy,
    rule: BatteryRule,
    pub(crate) follows_price: bool,
    embodied: Option<Embodied>,
}

/// What a battery has done.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BatteryReading {
    /// What it took from the grid.
    pub charged: Energy,
    /// What it gave to the site.
    pub discharged: Energy,
    /// What it could still give.
    pub charge: Energy,
    /// The share of its embodied carbon that falls to the time metered, if that is known.
    pub embodied_carbon_kg: Option<f64>,
}

impl Battery {
    /// One that gives `capacity` when full, and draws `charge_power` while it charges.
    ///
    /// # Errors
    ///
    /// If either is not finite and above zero.
    pub fn new(capacity: Energy, charge_power: Watts) -> Result<Self, Error> {
        let is_sane = |value: f64| value.is_finite() && value > 0.0;
        Error::require(is_sane(capacity.0), "capacity", capacity, "above 0")?;
        let power = charge_power;
        Error::require(is_sane(power.0), "charge_power", power, "above 0")?;
        Ok(Self {
            capacity,
            charge_power,
            discharge_power: Watts(f64::INFINITY),
            efficiency: 1.0,
            initial_charge: Energy::ZERO,
            rule: BatteryRule::Forecast,
            follows_price: false,
            embodied: None,
        })
    }

    /// Sets the share of the energy taken from the grid that comes back.
    ///
    /// # Errors
    ///
    /// Unless it is above 0 and at most 1.
    pub fn with_efficiency(self, efficiency: f64) -> Result<Self, Error> {
        let is_sane = efficiency > 0.0 && efficiency <= 1.0;
        Error::require(is_sane, "efficiency", efficiency, "above 0 and at most 1")?;
        Ok(Self { efficiency, ..self })
    }

    /// Sets the most that it gives. The grid makes up the rest of the load.
    ///
    /// # Errors
    ///
    /// Unless it is above 0.
    pub fn with_discharge_power(mut self, power: Watts) -> Result<Self, Error> {
        Error::require(power.0 > 0.0, "discharge_power", power, "above 0")?;
        self.discharge_power = power;
        Ok(self)
    }

    /// Sets what it holds at first, which is charged to nobody.
    ///
    /// # Errors
    ///
    /// If that is negative or over the capacity.
    pub fn with_initial_charge(mut self, charge: Energy) -> Result<Self, Error> {
        let fits = (0.0..=self.capacity.0).contains(&charge.0);
        Error::require(fits, "initial_charge", charge, "from 0 to the capacity")?;
        self.initial_charge = charge;
        Ok(self)
    }

    /// Sets when it charges and discharges.
    ///
    /// # Errors
    ///
    /// If a threshold is not finite, two are in the wrong order, or a window is empty.
    pub fn with_rule(self, rule: BatteryRule) -> Result<Self, Error> {
        rule.check()?;
        Ok(Self { rule, ..self })
    }

    /// Makes its rule look at the price.
    pub fn following_price(mut self) -> Self {
        self.follows_price = true;
        self
    }

    /// Sets the carbon emitted in making it.
    pub fn with_embodied(self, embodied: Embodied) -> Self {
        let embodied = Some(embodied);
        Self { embodied, ..self }
    }
}

/// A battery in use.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Storage {
    pub(crate) battery: Battery,
    controller: Controller,
    charge: Energy,
    charged: Energy,
    discharged: Energy,
    intent: Intent,
    /// When the signal next steps. `None` before the first decision.
    decide_at: Option<Time>,
}

impl Storage {
    pub(crate) fn new(battery: Battery) -> Self {
        Self {
            controller: Controller::new(battery.rule, battery.efficiency),
            charge: battery.initial_charge,
            charged: Energy::ZERO,
            discharged: Energy::ZERO,
            intent: Intent::Rest,
            decide_at: None,
            battery,
        }
    }

    /// Serves a steady `load` from `from`, for as long as the grid's draw is steady and at most
    /// until `to`. Gives that time, and the draw.
    pub(crate) fn serve(
        &mut self,
        signal: &Signal,
        from: Time,
        to: Time,
        load: Watts,
    ) -> (Time, Watts) {
        if self.decide_at.is_none_or(|time| time <= from) {
            self.intent = self.controller.decide(signal, from, self.charge);
            self.decide_at = Some(signal.tariff().next_step(from).unwrap_or(Time::MAX));
        }
        let to = self.decide_at.map_or(to, |time| time.min(to));
        let battery = &self.battery;
        match self.intent {
            Intent::Charge if self.charge < battery.capacity => {
                let needed = (battery.capacity - self.charge) * battery.efficiency.recip();
                let (to, power, taken) = flow(from, to, battery.charge_power, needed);
                let stored = taken * battery.efficiency;
                self.controller.store(self.charge, stored);
                self.charged += taken;
                self.charge = match taken < needed {
                    true => self.charge + stored,
                    false => battery.capacity,
                };
                (to, load + power)
            }
            Intent::Discharge if self.charge.0 > 0.0 && load.0 > 0.0 => {
                let wanted = Watts(load.0.min(battery.discharge_power.0));
                let (to, power, given) = flow(from, to, wanted, self.charge);
                self.discharged += given;
                self.charge -= given;
                (to, Watts((load - power).0.max(0.0)))
            }
            _ => (to, load),
        }
    }

    pub(crate) fn reading(&self, metered: Span) -> BatteryReading {
        BatteryReading {
            charged: self.charged,
            discharged: self.discharged,
            charge: self.charge,
            embodied_carbon_kg: self.battery.embodied.map(|made| made.kg_over(metered)),
        }
    }
}

/// Moves energy at `power` from `from` until `to`, or until `most` has moved. Gives the end, the
/// power and the energy. A flow that ends within a tick of the clock is spread over all of it.
fn flow(from: Time, to: Time, power: Watts, most: Energy) -> (Time, Watts, Energy) {
    let energy = power * (to - from);
    if energy < most {
        return (to, power, energy);
    }
    let ticks = (1e6 * most.0 / power.0).ceil().max(1.0);
    let length = Span::from_micros(ticks as i64).min(to - from);
    (from + length, Watts(most.0 / length.as_secs_f64()), most)
}
