//! Vectors as arrays of any width, for processors without a set of their own.

use super::Isa;

#[derive(Clone, Copy)]
pub(crate) struct Portable<const N: usize>;

/// Implements methods of [`Isa`] from the value of lane `$i`.
macro_rules! lanewise {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> [$lane:ty] = |$i:ident| $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> [$lane; N] {
            let mut result = [<$lane>::default(); N];
            let mut $i = 0;
            while $i < N {
                result[$i] = $body;
                $i += 1;
            }
            result
        }
    )*};
}

impl<const N: usize> Isa for Portable<N> {
    const LANES: usize = N;
    type Vector = [f32; N];
    type Mask = [bool; N];

    #[inline(always)]
    unsafe fn assume() -> Self {
        Portable
    }

    #[inline(never)]
    fn run<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    #[inline(always)]
    fn splat(self, x: f32) -> [f32; N] {
        [x; N]
    }

    #[inline(always)]
    unsafe fn read(self, from: *const f32) -> [f32; N] {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<[f32; N]>().read() }
    }

    #[inline(never)]
    unsafe fn read_first(self, from: *const f32, n: usize) -> [f32; N] {
        let mut lanes = [0.0; N];
        // SAFETY: the caller promised `n` floats, which is fewer than `N`.
        unsafe { from.copy_to_nonoverlapping(lanes.as_mut_ptr(), n) };
        lanes
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut f32, x: [f32; N]) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<[f32; N]>().write(x) }
    }

    #[inline(always)]
    unsafe fn write_first(self, to: *mut f32, n: usize, x: [f32; N]) {
        // SAFETY: the caller promised `n` floats, which is fewer than `N`.
        unsafe { to.copy_from_nonoverlapping(x.as_ptr(), n) }
    }

    lanewise! {
        fn add(a: [f32; N], b: [f32; N]) -> [f32] = |i| a[i] + b[i];
        fn sub(a: [f32; N], b: [f32; N]) -> [f32] = |i| a[i] - b[i];
        fn mul(a: [f32; N], b: [f32; N]) -> [f32] = |i| a[i] * b[i];
        fn div(a: [f32; N], b: [f32; N]) -> [f32] = |i| a[i] / b[i];
        fn mul_add(a: [f32; N], b: [f32; N], c: [f32; N]) -> [f32] = |i| a[i] * b[i] + c[i];
        fn greater_of(a: [f32; N], b: [f32; N]) -> [f32] = |i| if a[i] > b[i] { a[i] } else { b[i] };
        fn lesser_of(a: [f32; N], b: [f32; N]) -> [f32] = |i| if a[i] < b[i] { a[i] } else { b[i] };
        fn lt(a: [f32; N], b: [f32; N]) -> [bool] = |i| a[i] < b[i];
        fn eq(a: [f32; N], b: [f32; N]) -> [bool] = |i| a[i] == b[i];
        fn select(mask: [bool; N], if_set: [f32; N], if_clear: [f32; N]) -> [f32] =
            |i| if mask[i] { if_set[i] } else { if_clear[i] };
        fn and_bits(a: [f32; N], b: [f32; N]) -> [f32] = |i| f32::from_bits(a[i].to_bits() & b[i].to_bits());
        fn add_bits(a: [f32; N], b: [f32; N]) -> [f32] =
            |i| f32::from_bits(a[i].to_bits().wrapping_add(b[i].to_bits()));
        fn shift_into_exponent(a: [f32; N]) -> [f32] = |i| f32::from_bits(a[i].to_bits() << 23);
        fn exponent_field(a: [f32; N]) -> [f32] = |i| (a[i].to_bits() as i32 >> 23) as f32;
        fn swap_lanes(a: [f32; N], distance: usize) -> [f32] = |i| a[i ^ distance];
    }
}
