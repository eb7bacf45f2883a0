use cloud_types::{Energy, Time, Watts};

use crate::{Error, Tariff};

/// Adds up the energy that hosts draw, and what it costs in money and carbon.
///
/// | setting | default | range |
/// |---|---|---|
/// | [PUE](Self::with_pue) | 1 | 1 or more |
/// | [price](Self::with_price) | none | any currency, per kWh |
/// | [carbon](Self::with_carbon) | none | grams of CO₂ per kWh |
#[derive(Debug, Clone, PartialEq)]
pub struct Meter {
    pue: f64,
    energy: Energy,
    price: Option<Account>,
    carbon: Option<Account>,
}

/// A tariff, and what has been charged under it before PUE.
#[derive(Debug, Clone, PartialEq)]
struct Account {
    tariff: Tariff,
    charged: f64,
}

/// A [`Meter`]'s totals.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// What the hosts drew.
    pub it_energy: Energy,
    /// That times PUE: with cooling and losses.
    pub facility_energy: Energy,
    /// The price of the facility's energy, if the meter has a price.
    pub cost: Option<f64>,
    /// Kilograms of CO₂ for the facility's energy, if the meter has a carbon intensity.
    pub carbon_kg: Option<f64>,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            pue: 1.0,
            energy: Energy::ZERO,
            price: None,
            carbon: None,
        }
    }
}

impl Meter {
    /// Sets power usage effectiveness: the facility's energy over the hosts'.
    ///
    /// # Errors
    ///
    /// If `pue` is under 1 or not finite.
    pub fn with_pue(self, pue: f64) -> Result<Self, Error> {
        if !(pue.is_finite() && pue >= 1.0) {
            return Err(Error::Pue(pue));
        }
        Ok(Self { pue, ..self })
    }

    /// Sets the price of a kilowatt-hour.
    pub fn with_price(self, tariff: Tariff) -> Self {
        let price = Some(Account::open(tariff));
        Self { price, ..self }
    }

    /// Sets the grams of CO₂ emitted for a kilowatt-hour.
    pub fn with_carbon(self, tariff: Tariff) -> Self {
        let carbon = Some(Account::open(tariff));
        Self { carbon, ..self }
    }

    /// Records a steady draw of `power` from `from` to `to`.
    ///
    /// Periods may overlap, as those of several hosts do, and come in any order. One that ends
    /// before it starts adds nothing.
    #[inline]
    pub fn record(&mut self, from: Time, to: Time, power: Watts) {
        if to <= from {
            return;
        }
        self.energy += power * (to - from);
        for account in [&mut self.price, &mut self.carbon].into_iter().flatten() {
            account.charged += power.0 / 1000.0 * account.tariff.per_kilowatt(from, to);
        }
    }

    /// The totals so far.
    pub fn reading(&self) -> Reading {
        let total = |account: &Account| account.charged * self.pue;
        Reading {
            it_energy: self.energy,
            facility_energy: self.energy * self.pue,
            cost: self.price.as_ref().map(total),
            carbon_kg: self.carbon.as_ref().map(|grams| total(grams) / 1000.0),
        }
    }
}

impl Account {
    fn open(tariff: Tariff) -> Self {
        let charged = 0.0;
        Self { tariff, charged }
    }
}
