//! A grid of coloured cells, as one compact path for each colour.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::canvas::Canvas;

/// The most cells across and up: about two units each.
pub(super) const COLUMNS: usize = 300;
pub(super) const ROWS: usize = 140;

/// Draws `rows` between the given edges, the first row and column at the first of each.
pub(super) fn draw<C: Ord + Copy>(
    canvas: &mut Canvas,
    (x, y): ((f64, f64), (f64, f64)),
    rows: &[Vec<Option<C>>],
    stroke: impl Fn(C) -> String,
) {
    let Some(columns) = rows.first().map(Vec::len).filter(|&n| n > 0) else {
        return;
    };
    // Each run of one colour is a line one cell thick, placed relative to the end of the last.
    let mut paths: BTreeMap<C, (String, i64, i64)> = BTreeMap::new();
    for (row, cells) in (0..).zip(rows) {
        let mut column = 0;
        for (length, cell) in cells.iter().dedup_with_count() {
            let end = column + length as i64;
            if let Some(colour) = *cell {
                let (path, pen_column, pen_row) = paths.entry(colour).or_default();
                *path += &format!("m{} {}h{length}", column - *pen_column, row - *pen_row);
                (*pen_column, *pen_row) = (end, row);
            }
            column = end;
        }
    }
    let (width, height) = (
        (x.1 - x.0) / columns as f64,
        (y.1 - y.0) / rows.len() as f64,
    );
    canvas.markup(format_args!(
        r#"<g transform="matrix({width:.5} 0 0 {height:.5} {:.2} {:.2})" fill="none" shape-rendering="crispEdges">"#,
        x.0,
        y.0 + height / 2.0
    ));
    for (colour, (path, ..)) in paths {
        canvas.markup(format_args!(r#"<path d="{path}" {}/>"#, stroke(colour)));
    }
    canvas.markup("</g>");
}
