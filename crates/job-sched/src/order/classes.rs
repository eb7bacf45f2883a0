/// The sequence in which priority classes are served.
///
/// The default is 1, 2, 3 and so on, with 1 as the top class. Priority 0 comes before even that,
/// and is treated as a top class too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Classes {
    sequence: Vec<u32>,
}

impl Classes {
    /// Serves these priorities in this sequence, such as the paper's `[2, 3, 4, 1]`. The first is
    /// the top class. Priorities that are not listed follow, lowest number first.
    pub fn new(sequence: impl IntoIterator<Item = u32>) -> Self {
        Self {
            sequence: sequence.into_iter().collect(),
        }
    }

    /// Whether jobs of this priority are in the top class.
    pub fn is_top(&self, priority: u32) -> bool {
        (self.sequence.first()).map_or(priority <= 1, |&top| priority == top)
    }

    /// Where a priority is served: lower places come first.
    pub fn place(&self, priority: u32) -> u32 {
        match self.sequence.iter().position(|&listed| listed == priority) {
            Some(place) => place as u32,
            None => priority.saturating_add(self.sequence.len() as u32),
        }
    }
}
