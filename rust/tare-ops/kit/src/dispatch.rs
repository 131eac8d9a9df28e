//! From a dtype to generic code. Each type listed is one more copy to compile, so keep the generic
//! part to the inner loop.

/// Evaluates an expression of type `Result` with `T` standing for a dtype's Rust type.
///
/// `by_type!(x.dtype(), [floats, i32], T => sum::<T>(x))`. The list holds types, and the groups
/// `floats`, `complex`, `signed`, `unsigned`, `integers`, `reals` and `numbers`. Any other dtype
/// gives an error.
#[macro_export]
macro_rules! by_type {
    ($dtype:expr, [$($types:ident),+], $T:ident => $body:expr) => {{
        let dtype: $crate::DType = $dtype;
        $crate::by_type!(@spell dtype, [$($types)+], [], $T => $body)
    }};
    (@spell $d:ident, [numbers $($rest:ident)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [reals complex $($rest)*], $($tail)+)
    };
    (@spell $d:ident, [reals $($rest:ident)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [floats integers $($rest)*], $($tail)+)
    };
    (@spell $d:ident, [integers $($rest:ident)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [signed unsigned $($rest)*], $($tail)+)
    };
    (@spell $d:ident, [floats $($rest:ident)*], [$($done:ty)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [$($rest)*], [$($done)* f32 f64 $crate::f16 $crate::bf16], $($tail)+)
    };
    (@spell $d:ident, [complex $($rest:ident)*], [$($done:ty)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [$($rest)*], [$($done)* $crate::C64 $crate::C128], $($tail)+)
    };
    (@spell $d:ident, [signed $($rest:ident)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [i32 i64 i8 i16 $($rest)*], $($tail)+)
    };
    (@spell $d:ident, [unsigned $($rest:ident)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [u8 u16 u32 u64 $($rest)*], $($tail)+)
    };
    (@spell $d:ident, [$one:ident $($rest:ident)*], [$($done:ty)*], $($tail:tt)+) => {
        $crate::by_type!(@spell $d, [$($rest)*], [$($done)* $one], $($tail)+)
    };
    (@spell $d:ident, [], [$($done:ty)*], $T:ident => $body:expr) => {
        $(if $d == <$done as $crate::Element>::DTYPE {
            type $T = $done;
            $body
        } else)* {
            Err($crate::error!("it has no kernel for {}", $d))
        }
    };
}

/// Like [`by_type!`], for code that only moves elements: `W` is a plain type of the dtype's width,
/// to be used with `Tensor::words`. See [`rearrange`](crate::rearrange) for strings.
#[macro_export]
macro_rules! by_width {
    ($dtype:expr, $W:ident => $body:expr) => {
        $crate::by_width!(@each $dtype, $W => $body, 1 u8, 2 u16, 4 u32, 8 u64, 16 [u64; 2])
    };
    (@each $dtype:expr, $W:ident => $body:expr, $($width:literal $word:ty),+) => {{
        let dtype: $crate::DType = $dtype;
        match dtype.width() {
            $(Some($width) => {
                type $W = $word;
                $body
            })+
            _ => Err($crate::error!(Unimplemented, "it can't move {dtype} elements")),
        }
    }};
}
