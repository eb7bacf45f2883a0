//! A set of small numbers.

#[derive(Debug, Clone)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    len: usize,
}

impl BitSet {
    /// An empty set, for numbers under `end`.
    pub(crate) fn new(end: usize) -> Self {
        Self {
            words: vec![0; end.div_ceil(64)],
            len: 0,
        }
    }

    /// Puts `number` in or takes it out, and says whether it was in.
    pub(crate) fn set(&mut self, number: usize, is_in: bool) -> bool {
        let (word, bit) = (&mut self.words[number / 64], 1 << (number % 64));
        let was_in = *word & bit != 0;
        *word = if is_in { *word | bit } else { *word & !bit };
        self.len = self.len + usize::from(is_in) - usize::from(was_in);
        was_in
    }

    /// The members, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        (self.words.iter().enumerate()).flat_map(|(at, &word)| members(at, word))
    }

    /// One of the members, each as likely as the next.
    #[cfg(feature = "sim")]
    pub(crate) fn draw(&self, stream: &mut sim_core::Stream) -> Option<usize> {
        let mut before = (self.len > 0).then(|| stream.below(self.len))?;
        for (at, &word) in self.words.iter().enumerate() {
            match before.checked_sub(word.count_ones() as usize) {
                Some(left) => before = left,
                None => return members(at, word).nth(before),
            }
        }
        None
    }
}

fn members(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(at * 64 + bit)
    })
}
