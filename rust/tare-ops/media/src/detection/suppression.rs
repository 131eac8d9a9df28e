//! Non-max suppression of one list of boxes. Each version adds inputs or outputs to the last.

use tare_ops_kit::*;

use super::greedy::Rule;
use crate::inputs::{require_scalars, scalar};
use crate::sample::HALF_OR_FLOAT;

const THRESHOLD: Attr = Attr::dtype("T_threshold", HALF_OR_FLOAT.types).or_type(DType::F32);
const PAD: Attr = Attr::bool("pad_to_max_output_size").or_bool(false);

pub const OPS: &[OpDef] = &[
    suppression(
        "NonMaxSuppressionV2(boxes: T, scores: T, max_output_size: int32, \
         iou_threshold: T_threshold) -> (selected_indices: int32)",
    )
    .doc("Chooses boxes by score, skipping those that overlap a chosen one too much."),
    suppression(
        "NonMaxSuppressionV3(boxes: T, scores: T, max_output_size: int32, \
         iou_threshold: T_threshold, score_threshold: T_threshold) -> (selected_indices: int32)",
    )
    .doc("Chooses boxes above a score, skipping those that overlap a chosen one too much."),
    suppression(
        "NonMaxSuppressionV4(boxes: T, scores: T, max_output_size: int32, \
         iou_threshold: T_threshold, score_threshold: T_threshold) \
         -> (selected_indices: int32, valid_outputs: int32)",
    )
    .attrs(&[HALF_OR_FLOAT, THRESHOLD, PAD])
    .doc("Chooses boxes as `NonMaxSuppressionV3` does, and can pad the list."),
    suppression(
        "NonMaxSuppressionV5(boxes: T, scores: T, max_output_size: int32, iou_threshold: T, \
         score_threshold: T, soft_nms_sigma: T) \
         -> (selected_indices: int32, selected_scores: T, valid_outputs: int32)",
    )
    .attrs(&[HALF_OR_FLOAT, PAD])
    .java("image.NonMaxSuppression")
    .doc("Chooses boxes by score, skipping or marking down those that overlap a chosen one."),
];

const fn suppression(signature: &'static str) -> OpDef {
    OpDef::new(signature).attrs(&[HALF_OR_FLOAT, THRESHOLD]).shape(chosen_shapes).kernel(|node| {
        let padded = is_padded(node);
        kernel(move |ctx| suppress(ctx, padded))
    })
}

fn is_padded(node: &Node) -> bool {
    matches!(node.attr(PAD.name), Ok(true))
}

fn chosen_shapes(op: &mut Inference<'_>) -> Result<()> {
    let [count] = op.input(1).with_rank()?;
    op.input(0).merge(&[count, Some(4)].into())?;
    require_scalars(op, 2..op.input_count())?;
    let len = op.int(2).filter(|_| is_padded(op.node)).map(most_boxes).transpose()?;
    op.output([len])?;
    if op.output_count() == 3 {
        op.output([len])?;
    }
    if op.output_count() > 1 { op.output([]) } else { Ok(()) }
}

fn most_boxes(most: i64) -> Result<usize> {
    usize::try_from(most).map_err(|_| error!("max_output_size is {most}, but can't be negative"))
}

fn read_rule(ctx: &Ctx<'_>) -> Result<Rule> {
    let round: fn(f32) -> f32 = match ctx.input(1).dtype() {
        DType::F16 => |score| f16::from_f32(score).to_f32(),
        _ => |score| score,
    };
    let optional = |input, what, default| match input < ctx.input_count() {
        true => scalar(&widened(ctx.input(input).clone(), ctx.purse())?, what).map(round),
        false => Ok(default),
    };
    let most = most_boxes(scalar::<i32>(ctx.input(2), "max_output_size")?.into())?;
    let overlap = optional(3, "iou_threshold", 0.0)?;
    let score = optional(4, "score_threshold", f32::MIN)?;
    let sigma = optional(5, "soft_nms_sigma", 0.0)?;
    ensure!(sigma >= 0.0, "soft_nms_sigma is {sigma}, but can't be negative");
    Ok(Rule { sigma, round, ..Rule::hard(most, overlap, score)? })
}

fn suppress(ctx: &mut Ctx<'_>, padded: bool) -> Result<()> {
    let (boxes, scores, purse) = (ctx.input(0), ctx.input(1), ctx.purse());
    ensure!(
        scores.rank() == 1 && boxes.shape()[..] == [scores.len(), 4],
        "the boxes must have shape [n,4] and the scores [n], but they are {boxes} and {scores}"
    );
    let (rule, dtype) = (read_rule(ctx)?, scores.dtype());
    let (boxes, scores) = (widened(boxes.clone(), purse)?, widened(scores.clone(), purse)?);
    let corners = boxes.values::<f32>()?.as_chunks().0;
    let chosen = rule.choose(ctx, scores.values()?.iter().copied(), &|index| corners[index])?;

    let len = if padded { rule.most } else { chosen.len() };
    let indices = chosen.iter().map(|chosen| chosen.index as i64).chain(std::iter::repeat(0));
    ctx.output(tensor_of_ints(DType::I32, [len], indices, purse)?)?;
    if ctx.output_count() == 3 {
        let mut scores = ctx.zeros(DType::F32, [len])?;
        let places = scores.values_mut::<f32>()?.iter_mut();
        places.zip(chosen.iter()).for_each(|(score, chosen)| *score = chosen.score);
        ctx.output(narrowed(scores, dtype, purse)?)?;
    }
    if ctx.output_count() > 1 { ctx.output(Tensor::scalar(chosen.len() as i32)) } else { Ok(()) }
}
