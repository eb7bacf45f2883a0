//! What each target would cost at least, so that few have to be priced to the last bit.

use power_model::Table;

use super::model::Kind;
use crate::bits::ones;

/// The values are padded to a multiple of this, to be compared several at a time.
const LANES: usize = 8;
const SEGMENTS: usize = Table::POINTS - 1;

/// A target's cost against the MIPS that it is given, as a line with two bends.
///
/// A table's curve is that until the end of the next segment. From there on it is nowhere under it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Floor {
    base: f32,
    slope: f32,
    /// The demand at each bend, and what it adds to the slope.
    bends: [(f32, f32); 2],
    /// It is out of the question for a VM whose demand or score is over these.
    most_demand: f32,
    most_score: f32,
}

impl Floor {
    pub(super) const CLOSED: Self = Self {
        base: f32::NEG_INFINITY,
        slope: 0.0,
        bends: [(0.0, 0.0); 2],
        most_demand: f32::NEG_INFINITY,
        most_score: f32::NEG_INFINITY,
    };

    /// For a host that grants so many MIPS, and whose cost is its draw less `power`.
    pub(super) fn new(kind: &Kind, granted: f64, power: f64, (demand, score): (f64, f64)) -> Self {
        let mut floor = Self {
            most_demand: demand as f32,
            most_score: score as f32,
            ..Self::CLOSED
        };
        if let Some(table) = &kind.table {
            let (watts, width) = (table.points(), kind.capacity / SEGMENTS as f64);
            let own = ((granted / width) as usize).min(SEGMENTS - 1);
            let rise = |segment: usize| watts[segment + 1] - watts[segment];
            let next = rise((own + 1).min(SEGMENTS - 1));
            let later = (own + 2..SEGMENTS).map(rise).fold(next, f64::min);
            let (bend, per_mips) = ((own + 1) as f64 * width - granted, 1.0 / width);
            floor.base = (kind.power(granted / kind.capacity) - power) as f32;
            floor.slope = (rise(own) * per_mips) as f32;
            floor.bends = [(bend, next - rise(own)), (bend + width, later - next)]
                .map(|(demand, change)| (demand as f32, (change * per_mips) as f32));
        }
        floor
    }

    fn numbers(self) -> [f32; 8] {
        let [(bend, change), (next_bend, next_change)] = self.bends;
        let (demand, score) = (self.most_demand, self.most_score);
        [
            self.base,
            self.slope,
            bend,
            change,
            next_bend,
            next_change,
            demand,
            score,
        ]
    }
}

/// The floors of a row of targets, and their values for one VM.
#[derive(Debug)]
pub(super) struct Floors {
    /// A column for each number of a floor, so that several targets are done in one instruction.
    columns: [Vec<f32>; 8],
    /// Infinite for a target that is out of the question, or has been taken.
    values: Vec<f32>,
    /// More than rounding can put a floor above a cost, in watts.
    pub(super) slack: f64,
}

impl Floors {
    pub(super) fn new(kinds: &[Kind]) -> Self {
        let tables = kinds.iter().filter_map(|kind| kind.table.as_ref());
        let most = tables.flat_map(Table::points).copied().fold(0.0, f64::max);
        Self {
            columns: Default::default(),
            values: Vec::new(),
            slack: 2e-5 * most,
        }
    }

    pub(super) fn clear(&mut self) {
        self.columns.iter_mut().for_each(Vec::clear);
    }

    /// Sets the floor of a target, which may be the next.
    pub(super) fn set(&mut self, position: usize, floor: Floor) {
        if position == self.columns[0].len() {
            for (column, closed) in self.columns.iter_mut().zip(Floor::CLOSED.numbers()) {
                column.extend([closed; LANES]);
            }
        }
        for (column, number) in self.columns.iter_mut().zip(floor.numbers()) {
            column[position] = number;
        }
    }

    /// Works out every floor for a VM. Rounding keeps order, so none is wrongly out of the question.
    pub(super) fn evaluate(&mut self, demand: f64, score: f64) {
        let (demand, score, count) = (demand as f32, score as f32, self.columns[0].len());
        let [
            base,
            slope,
            bend,
            change,
            next_bend,
            next_change,
            most_demand,
            most_score,
        ] = self.columns.each_ref().map(|column| &column[..count]);
        self.values.resize(count, 0.0);
        let values = &mut self.values[..count];
        for at in 0..count {
            let past = |bend: f32| demand - lesser(demand, bend);
            let bent = change[at] * past(bend[at]) + next_change[at] * past(next_bend[at]);
            let is_out = (demand > most_demand[at]) | (score > most_score[at]);
            let value = base[at] + slope[at] * demand + bent;
            values[at] = if is_out { f32::INFINITY } else { value };
        }
    }

    /// The least value that has not been taken.
    pub(super) fn least(&self) -> f64 {
        let mut least = [f32::INFINITY; LANES];
        for values in self.values.as_chunks::<LANES>().0 {
            least = std::array::from_fn(|lane| lesser(least[lane], values[lane]));
        }
        least.into_iter().fold(f32::INFINITY, lesser).into()
    }

    /// Takes each target whose value is at most `limit`, and gives its position to `take`.
    #[inline]
    pub(super) fn take_up_to(&mut self, limit: f64, mut take: impl FnMut(usize)) {
        let limit = (limit as f32).min(f32::MAX);
        for (block, values) in self
            .values
            .as_chunks_mut::<LANES>()
            .0
            .iter_mut()
            .enumerate()
        {
            let bit = |lane: usize| u32::from(values[lane] <= limit) << lane;
            for lane in ones((0..LANES).map(bit).sum()) {
                values[lane] = f32::INFINITY;
                take(block * LANES + lane);
            }
        }
    }
}

#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use sim_core::Streams;

    use super::*;
    use crate::{Fleet, HostType};

    #[test]
    fn a_floor_is_never_over_the_cost_and_is_the_cost_of_a_small_vm() {
        let mut stream = Streams::new(1).stream("floors", 0);
        let spec = *Fleet::planetlab(1).unwrap().types()[0].spec();
        for _ in 0..5000 {
            let table = Table::new(std::array::from_fn(|_| 500.0 * stream.uniform())).unwrap();
            let kinds = [Kind::new(&HostType::new(spec, Arc::new(table)))];
            let (kind, mut floors) = (&kinds[0], Floors::new(&kinds));
            let granted = kind.capacity * stream.uniform();
            let (free, power) = (kind.capacity - granted, 500.0 * stream.uniform());
            let demand = free * stream.uniform();
            floors.set(0, Floor::new(kind, granted, power, (free, 1.0)));
            floors.evaluate(demand, 1.0);
            let gap = kind.power((granted + demand) / kind.capacity) - power - floors.least();
            assert!(gap > -floors.slack && (gap < floors.slack || demand > kind.capacity / 10.0));
            floors.evaluate(demand, 1.1);
            assert_eq!(floors.least(), f64::INFINITY);
        }
    }
}
