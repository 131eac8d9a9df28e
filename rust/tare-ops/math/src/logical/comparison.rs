//! Comparisons. NaN is neither less than, equal to nor greater than anything.

use tare_ops_kit::*;

use crate::declare::*;
use crate::elementwise::{Walk, output_shape, zip};

const EQUALITY: &[Attr] =
    &[Attr::dtype("T", ANY), Attr::bool("incompatible_shape_error").or_bool(true)];
const STRINGS_PER_TASK: usize = 4096;

pub const OPS: &[OpDef] = &[
    binary("Equal(x: T, y: T) -> (z: bool)", EQUALITY)
        .java("math.Equal")
        .doc("Says where `x == y`.")
        .shape(equality_shape)
        .kernel(|node| equality(node, true)),
    binary("NotEqual(x: T, y: T) -> (z: bool)", EQUALITY)
        .java("math.NotEqual")
        .doc("Says where `x != y`.")
        .shape(equality_shape)
        .kernel(|node| equality(node, false)),
    binary("Less(x: T, y: T) -> (z: bool)", ON_REALS)
        .java("math.Less")
        .doc("Says where `x < y`.")
        .run(zip!(|x, y| floats integers => Bool::from(x < y))),
    binary("LessEqual(x: T, y: T) -> (z: bool)", ON_REALS)
        .java("math.LessEqual")
        .doc("Says where `x <= y`.")
        .run(zip!(|x, y| floats integers => Bool::from(x <= y))),
    binary("Greater(x: T, y: T) -> (z: bool)", ON_REALS)
        .java("math.Greater")
        .doc("Says where `x > y`.")
        .run(zip!(|x, y| floats integers => Bool::from(x > y))),
    binary("GreaterEqual(x: T, y: T) -> (z: bool)", ON_REALS)
        .java("math.GreaterEqual")
        .doc("Says where `x >= y`.")
        .run(zip!(|x, y| floats integers => Bool::from(x >= y))),
];

/// The kernel that gives `if_equal` for equal elements.
fn equality(node: &Node, if_equal: bool) -> Result<Box<dyn Kernel>> {
    let is_strict: bool = node.attr("incompatible_shape_error")?;
    let compare = zip!(|x, y| floats integers Bool complex => Bool::from((x == y) == if_equal));
    kernel(move |ctx| {
        if !is_strict && output_shape(ctx).is_err() {
            return ctx.output(Tensor::scalar(Bool::from(!if_equal)));
        }
        match ctx.input(0).dtype() {
            DType::String => compare_strings(ctx, if_equal),
            _ => compare(ctx),
        }
    })
}

fn compare_strings(ctx: &mut Ctx<'_>, if_equal: bool) -> Result<()> {
    let (x, y) = (ctx.input(0), ctx.input(1));
    let (left, right) = (x.strings()?, y.strings()?);
    let mut out = ctx.unfilled(DType::Bool, output_shape(ctx)?)?;
    let walk = Walk::new(out.shape(), [x.shape(), y.shape()]);
    ctx.threads().for_each_chunk(out.values_mut::<Bool>()?, STRINGS_PER_TASK, |start, chunk| {
        for (index, out) in (start..).zip(chunk) {
            let [a, b] = walk.offsets(index);
            *out = ((left.get(a) == right.get(b)) == if_equal).into();
        }
    });
    ctx.output(out)
}

/// Shapes that don't broadcast may be allowed, and then give a scalar.
fn equality_shape(op: &mut Inference<'_>) -> Result<()> {
    if op.node.attr("incompatible_shape_error")? {
        return broadcast_inputs(op);
    }
    let (x, y) = (op.input(0), op.input(1));
    let Ok(shape) = broadcast_static(x, y) else { return op.output([]) };
    let [x, y] = [x, y].map(|shape| shape.dims().unwrap_or_default().iter().copied().rev());
    let may_clash = |pair| matches!(pair, (None, dim) | (dim, None) if dim != Some(1));
    let is_open = x.zip(y).any(may_clash);
    op.output(if is_open { StaticShape::UNKNOWN } else { shape })
}
