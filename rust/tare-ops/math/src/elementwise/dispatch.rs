//! One expression for each kind of number, compiled for each type of that kind.

/// The body of a kernel: returns the expression whose group has `dtype`, with `T` as its type.
///
/// The groups are `floats` (half types count as `f32`), `complex`, `signed`, `unsigned`, `integers`
/// and single types.
macro_rules! for_types {
    ($dtype:expr, $($($group:ident)+ => $body:expr),+ $(,)?) => {{
        let dtype = $crate::elementwise::computed_in($dtype);
        $($($crate::elementwise::for_types!(@$group dtype, $body);)+)+
        Err(error!("it has no kernel for {}", $dtype))
    }};
    (@floats $($rest:tt)+) => { $crate::elementwise::for_types!(@[f32 f64] $($rest)+) };
    (@complex $($rest:tt)+) => { $crate::elementwise::for_types!(@[C64 C128] $($rest)+) };
    (@signed $($rest:tt)+) => { $crate::elementwise::for_types!(@[i32 i64 i8 i16] $($rest)+) };
    (@unsigned $($rest:tt)+) => { $crate::elementwise::for_types!(@[u8 u16 u32 u64] $($rest)+) };
    (@integers $($rest:tt)+) => {
        $crate::elementwise::for_types!(@[i32 i64 i8 i16 u8 u16 u32 u64] $($rest)+)
    };
    (@$one:ident $($rest:tt)+) => { $crate::elementwise::for_types!(@[$one] $($rest)+) };
    (@[$($type:ident)+] $dtype:ident, $body:expr) => {
        $(if $dtype == <$type as Element>::DTYPE {
            type T = $type;
            return $body;
        })+
    };
}

/// The kernel of a unary op: `map!(|x| floats => -x, signed => x.wrapping_neg())`.
macro_rules! map {
    (|$x:ident| $($($group:ident)+ => $body:expr),+ $(,)?) => {
        move |ctx: &mut Ctx<'_>| $crate::elementwise::for_types!(
            ctx.input(0).dtype(),
            $($($group)+ => $crate::elementwise::map_with(ctx, |$x: T| $body)),+
        )
    };
}

/// The kernel of a broadcasting binary op: `zip!(|x, y| floats integers => x.plus(y))`.
macro_rules! zip {
    (|$x:ident, $y:ident| $($($group:ident)+ => $body:expr),+ $(,)?) => {
        move |ctx: &mut Ctx<'_>| $crate::elementwise::for_types!(
            ctx.input(0).dtype(),
            $($($group)+ => $crate::elementwise::zip_with(ctx, |$x: T, $y: T| $body)),+
        )
    };
}

pub(crate) use {for_types, map, zip};
