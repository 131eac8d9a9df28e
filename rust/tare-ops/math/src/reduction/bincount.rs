//! Counting how often each integer occurs. Those beyond the last bin are left out.

use tare_ops_kit::*;

use crate::Number;
use crate::elementwise::for_types;

const T: Attr = Attr::dtype("T", INDICES.with(DType::F32).with(DType::F64));

pub const OPS: &[OpDef] = &[
    OpDef::new("Bincount(arr: int32, size: int32, weights: T) -> (bins: T)")
        .attrs(&[T])
        .java("math.Bincount")
        .doc("Counts each integer below `size`, or adds up its weights if there are any.")
        .shape(|op| op.output([static_size(op)?]))
        .run(|ctx| count(ctx, None, false)),
    OpDef::new("DenseBincount(input: Tidx, size: Tidx, weights: T) -> (output: T)")
        .attrs(&[Attr::dtype("Tidx", INDICES), T, Attr::bool("binary_output").or_bool(false)])
        .java("math.DenseBincount")
        .doc("Counts or weighs each integer below `size`, in a vector or in each row of a matrix.")
        .shape(dense_shape)
        .kernel(|node| {
            let is_binary = node.attr("binary_output")?;
            kernel(move |ctx| match **ctx.input(0).shape() {
                [] | [_] => count(ctx, None, is_binary),
                [rows, _] => count(ctx, Some(rows), is_binary),
                _ => bail!("the input must be a vector or a matrix, but got {}", ctx.input(0)),
            })
        }),
];

/// Counts all the values together, or those of each of the `rows` apart.
fn count(ctx: &mut Ctx<'_>, rows: Option<usize>, is_binary: bool) -> Result<()> {
    let (values, size, weights) = (ctx.input(0), ctx.input(1), ctx.input(2));
    ensure!(size.rank() == 0, "the size must be a scalar, but got {size}");
    let size = bin_count(int(size)?)?;
    ensure!(
        weights.is_empty() || weights.shape() == values.shape(),
        "the weights must be empty or have the shape of {values}, but got {weights}"
    );
    let values = indices(values, ctx.purse())?;
    if let Some(at) = values.iter().position(|&value| value < 0) {
        bail!("only values from zero up have a bin, but element {at} is {}", values[at]);
    }
    let mut bins = ctx.zeros(weights.dtype(), rows.into_iter().chain([size]).collect::<Shape>())?;
    if !values.is_empty() {
        let columns = values.len() / rows.unwrap_or(1);
        Tally { values: &values, columns, size, is_binary }.fill(&mut bins, weights)?;
    }
    ctx.output(bins)
}

struct Tally<'a> {
    values: &'a [i64],
    columns: usize,
    size: usize,
    is_binary: bool,
}

impl Tally<'_> {
    fn fill(&self, bins: &mut Tensor, weights: &Tensor) -> Result<()> {
        for_types!(weights.dtype(), floats i32 i64 => self.fill_as::<T>(bins, weights))
    }

    fn fill_as<T: Number>(&self, bins: &mut Tensor, weights: &Tensor) -> Result<()> {
        let (bins, weights) = (bins.values_mut::<T>()?, weights.values::<T>()?);
        for (at, &value) in self.values.iter().enumerate() {
            if let Some(bin) =
                bins[at / self.columns * self.size..][..self.size].get_mut(value as usize)
            {
                let weight = weights.get(at).copied().unwrap_or(T::ONE);
                *bin = if self.is_binary { T::ONE } else { bin.plus(weight) };
            }
        }
        Ok(())
    }
}

fn bin_count(size: i64) -> Result<usize> {
    usize::try_from(size).map_err(|_| error!("the size can't be negative, but is {size}"))
}

fn static_size(op: &Inference<'_>) -> Result<Dim> {
    op.input(1).with_rank::<0>()?;
    op.int(1).map(bin_count).transpose()
}

fn dense_shape(op: &mut Inference<'_>) -> Result<()> {
    match (op.input(0).dims(), static_size(op)?) {
        (Some([_, _, _, ..]), _) => bail!("shape {} must have rank 2 or less", op.input(0)),
        (None, _) => op.output(StaticShape::UNKNOWN),
        (Some([_, _]), None) => op.output([None, None]),
        (Some(&[rows, _]), size) => op.output([rows, size]),
        (_, size) => op.output([size]),
    }
}
