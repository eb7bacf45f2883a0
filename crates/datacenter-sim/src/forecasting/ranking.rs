//! A long list in order, of which only the parts that are read get sorted.

use sim_core::Threads;

/// About how many items are sorted at a time.
const BUCKET: usize = 2048;
/// How many items are sampled for each bucket, to find where the buckets part.
const SAMPLED: usize = 4;

/// Items that all differ, least first.
pub(super) struct Ranking<T> {
    /// Each piece, in order of bucket, with where each bucket ends in it.
    pieces: Vec<(Vec<T>, Vec<usize>)>,
    /// The rank at which each bucket ends.
    ends: Vec<usize>,
    /// The items of the bucket last read, in order, and the rank of the first.
    sorted: Vec<T>,
    first: usize,
}

impl<T: Copy + Ord + Send + Sync> Ranking<T> {
    pub(super) fn new(pieces: Vec<Vec<T>>, threads: &Threads) -> Self {
        let mut sample = Vec::from_iter(pieces.iter().flatten().step_by(BUCKET / SAMPLED).copied());
        sample.sort_unstable();
        let bounds = Vec::from_iter(sample.into_iter().step_by(SAMPLED).skip(1));
        let pieces = threads.map(pieces, |piece| by_bucket(piece, &bounds));
        let mut ends = vec![0; bounds.len() + 1];
        for (_, own) in &pieces {
            ends.iter_mut().zip(own).for_each(|(end, own)| *end += own);
        }
        Self {
            pieces,
            ends,
            sorted: Vec::new(),
            first: 0,
        }
    }

    /// The item with so many before it.
    pub(super) fn get(&mut self, rank: usize) -> T {
        if !(self.first..self.first + self.sorted.len()).contains(&rank) {
            let bucket = self.ends.partition_point(|&end| end <= rank);
            let start = |ends: &[usize]| bucket.checked_sub(1).map_or(0, |before| ends[before]);
            self.sorted.clear();
            for (items, ends) in &self.pieces {
                self.sorted.extend(&items[start(ends)..ends[bucket]]);
            }
            self.sorted.sort_unstable();
            self.first = start(&self.ends);
        }
        self.sorted[rank - self.first]
    }
}

/// A counting sort by bucket. Also gives where each bucket ends.
fn by_bucket<T: Copy + Ord>(items: Vec<T>, bounds: &[T]) -> (Vec<T>, Vec<usize>) {
    let bucket = |item: &T| bounds.partition_point(|bound| bound <= item);
    let buckets = Vec::from_iter(items.iter().map(bucket));
    let mut next = vec![0; bounds.len() + 2];
    buckets.iter().for_each(|&bucket| next[bucket + 1] += 1);
    (1..next.len()).for_each(|bucket| next[bucket] += next[bucket - 1]);
    let mut placed = items.clone();
    for (item, bucket) in items.into_iter().zip(buckets) {
        placed[next[bucket]] = item;
        next[bucket] += 1;
    }
    next.pop();
    (placed, next)
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn agrees_with_a_sort() {
        let mut stream = Streams::new(1).stream("ranking", 0);
        for (count, levels) in [(1, 1), (300, 50), (9000, 2), (20_000, 1 << 30)] {
            let mut items = Vec::from_iter((0..count).map(|id| (stream.below(levels), id)));
            let pieces = items.chunks(700).map(<[_]>::to_vec).chain([Vec::new()]);
            let mut ranking = Ranking::new(pieces.collect(), &Threads::default());
            items.sort_unstable();
            for rank in (0..count).chain((0..20).map(|_| stream.below(count))) {
                assert_eq!(ranking.get(rank), items[rank]);
            }
        }
    }
}
