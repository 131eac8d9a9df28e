//! Conversion between element types.
//!
//! Integers wrap. Floats become integers by truncation, and saturate where TensorFlow leaves the
//! result undefined. A complex number gives its real part.

use tare_ops_kit::*;

use crate::declare::forward;
use crate::elementwise::{apply, for_types, mapped, unary_body};

pub const OPS: &[OpDef] = &[OpDef::new("Cast(x: SrcT) -> (y: DstT)")
    .attrs(&[
        Attr::dtype("SrcT", ANY),
        Attr::dtype("DstT", ANY),
        Attr::bool("Truncate").or_bool(false),
    ])
    .java("dtypes.Cast")
    .doc("Converts to another type. With `Truncate`, floats lose precision without rounding.")
    .shape(cast_shape)
    .kernel(cast)];

type Conversion = fn(&[&[u8]], &mut [u8]);

/// A tensor's values as another dtype.
pub fn converted(ctx: &Ctx<'_>, x: Tensor, dtype: DType) -> Result<Tensor> {
    if x.dtype() == dtype { Ok(x) } else { mapped(ctx, &x, dtype, &conversion(x.dtype(), dtype)?) }
}

fn cast(node: &Node) -> Result<Box<dyn Kernel>> {
    let (from, to): (DType, DType) = (node.attr("SrcT")?, node.attr("DstT")?);
    if from == to {
        return kernel(|ctx| forward(ctx, 0));
    }
    let convert = conversion(from, to)?;
    let dropped = precision(from).zip(precision(to)).map_or(0, |(a, b)| a.saturating_sub(b));
    // TensorFlow has no truncating form of these two.
    let always_rounds = matches!((from, to), (DType::F16 | DType::F64, DType::BF16));
    if dropped == 0 || always_rounds || !node.attr("Truncate")? {
        return kernel(move |ctx| apply(ctx, to, &convert));
    }
    kernel(move |ctx| {
        let truncated = truncated(ctx, ctx.input(0), dropped)?;
        ctx.output(mapped(ctx, &truncated, to, &convert)?)
    })
}

/// The bits in the significand of a float, or of a complex number's parts.
fn precision(dtype: DType) -> Option<u32> {
    match dtype {
        DType::F64 | DType::C128 => Some(f64::MANTISSA_DIGITS),
        DType::F32 | DType::C64 => Some(f32::MANTISSA_DIGITS),
        DType::F16 => Some(f16::MANTISSA_DIGITS),
        DType::BF16 => Some(bf16::MANTISSA_DIGITS),
        _ => None,
    }
}

/// Clears the low bits of each significand, but not of a NaN, which might turn infinite.
fn truncated(ctx: &Ctx<'_>, x: &Tensor, bits: u32) -> Result<Tensor> {
    macro_rules! clear {
        ($float:ty) => {
            &unary_body(|x: $float| {
                if x.is_nan() { x } else { <$float>::from_bits(x.to_bits() >> bits << bits) }
            })
        };
    }
    match x.dtype() {
        DType::F64 | DType::C128 => mapped(ctx, x, x.dtype(), clear!(f64)),
        _ => mapped(ctx, x, x.dtype(), clear!(f32)),
    }
}

fn conversion(from: DType, to: DType) -> Result<Conversion> {
    ensure!(from.width().and(to.width()).is_some(), Unimplemented, "it can't cast {from} to {to}");
    for_types!(from, floats integers Bool complex => conversion_from::<T>(to))
}

fn conversion_from<S: Convert>(to: DType) -> Result<Conversion> {
    for_types!(to, floats integers Bool complex => Ok(|x, out| unary_body(S::convert::<T>)(x, out)))
}

/// A conversion goes through the widest type of the source's kind, which loses nothing.
trait Convert: Element {
    fn convert<U: Convert>(self) -> U;
    fn from_signed(x: i64) -> Self;
    fn from_unsigned(x: u64) -> Self;
    fn from_parts(re: f64, im: f64) -> Self;
}

macro_rules! convertible {
    ($($($type:ident)+: |$own:ident| $convert:expr, |$re:ident, $im:pat_param| $make:expr;)+) => {
        // The widest type of each kind is converted to itself.
        $($(#[allow(clippy::useless_conversion)]
        impl Convert for $type {
            #[inline(always)]
            fn convert<U: Convert>(self) -> U {
                let $own = self;
                $convert
            }

            #[inline(always)]
            fn from_signed($re: i64) -> Self {
                let $im = 0.0;
                $make
            }

            #[inline(always)]
            fn from_unsigned($re: u64) -> Self {
                let $im = 0.0;
                $make
            }

            #[inline(always)]
            fn from_parts($re: f64, $im: f64) -> Self {
                $make
            }
        })+)+
    };
}

convertible! {
    i8 i16 i32 i64: |x| U::from_signed(x.into()), |re, _| re as Self;
    u8 u16 u32 u64: |x| U::from_unsigned(x.into()), |re, _| re as Self;
    f32 f64: |x| U::from_parts(x.into(), 0.0), |re, _| re as Self;
    C64 C128: |z| U::from_parts(z.re.into(), z.im.into()), |re, im| Self::new(re as _, im as _);
    Bool: |flag| U::from_signed(flag.get().into()), |re, _| Self::from(re as f64 != 0.0);
}

/// Sizes stay known through a cast between index types, as long as they fit.
fn cast_shape(op: &mut Inference<'_>) -> Result<()> {
    let to: DType = op.node.attr("DstT")?;
    let fits = |int: &i64| to == DType::I64 || i32::try_from(*int).is_ok();
    let ints = op.fact(0).ints.as_ref().filter(|_| INDICES.contains(to));
    let ints = ints.map(|ints| ints.iter().map(|int| int.filter(fits)).collect());
    op.output_fact(Fact { ints, ..op.input(0).clone().into() })
}
