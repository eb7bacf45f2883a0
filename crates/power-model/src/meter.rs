use std::ops::Range;

use cloud_types::{Energy, Span, Time, Watts};

use crate::battery::Storage;
use crate::{Battery, BatteryReading, Error, Signal, Tariff};

/// Adds up the energy that hosts draw, and what it costs in money and carbon.
///
/// | setting | default | range |
/// |---|---|---|
/// | [PUE](Self::with_pue) | 1 | 1 or more |
/// | [price](Self::with_price) | none | any currency, per kWh |
/// | [carbon](Self::with_carbon) | none | grams of CO₂ per kWh |
/// | [forecast error](Self::with_forecast_error) | 0 | 0 to 10 |
/// | [battery](Self::with_battery) | none | |
/// | [power cap](Self::with_power_cap) | none | above 0 |
#[derive(Debug, Clone, PartialEq)]
pub struct Meter {
    pue: f64,
    energy: Energy,
    price: Option<Account>,
    carbon: Option<Account>,
    storage: Option<Box<Storage>>,
    cap: Option<Watts>,
    /// From the earliest record to the latest.
    metered: Option<Range<Time>>,
    /// Whether no record has gone back in time, so that each was the whole site's draw.
    is_in_order: bool,
    peak: Watts,
    /// Before PUE.
    grid_peak: Watts,
    excess: Excess,
}

/// A signal, and what has been charged under it before PUE.
#[derive(Debug, Clone, PartialEq)]
struct Account {
    signal: Signal,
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
    /// The price of the energy from the grid, if the meter has a price.
    pub cost: Option<f64>,
    /// Kilograms of CO₂ for the energy from the grid, if the meter has a carbon intensity.
    /// Embodied carbon is never part of it.
    pub carbon_kg: Option<f64>,
    /// The facility's energy, with what a battery took and without what it gave.
    pub grid_energy: Energy,
    /// From the start of the earliest record to the end of the latest.
    pub duration: Span,
    /// The most that the hosts drew. `None` if records overlapped or came out of order.
    pub peak_power: Option<Watts>,
    /// The most that came from the grid, under the same condition.
    pub peak_grid_power: Option<Watts>,
    /// What the hosts drew over the cap, if there is one, under the same condition.
    pub over_cap: Option<Excess>,
    /// What the battery did, if there is one.
    pub battery: Option<BatteryReading>,
}

/// A draw over a power cap.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Excess {
    /// For how long it was over.
    pub time: Span,
    /// The energy above the cap in that time.
    pub energy: Energy,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            pue: 1.0,
            energy: Energy::ZERO,
            price: None,
            carbon: None,
            storage: None,
            cap: None,
            metered: None,
            is_in_order: true,
            peak: Watts::ZERO,
            grid_peak: Watts::ZERO,
            excess: Excess::default(),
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
        let price = Some(Account::open(Signal::new(tariff)));
        Self { price, ..self }
    }

    /// Sets the grams of CO₂ emitted for a kilowatt-hour.
    pub fn with_carbon(self, tariff: Tariff) -> Self {
        let carbon = Some(Account::open(Signal::new(tariff)));
        Self { carbon, ..self }
    }

    /// Gives the forecasts of the price and carbon set so far an error each, as
    /// [`Signal::with_error`] does. Energy is always charged at the true values.
    ///
    /// # Errors
    ///
    /// If there is either, and `share` is outside 0 to 10.
    pub fn with_forecast_error(mut self, share: f64, seed: u64) -> Result<Self, Error> {
        let accounts = [
            (&mut self.price, "price forecast"),
            (&mut self.carbon, "carbon forecast"),
        ];
        for (account, purpose) in accounts {
            if let Some(Account { signal, .. }) = account {
                *signal = signal.clone().with_noise(share, seed, purpose)?;
            }
        }
        Ok(self)
    }

    /// Puts a battery between the grid and the facility. It rests if its signal is not set.
    pub fn with_battery(self, battery: Battery) -> Self {
        let storage = Some(Box::new(Storage::new(battery)));
        Self { storage, ..self }
    }

    /// Sets the most that the hosts should draw, before PUE. The meter only measures the excess.
    ///
    /// # Errors
    ///
    /// If `cap` is not finite and above zero.
    pub fn with_power_cap(self, cap: Watts) -> Result<Self, Error> {
        let is_sane = cap.0.is_finite() && cap.0 > 0.0;
        Error::require(is_sane, "power_cap", cap, "above 0")?;
        let cap = Some(cap);
        Ok(Self { cap, ..self })
    }

    /// A new meter for some of the hosts: the same PUE and signals, but no battery or cap.
    pub fn submeter(&self) -> Self {
        Self {
            pue: self.pue,
            price: self.price().cloned().map(Account::open),
            carbon: self.carbon().cloned().map(Account::open),
            ..Self::default()
        }
    }

    /// Power usage effectiveness.
    pub fn pue(&self) -> f64 {
        self.pue
    }

    /// The price, for a policy to look at.
    pub fn price(&self) -> Option<&Signal> {
        self.price.as_ref().map(|account| &account.signal)
    }

    /// The carbon intensity, for a policy to look at.
    pub fn carbon(&self) -> Option<&Signal> {
        self.carbon.as_ref().map(|account| &account.signal)
    }

    /// The power cap.
    pub fn power_cap(&self) -> Option<Watts> {
        self.cap
    }

    /// Records a steady draw of `power` from `from` to `to`.
    ///
    /// Periods may overlap, as those of several hosts do, and come in any order. One that ends
    /// before it starts adds nothing. But peaks, a cap and a battery need the whole site's draw in
    /// order of time: a battery serves no time twice, so the grid serves the rest.
    #[inline]
    pub fn record(&mut self, from: Time, to: Time, power: Watts) {
        if to <= from {
            return;
        }
        self.energy += power * (to - from);
        self.peak = Watts(self.peak.0.max(power.0));
        // A sum of powers that equals the cap may be a rounding error over it.
        if let Some(cap) = self.cap.filter(|cap| power.0 > cap.0 * (1.0 + 1e-9)) {
            self.excess.time += to - from;
            self.excess.energy += (power - cap) * (to - from);
        }
        let before = self.metered.take().unwrap_or(from..from);
        self.metered = Some(before.start.min(from)..before.end.max(to));
        self.is_in_order &= before.end <= from;
        if self.storage.is_none() {
            return self.charge(from, to, power);
        }
        self.charge(from, to.min(before.end), power);
        self.through_battery(before.end, from, Watts::ZERO);
        self.through_battery(from.max(before.end), to, power);
    }

    fn through_battery(&mut self, mut from: Time, to: Time, power: Watts) {
        while let Some(storage) = self.storage.as_mut().filter(|_| from < to) {
            let carbon = (self.carbon.as_ref()).filter(|_| !storage.battery.follows_price);
            let (until, grid) = match carbon.or(self.price.as_ref()) {
                Some(account) => storage.serve(&account.signal, from, to, power * self.pue),
                None => (to, power * self.pue),
            };
            self.charge(from, until, Watts(grid.0 / self.pue));
            from = until;
        }
    }

    /// Charges a draw from the grid, given before PUE.
    #[inline]
    fn charge(&mut self, from: Time, to: Time, power: Watts) {
        if to <= from {
            return;
        }
        self.grid_peak = Watts(self.grid_peak.0.max(power.0));
        for account in [&mut self.price, &mut self.carbon].into_iter().flatten() {
            account.charged += power.0 / 1000.0 * account.signal.tariff().per_kilowatt(from, to);
        }
    }

    /// The totals so far.
    pub fn reading(&self) -> Reading {
        let total = |account: &Account| account.charged * self.pue;
        let duration = (self.metered.as_ref()).map_or(Span::ZERO, |times| times.end - times.start);
        let battery = self
            .storage
            .as_ref()
            .map(|storage| storage.reading(duration));
        let facility_energy = self.energy * self.pue;
        let stored = battery.map_or(Energy::ZERO, |battery| battery.charged - battery.discharged);
        Reading {
            it_energy: self.energy,
            facility_energy,
            cost: self.price.as_ref().map(total),
            carbon_kg: self.carbon.as_ref().map(|grams| total(grams) / 1000.0),
            grid_energy: Energy((facility_energy + stored).0.max(0.0)),
            duration,
            peak_power: self.is_in_order.then_some(self.peak),
            peak_grid_power: self.is_in_order.then_some(self.grid_peak * self.pue),
            over_cap: (self.is_in_order && self.cap.is_some()).then_some(self.excess),
            battery,
        }
    }
}

impl Account {
    fn open(signal: Signal) -> Self {
        let charged = 0.0;
        Self { signal, charged }
    }
}
