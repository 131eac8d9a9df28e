//! FarmHash's 64-bit fingerprint. The `farmhash` crate gives other values for some lengths, such as
//! 128, so it can't serve.

use std::num::Wrapping;

type Word = Wrapping<u64>;

const K0: Word = Wrapping(0xc3a5_c85c_97cb_3127);
const K1: Word = Wrapping(0xb492_b66f_be98_f273);
const K2: Word = Wrapping(0x9ae1_6a3b_2f90_404f);
const SEED: Word = Wrapping(81);

pub fn fingerprint64(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    let (count, byte) = (Wrapping(len as u64), |at: usize| Wrapping(u64::from(bytes[at])));
    let (mul, word) = (K2 + count + count, |at| word_at(bytes, at));
    let hash = match len {
        0 => K2,
        1..=3 => {
            let (y, z) = (byte(0) + (byte(len / 2) << 8), count + (byte(len - 1) << 2));
            shift_mix((y * K2) ^ (z * K0)) * K2
        }
        4..=7 => {
            let half =
                |at: usize| (0..4).map(|place| byte(at + place) << (8 * place)).sum::<Word>();
            mix_two(count + (half(0) << 3), half(len - 4), mul)
        }
        8..=16 => {
            let (a, b) = (word(0) + K2, word(len - 8));
            mix_two(rotate(b, 37) * mul + a, (rotate(a, 25) + b) * mul, mul)
        }
        17..=32 => {
            mix_four([word(0) * K1, word(8), word(len - 8) * mul, word(len - 16) * K2], K2, mul).1
        }
        33..=64 => {
            let a = word(0) * K2;
            let (y, z) = mix_four([a, word(8), word(len - 8) * mul, word(len - 16) * K2], K2, mul);
            let (g, h) = ((y + word(len - 32)) * mul, (z + word(len - 24)) * mul);
            mix_four([word(16) * mul, word(24), g, h], a, mul).1
        }
        _ => long(bytes),
    };
    hash.0
}

fn word_at(bytes: &[u8], at: usize) -> Word {
    Wrapping(u64::from_le(tare_ops_kit::bytemuck::pod_read_unaligned(&bytes[at..at + 8])))
}

fn rotate(word: Word, bits: u32) -> Word {
    Wrapping(word.0.rotate_right(bits))
}

fn shift_mix(word: Word) -> Word {
    word ^ (word >> 47)
}

fn mix_two(u: Word, v: Word, mul: Word) -> Word {
    shift_mix((v ^ shift_mix((u ^ v) * mul)) * mul) * mul
}

/// A first sum of four words, and their hash.
fn mix_four([a, b, c, d]: [Word; 4], salt: Word, mul: Word) -> (Word, Word) {
    let sum = rotate(a + b, 43) + rotate(c, 30) + d;
    (sum, mix_two(sum, a + rotate(b + salt, 18) + c, mul))
}

/// A weak hash of 32 bytes and two seeds.
fn mix_half_block(bytes: &[u8], first: Word, second: Word) -> [Word; 2] {
    let [w, x, y, z] = [0, 8, 16, 24].map(|at| word_at(bytes, at));
    let (start, sum) = (first + w, first + w + x + y);
    [sum + z, rotate(second + start + z, 21) + rotate(sum, 44) + start]
}

#[derive(Default)]
struct State {
    x: Word,
    y: Word,
    z: Word,
    v: [Word; 2],
    w: [Word; 2],
}

impl State {
    fn absorb(&mut self, block: &[u8], mul: Word, weight: Word) {
        let (Self { x, y, z, v, w }, word) = (&*self, |at| word_at(block, at));
        let x = (rotate(x + y + v[0] + word(8), 37) * mul) ^ (w[1] * weight);
        let y = rotate(y + v[1] + word(48), 42) * mul + v[0] * weight + word(40);
        let z = rotate(z + w[0], 33) * mul;
        let v = mix_half_block(block, v[1] * mul, x + w[0]);
        let w = mix_half_block(&block[32..], z + w[1], y + word(16));
        *self = Self { x: z, y, z: x, v, w };
    }
}

/// The hash of more than 64 bytes. The last 64 are a block of their own, even if it overlaps.
fn long(bytes: &[u8]) -> Word {
    let y = SEED * K1 + Wrapping(113);
    let (x, z) = (SEED * K2 + word_at(bytes, 0), shift_mix(y * K2 + Wrapping(113)) * K2);
    let mut state = State { x, y, z, ..State::default() };
    let (blocks, rest) = bytes[..bytes.len() - 1].as_chunks::<64>();
    blocks.iter().for_each(|block| state.absorb(block, K1, Wrapping(1)));
    let mul = K1 + ((state.z & Wrapping(0xff)) << 1);
    state.w[0] += rest.len() as u64;
    state.v[0] += state.w[0];
    state.w[0] += state.v[0];
    state.absorb(&bytes[bytes.len() - 64..], mul, Wrapping(9));
    let State { x, y, z, v, w } = state;
    mix_two(mix_two(v[0], w[0], mul) + shift_mix(y) * K0 + z, mix_two(v[1], w[1], mul) + x, mul)
}
