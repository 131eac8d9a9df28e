//! Cutting a tensor into several along an axis.

use tare_ops_kit::*;

use crate::declare::*;
use crate::movement;

const NUM_SPLIT: Attr = Attr::int("num_split").min(1);

pub const OPS: &[OpDef] = &[
    OpDef::new("Split(split_dim: int32, value: T) -> (output: num_split * T)")
        .attrs(&[NUM_SPLIT, T])
        .java("core.Split")
        .java_renames(&[("split_dim", "axis")])
        .doc("Cuts a tensor into equal parts along an axis.")
        .shape(split_shape)
        .run(split),
    OpDef::new("SplitV(value: T, size_splits: Tlen, split_dim: int32) -> (output: num_split * T)")
        .attrs(&[NUM_SPLIT, T, Attr::dtype("Tlen", INDICES.with(DType::I8)).or_type(DType::I64)])
        .java("core.SplitV")
        .java_renames(&[("split_dim", "axis")])
        .doc("Cuts a tensor into parts of the given sizes along an axis; one size may be -1.")
        .shape(split_v_shape)
        .run(split_v),
    OpDef::new("Unpack(value: T) -> (output: num * T)")
        .attrs(&[Attr::int("num").min(0), T, Attr::int("axis").or_int(0)])
        .java("core.Unstack")
        .doc("Gives what lies at each place along an axis, without that axis.")
        .shape(unpack_shape)
        .kernel(|node| {
            let axis = node.attr("axis")?;
            kernel(move |ctx| unpack(ctx, axis))
        }),
];

fn equal_share(dim: usize, parts: usize) -> Result<usize> {
    ensure!(
        dim.is_multiple_of(parts),
        "a dimension of {dim} can't be cut into {parts} equal parts"
    );
    Ok(dim / parts)
}

fn split(ctx: &mut Ctx<'_>) -> Result<()> {
    let (value, parts) = (ctx.take_input(1), ctx.output_count());
    let axis = axis_index(scalar_int(ctx.input(0), "split_dim")?, value.rank())?;
    let len = equal_share(value.shape()[axis], parts)?;
    (0..parts).try_for_each(|part| ctx.output(movement::split(ctx, &value, axis, part * len, len)?))
}

fn split_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(0).with_rank::<0>()?;
    let (value, parts) = (op.input(1), op.output_count());
    let mut shape = ranked(value.rank());
    if let (Some(axis), Some(dims)) = (op.int(0), value.dims()) {
        let axis = axis_index(axis, dims.len())?;
        shape = with_dim(value, axis, dims[axis].map(|dim| equal_share(dim, parts)).transpose()?);
    }
    (0..parts).try_for_each(|_| op.output(&shape))
}

/// What a size of -1 stands for: all that the other sizes leave of `dim`.
fn remainder(sizes: &[i64], parts: usize, dim: Dim) -> Result<Dim> {
    ensure!(sizes.len() == parts, "size_splits has {} sizes for {parts} parts", sizes.len());
    if let Some(size) = sizes.iter().find(|&&size| size < -1) {
        bail!("size_splits has the negative size {size}");
    }
    let open = sizes.iter().filter(|&&size| size == -1).count();
    ensure!(open <= 1, "size_splits may have only one -1, but has {open}");
    let sum = sizes.iter().fold(0_usize, |sum, &size| sum.saturating_add(size.max(0) as usize));
    let Some(dim) = dim else { return Ok(None) };
    ensure!(
        sum == dim || (open == 1 && sum < dim),
        "size_splits add up to {sum}, but the dimension is {dim}"
    );
    Ok(Some(dim - sum))
}

fn split_v(ctx: &mut Ctx<'_>) -> Result<()> {
    let value = ctx.take_input(0);
    let axis = axis_index(int(ctx.input(2))?, value.rank())?;
    ensure!(ctx.input(1).rank() == 1, "size_splits must be a vector, but is {}", ctx.input(1));
    let sizes = indices(ctx.input(1), ctx.purse())?;
    let rest = remainder(&sizes, ctx.output_count(), Some(value.shape()[axis]))?.unwrap_or(0);
    let mut first = 0;
    for &size in sizes.iter() {
        let len = usize::try_from(size).unwrap_or(rest);
        ctx.output(movement::split(ctx, &value, axis, first, len)?)?;
        first += len;
    }
    Ok(())
}

fn split_v_shape(op: &mut Inference<'_>) -> Result<()> {
    let (value, parts) = (op.input(0), op.output_count());
    let (Some(dims), Some(axis)) = (value.with_rank_at_least(1)?, op.int(2)) else {
        return (0..parts).try_for_each(|_| op.output(ranked(value.rank())));
    };
    let axis = axis_index(axis, dims.len())?;
    let Some(sizes) = op.ints(1) else {
        return (0..parts).try_for_each(|_| op.output(with_dim(value, axis, None)));
    };
    let rest = remainder(&sizes, parts, dims[axis])?;
    sizes
        .iter()
        .try_for_each(|&size| op.output(with_dim(value, axis, size.try_into().ok().or(rest))))
}

fn unpack(ctx: &mut Ctx<'_>, axis: i64) -> Result<()> {
    let (value, num) = (ctx.take_input(0), ctx.output_count());
    let axis = axis_index(axis, value.rank())?;
    ensure!(value.shape()[axis] == num, "axis {axis} of {value} must have {num} places");
    (0..num).try_for_each(|place| ctx.output(movement::unstack(ctx, &value, axis, place)?))
}

fn unpack_shape(op: &mut Inference<'_>) -> Result<()> {
    let Some(mut dims) = op.input(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    let axis = axis_index(op.node.attr("axis")?, dims.len())?;
    StaticShape::merge_dims(dims.remove(axis), Some(op.output_count()))?;
    let ints = op.fact(0).ints.as_ref().filter(|_| dims.is_empty());
    (0..op.output_count()).try_for_each(|place| {
        let int = ints.and_then(|ints| ints.get(place)).map(|&int| vec![int]);
        op.output_fact(fact_with(dims.clone(), int))
    })
}
