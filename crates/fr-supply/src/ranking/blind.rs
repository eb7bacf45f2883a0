use cloud_types::{Span, Time};

use super::Ranking;

/// The policy `blind`: every working host is as good as any other.
///
/// It is the baseline that shows what failure history is worth, since the packing is the same.
#[derive(Debug, Clone, Copy, Default)]
pub struct Blind;

impl Ranking for Blind {
    fn classify(&mut self, _: Time, _: Span, _: &mut [u32]) {}
}
