//! Quantities other than time.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};
use std::str::FromStr;

use crate::Span;
use crate::quantity::{Notation, QuantityError, is_unwieldy};

macro_rules! additive {
    ($name:ident, $zero:expr, $add:expr, $subtract:expr) => {
        impl $name {
            /// Zero.
            pub const ZERO: Self = Self($zero);
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self($add(self.0, other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self($subtract(self.0, other.0))
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl Div for $name {
            type Output = f64;
            #[inline]
            fn div(self, other: Self) -> f64 {
                self.0 as f64 / other.0 as f64
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
                amounts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

macro_rules! real_quantity {
    ($(#[$doc:meta])* $name:ident, $notation:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(pub f64);

        additive!($name, 0.0, f64::add, f64::sub);

        impl Mul<f64> for $name {
            type Output = Self;
            #[inline]
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl FromStr for $name {
            type Err = QuantityError;
            fn from_str(text: &str) -> Result<Self, QuantityError> {
                $notation.parse(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match is_unwieldy(self.0) {
                    true => write!(f, "{:e}", self.0)?,
                    false => self.0.fmt(f)?,
                }
                write!(f, " {}", $notation.units[0].0[0])
            }
        }
    };
}

real_quantity! {
    /// Processing speed, in millions of instructions a second. A megahertz counts as one.
    Mips, SPEED
}
real_quantity! {
    /// Power, in watts. Multiplied by a [`Span`] it gives [`Energy`].
    Watts, POWER
}
real_quantity! {
    /// Energy, in joules.
    Energy, ENERGY
}
real_quantity! {
    /// A rate of transfer, in bits a second.
    Bandwidth, RATE
}

const JOULES_PER_KWH: f64 = 3.6e6;

impl Energy {
    /// From kilowatt-hours.
    pub fn from_kwh(kwh: f64) -> Self {
        Self(kwh * JOULES_PER_KWH)
    }

    /// In kilowatt-hours.
    pub fn as_kwh(self) -> f64 {
        self.0 / JOULES_PER_KWH
    }
}

impl Mul<Span> for Watts {
    type Output = Energy;
    #[inline]
    fn mul(self, span: Span) -> Energy {
        Energy(self.0 * span.as_secs_f64())
    }
}

impl Bandwidth {
    /// From megabits (10⁶ bits) a second.
    pub const fn from_mbit_per_sec(rate: f64) -> Self {
        Self(rate * 1e6)
    }

    /// How long `size` takes to send at this rate; [`Span::MAX`] if it never arrives.
    pub fn time_to_send(self, size: Bytes) -> Span {
        Span::from_secs_f64(size.0 as f64 * 8.0 / self.0)
    }
}

/// An amount of memory or disk, in bytes. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

additive!(Bytes, 0, u64::saturating_add, u64::saturating_sub);

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const TIB: u64 = 1 << 40;

impl Bytes {
    /// The greatest value, which serves as "no limit".
    pub const MAX: Self = Self(u64::MAX);

    /// From kibibytes, saturating.
    pub const fn from_kib(kib: u64) -> Self {
        Self(kib.saturating_mul(KIB))
    }

    /// From mebibytes, saturating.
    pub const fn from_mib(mib: u64) -> Self {
        Self(mib.saturating_mul(MIB))
    }

    /// From gibibytes, saturating.
    pub const fn from_gib(gib: u64) -> Self {
        Self(gib.saturating_mul(GIB))
    }

    /// In mebibytes.
    #[inline]
    pub fn as_mib(self) -> f64 {
        self.0 as f64 / MIB as f64
    }

    /// In gibibytes.
    #[inline]
    pub fn as_gib(self) -> f64 {
        self.0 as f64 / GIB as f64
    }

    /// This amount times `factor`, rounded down, saturating.
    #[inline]
    pub fn mul_f64(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as u64)
    }
}

impl FromStr for Bytes {
    type Err = QuantityError;
    fn from_str(text: &str) -> Result<Self, QuantityError> {
        SIZE.parse_whole(text).map(Self)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&SIZE.spell_whole(self.0.into()))
    }
}

const SPEED: Notation = Notation {
    what: "a speed",
    examples: r#""2500 MIPS" or "2.5 GHz""#,
    units: &[(&["MIPS", "MHz"], 1.0), (&["GHz"], 1e3)],
    plain_number: true,
};

const POWER: Notation = Notation {
    what: "a power",
    examples: r#""135 W" or "1.2 kW""#,
    units: &[
        (&["W", "watt", "watts"], 1.0),
        (&["kW"], 1e3),
        (&["MW"], 1e6),
    ],
    plain_number: true,
};

const ENERGY: Notation = Notation {
    what: "an energy",
    examples: r#""3 kJ" or "1.5 kWh""#,
    units: &[
        (&["J"], 1.0),
        (&["kJ"], 1e3),
        (&["Wh"], 3.6e3),
        (&["kWh"], JOULES_PER_KWH),
        (&["MWh"], 1e3 * JOULES_PER_KWH),
    ],
    plain_number: false,
};

const RATE: Notation = Notation {
    what: "a bandwidth",
    examples: r#""1 Gbit/s" or "125 MB/s""#,
    units: &[
        (&["bit/s", "bps"], 1.0),
        (&["kbit/s", "kbps"], 1e3),
        (&["Mbit/s", "Mbps", "Mb/s"], 1e6),
        (&["MB/s", "MBps"], 8e6),
        (&["MiB/s"], 8.0 * MIB as f64),
        (&["Gbit/s", "Gbps", "Gb/s"], 1e9),
        (&["GB/s", "GBps"], 8e9),
        (&["GiB/s"], 8.0 * GIB as f64),
    ],
    plain_number: false,
};

const SIZE: Notation = Notation {
    what: "a size",
    examples: r#""512 MiB", "4 GiB" or "2 TB""#,
    units: &[
        (&["B", "byte", "bytes"], 1.0),
        (&["kB"], 1e3),
        (&["KiB", "Ki"], KIB as f64),
        (&["MB"], 1e6),
        (&["MiB", "Mi"], MIB as f64),
        (&["GB"], 1e9),
        (&["GiB", "Gi"], GIB as f64),
        (&["TB"], 1e12),
        (&["TiB", "Ti"], TIB as f64),
    ],
    plain_number: false,
};
