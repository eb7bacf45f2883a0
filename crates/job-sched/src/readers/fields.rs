//! Splits a line at runs of white space, eight bytes at a time.
//!
//! Most of the time that a replay of a log takes would otherwise go on this: a loop over single
//! bytes mispredicts a branch at each end of each field.

/// A 1 in every byte.
const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// Where the fields of the latest line start and end.
#[derive(Debug, Default)]
pub(super) struct Fields {
    /// Starts and ends, in turn.
    edges: Vec<usize>,
}

impl Fields {
    /// Finds the fields of `line`, and counts them. Control characters count as white space.
    #[inline]
    pub(super) fn find(&mut self, line: &[u8]) -> usize {
        self.edges.clear();
        let mut in_field = 0;
        for (block, bytes) in line.chunks(64).enumerate() {
            let filled = filled_bits(bytes);
            let mut edges = filled ^ (filled << 1 | in_field);
            in_field = filled >> 63;
            self.edges.extend((0..edges.count_ones()).map(|_| {
                let edge = edges.trailing_zeros() as usize;
                edges &= edges - 1;
                block * 64 + edge
            }));
        }
        if in_field == 1 {
            self.edges.push(line.len());
        }
        self.edges.len() / 2
    }

    #[inline]
    pub(super) fn get<'a>(&self, line: &'a [u8], field: usize) -> &'a [u8] {
        &line[self.edges[2 * field]..self.edges[2 * field + 1]]
    }

    /// A field's value in the usual cases: -1, or up to eight digits, not at the end of the line.
    #[inline]
    pub(super) fn small_integer(&self, line: &[u8], field: usize) -> Option<i64> {
        let (start, end) = (self.edges[2 * field], self.edges[2 * field + 1]);
        let unused_bits = 8 * 8_usize.checked_sub(end - start)?;
        let word = u64::from_le_bytes(*line[start..].first_chunk()?);
        // The shift drops what follows the field, and brings in leading zeros.
        let digits = (word ^ (ONES * u64::from(b'0'))) << unused_bits;
        if (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & HIGH_BITS != 0 {
            return (&line[start..end] == b"-1").then_some(-1);
        }
        let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
        Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
    }
}

/// One bit for each of up to 64 bytes, set if the byte is above the space character.
#[inline]
fn filled_bits(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks::<8>();
    let mut bits = 0;
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let above_space = (((word & !HIGH_BITS) + ONES * (0x7f - 0x20)) | word) & HIGH_BITS;
        // The product gathers the eight high bits in the top byte.
        let gathered = (above_space >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        bits |= gathered << (8 * index);
    }
    for (index, &byte) in rest.iter().enumerate() {
        bits |= u64::from(byte > b' ') << (8 * words.len() + index);
    }
    bits
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::Fields;

    #[test]
    fn agrees_with_splitting_byte_by_byte() {
        let mut random = Streams::new(1).stream("lines", 0);
        let alphabet = b"   \t\r0123456789012345678911-./:!\x7f\x80\xa0\xb5\xff";
        let (mut fields, mut integers) = (Fields::default(), 0);
        for _ in 0..20_000 {
            let length = random.below(200);
            let pick = |_| alphabet[random.below(alphabet.len())];
            let line: Vec<u8> = (0..length).map(pick).collect();
            let words = line.split(|&byte| byte <= b' ');
            let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
            assert_eq!(fields.find(&line), words.len());
            for (field, word) in words.into_iter().enumerate() {
                assert_eq!(fields.get(&line, field), word);
                if let Some(integer) = fields.small_integer(&line, field) {
                    assert_eq!(String::from_utf8_lossy(word).parse(), Ok(integer));
                    integers += 1;
                }
            }
        }
        assert!(integers > 10_000);
    }
}
