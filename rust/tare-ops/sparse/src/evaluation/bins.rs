//! Counting values into bins of equal width, or into a bin for each integer.

use num_traits::AsPrimitive;
use tare_ops_array::movement::{Combine, Rows, scatter_rows};
use tare_ops_kit::*;
use tare_ops_math::converted;

use crate::declare::*;
use crate::ragged::Splits;
use crate::sparse::Sparse;

const WEIGHT: Attr = Attr::dtype("T", WIDE_REALS);
const BINCOUNT: &[Attr] =
    &[Attr::dtype("Tidx", INDICES), WEIGHT, Attr::bool("binary_output").or_bool(false)];

pub const OPS: &[OpDef] = &[
    OpDef::new("HistogramFixedWidth(values: T, value_range: T, nbins: int32) -> (out: dtype)")
        .attrs(&[WEIGHT, index_type("dtype")])
        .java("core.HistogramFixedWidth")
        .doc("Counts values in equal parts of a range; the outer bins take those beyond it.")
        .shape(|op| {
            op.input(1).merge(&[Some(2)].into())?;
            let count = static_size(op, 2, "nbins")?;
            ensure!(count != Some(0), "nbins must be positive, but is 0");
            op.output([count])
        })
        .kernel(|node| {
            let dtype = node.attr("dtype")?;
            kernel(move |ctx| histogram(ctx, dtype))
        }),
    OpDef::new(
        "SparseBincount(indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T) \
         -> (output: T)",
    )
    .attrs(BINCOUNT)
    .java("sparse.SparseBincount")
    .doc("Counts or weighs each integer below `size`, in a sparse vector or in each sparse row.")
    .shape(|op| match (op.ints(2).as_deref(), static_size(op, 3, "size")?) {
        (None, _) | (_, None) => Ok(()),
        (Some([_]), bins) => op.output([bins]),
        (Some(&[rows, _]), bins) => op.output([rows.try_into().ok(), bins]),
        (Some(dims), _) => bail!("the input must be a vector or a matrix, but has shape {dims:?}"),
    })
    .kernel(|node| {
        let is_binary = node.attr("binary_output")?;
        kernel(move |ctx| sparse_bincount(ctx, is_binary))
    }),
    OpDef::new(
        "RaggedBincount(splits: int64, values: Tidx, size: Tidx, weights: T) -> (output: T)",
    )
    .attrs(BINCOUNT)
    .java("ragged.RaggedBincount")
    .doc("Counts or weighs each integer below `size` in each row of a ragged matrix.")
    .kernel(|node| {
        let is_binary = node.attr("binary_output")?;
        kernel(move |ctx| ragged_bincount(ctx, is_binary))
    }),
];

fn histogram(ctx: &mut Ctx<'_>, dtype: DType) -> Result<()> {
    let mut counts = counters(ctx, scalar_size(ctx.input(2), "nbins")?)?;
    ensure!(!counts.is_empty(), "nbins must be positive, but is 0");
    let (values, range) = (ctx.input(0), ctx.input(1));
    ensure!(**range.shape() == [2], "value_range must be a vector of two, but is {range}");
    by_type!(values.dtype(), [f32, f64, i32, i64], T => {
        count_in_range::<T>(values.values()?, range.values()?, &mut counts)
    })?;
    ctx.output(vector_of(ctx, dtype, &counts)?)
}

fn count_in_range<T: AsPrimitive<f64>>(
    values: &[T],
    range: &[T],
    counts: &mut [i64],
) -> Result<()> {
    let (low, high, bins) = (range[0].as_(), range[1].as_(), counts.len());
    ensure!(low < high, "value_range must rise, but is [{low}, {high}]");
    let step = high / bins as f64 - low / bins as f64;
    for (at, value) in values.iter().map(|value| value.as_()).enumerate() {
        ensure!(!value.is_nan(), "NaN has no bin, but element {at} is NaN");
        counts[(((value - low) / step) as usize).min(bins - 1)] += 1;
    }
    Ok(())
}

fn sparse_bincount(ctx: &mut Ctx<'_>, is_binary: bool) -> Result<()> {
    let input = Sparse::read(ctx, [0, 1, 2])?;
    input.check_bounds()?;
    let counts = match *input.shape {
        [] => bail!("the input must be a vector or a matrix, but is a scalar"),
        [_] => bincount(ctx, &[], &mut std::iter::repeat(0), is_binary),
        [rows, ..] => {
            let mut row_ids = input.entries().map(|index| index[0] as usize);
            bincount(ctx, &[rows as usize], &mut row_ids, is_binary)
        }
    }?;
    ctx.output(counts)
}

fn ragged_bincount(ctx: &mut Ctx<'_>, is_binary: bool) -> Result<()> {
    let splits = Splits::read(ctx, 0)?;
    splits.check_covers(ctx.input(1).len())?;
    let counts = bincount(ctx, &[splits.row_count()], &mut splits.row_ids(), is_binary)?;
    ctx.output(counts)
}

/// Counts the second input, each value in its row. The last two inputs are the size and weights.
fn bincount(
    ctx: &Ctx<'_>,
    rows: &[usize],
    row_ids: &mut dyn Iterator<Item = usize>,
    is_binary: bool,
) -> Result<Tensor> {
    let (values, weights) = (ctx.input(1), ctx.input(ctx.input_count() - 1));
    let size = scalar_size(ctx.input(ctx.input_count() - 2), "size")?;
    ensure!(
        weights.is_empty() || weights.shape() == values.shape(),
        "the weights must be empty or have the shape of {values}, but are {weights}"
    );
    let values = indices(values, ctx.purse())?;
    let mut counts =
        ctx.zeros(weights.dtype(), rows.iter().copied().chain([size]).collect::<Shape>())?;
    let bins = Rows::from_fn(ctx, values.len(), counts.len(), |at| {
        let value = values[at];
        ensure!(value >= 0, "only values from zero up have a bin, but element {at} is {value}");
        Ok(row_ids
            .next()
            .filter(|_| (value as usize) < size)
            .map(|row| row * size + value as usize))
    })?;
    let one = converted(ctx, Tensor::scalar(1), weights.dtype())?;
    let weights = if is_binary || weights.is_empty() { &one } else { weights };
    let how = if is_binary { Combine::Assign } else { Combine::Add };
    scatter_rows(ctx, &mut counts, &bins, weights, how)?;
    Ok(counts)
}
