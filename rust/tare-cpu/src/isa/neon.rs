//! NEON, which every 64-bit Arm processor has: 32 registers of 4 lanes.

use std::arch::aarch64::*;

use super::{Isa, intrinsics};

#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Isa for Neon {
    const LANES: usize = 4;
    type Vector = float32x4_t;
    type Mask = uint32x4_t;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Neon(())
    }

    #[inline(always)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "neon")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` proves that the processor has the features.
        unsafe { enabled(f) }
    }

    #[inline(always)]
    unsafe fn read(self, from: *const f32) -> float32x4_t {
        // SAFETY: the caller's promise.
        unsafe { vld1q_f32(from) }
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut f32, x: float32x4_t) {
        // SAFETY: the caller's promise.
        unsafe { vst1q_f32(to, x) }
    }

    #[inline(always)]
    unsafe fn read_first(self, from: *const f32, n: usize) -> float32x4_t {
        // SAFETY: the caller promised `n` floats.
        let values = unsafe { std::slice::from_raw_parts(from, n) };
        self.load(&[0, 1, 2, 3].map(|i| values.get(i).copied().unwrap_or(0.0)))
    }

    #[inline(always)]
    unsafe fn write_first(self, to: *mut f32, n: usize, x: float32x4_t) {
        let mut lanes = [0.0; 4];
        self.store(&mut lanes, x);
        for (i, lane) in lanes.into_iter().enumerate() {
            if i < n {
                // SAFETY: the caller promised `n` floats.
                unsafe { to.add(i).write(lane) };
            }
        }
    }

    intrinsics! {
        fn splat(x: f32) -> float32x4_t = vdupq_n_f32(x);
        fn add(a: float32x4_t, b: float32x4_t) -> float32x4_t = vaddq_f32(a, b);
        fn sub(a: float32x4_t, b: float32x4_t) -> float32x4_t = vsubq_f32(a, b);
        fn mul(a: float32x4_t, b: float32x4_t) -> float32x4_t = vmulq_f32(a, b);
        fn div(a: float32x4_t, b: float32x4_t) -> float32x4_t = vdivq_f32(a, b);
        fn mul_add(a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t = vfmaq_f32(c, a, b);
        fn greater_of(a: float32x4_t, b: float32x4_t) -> float32x4_t = vbslq_f32(vcgtq_f32(a, b), a, b);
        fn lesser_of(a: float32x4_t, b: float32x4_t) -> float32x4_t = vbslq_f32(vcltq_f32(a, b), a, b);
        fn lt(a: float32x4_t, b: float32x4_t) -> uint32x4_t = vcltq_f32(a, b);
        fn eq(a: float32x4_t, b: float32x4_t) -> uint32x4_t = vceqq_f32(a, b);
        fn select(mask: uint32x4_t, if_set: float32x4_t, if_clear: float32x4_t) -> float32x4_t =
            vbslq_f32(mask, if_set, if_clear);
        fn and_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn add_bits(a: float32x4_t, b: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn shift_into_exponent(a: float32x4_t) -> float32x4_t =
            vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(a)));
        fn exponent_field(a: float32x4_t) -> float32x4_t = vcvtq_f32_s32(vshrq_n_s32::<23>(vreinterpretq_s32_f32(a)));
        fn swap_lanes(a: float32x4_t, distance: usize) -> float32x4_t =
            if distance == 1 { vrev64q_f32(a) } else { vextq_f32::<2>(a, a) };
    }
}
