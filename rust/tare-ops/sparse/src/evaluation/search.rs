//! Where values belong in sorted lists.

use num_traits::AsPrimitive;
use tare_ops_kit::*;

use crate::declare::*;

pub const OPS: &[OpDef] = &[
    OpDef::new("Bucketize(input: T) -> (output: int32)")
        .attrs(&[Attr::dtype("T", WIDE_REALS), Attr::float("boundaries").list()])
        .java("core.Bucketize")
        .doc("Counts, for each element, the boundaries that are not above it.")
        .shape(same_as_input)
        .kernel(|node| {
            let boundaries: Vec<f32> = node.attr("boundaries")?;
            if let Some([a, b]) = boundaries.windows(2).find(|pair| pair[1] < pair[0]) {
                bail!("the boundaries must be sorted, but {b} follows {a}");
            }
            kernel(move |ctx| bucketize(ctx, &boundaries))
        }),
    bound("LowerBound(sorted_inputs: T, values: T) -> (output: out_type)")
        .java("core.LowerBound")
        .doc("Finds the first place at which each value could join its sorted row.")
        .kernel(|node| search(node, Side::Lower)),
    bound("UpperBound(sorted_inputs: T, values: T) -> (output: out_type)")
        .java("core.UpperBound")
        .doc("Finds the last place at which each value could join its sorted row.")
        .kernel(|node| search(node, Side::Upper)),
];

const fn bound(signature: &'static str) -> OpDef {
    const ATTRS: &[Attr] = &[T, index_type("out_type")];
    OpDef::new(signature).attrs(ATTRS).shape(|op| {
        op.input(0).with_rank::<2>()?;
        op.input(1).with_rank::<2>()?;
        op.output(op.input(1))
    })
}

#[derive(Clone, Copy)]
enum Side {
    Lower,
    Upper,
}

/// Probes the same places as C++ does, so that NaN and unsorted lists give TensorFlow's answers.
#[inline]
fn bisect<T: Copy>(list: &[T], is_past: impl Fn(T) -> bool) -> usize {
    let (mut first, mut len) = (0, list.len());
    while len > 0 {
        let half = len / 2;
        (first, len) = if is_past(list[first + half]) {
            (first, half)
        } else {
            (first + half + 1, len - half - 1)
        };
    }
    first
}

fn bucketize(ctx: &mut Ctx<'_>, boundaries: &[f32]) -> Result<()> {
    let input = ctx.input(0);
    let mut output = ctx.unfilled(DType::I32, input.shape())?;
    let buckets = output.values_mut()?;
    match input.dtype() {
        DType::F64 => fill_buckets::<f64, f64>(ctx, boundaries, buckets),
        dtype => {
            by_type!(dtype, [f32, i32, i64], T => fill_buckets::<T, f32>(ctx, boundaries, buckets))
        }
    }?;
    ctx.output(output)
}

fn fill_buckets<T, Compared>(ctx: &Ctx<'_>, boundaries: &[f32], buckets: &mut [i32]) -> Result<()>
where
    T: Element + AsPrimitive<Compared>,
    Compared: From<f32> + PartialOrd + Copy + 'static,
{
    let values = ctx.input(0).values::<T>()?;
    ctx.threads().for_each_chunk(buckets, rows_per_task(4), |start, buckets| {
        for (bucket, value) in buckets.iter_mut().zip(&values[start..]) {
            *bucket = bisect(boundaries, |boundary| value.as_() < boundary.into()) as i32;
        }
    });
    Ok(())
}

fn search(node: &Node, side: Side) -> Result<Box<dyn Kernel>> {
    let out_type = node.attr("out_type")?;
    kernel(move |ctx| {
        let (sorted, values) = (ctx.input(0), ctx.input(1));
        let ([rows, len], [value_rows, count]) =
            (dims(sorted, "sorted_inputs")?, dims(values, "values")?);
        ensure!(rows == value_rows, "{sorted} and the values {values} must have as many rows");
        let mut places = ctx.scratch::<i64>(values.len())?;
        by_type!(values.dtype(), [reals], T => {
            let (sorted, values) = (sorted.values::<T>()?, values.values::<T>()?);
            for (row, places) in places.chunks_mut(count.max(1)).enumerate() {
                side.search(&sorted[row * len..][..len], &values[row * count..], places);
            }
            Ok(())
        })?;
        ctx.output(vector_of(ctx, out_type, &places)?.reshaped([rows, count])?)
    })
}

impl Side {
    fn search<T: Copy + PartialOrd>(self, list: &[T], values: &[T], places: &mut [i64]) {
        for (place, &value) in places.iter_mut().zip(values) {
            *place = bisect(list, |item| match self {
                Self::Lower => !item.lt(&value),
                Self::Upper => value < item,
            }) as i64;
        }
    }
}
