//! Charts as SVG.

mod blocks;
mod canvas;
mod data;
mod frame;
mod heatmap;
mod raster;
mod scale;
mod series;
mod style;

use cloudlab::{Chart, Plot};
pub use data::chart_table;

/// The chart as an SVG document, 720 units wide. It can also stand inside an HTML page.
pub fn chart_svg(chart: &Chart) -> String {
    match &chart.plot {
        Plot::Series(series) => series::draw(chart, series),
        Plot::Heatmap(heatmap) => heatmap::draw(chart, heatmap),
        Plot::Blocks(blocks) => blocks::draw(chart, blocks),
        _ => series::draw(chart, &[]),
    }
}
