//! Colours that keep their meaning from chart to chart.

use std::collections::BTreeMap;

use cloudlab::{Chart, Plot, Series};
use itertools::Itertools;

use super::style::{GREY, HUES};

/// One colour and marker for each label, in whichever chart it appears. Case is ignored.
///
/// The default palette knows no label, so each chart takes the colours in its own order.
#[derive(Clone, Debug, Default)]
pub struct Palette {
    colours: BTreeMap<String, usize>,
}

impl Palette {
    /// A palette for groups of charts that are read together, such as the chapters of a page.
    ///
    /// Labels that meet in a chart never look alike. Those of one group share a colour only when
    /// the colours run out. A series that is alone and needs no legend is grey.
    pub fn new<'a>(groups: impl IntoIterator<Item = impl IntoIterator<Item = &'a Chart>>) -> Self {
        let groups = (groups.into_iter())
            .map(|charts| charts.into_iter().map(labels).collect_vec())
            .collect_vec();
        let mut colours = BTreeMap::new();
        for label in groups.iter().flatten().flatten().unique() {
            let taken = |charts: &[&Vec<String>]| {
                let labels = charts.iter().copied().flatten().unique();
                labels.filter_map(|l| colours.get(l).copied()).collect_vec()
            };
            let has_it = |chart: &&Vec<String>| chart.contains(label);
            let own_groups = groups.iter().filter(|g| g.iter().any(|c| has_it(&c)));
            let nearby = own_groups.flatten().collect_vec();
            let beside = taken(&nearby.iter().copied().filter(has_it).collect_vec());
            let nearby = taken(&nearby);
            let free = |colour: &usize| colour % HUES != GREY && !beside.contains(colour);
            let uses = |colour: &usize| nearby.iter().filter(|used| *used == colour).count();
            let colour = ((0..HUES).filter(free).min_by_key(uses)).or_else(|| (HUES..).find(free));
            colours.insert(label.clone(), colour.unwrap_or(GREY));
        }
        Self { colours }
    }

    /// The colour of `label`, which is the `position`th of its chart.
    pub(super) fn colour(&self, label: &str, position: usize) -> usize {
        match self.colours.get(&label.to_lowercase()) {
            Some(&colour) => colour,
            None if self.colours.is_empty() => position,
            None => GREY,
        }
    }
}

/// Whether the series needs no legend, because it has no name or the chart's words give it.
pub(super) fn needs_no_key(chart: &Chart, series: &[Series], one: &Series) -> bool {
    let is_named_already = [&chart.title, &chart.y.title].contains(&&one.label);
    one.label.is_empty() || series.len() == 1 && is_named_already
}

/// The labels whose colours the chart shows.
fn labels(chart: &Chart) -> Vec<String> {
    let labels = match &chart.plot {
        Plot::Series(series) => (series.iter())
            .filter(|one| !needs_no_key(chart, series, one))
            .map(|one| one.colour_of.as_ref().unwrap_or(&one.label))
            .collect_vec(),
        Plot::Blocks(blocks) => blocks.classes.iter().collect(),
        _ => Vec::new(),
    };
    labels.iter().map(|label| label.to_lowercase()).collect()
}
