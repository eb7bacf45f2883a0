use cloud_types::Span;

use crate::Error;

/// The carbon emitted in making a piece of equipment, spread evenly over its life.
///
/// ```
/// use cloud_types::Span;
///
/// let server = power_model::Embodied::new(1460.0, Span::from_days(4 * 365))?;
/// assert!((server.kg_over(Span::from_days(7)) - 7.0).abs() < 1e-12);
/// # Ok::<(), power_model::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Embodied {
    kg: f64,
    lifetime: Span,
}

impl Embodied {
    /// `kg` of CO₂, over `lifetime`.
    ///
    /// # Errors
    ///
    /// If `kg` is negative or not finite, or `lifetime` is not above zero.
    pub fn new(kg: f64, lifetime: Span) -> Result<Self, Error> {
        let is_sane = kg.is_finite() && kg >= 0.0;
        Error::require(is_sane, "embodied_carbon", kg, "0 or more")?;
        Error::require(lifetime > Span::ZERO, "lifetime", lifetime, "above 0")?;
        Ok(Self { kg, lifetime })
    }

    /// The kilograms that fall to `time` of its life.
    pub fn kg_over(&self, time: Span) -> f64 {
        self.kg * (time / self.lifetime)
    }
}
