//! Integers that stand for elements, so that sorting and hashing are compiled once for all types.

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;
use tare_ops_kit::*;

use crate::declare::{counters, order_by};

/// The key of every NaN.
const NAN: u64 = u64::MAX;
const SIGN: u64 = 1 << 63;

pub trait Ordered: Element {
    /// Keys compare as their elements do. Both zeros have the same, and NaN has the greatest.
    fn key(self) -> u64;
}

macro_rules! ordered {
    ($($($type:ty),+: $x:ident => $key:expr;)+) => {$($(
        impl Ordered for $type {
            #[inline]
            fn key(self) -> u64 {
                let $x = self;
                $key
            }
        }
    )+)+};
}

ordered! {
    u8, u16, u32: x => x.into();
    u64: x => x;
    i8, i16, i32: x => i64::from(x).key();
    i64: x => x as u64 ^ SIGN;
    f16, bf16, f32: x => f64::from(x).key();
    f64: x => match (x + 0.0).to_bits() {
        _ if x.is_nan() => NAN,
        bits if bits & SIGN == 0 => bits | SIGN,
        bits => !bits,
    };
    Bool: x => x.get().into();
}

/// A key for each element. Those of strings only compare with others of the same tensor.
pub fn keys(ctx: &Ctx<'_>, tensor: &Tensor) -> Result<Buffer<u64>> {
    let mut keys = ctx.scratch::<u64>(tensor.len())?;
    if let Ok(strings) = tensor.strings() {
        let order = order_by(ctx, strings.len(), |at| strings.get(at as usize))?;
        let equals = order.chunk_by(|&a, &b| strings.get(a as usize) == strings.get(b as usize));
        for (equal, key) in equals.zip(0..) {
            equal.iter().for_each(|&at| keys[at as usize] = key);
        }
        return Ok(keys);
    }
    by_type!(tensor.dtype(), [reals, Bool], T => {
        keys.iter_mut().zip(tensor.values::<T>()?).for_each(|(key, x)| *key = x.key());
        Ok(())
    })?;
    Ok(keys)
}

/// Classes of equal items, numbered in the order in which they first appear.
pub struct Classes {
    /// The class of each item.
    pub of: Buffer<i64>,
    /// The first item of each class.
    pub firsts: ChargedVec<i64>,
}

impl Classes {
    /// Takes a tensor as `count` rows. One that holds a NaN equals no other.
    pub fn of_rows(ctx: &Ctx<'_>, tensor: &Tensor, count: usize) -> Result<Self> {
        let len = tensor.len() / count.max(1);
        if let (Ok(strings), 1) = (tensor.strings(), len) {
            return Self::find(ctx, count, &|at| Some(strings.get(at)));
        }
        let (mut keys, has_nan) = (keys(ctx, tensor)?, tensor.dtype().is_float());
        if matches!(tensor.dtype(), DType::F16 | DType::BF16) {
            // TensorFlow hashes the bits of half types, which tells their two zeros apart.
            let bits = keys.iter_mut().zip(tensor.words::<u16>()?);
            bits.filter(|(key, _)| **key != NAN).for_each(|(key, &bits)| *key = bits.into());
        }
        Self::find(ctx, count, &|at| {
            let row = &keys[at * len..][..len];
            (!(has_nan && row.contains(&NAN))).then(|| bytemuck::cast_slice(row))
        })
    }

    /// Probes a table of its own, since a `HashMap` can't be charged before it grows.
    fn find<'a>(
        ctx: &Ctx<'_>,
        count: usize,
        bytes: &dyn Fn(usize) -> Option<&'a [u8]>,
    ) -> Result<Self> {
        let mut of = ctx.scratch::<i64>(count)?;
        let mut firsts = ChargedVec::new(ctx.purse(), "distinct values");
        // A slot holds an item's position plus one, and at least half of them stay free.
        let mut slots = counters(ctx, (2 * count).next_power_of_two())?;
        let (hasher, mask) = (DefaultHashBuilder::default(), slots.len() - 1);
        for at in 0..count {
            let earlier = bytes(at).and_then(|item| {
                let mut slot = hasher.hash_one(item) as usize & mask;
                while let Some(other) = (slots[slot] as usize).checked_sub(1) {
                    if bytes(other) == Some(item) {
                        return Some(other);
                    }
                    slot = (slot + 1) & mask;
                }
                slots[slot] = at as i64 + 1;
                None
            });
            of[at] = earlier.map_or(firsts.len() as i64, |earlier| of[earlier]);
            if earlier.is_none() {
                firsts.push(at as i64)?;
            }
        }
        Ok(Self { of, firsts })
    }
}
