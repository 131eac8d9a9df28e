//! The hash functions whose values TensorFlow's models depend on.

use siphasher::sip::SipHasher24;

pub use crate::farmhash::fingerprint64;

const MURMUR: u64 = 0xc6a4_a793_5bd1_e995;

fn shift_mix(bits: u64) -> u64 {
    bits ^ (bits >> 47)
}

fn murmur_step(hash: u64, word: u64) -> u64 {
    (hash ^ shift_mix(word.wrapping_mul(MURMUR)).wrapping_mul(MURMUR)).wrapping_mul(MURMUR)
}

fn murmur_finish(hash: u64) -> u64 {
    shift_mix(shift_mix(hash).wrapping_mul(MURMUR))
}

/// The fingerprint of two fingerprints, in order.
pub fn chain_fingerprints(first: u64, second: u64) -> u64 {
    murmur_finish(murmur_step(first ^ MURMUR, second))
}

/// MurmurHash64A, with TensorFlow's seed.
pub fn murmur64(bytes: &[u8]) -> u64 {
    let (words, tail) = bytes.as_chunks::<8>();
    let seed = 0xDE_CAFC_AFFE ^ (bytes.len() as u64).wrapping_mul(MURMUR);
    let mut hash = words.iter().map(|&word| u64::from_le_bytes(word)).fold(seed, murmur_step);
    if !tail.is_empty() {
        let last = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = (hash ^ last).wrapping_mul(MURMUR);
    }
    murmur_finish(hash)
}

pub fn keyed_hash([first, second]: [i64; 2], bytes: &[u8]) -> u64 {
    SipHasher24::new_with_keys(first as u64, second as u64).hash(bytes)
}
