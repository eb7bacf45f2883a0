/// Each alternative's closeness to the ideal, and the order that follows from it.
///
/// Alternatives are known by their row in the matrix, from 0. Nothing is sorted until
/// [`order`](Self::order) or [`ranks`](Self::ranks) is called.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranking {
    closeness: Vec<f64>,
    weights: Vec<f64>,
}

impl Ranking {
    /// Alternatives this near in closeness are tied, so that rounding never decides a rank.
    pub const TIE: f64 = 1e-12;

    pub(crate) fn new(closeness: Vec<f64>, weights: Vec<f64>) -> Self {
        Self { closeness, weights }
    }

    /// Each row's closeness, from 0 (worst on every criterion) to 1 (best on every criterion).
    pub fn closeness(&self) -> &[f64] {
        &self.closeness
    }

    /// The weights that were used, scaled to sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The winning row; of tied winners, the first.
    pub fn best(&self) -> usize {
        let top = self.closeness.iter().copied().fold(0.0, f64::max);
        self.closeness
            .iter()
            .take_while(|&&closeness| top - closeness > Self::TIE)
            .count()
    }

    /// The rows from best to worst. Tied rows keep their order in the matrix, so to break ties
    /// by price, list the cheaper alternatives first.
    pub fn order(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.closeness.len());
        self.for_each_tie(|tied| {
            tied.sort_unstable_by_key(|&(_, row)| row);
            order.extend(tied.iter().map(|&(_, row)| row));
        });
        order
    }

    /// Each row's rank, from 1. Tied rows share the best of their places: 1, 2, 2, 4.
    pub fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.closeness.len()];
        let mut rank = 1;
        self.for_each_tie(|tied| {
            for &(_, row) in &*tied {
                ranks[row] = rank;
            }
            rank += tied.len();
        });
        ranks
    }

    /// Visits each group of rows that tie with the best row not yet visited.
    fn for_each_tie(&self, mut visit: impl FnMut(&mut [(f64, usize)])) {
        let mut sorted: Vec<(f64, usize)> = self.closeness.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut rest = sorted.as_mut_slice();
        while let Some(&(top, _)) = rest.first() {
            let count = rest
                .iter()
                .take_while(|(closeness, _)| top - closeness <= Self::TIE)
                .count();
            let (tied, below) = rest.split_at_mut(count);
            visit(tied);
            rest = below;
        }
    }
}
