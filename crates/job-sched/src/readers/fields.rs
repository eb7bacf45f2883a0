//! Splits a line at runs of white space, eight bytes at a time.
//!
//! Most of the time that a replay of a log takes would otherwise go on this: a loop over single
//! bytes mispredicts a branch at each end of each field.

/// A 1 in every byte.
const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// The fields of one line, taken from left to right. Control characters count as white space.
#[derive(Clone, Debug)]
pub(super) struct Fields<'a> {
    line: &'a [u8],
    /// Where the block of 64 bytes in hand begins.
    block: usize,
    /// A bit for each field that starts in that block and has not been taken.
    starts: u64,
    /// Whether that block's last byte is part of a field, as 0 or 1.
    open: u64,
    taken: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    pub(super) fn new(line: &'a [u8]) -> Self {
        let mut fields = Self {
            line,
            block: 0,
            starts: 0,
            open: 0,
            taken: 0,
        };
        fields.scan_block();
        fields
    }

    /// The line from the start of the next field on; empty if there is none.
    #[inline(always)]
    pub(super) fn take(&mut self) -> &'a [u8] {
        while self.starts == 0 {
            if !self.next_block() {
                return &[];
            }
        }
        let start = self.block + self.starts.trailing_zeros() as usize;
        self.starts &= self.starts - 1;
        self.taken += 1;
        &self.line[start..]
    }

    /// How many fields the whole line has.
    #[inline]
    pub(super) fn total(mut self) -> usize {
        let mut total = self.taken + self.starts.count_ones() as usize;
        while self.next_block() {
            total += self.starts.count_ones() as usize;
        }
        total
    }

    #[inline(always)]
    fn next_block(&mut self) -> bool {
        let has_more = self.block + 64 < self.line.len();
        if has_more {
            self.block += 64;
            self.scan_block();
        }
        has_more
    }

    #[inline(always)]
    fn scan_block(&mut self) {
        let rest = &self.line[self.block..];
        let filled = match (rest.first_chunk(), self.line.last_chunk()) {
            (Some(block), _) => filled_bits(block),
            // Going over some bytes again is quicker than padding the rest.
            (None, Some(last)) => filled_bits(last) >> (64 - rest.len()),
            (None, None) => {
                let mut padded = [0; 64];
                padded[..rest.len()].copy_from_slice(rest);
                filled_bits(&padded)
            }
        };
        self.starts = filled & !(filled << 1 | self.open);
        self.open = filled >> 63;
    }
}

/// The field that `rest` starts with.
pub(super) fn field(rest: &[u8]) -> &[u8] {
    rest.split(|&byte| byte <= b' ').next().unwrap_or_default()
}

/// That field's value in the usual cases: -1, or up to eight digits, not at the end of the line.
#[inline(always)]
pub(super) fn small_integer(rest: &[u8]) -> Option<i64> {
    let bytes: &[u8; 9] = rest.first_chunk()?;
    let values = u64::from_le_bytes(*bytes.first_chunk()?) ^ (ONES * b'0' as u64);
    let not_digits = (values.wrapping_add(ONES * (0x80 - 10)) | values) & HIGH_BITS;
    let length = not_digits.trailing_zeros() as usize / 8;
    if length == 0 || bytes[length] > b' ' {
        return matches!(bytes, [b'-', b'1', ..=b' ', ..]).then_some(-1);
    }
    // The shift drops what follows the field, and brings in leading zeros.
    let digits = values << (64 - 8 * length);
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// A bit for each byte, set if it is above the space character.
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

    use super::{Fields, field, small_integer};

    #[test]
    fn agrees_with_splitting_byte_by_byte() {
        let mut random = Streams::new(1).stream("lines", 0);
        let alphabet = b"   \t\r0123456789012345678911-./:!\x7f\x80\xa0\xb5\xff";
        let mut integers = 0;
        for _ in 0..5_000 {
            let length = random.below(200);
            let pick = |_| alphabet[random.below(alphabet.len())];
            let line: Vec<u8> = (0..length).map(pick).collect();
            let words = line.split(|&byte| byte <= b' ');
            let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
            let mut fields = Fields::new(&line);
            for &word in &words {
                assert_eq!(fields.clone().total(), words.len());
                let rest = fields.take();
                assert_eq!(field(rest), word);
                if let Some(integer) = small_integer(rest) {
                    assert_eq!(String::from_utf8_lossy(word).parse(), Ok(integer));
                    integers += 1;
                }
            }
            assert_eq!((fields.take(), fields.total()), (&[][..], words.len()));
        }
        assert!(integers > 2_500);
    }
}
