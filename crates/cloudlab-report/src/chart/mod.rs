//! Charts as SVG.

mod blocks;
mod canvas;
mod data;
mod frame;
mod heatmap;
mod palette;
mod raster;
mod scale;
mod series;
mod style;

use cloudlab::{Chart, Plot};
pub use data::chart_table;
pub use palette::Palette;

/// The chart as an SVG document, 720 units wide. It can also stand inside an HTML page.
pub fn chart_svg(chart: &Chart) -> String {
    Palette::default().chart_svg(chart)
}

impl Palette {
    /// As [`chart_svg`], in these colours.
    pub fn chart_svg(&self, chart: &Chart) -> String {
        match &chart.plot {
            Plot::Series(series) => series::draw(chart, series, self),
            Plot::Heatmap(heatmap) => heatmap::draw(chart, heatmap),
            Plot::Blocks(blocks) => blocks::draw(chart, blocks, self),
            _ => series::draw(chart, &[], self),
        }
    }
}
