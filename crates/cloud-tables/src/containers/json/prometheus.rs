//! Replies of Prometheus' query API, with a row for each sample.

use super::values::{self, Document, Members, Value, items, member, members};
use crate::Error;
use crate::batch::{Batch, Kind, Source};
use crate::containers::contents::{MAX_COLUMNS, MAX_HELD, too_large};

const OWN: [&str; 3] = ["time", "value", "series"];

/// The labels are held once for each series, and copied to its rows as they are read.
pub(super) struct Samples {
    samples: Batch,
    series: Batch,
    /// Where each series' samples end.
    ends: Vec<usize>,
    next: usize,
}

/// The headings and rows of a reply's `result`.
pub(super) fn read(document: &Document, result: Value) -> Result<(Vec<String>, Samples), Error> {
    let unlike =
        |value| document.error(value, "this is not a series of `[time, \"value\"]` samples");
    let (mut samples, mut ends) = (Batch::default(), Vec::new());
    let (mut keys, mut labels) = (Vec::<String>::new(), Vec::new());
    for series in items(result).ok_or_else(|| unlike(result))? {
        let parts = members(series).ok_or_else(|| unlike(series))?;
        let range = member(&parts, "values").and_then(items);
        let pairs = range.or_else(|| Some(vec![member(&parts, "value")?]));
        for pair in pairs.ok_or_else(|| unlike(series))? {
            let cells = items(pair)
                .filter(|cells| cells.len() == 2)
                .ok_or_else(|| unlike(pair))?;
            cells
                .iter()
                .for_each(|cell| samples.push(&values::text(cell), Kind::Typed));
            samples.end_row(document.line(pair));
        }
        ends.push(samples.len());
        let own = member(&parts, "metric")
            .and_then(members)
            .unwrap_or_default();
        for (key, _) in &own {
            if keys.len() < MAX_COLUMNS && !keys.iter().any(|known| known == key) {
                keys.push(key.to_string());
            }
        }
        labels.push(own);
        if samples.bytes() + 9 * keys.len() * labels.len() > MAX_HELD {
            return Err(too_large(document.line(series)));
        }
    }
    let series = name_series(&keys, &labels);
    let heading = |key: String| {
        if OWN.contains(&&*key) {
            format!("label.{key}")
        } else {
            key
        }
    };
    let headings = OWN
        .map(str::to_owned)
        .into_iter()
        .chain(keys.into_iter().map(heading));
    Ok((
        headings.collect(),
        Samples {
            samples,
            series,
            ends,
            next: 0,
        },
    ))
}

/// A row for each series: its name, made of the labels that tell it from the others, and its labels.
fn name_series(keys: &[String], labels: &[Members]) -> Batch {
    let label = |own: &Members, key: &str| {
        member(own, key)
            .map(values::text)
            .unwrap_or_default()
            .into_owned()
    };
    let differs = |key: &&str| {
        labels
            .iter()
            .any(|own| label(own, key) != label(&labels[0], key))
    };
    let mut telling: Vec<&str> = keys.iter().map(String::as_str).filter(differs).collect();
    if telling.is_empty() {
        telling.extend(
            ["instance", "__name__"]
                .into_iter()
                .find(|key| keys.iter().any(|known| known == key)),
        );
    }
    let mut series = Batch::default();
    for own in labels {
        let name = telling
            .iter()
            .map(|key| label(own, key))
            .collect::<Vec<_>>()
            .join("/");
        series.push(
            if name.trim().is_empty() {
                "series"
            } else {
                &name
            },
            Kind::Text,
        );
        keys.iter()
            .for_each(|key| series.push(&label(own, key), Kind::Text));
        series.end_row(1);
    }
    series
}

impl Source for Samples {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        if self.next == self.samples.len() {
            return Ok(false);
        }
        let sample = self.samples.get(self.next);
        batch.push_cells(sample, 0);
        batch.push_cells(
            self.series
                .get(self.ends.partition_point(|&end| end <= self.next)),
            0,
        );
        batch.end_row(sample.line);
        self.next += 1;
        Ok(true)
    }
}
