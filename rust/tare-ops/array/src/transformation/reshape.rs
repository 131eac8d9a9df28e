//! Ops that change only how a tensor's bytes are read, and so copy nothing.

use tare_ops_kit::*;

use crate::declare::*;

pub const OPS: &[OpDef] = &[
    OpDef::new("Reshape(tensor: T, shape: Tshape) -> (output: T)")
        .attrs(&[T, index_type("Tshape")])
        .java("core.Reshape")
        .doc("Gives the same elements in another shape; one dimension may be -1.")
        .shape(reshape_shape)
        .run(reshape),
    OpDef::new("ExpandDims(input: T, dim: Tdim) -> (output: T)")
        .attrs(&[T, index_type("Tdim")])
        .java("core.ExpandDims")
        .java_renames(&[("dim", "axis")])
        .doc("Inserts a dimension of one.")
        .shape(expand_dims_shape)
        .run(expand_dims),
    OpDef::new("Squeeze(input: T) -> (output: T)")
        .attrs(&[T, Attr::int("squeeze_dims").list().min(0).or_empty()])
        .java("core.Squeeze")
        .java_renames(&[("squeeze_dims", "axis")])
        .doc("Removes the listed dimensions of one, or all of them if none is listed.")
        .shape(squeeze_shape)
        .kernel(|node| {
            let axes: Vec<i64> = node.attr("squeeze_dims")?;
            kernel(move |ctx| {
                let shape = squeezed(ctx.input(0).shape(), &axes, |dim| dim == 1)?;
                output_as(ctx, shape)
            })
        }),
    OpDef::new("Bitcast(input: T) -> (output: type)")
        .attrs(&[Attr::dtype("T", NUMBERS), Attr::dtype("type", NUMBERS)])
        .java("core.Bitcast")
        .doc(
            "Reads a tensor's bytes as another type; the last axis makes up for a change of width.",
        )
        .shape(bitcast_shape)
        .kernel(|node| {
            let (from, to) = (node.attr("T")?, node.attr("type")?);
            kernel(move |ctx| {
                let input = ctx.take_input(0);
                let dims = recast(input.shape().iter().copied().map(Some).collect(), from, to)?;
                ctx.output(input.reinterpreted(to, dims.into_iter().flatten().collect::<Shape>())?)
            })
        }),
];

#[inline]
fn output_as(ctx: &mut Ctx<'_>, shape: Shape) -> Result<()> {
    let reshaped = ctx.take_input(0).reshaped(shape)?;
    ctx.output(reshaped)
}

fn infer_as(op: &mut Inference<'_>, shape: impl Into<StaticShape>) -> Result<()> {
    let shape = shape.into();
    let ints = op.fact(0).ints.clone().filter(|ints| shape.size() == Some(ints.len()));
    op.output_fact(fact_with(shape, ints))
}

fn reshape(ctx: &mut Ctx<'_>) -> Result<()> {
    let (tensor, sizes) = (ctx.input(0), ctx.input(1));
    ensure!(sizes.rank() <= 1, "shape must be a vector, but is {sizes}");
    let sizes = ints(sizes)?;
    let (mut shape, mut open) = (Shape::SCALAR, None);
    for (axis, &size) in sizes.iter().enumerate() {
        ensure!(
            size >= 0 || (size == -1 && open.replace(axis).is_none()),
            "shape {sizes:?} may have one -1, and no other negative size"
        );
        shape.push(size.unsigned_abs() as usize);
    }
    if let Some(axis) = open {
        // A zero among the sizes cancels the tensor's zeros, and the rest decides.
        let nonzero = |dims: &[usize]| dims.iter().map(|&dim| dim.max(1)).product::<usize>();
        let len = if shape.checked_size()? == 0 { nonzero(tensor.shape()) } else { tensor.len() };
        shape[axis] = len / nonzero(&shape);
        ensure!(
            shape.checked_size()? == tensor.len(),
            "can't reshape {tensor} ({} values) to {sizes:?}",
            tensor.len()
        );
    }
    output_as(ctx, shape)
}

/// The product of the known dimensions, and how many are unknown.
fn known_part(dims: &[Dim]) -> Option<(usize, usize)> {
    let product = dims.iter().flatten().try_fold(1_usize, |size, &dim| size.checked_mul(dim))?;
    Some((product, dims.iter().filter(|dim| dim.is_none()).count()))
}

fn reshape_shape(op: &mut Inference<'_>) -> Result<()> {
    let (input, mut shape) = (op.input(0), op.value_as_shape(1)?);
    let fits = match (input.dims().and_then(known_part), shape.dims().and_then(known_part)) {
        (Some((len, 0)), Some((wanted, 0))) => len == wanted,
        (Some((len, 0)), Some((known @ 1.., 1))) => {
            let dims = shape.dims().unwrap_or_default();
            shape = StaticShape::of(dims.iter().map(|dim| dim.or(Some(len / known))));
            len % known == 0
        }
        (Some((known @ 1.., 1)), Some((wanted, 0))) => wanted % known == 0,
        _ => true,
    };
    ensure!(fits, "can't reshape a tensor of shape {input} to {}", op.value_as_shape(1)?);
    infer_as(op, shape)
}

fn expand_dims(ctx: &mut Ctx<'_>) -> Result<()> {
    let mut shape = ctx.input(0).shape().clone();
    shape.insert(axis_index(int(ctx.input(1))?, shape.rank() + 1)?, 1);
    output_as(ctx, shape)
}

fn expand_dims_shape(op: &mut Inference<'_>) -> Result<()> {
    let (Some(dims), Some(axis)) = (op.input(0).dims(), op.int(1)) else { return Ok(()) };
    let mut dims = dims.to_vec();
    dims.insert(axis_index(axis, dims.len() + 1)?, Some(1));
    infer_as(op, dims)
}

fn squeezed<D: Copy, Dims: FromIterator<D>>(
    dims: &[D],
    axes: &[i64],
    is_one: fn(D) -> bool,
) -> Result<Dims> {
    let mut goes: SmallVec<[bool; 8]> =
        dims.iter().map(|&dim| axes.is_empty() && is_one(dim)).collect();
    for &axis in axes {
        let at = axis_index(axis, dims.len())?;
        ensure!(is_one(dims[at]), "can't squeeze axis {axis}, whose dimension isn't 1");
        goes[at] = true;
    }
    Ok(dims.iter().zip(goes).filter(|(_, goes)| !goes).map(|(&dim, _)| dim).collect())
}

fn squeeze_shape(op: &mut Inference<'_>) -> Result<()> {
    let axes: Vec<i64> = op.node.attr("squeeze_dims")?;
    let dims = op.input(0).dims().filter(|dims| !axes.is_empty() || !dims.contains(&None));
    let Some(dims) = dims else { return Ok(()) };
    infer_as(op, squeezed::<_, Vec<_>>(dims, &axes, |dim| dim.is_none_or(|dim| dim == 1))?)
}

fn recast(mut dims: Vec<Dim>, from: DType, to: DType) -> Result<Vec<Dim>> {
    let (old, new) = (from.width().unwrap_or(1), to.width().unwrap_or(1));
    if old > new {
        dims.push(Some(old / new));
    } else if old < new {
        let fits = dims.pop().is_some_and(|last| last.is_none_or(|last| last == new / old));
        ensure!(fits, "to read {from} as {to}, the last dimension must be {}", new / old);
    }
    Ok(dims)
}

fn bitcast_shape(op: &mut Inference<'_>) -> Result<()> {
    let Some(dims) = op.input(0).dims() else { return Ok(()) };
    op.output(recast(dims.to_vec(), op.node.attr("T")?, op.node.attr("type")?)?)
}
