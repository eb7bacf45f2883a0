//! The standard normal distribution, in logarithms so that its far tail stays usable.

use std::f64::consts::{SQRT_2, TAU};

/// Past this many standard deviations `erfc` nears underflow, and the series is exact to 1e-10.
const FAR_TAIL: f64 = 30.0;

pub(crate) fn ln_density(z: f64) -> f64 {
    -0.5 * (z * z + libm::log(TAU))
}

/// The logarithm of the chance of exceeding `z`.
pub(crate) fn ln_survival(z: f64) -> f64 {
    if z < 0.0 {
        libm::log1p(-0.5 * libm::erfc(-z / SQRT_2))
    } else if z < FAR_TAIL {
        libm::log(0.5 * libm::erfc(z / SQRT_2))
    } else {
        let r = 1.0 / (z * z);
        ln_density(z) - libm::log(z) + libm::log1p(-r * (1.0 - 3.0 * r * (1.0 - 5.0 * r)))
    }
}

/// Density over survival at `z`.
pub(crate) fn hazard(z: f64) -> f64 {
    libm::exp(ln_density(z) - ln_survival(z))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_forms_of_the_tail_meet() {
        for joint in [0.0, FAR_TAIL] {
            assert!((ln_survival(joint) - ln_survival(joint.next_down())).abs() < 1e-9);
        }
    }
}
