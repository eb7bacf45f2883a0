//! The convex curve that lies under a power curve.

use power_model::PowerCurve;

/// A curve that is not a table is sampled at this many steps of load.
const STEPS: usize = 1000;

/// Corners as MIPS and watts, from idle to full load.
#[derive(Clone, Debug)]
pub(super) struct Hull {
    corners: Vec<(f64, f64)>,
    /// From each corner to the next. They rise.
    slopes: Vec<f64>,
}

impl Hull {
    pub(super) fn new(curve: &dyn PowerCurve, capacity: f64) -> Self {
        let watts =
            (curve.as_table()).map_or_else(|| sample(curve), |table| table.points().to_vec());
        let slope = |from: (f64, f64), to: (f64, f64)| (to.1 - from.1) / (to.0 - from.0);
        let mut corners: Vec<(f64, f64)> = Vec::new();
        for (step, &power) in watts.iter().enumerate() {
            let point = (capacity * step as f64 / (watts.len() - 1) as f64, power);
            while let [.., before, last] = corners[..]
                && slope(before, last) >= slope(last, point)
            {
                corners.pop();
            }
            corners.push(point);
        }
        let slopes = corners.windows(2).map(|pair| slope(pair[0], pair[1]));
        Self {
            slopes: slopes.collect(),
            corners,
        }
    }

    /// The corner at which watts less `price` times MIPS are least.
    pub(super) fn touched_at(&self, price: f64) -> (f64, f64) {
        self.corners[self.slopes.partition_point(|&slope| slope < price)]
    }
}

/// Each sample is lowered by the sharpest bend beside it, which is as far as the curve can dip under
/// the line between two samples, even at a jump. A straight line stays exact.
fn sample(curve: &dyn PowerCurve) -> Vec<f64> {
    let at = |step| curve.power(step as f64 / STEPS as f64).0;
    let watts: Vec<f64> = (0..=STEPS).map(at).collect();
    let bend = |step: usize| (watts[step - 1] - 2.0 * watts[step] + watts[step + 1]).abs();
    let lowered = |step: usize| {
        let beside = step.saturating_sub(1).max(1)..=(step + 1).min(STEPS - 1);
        (watts[step] - beside.map(bend).fold(0.0, f64::max)).max(0.0)
    };
    (0..=STEPS).map(lowered).collect()
}
