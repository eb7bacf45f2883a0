//! Kubernetes' quantities, such as `250m`, `16287804Ki` and `129e6`.

use serde::{Deserialize, Deserializer, de};

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", (1_u64 << 10) as f64),
    ("Mi", (1_u64 << 20) as f64),
    ("Gi", (1_u64 << 30) as f64),
    ("Ti", (1_u64 << 40) as f64),
    ("Pi", (1_u64 << 50) as f64),
    ("Ei", (1_u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

/// In cores, bytes or a count.
#[derive(Debug, Clone, Copy)]
pub(super) struct Quantity(pub f64);

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        let suffixed = |(suffix, factor): (&str, f64)| Some((text.strip_suffix(suffix)?, factor));
        let (number, factor) = (SUFFIXES.into_iter().find_map(suffixed)).unwrap_or((&text, 1.0));
        match number.parse::<f64>().map(|number| number * factor) {
            Ok(value) if value >= 0.0 && value.is_finite() => Ok(Self(value)),
            _ => Err(de::Error::custom(format!(
                "`{text:.60}` is not a quantity such as `250m` or `4Gi`"
            ))),
        }
    }
}
