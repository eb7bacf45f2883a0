//! A chart's numbers, for those who would draw it themselves.

use cloudlab::{Axis, Blocks, Chart, Heatmap, Plot, Series, Table, Value};

use crate::grid::with_unit;

/// All the data of a chart, with a row for each point, cell or rectangle.
pub fn chart_table(chart: &Chart) -> Table {
    match &chart.plot {
        Plot::Series(series) => of_series(chart, series),
        Plot::Heatmap(heatmap) => of_heatmap(chart, heatmap),
        Plot::Blocks(blocks) => of_blocks(chart, blocks),
        _ => of_series(chart, &[]),
    }
}

fn of_series(chart: &Chart, series: &[Series]) -> Table {
    let (x, y) = (heading(&chart.x, "x"), heading(&chart.y, "y"));
    let mut table = Table::new(&chart.name, ["series", &x, &y, "low", "high"]);
    for one in series {
        for point in &one.points {
            let (low, high) = point.interval.unzip();
            let (x, y) = (value(&chart.x, point.x), value(&chart.y, point.y));
            table.push([one.label.as_str().into(), x, y, low.into(), high.into()]);
        }
    }
    table
}

fn of_heatmap(chart: &Chart, heatmap: &Heatmap) -> Table {
    let axes = [(&chart.x, "x"), (&chart.y, "y"), (&heatmap.scale, "value")];
    let mut table = Table::new(&chart.name, axes.map(|(axis, name)| heading(axis, name)));
    let middle = |(from, to): (f64, f64), index: usize, count: usize| {
        from + (to - from) * (index as f64 + 0.5) / count as f64
    };
    for (row, cells) in heatmap.rows.iter().enumerate() {
        for (column, cell) in cells.iter().enumerate() {
            table.push([
                value(&chart.x, middle(heatmap.x, column, cells.len())),
                value(&chart.y, middle(heatmap.y, row, heatmap.rows.len())),
                cell.map(f64::from).into(),
            ]);
        }
    }
    table
}

fn of_blocks(
    chart: &Chart,
    Blocks {
        classes, blocks, ..
    }: &Blocks,
) -> Table {
    let x = heading(&chart.x, "x");
    let (from, to) = (format!("{x} from"), format!("{x} to"));
    let columns = [
        "label",
        "class",
        &from,
        &to,
        &heading(&chart.y, "y"),
        "height",
    ];
    Table::new(&chart.name, columns).with_rows(blocks.iter().map(|block| {
        [
            block.label.as_str().into(),
            classes.get(block.class).cloned().into(),
            block.x.0.into(),
            block.x.1.into(),
            value(&chart.y, block.y.0.midpoint(block.y.1)),
            (block.y.1 - block.y.0).into(),
        ]
    }))
}

fn heading(axis: &Axis, untitled: &str) -> String {
    match axis.title.as_str() {
        "" => with_unit(untitled, &axis.unit),
        title => with_unit(title, &axis.unit),
    }
}

fn value(axis: &Axis, position: f64) -> Value {
    let category = axis.categories.get(position.round() as usize);
    category.map_or(position.into(), |name| name.as_str().into())
}
