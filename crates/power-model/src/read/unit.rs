//! Units of price and of carbon intensity, as people write them.

const ENERGIES: [(&str, f64); 4] = [("wh", 1e-3), ("kwh", 1.0), ("mwh", 1e3), ("gwh", 1e6)];
/// In grams.
const MASSES: [(&[&str], f64); 4] = [
    (&["g", "gram", "grams"], 1.0),
    (&["lb", "lbs"], 453.592_37),
    (&["kg"], 1e3),
    (&["t", "tonne", "tonnes"], 1e6),
];
/// Words that scale a value, but not by one agreed factor.
const AMBIGUOUS: &[&str] = &["ton", "tons", "mt", "mil", "mill", "mills"];
const HUNDREDTHS: &[&str] = &[
    "c",
    "¢",
    "ct",
    "cts",
    "cent",
    "cents",
    "eurocent",
    "eurocents",
    "snt",
    "p",
    "pence",
    "gbx",
    "öre",
    "øre",
    "ore",
];
/// Beside signs, and codes of three letters.
const CURRENCIES: &[&str] = &[
    "currency", "euro", "euros", "dollar", "dollars", "kr", "zł", "kč", "us$", "a$", "c$", "r$",
];
const SIGNS: [char; 7] = ['$', '€', '£', '¥', '₹', '₩', '₽'];
/// Words of a heading that may stand just before a unit without being part of it.
const NAMES: &[&str] = &["price", "cost", "rate", "carbon", "intensity", "value"];

/// What a table's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// Money for each kilowatt-hour, in the table's currency.
    Price,
    /// Grams of CO₂ for each kilowatt-hour.
    Carbon,
}

impl Measure {
    /// The name of its field: `price` or `carbon`.
    pub const fn field(self) -> &'static str {
        match self {
            Self::Price => "price",
            Self::Carbon => "carbon",
        }
    }

    pub(super) const fn usual_unit(self) -> &'static str {
        match self {
            Self::Price => "per kWh",
            Self::Carbon => "g/kWh",
        }
    }

    pub(super) const fn example_units(self) -> &'static str {
        match self {
            Self::Price => "EUR/MWh, $/kWh, ct/kWh or p/kWh",
            Self::Carbon => "g/kWh, kg/MWh, t/MWh or lb/MWh",
        }
    }
}

/// As much of a unit as one piece of text states.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Unit {
    /// In grams, or in the currency, as a fraction.
    amount: Option<(f64, f64)>,
    kilowatt_hours: Option<f64>,
}

impl Unit {
    /// `None` unless every word is understood.
    pub(super) fn parse(text: &str, measure: Measure) -> Option<Self> {
        let (mut unit, mut is_under) = (Self::default(), false);
        for word in words(text) {
            if word == "per" && !is_under {
                is_under = true;
            } else if let Some(energy) = energy(&word) {
                unit = unit.and(Self::of(None, Some(energy)))?;
            } else if is_under && unit.kilowatt_hours.is_none() {
                return None;
            } else if let Some(scale) = scale(&word, measure) {
                unit = unit.and(Self::of(Some(scale), None))?;
            } else if measure == Measure::Carbon || !is_currency(&word) {
                return None;
            }
        }
        (!is_under || unit.kilowatt_hours.is_some()).then_some(unit)
    }

    fn of(amount: Option<(f64, f64)>, kilowatt_hours: Option<f64>) -> Self {
        Self {
            amount,
            kilowatt_hours,
        }
    }

    /// What both state, unless they disagree.
    pub(super) fn and(self, other: Self) -> Option<Self> {
        (self.or(other) == other.or(self)).then(|| self.or(other))
    }

    fn or(self, other: Self) -> Self {
        let energy = self.kilowatt_hours.or(other.kilowatt_hours);
        Self::of(self.amount.or(other.amount), energy)
    }

    /// Whether it names an amount of energy.
    pub(super) fn has_energy(self) -> bool {
        self.kilowatt_hours.is_some()
    }

    /// A mass for each MWh could as well be kilograms, tonnes or pounds.
    pub(super) fn lacks_mass(self, measure: Measure) -> bool {
        measure == Measure::Carbon && self.amount.is_none() && self.has_energy()
    }

    /// A value in this unit, as grams or whole currency for each kilowatt-hour.
    pub(super) fn convert(self, value: f64) -> f64 {
        let (times, over) = self.amount.unwrap_or((1.0, 1.0));
        value * times / (over * self.kilowatt_hours.unwrap_or(1.0))
    }
}

/// Splits a heading without brackets into its name and its unit: `price_eur_mwh` into `price` and
/// `eur mwh`. Either may be empty.
pub(super) fn split_name(heading: &str, measure: Measure) -> (String, String) {
    let words: Vec<String> = words(heading).collect();
    let is_anchor =
        |word: &String| word == "per" || ENERGIES[1..].iter().any(|e| word.contains(e.0));
    let is_unit = |at: usize| {
        let word = &words[at];
        let is_scale = scale(word, measure).is_some() || AMBIGUOUS.contains(&word.as_str());
        let near_anchor = words.iter().skip(at + 1).take(2).any(is_anchor);
        is_anchor(word)
            || energy(word).is_some()
            || (is_scale && (word.len() > 1 || near_anchor))
            || (words.get(at + 1).is_some_and(is_anchor) && !NAMES.contains(&word.as_str()))
            || (at > 0 && words[at - 1] == "per")
    };
    let part = |wanted| {
        let chosen = (0..words.len()).filter(|&at| is_unit(at) == wanted);
        chosen.map(|at| words[at].as_str()).collect::<Vec<_>>()
    };
    (part(false).join(" "), part(true).join(" "))
}

/// Whether a sentence has a unit, or what looks like one, other than the usual.
pub(super) fn scales_values(sentence: &str, measure: Measure) -> bool {
    let (_, unit) = split_name(&sentence.replace(['(', ')', '[', ']', ':'], " "), measure);
    let is_usual = Unit::parse(&unit, measure).is_some_and(|unit| unit.convert(1.0) == 1.0);
    !is_usual
        && unit
            .split(' ')
            .any(|word| energy(word).is_some() || scale(word, measure).is_some())
}

/// In lower case, with `/` as `per`, and without the name of the gas.
fn words(text: &str) -> impl Iterator<Item = String> {
    // Markets write pence as GBp, and cents as USc.
    let plain = (text.replace("GBp", "pence").replace("USc", "cents"))
        .to_lowercase()
        .replace('₂', "2")
        .replace('/', " per ");
    let without_gas = |word: &str| {
        let mass = ["co2", "co2e", "co2eq"]
            .iter()
            .find_map(|gas| word.strip_suffix(gas));
        mass.unwrap_or(word).to_owned()
    };
    let words = plain
        .split([' ', '\u{a0}', '_', '-', '.', ','])
        .map(without_gas);
    let words: Vec<_> = words
        .filter(|word| !["", "e", "eq"].contains(&word.as_str()))
        .collect();
    words.into_iter()
}

fn energy(word: &str) -> Option<f64> {
    let found = ENERGIES.iter().find(|(name, _)| *name == word);
    found.map(|&(_, kilowatt_hours)| kilowatt_hours)
}

fn scale(word: &str, measure: Measure) -> Option<(f64, f64)> {
    match measure {
        Measure::Price => {
            (word != "c$" && HUNDREDTHS.contains(&word.trim_matches(SIGNS))).then_some((1.0, 100.0))
        }
        Measure::Carbon => mass(word).map(|grams| (grams, 1.0)),
    }
}

fn mass(word: &str) -> Option<f64> {
    let found = MASSES.iter().find(|(names, _)| names.contains(&word));
    found.map(|&(_, grams)| grams)
}

fn is_currency(word: &str) -> bool {
    let is_code = word.len() == 3 && word.bytes().all(|letter| letter.is_ascii_alphabetic());
    (is_code && mass(word).is_none() && !AMBIGUOUS.contains(&word))
        || CURRENCIES.contains(&word)
        || word.trim_matches(SIGNS).is_empty()
}
