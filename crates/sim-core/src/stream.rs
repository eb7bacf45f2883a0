//! Random numbers that do not depend on what else is drawn.

use std::convert::Infallible;

use rand::{Rng, SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;

/// All the random streams of one seed.
///
/// Give each purpose and entity its own stream. Then two policies face the same arrivals and
/// failures, however many numbers each draws for itself.
///
/// ```
/// let streams = sim_core::Streams::new(1);
/// let draw = |purpose, entity| streams.stream(purpose, entity).uniform();
/// assert_eq!(draw("failures", 3), draw("failures", 3));
/// assert_ne!(draw("failures", 3), draw("failures", 4));
/// assert_ne!(draw("failures", 3), draw("arrivals", 3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Streams {
    seed: u64,
}

impl Streams {
    /// The streams of `seed`.
    pub const fn new(seed: u64) -> Self {
        Self { seed }
    }

    /// The seed.
    pub const fn seed(&self) -> u64 {
        self.seed
    }

    /// The stream for one `purpose` and `entity`, from its beginning.
    pub fn stream(&self, purpose: &str, entity: u64) -> Stream {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.seed.to_le_bytes());
        key[8..16].copy_from_slice(&entity.to_le_bytes());
        key[16..].copy_from_slice(&fnv1a(purpose).to_le_bytes());
        Stream(ChaCha8Rng::from_seed(key))
    }
}

/// 128-bit FNV-1a. Stored results depend on this value, so it cannot be `std`'s unspecified hash.
fn fnv1a(text: &str) -> u128 {
    const OFFSET: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = (1 << 88) + 0x13b;
    text.bytes().fold(OFFSET, |hash, byte| {
        (hash ^ u128::from(byte)).wrapping_mul(PRIME)
    })
}

/// A sequence of random numbers.
///
/// Its own methods give the same values in every release. It is also a [`rand::Rng`].
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// A number strictly between 0 and 1, so that its logarithm is finite.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// A whole number from 0 up to but not including `count`, biased by at most `count` / 2⁶⁴.
    ///
    /// # Panics
    ///
    /// If `count` is zero.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        assert!(count > 0, "there is nothing to choose from");
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A draw from the normal distribution with mean 0 and deviation 1.
    pub fn standard_normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(self.uniform())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}
