//! Reading and writing a number with its unit.

/// Text that is not the quantity asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {what}: {cause}; write it like {examples}")]
pub struct QuantityError {
    text: String,
    what: &'static str,
    cause: &'static str,
    examples: &'static str,
}

/// How one kind of quantity is written.
pub(crate) struct Notation {
    pub(crate) what: &'static str,
    pub(crate) examples: &'static str,
    /// Each unit's spellings, the printed one first, and its size. Smallest unit first.
    pub(crate) units: &'static [(&'static [&'static str], f64)],
    /// Whether a number alone can only mean the first unit. Zero never needs a unit.
    pub(crate) plain_number: bool,
}

impl Notation {
    /// Reads one term or a sum of them, such as `1 h 30 min`.
    pub(crate) fn parse(&self, text: &str) -> Result<f64, QuantityError> {
        let mut total = 0.0;
        self.each_term(text, |number, size| total += number * size)?;
        if total.is_finite() {
            Ok(total)
        } else {
            Err(self.error(text, "it is too large"))
        }
    }

    /// As [`parse`](Self::parse), to the nearest whole number of the smallest unit.
    pub(crate) fn parse_whole<T: TryFrom<i128>>(&self, text: &str) -> Result<T, QuantityError> {
        let mut total = 0_i128;
        self.each_term(text, |number, size| {
            let whole = (number.trunc() as i128).saturating_mul(size as i128);
            let fraction = (number.fract() * size).round() as i128;
            total = total.saturating_add(whole).saturating_add(fraction);
        })?;
        T::try_from(total).map_err(|_| self.error(text, "it is too large"))
    }

    /// Writes `amount` in the largest unit that divides it.
    pub(crate) fn spell_whole(&self, amount: i128) -> String {
        let divides = |size: f64| amount != 0 && amount % size as i128 == 0;
        let largest = self.units.iter().rfind(|(_, size)| divides(*size));
        let (names, size) = largest.unwrap_or(&self.units[0]);
        format!("{} {}", amount / *size as i128, names[0])
    }

    fn each_term(&self, text: &str, mut add: impl FnMut(f64, f64)) -> Result<(), QuantityError> {
        let mut rest = text.trim();
        if rest.starts_with('-') {
            return Err(self.error(text, "it is negative"));
        }
        if rest.contains(',') {
            return Err(self.error(text, "a comma could mean decimals or thousands"));
        }
        if let Ok(number) = rest.parse::<f64>() {
            return match number {
                _ if !number.is_finite() => Err(self.error(text, "it is not a finite number")),
                _ if self.plain_number || number == 0.0 => {
                    add(number, self.units[0].1);
                    Ok(())
                }
                _ => Err(self.error(text, "it has no unit")),
            };
        }
        loop {
            let (number, after) = split_number(rest);
            let (unit, after) = split_while(after, |c| c.is_alphabetic() || c == '/');
            let number = number
                .parse()
                .map_err(|_| self.error(text, "a number is missing"))?;
            let size = self
                .size_of(unit)
                .ok_or_else(|| self.error(text, self.fault_of(unit)))?;
            add(number, size);
            if after.is_empty() {
                return Ok(());
            }
            rest = after;
        }
    }

    /// An exact spelling wins, so that `MB/s` and `Mb/s` can differ; otherwise case is ignored,
    /// unless that leaves a choice.
    fn size_of(&self, unit: &str) -> Option<f64> {
        let only = |same: fn(&str, &str) -> bool| {
            let mut units =
                (self.units.iter()).filter(|(names, _)| names.iter().any(|name| same(name, unit)));
            let (_, size) = units.next()?;
            units.next().is_none().then_some(*size)
        };
        only(str::eq).or_else(|| only(str::eq_ignore_ascii_case))
    }

    /// `4G` is 4 GB to Kubernetes, and 4 GiB to Slurm.
    fn fault_of(&self, unit: &str) -> &'static str {
        match self.size_of(&format!("{unit}iB")) {
            Some(_) => "its unit could count in 1000s or in 1024s",
            None => "its unit is unknown",
        }
    }

    fn error(&self, text: &str, cause: &'static str) -> QuantityError {
        QuantityError {
            text: text.to_owned(),
            what: self.what,
            cause,
            examples: self.examples,
        }
    }
}

/// Whether a number would take dozens of digits without an exponent.
pub(crate) fn is_unwieldy(number: f64) -> bool {
    number.is_finite() && number != 0.0 && !(1e-12..1e20).contains(&number.abs())
}

/// The leading number, with its exponent, and the rest without its leading spaces.
fn split_number(text: &str) -> (&str, &str) {
    let (digits, _) = split_while(text, |c| c.is_ascii_digit() || c == '.');
    let exponent = text[digits.len()..].strip_prefix(['e', 'E']);
    let exponent = exponent.map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    let rest = match exponent {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
        }
        _ => &text[digits.len()..],
    };
    (&text[..text.len() - rest.len()], rest.trim_start())
}

/// The leading characters that pass `keep`, and the rest without its leading spaces.
fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    let (head, rest) = text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()));
    (head, rest.trim_start())
}
