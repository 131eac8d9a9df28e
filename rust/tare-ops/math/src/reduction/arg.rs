//! Where along an axis the extreme is. The first of equals wins, and NaN never does.

use tare_ops_kit::*;

use super::{AXIS_TYPE, Along, single_axis};
use crate::converted;
use crate::elementwise::{for_types, tuned};

const T: Attr = Attr::dtype("T", REALS.with(DType::Bool));

pub const OPS: &[OpDef] = &[
    OpDef::new("ArgMax(input: T, dimension: Tidx) -> (output: output_type)")
        .attrs(&[
            T,
            Attr::dtype("Tidx", INDICES.with(DType::I16)).or_type(DType::I32),
            Attr::dtype("output_type", INDICES.with(DType::I16).with(DType::U16))
                .or_type(DType::I64),
        ])
        .java("math.ArgMax")
        .doc("Gives the index of the first greatest element along an axis.")
        .shape(arg_shape)
        .kernel(|node| {
            arg(node, |ctx, x, along, out| {
                for_types!(x.dtype(), floats integers => search(ctx, x, along, out, T::MIN, T::gt))
            })
        }),
    OpDef::new("ArgMin(input: T, dimension: Tidx) -> (output: output_type)")
        .attrs(&[T, AXIS_TYPE, Attr::dtype("output_type", INDICES).or_type(DType::I64)])
        .java("math.ArgMin")
        .doc("Gives the index of the first least element along an axis.")
        .shape(arg_shape)
        .kernel(|node| {
            arg(node, |ctx, x, along, out| {
                for_types!(x.dtype(), floats integers => search(ctx, x, along, out, T::MAX, T::lt))
            })
        }),
];

/// The columns that are searched side by side.
const BAND: usize = 256;

type Search = fn(&Ctx<'_>, &Tensor, Along, &mut [i64]) -> Result<()>;

fn arg(node: &Node, search: Search) -> Result<Box<dyn Kernel>> {
    let output_type: DType = node.attr("output_type")?;
    kernel(move |ctx| {
        let axis = single_axis(ctx)?;
        let x = match ctx.take_input(0) {
            flags if flags.dtype() == DType::Bool => converted(ctx, flags, DType::U8)?,
            numbers => widened(numbers, ctx.purse())?,
        };
        let mut shape = x.shape().clone();
        ensure!(shape.remove(axis) > 0, "axis {axis} of {x} is empty, so it has no extreme");
        let mut indices = ctx.unfilled(DType::I64, shape)?;
        if !indices.is_empty() {
            search(ctx, &x, Along::new(x.shape(), axis), indices.values_mut()?)?;
        }
        ctx.output(converted(ctx, indices, output_type)?)
    })
}

fn search<T: Element>(
    ctx: &Ctx<'_>,
    x: &Tensor,
    along: Along,
    out: &mut [i64],
    worst: T,
    beats: impl Fn(&T, &T) -> bool + Sync,
) -> Result<()> {
    let (x, Along { len, inner, .. }) = (x.values::<T>()?, along);
    each_band(ctx, along, out, &|start, indices| {
        indices.fill(0);
        if inner == 1 {
            for (index, row) in indices.iter_mut().zip(x[start..].chunks(len)) {
                let mut best = worst;
                for (at, &value) in row.iter().enumerate() {
                    if beats(&value, &best) {
                        (best, *index) = (value, at as i64);
                    }
                }
            }
            return;
        }
        let best = &mut [worst; BAND][..indices.len()];
        tuned::<T>(
            #[inline(always)]
            || {
                for row in 0..len {
                    let values = &x[start + row * inner..][..indices.len()];
                    for at in 0..indices.len() {
                        let wins = beats(&values[at], &best[at]);
                        best[at] = if wins { values[at] } else { best[at] };
                        indices[at] = if wins { row as i64 } else { indices[at] };
                    }
                }
            },
        );
    });
    Ok(())
}

/// Calls `search` with the first element and the outputs of each band of columns, or each run of
/// rows if the axis is the last.
fn each_band(
    ctx: &Ctx<'_>,
    along: Along,
    out: &mut [i64],
    search: &(dyn Fn(usize, &mut [i64]) + Sync),
) {
    ctx.threads().for_each_chunk(out, along.outputs_per_task(), |start, out| {
        if along.inner == 1 {
            return search(start * along.len, out);
        }
        for (matrix, column, columns) in along.bands(start, out) {
            for (index, band) in columns.chunks_mut(BAND).enumerate() {
                search(matrix * along.len * along.inner + column + index * BAND, band);
            }
        }
    });
}

fn arg_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(1).with_rank::<0>()?;
    let Some(dims) = op.input(0).dims() else { return op.output(StaticShape::UNKNOWN) };
    match op.int(1) {
        Some(axis) if dims.len() > 1 => {
            let mut dims = dims.to_vec();
            dims.remove(axis_index(axis, dims.len())?);
            op.output(dims)
        }
        _ => op.output(StaticShape::of_rank(dims.len().saturating_sub(1))),
    }
}
