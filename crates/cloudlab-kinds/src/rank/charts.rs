//! The best alternatives and the weights, as charts.

use cloudlab_core::{Axis, Chart, Mark, Point, Series};
use topsis::{Sensitivity, Sheet};

use super::tables::holds_between;

/// More bars than this leave no room for their names.
const CHARTED: usize = 12;

pub(super) fn closeness(sheet: &Sheet, closeness: &[f64], order: &[usize]) -> Chart {
    let top = &order[..order.len().min(CHARTED)];
    let bars = top
        .iter()
        .enumerate()
        .map(|(place, &row)| (place as f64, closeness[row]));
    Chart::new(
        "closeness",
        "The best alternatives",
        Axis::categories(
            "Alternative",
            top.iter().map(|&row| &sheet.alternatives[row]),
        ),
        Axis::new("Closeness to the ideal", "").including(1.0),
        vec![Series::new("Closeness", Mark::Bars, bars)],
    )
    .with_caption(
        "An alternative that is best on every criterion scores 1, and one that is worst scores 0.",
    )
}

pub(super) fn weights(sheet: &Sheet, sensitivity: &[Sensitivity]) -> Chart {
    let points = sensitivity
        .iter()
        .take(CHARTED)
        .enumerate()
        .map(|(column, limits)| {
            let (from, to) = holds_between(limits);
            Point::from((column as f64, limits.weight)).with_interval(from, to)
        });
    Chart::new(
        "weights",
        "How far each weight can move",
        Axis::categories("Criterion", sheet.headings.iter().take(CHARTED)),
        Axis::new("Share of the weight", "").including(0.0).including(1.0),
        vec![Series::new("Weight", Mark::Dots, points)],
    )
    .with_caption("The winner holds while one weight stays within its whiskers and the rest keep their proportions.")
}
