//! How much of its cores a request uses.

/// How much of its cores a request uses. That decides the power drawn, and never the room taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage(f64);

impl Usage {
    /// The same share of its cores throughout, from 0 to 1.
    pub fn constant(share: f64) -> Self {
        Self(share)
    }
}
