//! Numbers to strings, and back.

use tare_ops_kit::*;

use super::printf::{Format, Notation};
use crate::elements::{ElementsBuilder, Quoted};
use crate::numerals::push_parsed;

const PARSED: Types = INDICES.and(Types::of(&[DType::F32, DType::F64, DType::U32, DType::U64]));

pub const OPS: &[OpDef] = &[
    OpDef::new("AsString(input: T) -> (output: string)")
        .attrs(&[
            Attr::dtype("T", NUMBERS.with(DType::Bool).with(DType::String)),
            Attr::int("precision").or_int(-1),
            Attr::bool("scientific").or_bool(false),
            Attr::bool("shortest").or_bool(false),
            Attr::int("width").or_int(-1),
            Attr::string("fill").or_str(""),
        ])
        .java("dtypes.AsString")
        .doc("Writes each element as C's `printf` would.")
        .shape(same_as_input)
        .kernel(|node| {
            let format = format_of(node)?;
            kernel(move |ctx| ctx.output(write_all(ctx, &format)?))
        }),
    OpDef::new("StringToNumber(string_tensor: string) -> (output: out_type)")
        .attrs(&[Attr::dtype("out_type", PARSED).or_type(DType::F32)])
        .java("strings.ToNumber")
        .doc("Reads a number from each string.")
        .shape(same_as_input)
        .kernel(|node| {
            let dtype = node.attr("out_type")?;
            kernel(move |ctx| {
                let input = ctx.input(0);
                let mut numbers = ElementsBuilder::new(dtype, input.len(), ctx.purse())?;
                input
                    .strings()?
                    .iter()
                    .try_for_each(|text| push_parsed(text, dtype, &mut numbers))?;
                ctx.output(numbers.finish(input.shape())?)
            })
        }),
];

fn format_of(node: &Node) -> Result<Format> {
    let notation = match (node.attr("scientific")?, node.attr("shortest")?) {
        (false, false) => Notation::Fixed,
        (true, false) => Notation::Scientific,
        (false, true) => Notation::Shortest,
        (true, true) => bail!("scientific and shortest can't both be set"),
    };
    let (dtype, precision) = (node.attr::<DType>("T")?, node.attr::<usize>("precision").ok());
    ensure!(
        dtype.is_float()
            || dtype.is_complex()
            || notation == Notation::Fixed && precision.is_none(),
        "precision, scientific and shortest are for floats, not for {dtype}"
    );
    let flag = match node.attr::<&[u8]>("fill")? {
        [] => None,
        [flag @ (b' ' | b'+' | b'-' | b'0' | b'#')] => Some(*flag),
        other => bail!("fill must be empty, a space, or one of + - 0 #, not {}", Quoted(other)),
    };
    let width = node.attr("width").unwrap_or(0);
    Ok(Format { flag, width, precision: precision.unwrap_or(6), notation })
}

// One of the types is `f64` already.
#[allow(clippy::useless_conversion)]
fn write_all(ctx: &Ctx<'_>, format: &Format) -> Result<Tensor> {
    let input = widened(ctx.input(0).clone(), ctx.purse())?;
    let mut output = StringsBuilder::new(input.len(), ctx.purse())?;
    let mut each = |write: &dyn Fn(usize, &mut StringsBuilder) -> Result<()>| {
        (0..input.len())
            .try_for_each(|index| write(index, &mut output).and_then(|()| output.push(&[])))
    };
    match input.dtype() {
        DType::String => each(&|index, output| format.text(input.strings()?.get(index), output)),
        DType::Bool => each(&|index, output| {
            output.append(if input.values::<Bool>()?[index].get() { b"true" } else { b"false" })
        }),
        dtype if dtype.is_integer() => by_type!(dtype, [integers], T => each(&|index, output| {
            format.integer(input.values::<T>()?[index].into(), T::MIN != 0, output)
        })),
        dtype if dtype.is_float() => by_type!(dtype, [f32, f64], T => each(&|index, output| {
            format.float(input.values::<T>()?[index].into(), output)
        })),
        dtype => by_type!(dtype, [complex], T => each(&|index, output| {
            let number = input.values::<T>()?[index];
            output.append(b"(")?;
            format.float(number.re.into(), output)?;
            output.append(b",")?;
            format.float(number.im.into(), output)?;
            output.append(b")")
        })),
    }?;
    output.finish(input.shape())
}
