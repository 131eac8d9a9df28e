//! Reading the likeliest class at each step, without the blanks.

use tare_ops_kit::*;

use crate::number::Real;

pub const T: Attr = Attr::dtype("T", Types::of(&[DType::F32, DType::F64])).or_type(DType::F32);

pub const OPS: &[OpDef] = &[OpDef::new(
    "CTCGreedyDecoder(inputs: T, sequence_length: int32) -> (decoded_indices: int64, \
     decoded_values: int64, decoded_shape: int64, log_probability: T)",
)
.attrs(&[Attr::bool("merge_repeated").or_bool(false), Attr::int("blank_index").or_int(-1), T])
.java("nn.CtcGreedyDecoder")
.doc("Gives each sequence's likeliest classes as a sparse tensor, and the negated sum of their logits.")
.shape(|op| {
    let ([_, batch, _], [lengths]) = (op.input(0).with_rank()?, op.input(1).with_rank()?);
    op.output([None, Some(2)])?;
    op.output([None])?;
    op.output([Some(2)])?;
    op.output([StaticShape::merge_dims(batch, lengths)?, Some(1)])
})
.kernel(|node| {
    let (merges, blank) = (node.attr("merge_repeated")?, node.attr("blank_index")?);
    kernel(move |ctx| decode(ctx, merges, blank)?.into_iter().try_for_each(|out| ctx.output(out)))
})];

/// The steps, batch and classes of the logits, and the length of each sequence. Lengths that don't
/// fit the logits fail with `code`.
pub fn sequences(ctx: &Ctx<'_>, lengths: &Tensor, code: Code) -> Result<([usize; 3], Buffer<i64>)> {
    let logits = ctx.input(0);
    let [steps @ (1..), batch @ (1..), classes @ (1..)] = **logits.shape() else {
        bail!("inputs must have shape [steps, batch, classes] and not be empty, but is {logits}");
    };
    ensure!(lengths.rank() == 1, "sequence_length must be a vector, but is {lengths}");
    let lengths = indices(lengths, ctx.purse())?;
    if lengths.len() != batch {
        let message =
            format!("there are {} lengths for the {batch} sequences of {logits}", lengths.len());
        return Err(Error::new(code, message));
    }
    if let Some(at) = lengths.iter().position(|&length| length > steps as i64) {
        let message =
            format!("sequence {at} has length {}, but there are {steps} steps", lengths[at]);
        return Err(Error::new(code, message));
    }
    Ok(([steps, batch, classes], lengths))
}

fn decode(ctx: &Ctx<'_>, merges: bool, blank: i64) -> Result<[Tensor; 4]> {
    let (logits, purse) = (ctx.input(0), ctx.purse());
    let ([_, batch, classes], lengths) = sequences(ctx, ctx.input(1), Code::FailedPrecondition)?;
    let blank = axis_index(blank, classes)
        .map_err(|_| error!("blank_index {blank} is not in [-{classes}, {classes})"))?;
    let mut costs = ctx.zeros(logits.dtype(), [batch, 1])?;
    // The sequence, position and class of each label.
    let mut labels = ChargedVec::<[usize; 3]>::new(purse, "decoded labels");
    for (sequence, &length) in lengths.iter().enumerate() {
        let (start, mut previous) = (labels.len(), None);
        for step in 0..length.max(0) as usize {
            let row = (step * batch + sequence) * classes;
            let class = by_type!(logits.dtype(), [f32, f64], N => {
                Ok(pick::<N>(&logits.values()?[row..][..classes], &mut costs.values_mut()?[sequence]))
            })?;
            if class != blank && !(merges && previous == Some(class)) {
                labels.push([sequence, labels.len() - start, class])?;
            }
            previous = Some(class);
        }
    }
    let longest = labels.iter().map(|[_, position, _]| position + 1).max().unwrap_or(0);
    let places =
        labels.iter().flat_map(|&[sequence, position, _]| [sequence as i64, position as i64]);
    Ok([
        tensor_of_ints(DType::I64, [labels.len(), 2], places, purse)?,
        tensor_of_ints(
            DType::I64,
            [labels.len()],
            labels.iter().map(|label| label[2] as i64),
            purse,
        )?,
        ctx.tensor([2], &[batch as i64, longest as i64])?,
        costs,
    ])
}

/// The first class with the largest logit, which is taken off `cost`.
fn pick<N: Real>(logits: &[N], cost: &mut N) -> usize {
    let larger =
        |best: usize, class: usize| if logits[class] > logits[best] { class } else { best };
    let best = (1..logits.len()).fold(0, larger);
    *cost = *cost - logits[best];
    best
}
