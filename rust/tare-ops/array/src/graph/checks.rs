//! Ops that fail a run when a tensor is not as expected.

use num_traits::Float;
use tare_ops_kit::*;

use crate::declare::T;

/// A message stops growing at about this many bytes, whatever `summarize` asks for.
const MAX_MESSAGE: usize = 16 << 10;

pub const OPS: &[OpDef] = &[
    OpDef::new("Assert(condition: bool, data: T) -> ()")
        .attrs(&[T.list().min(1), Attr::int("summarize").or_int(3)])
        .stateful()
        .java("core.AssertThat")
        .doc("Fails the run unless `condition` is true, with `data` in the message.")
        .kernel(|node| {
            let summarize = usize::try_from(node.attr::<i64>("summarize")?).unwrap_or(usize::MAX);
            kernel(move |ctx| assert(ctx, summarize))
        }),
    numerics_check("CheckNumerics(tensor: T) -> (output: T)")
        .kernel(|node| check_numerics(node, ["Inf", "Inf"])),
    numerics_check("CheckNumericsV2(tensor: T) -> (output: T)")
        .java("debugging.CheckNumerics")
        .kernel(|node| check_numerics(node, ["-Inf", "+Inf"])),
    OpDef::new("EnsureShape(input: T) -> (output: T)")
        .attrs(&[Attr::shape("shape"), T])
        .java("core.EnsureShape")
        .doc("Gives its input, and fails the run if that doesn't fit `shape`.")
        .shape(|op| op.output(op.input(0).merge(&op.node.attr("shape")?)?))
        .kernel(|node| {
            let shape: StaticShape = node.attr("shape")?;
            kernel(move |ctx| {
                let input = ctx.take_input(0);
                ensure!(
                    shape.admits(input.shape()),
                    "{input} doesn't fit the expected shape {shape}"
                );
                ctx.output(input)
            })
        }),
];

const fn numerics_check(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[Attr::dtype("T", FLOATS), Attr::string("message")];
    OpDef::new(signature)
        .attrs(ATTRS)
        .stateful()
        .doc("Gives its input, and fails the run if that holds a NaN or an infinity.")
        .shape(same_as_input)
}

fn assert(ctx: &mut Ctx<'_>, summarize: usize) -> Result<()> {
    let condition = ctx.input(0);
    ensure!(condition.rank() == 0, "the condition must be a scalar, but is {condition}");
    if condition.value::<Bool>()?.get() {
        return Ok(());
    }
    let mut message = String::from("assertion failed:");
    for data in ctx.inputs(1..ctx.input_count()) {
        message.push_str(" [");
        for at in 0..data.len() {
            if at >= summarize || message.len() > MAX_MESSAGE {
                message.push_str("...");
                break;
            }
            message.push_str(if at > 0 { " " } else { "" });
            message.push_str(&element_text(data, at)?);
        }
        message.push(']');
    }
    bail!("{message}")
}

fn element_text(tensor: &Tensor, at: usize) -> Result<String> {
    match tensor.dtype() {
        DType::String => {
            let string = tensor.strings()?.get(at);
            let text = String::from_utf8_lossy(&string[..string.len().min(MAX_MESSAGE)]);
            Ok(without_controls(&text))
        }
        DType::Bool => Ok(u8::from(tensor.values::<Bool>()?[at].get()).to_string()),
        DType::Resource | DType::Variant => Ok(tensor.to_string()),
        dtype => by_type!(dtype, [numbers], T => Ok(tensor.values::<T>()?[at].to_string())),
    }
}

/// Escapes line ends and the like, so that a request's text can't pose as a line of a log.
fn without_controls(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character.is_control() {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped
}

/// `infinities` names the negative one and the positive one.
fn check_numerics(node: &Node, infinities: [&'static str; 2]) -> Result<Box<dyn Kernel>> {
    let message = without_controls(&String::from_utf8_lossy(node.attr("message")?));
    kernel(move |ctx| {
        let tensor = ctx.take_input(0);
        let found = by_type!(tensor.dtype(), [floats], T => Ok(non_finite(tensor.values::<T>()?)))?;
        if found.contains(&true) {
            let names = [infinities[0], infinities[1], "NaN"].into_iter().zip(found);
            let mut names: Vec<_> =
                names.filter_map(|(name, found)| found.then_some(name)).collect();
            names.dedup();
            bail!("{message} : Tensor had {} values", names.join(" and "));
        }
        ctx.output(tensor)
    })
}

/// Whether there is a negative infinity, a positive one, and a NaN.
fn non_finite<T: Float>(values: &[T]) -> [bool; 3] {
    values.iter().fold([false; 3], |[low, high, nan], &value| {
        [low | (value == T::neg_infinity()), high | (value == T::infinity()), nan | value.is_nan()]
    })
}
