//! The Philox 4x32-10 generator (Salmon et al., 2011). A block of output depends only on the key and
//! the counter, so any thread can start anywhere in a stream.

use std::hash::{BuildHasher, RandomState};

use tare_ops_kit::*;

/// What one value of the counter gives.
pub type Block = [u32; 4];

#[derive(Clone, Copy, Debug)]
pub struct Philox {
    pub key: u64,
    pub counter: u128,
}

impl Philox {
    /// The stream of an op with the attributes `seed` and `seed2`.
    pub fn seeded(seed: u64, seed2: u64) -> Self {
        Self { key: seed, counter: u128::from(seed2) << 64 }
    }

    /// A stream that differs every time. The standard library keys its hashers from the system.
    pub fn unpredictable() -> Self {
        let hasher = RandomState::new();
        Self::seeded(hasher.hash_one(0), hasher.hash_one(1))
    }

    /// The stream of a stateless op. Its seed is scrambled, so that close seeds aren't related.
    pub fn of_seed(seed: &Tensor) -> Result<Self> {
        const SCRAMBLING_KEY: u64 = 0x0246_1e29_3ec8_f720;
        ensure!(**seed.shape() == [2], "seed must have shape [2], but is {seed}");
        let seed = ints(seed)?;
        let counter = Self::counter_of(seed[0] as u64, seed[1] as u64);
        let [a, b, c, d] = Self { key: SCRAMBLING_KEY, counter }.next_block();
        Ok(Self::seeded(wide(a, b), wide(c, d)))
    }

    pub fn counter_of(low: u64, high: u64) -> u128 {
        u128::from(high) << 64 | u128::from(low)
    }

    /// The stream from that many blocks on.
    #[inline]
    pub fn skipping(self, blocks: u128) -> Self {
        Self { counter: self.counter.wrapping_add(blocks), ..self }
    }

    #[inline]
    pub fn next_block(&mut self) -> Block {
        const ROUNDS: usize = 10;
        const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
        const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
        let mut words = [0, 32, 64, 96].map(|shift| (self.counter >> shift) as u32);
        let mut key = [self.key as u32, (self.key >> 32) as u32];
        for _ in 0..ROUNDS {
            let first = MULTIPLIERS[0] * u64::from(words[0]);
            let second = MULTIPLIERS[1] * u64::from(words[2]);
            words = [
                (second >> 32) as u32 ^ words[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ words[3] ^ key[1],
                first as u32,
            ];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        *self = self.skipping(1);
        words
    }
}

#[inline]
pub fn wide(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_carries_into_its_high_half_and_wraps() {
        let mut stream = Philox { key: 1, counter: u64::MAX.into() };
        stream.next_block();
        assert_eq!(stream.counter, 1 << 64);
        assert_eq!(Philox { key: 1, counter: u128::MAX }.skipping(2).counter, 1);
    }

    #[test]
    fn unseeded_streams_differ() {
        assert_ne!(Philox::unpredictable().next_block(), Philox::unpredictable().next_block());
    }
}
