//! The coordinates of elements.

use tare_ops_kit::*;

use crate::declare::*;

pub const OPS: &[OpDef] = &[
    OpDef::new("Where(input: T) -> (index: int64)")
        .attrs(&[Attr::dtype("T", NUMBERS.with(DType::Bool)).or_type(DType::Bool)])
        .java("core.Where")
        .doc("Gives a row of coordinates for each element that is true or not zero.")
        .shape(|op| op.output([None, op.input(0).rank()]))
        .run(where_nonzero),
    OpDef::new("UnravelIndex(indices: Tidx, dims: Tidx) -> (output: Tidx)")
        .attrs(&[index_type("Tidx")])
        .java("core.UnravelIndex")
        .doc("Gives a column of coordinates in the shape `dims` for each row-major position.")
        .shape(|op| match (op.input(0).rank(), op.input(1).with_rank()?) {
            (None, _) => Ok(()),
            (Some(0), [rank]) => op.output([rank]),
            (_, [rank]) => op.output([rank, op.input(0).size()]),
        })
        .run(unravel_index),
];

fn where_nonzero(ctx: &mut Ctx<'_>) -> Result<()> {
    let (input, mut positions) = (ctx.input(0), ChargedVec::new(ctx.purse(), "positions"));
    by_type!(input.dtype(), [Bool, numbers], T => {
        let mut values = input.values::<T>()?.iter().enumerate();
        values.try_for_each(|(at, &value)| if value == T::default() { Ok(()) } else { positions.push(at) })
    })?;
    let dims = input.shape();
    let mut result = ctx.unfilled(DType::I64, [positions.len(), dims.rank()])?;
    let rows = result.values_mut::<i64>()?.chunks_exact_mut(dims.rank().max(1));
    for (row, &(mut position)) in rows.zip(positions.iter()) {
        for axis in (1..row.len()).rev() {
            (row[axis], position) = ((position % dims[axis]) as i64, position / dims[axis]);
        }
        row[0] = position as i64;
    }
    ctx.output(result)
}

fn unravel_index(ctx: &mut Ctx<'_>) -> Result<()> {
    let (flat, dims) = (ctx.input(0), shape_input(ctx, 1)?);
    ensure!(
        flat.rank() <= 1 && !flat.is_empty(),
        "indices must be one integer or a vector of some, but is {flat}"
    );
    let size = dims.checked_size()? as i64;
    ensure!(size > 0, "dims {dims} must not hold a zero");
    let positions = indices(flat, ctx.purse())?;
    if let Some(position) = positions.iter().find(|&&position| position >= size) {
        bail!("index {position} is out of bounds for dims {dims}");
    }
    let coordinates = (0..dims.rank()).flat_map(|axis| {
        let (stride, dim) = (dims[axis + 1..].iter().product::<usize>() as i64, dims[axis] as i64);
        positions.iter().map(move |position| position / stride % dim)
    });
    let mut shape = flat.shape().clone();
    shape.insert(0, dims.rank());
    ctx.output(tensor_of_ints(flat.dtype(), shape, coordinates, ctx.purse())?)
}
