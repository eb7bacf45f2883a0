//! Splits a line at runs of white space, eight bytes at a time.
//!
//! Most of the time that a replay of a log takes would otherwise go on this: a loop over single
//! bytes mispredicts a branch at each end of each field. A field is known by its end, since a log's
//! columns are usually aligned on the right, and its ends are then those of the line before.

/// A 1 in every byte.
const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// Control characters count as white space.
#[derive(Debug, Default)]
pub(super) struct Splitter {
    /// For each 64 bytes of the last line, a bit for each byte that follows a field.
    marks: Vec<u64>,
    /// The positions of those bits.
    ends: Vec<usize>,
}

impl Splitter {
    /// Where each field of `line` ends.
    #[inline(always)]
    pub(super) fn split(&mut self, line: &[u8]) -> &[usize] {
        let (blocks, rest) = line.as_chunks::<64>();
        let mut changes = u64::from(self.marks.len() != blocks.len() + 1);
        if changes != 0 {
            self.marks.resize(blocks.len() + 1, 0);
        }
        let mut open = 0;
        let mut mark = |marks: &mut u64, filled: u64| {
            let new = !filled & (filled << 1 | open);
            changes |= new ^ *marks;
            (*marks, open) = (new, filled >> 63);
        };
        for (marks, block) in self.marks.iter_mut().zip(blocks) {
            mark(marks, filled_bits(block));
        }
        // Going over some bytes again is quicker than padding the rest.
        let filled = match line.last_chunk() {
            Some(last) => filled_bits(last) >> 1 >> (63 - rest.len()),
            None => {
                let mut padded = [0; 64];
                padded[..rest.len()].copy_from_slice(rest);
                filled_bits(&padded)
            }
        };
        mark(&mut self.marks[blocks.len()], filled);
        if changes != 0 {
            self.list_ends();
        }
        &self.ends
    }

    fn list_ends(&mut self) {
        self.ends.clear();
        for (block, mut marks) in self.marks.iter().copied().enumerate() {
            self.ends.extend((0..marks.count_ones()).map(|_| {
                let end = 64 * block + marks.trailing_zeros() as usize;
                marks &= marks - 1;
                end
            }));
        }
    }
}

/// The field of `line` that ends at `end`.
pub(super) fn field(line: &[u8], end: usize) -> &[u8] {
    let mut words = line[..end].rsplit(|&byte| byte <= b' ');
    words.next().unwrap_or_default()
}

/// That field's value in the usual cases: -1, or up to eight digits, in a line of at least eight
/// bytes.
#[inline(always)]
pub(super) fn small_integer(line: &[u8], end: usize) -> Option<i64> {
    let text = &line[..end];
    let word = match text.last_chunk() {
        Some(&last) => u64::from_le_bytes(last),
        None => u64::from_le_bytes(*line.first_chunk()?) << (64 - 8 * end),
    };
    let values = word ^ (ONES * b'0' as u64);
    let not_digits = (values.wrapping_add(ONES * (0x80 - 10)) | values) & HIGH_BITS;
    // A multiple of 8, since only the high bit of a byte can be set.
    let bits = not_digits.leading_zeros();
    let before = text.get(end.wrapping_sub(1 + bits as usize / 8));
    if before.is_some_and(|&byte| byte > b' ') {
        return matches!(text, [.., ..=b' ', b'-', b'1'] | [b'-', b'1']).then_some(-1);
    }
    let digits = values & u64::MAX << (64 - bits);
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

/// A bit for each byte, set if it is above the space character.
#[inline(always)]
fn filled_bits(block: &[u8; 64]) -> u64 {
    let flags = block.map(|byte| u8::from(byte > b' '));
    let mut bits = 0;
    for &word in flags.as_chunks::<8>().0 {
        // The product gathers the low bit of each byte in the top byte.
        let gathered = u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080);
        bits = bits >> 8 | gathered & 0xff << 56;
    }
    bits
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::{Splitter, field, small_integer};

    #[test]
    fn agrees_with_splitting_byte_by_byte() {
        let mut random = Streams::new(1).stream("lines", 0);
        let alphabet = b"   \t\r0123456789012345678911-./:!\x7f\x80\xa0\xb5\xff";
        let (mut splitter, mut line, mut integers) = (Splitter::default(), Vec::new(), 0);
        for _ in 0..8_000 {
            // Half the lines differ from the one before in a byte at most.
            let is_new = line.is_empty() || random.chance(0.5);
            let at = random.below(if is_new { 200 } else { line.len() });
            let mut pick = |_| alphabet[random.below(alphabet.len())];
            match is_new {
                true => line = (0..at).map(pick).collect(),
                false => line[at] = pick(0),
            }
            let words = line.split(|&byte| byte <= b' ');
            let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
            let ends = splitter.split(&line);
            assert_eq!(ends.len(), words.len());
            for (&end, word) in ends.iter().zip(words) {
                assert_eq!(field(&line, end), word);
                let is_digits = word.len() <= 8 && word.iter().all(u8::is_ascii_digit);
                let expected = (is_digits || word == b"-1")
                    .then(|| String::from_utf8_lossy(word).parse().unwrap());
                assert_eq!(
                    small_integer(&line, end),
                    expected.filter(|_| line.len() >= 8)
                );
                integers += usize::from(is_digits);
            }
        }
        assert!(integers > 2_500);
    }
}
