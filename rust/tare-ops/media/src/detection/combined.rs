//! Non-max suppression for each class in each image of a batch.

use tare_ops_kit::*;

use super::greedy::{Chosen, Rule};
use crate::inputs::{dims, require_scalars, scalar};

pub const OPS: &[OpDef] = &[OpDef::new(
    "CombinedNonMaxSuppression(boxes: float32, scores: float32, max_output_size_per_class: int32, \
     max_total_size: int32, iou_threshold: float32, score_threshold: float32) \
     -> (nmsed_boxes: float32, nmsed_scores: float32, nmsed_classes: float32, \
     valid_detections: int32)",
)
.attrs(&[Attr::bool("pad_per_class").or_bool(false), Attr::bool("clip_boxes").or_bool(true)])
.java("image.CombinedNonMaxSuppression")
.doc(
    "Suppresses overlapping boxes in each class, and keeps the best of each image; of equal \
     scores, the lower class and then the earlier box wins.",
)
.shape(detection_shapes)
.kernel(|node| {
    let (pad_per_class, clip) = (node.attr("pad_per_class")?, node.attr("clip_boxes")?);
    kernel(move |ctx| suppress(ctx, pad_per_class, clip))
})];

fn positive(limit: i64, what: &str) -> Result<usize> {
    ensure!(limit > 0, "{what} must be positive, but is {limit}");
    Ok(limit as usize)
}

fn detection_shapes(op: &mut Inference<'_>) -> Result<()> {
    let [batch, count, classes] = op.input(1).with_rank()?;
    let [batch, ..] = op.input(0).merge(&[batch, count, None, Some(4)].into())?.with_rank::<4>()?;
    require_scalars(op, 2..6)?;
    let limit = |input, what| op.int(input).map(|limit| positive(limit, what)).transpose();
    let mut len = limit(3, "max_total_size")?;
    if op.node.attr("pad_per_class")? {
        let per_class = limit(2, "max_output_size_per_class")?.zip(classes);
        len =
            len.zip(per_class).map(|(len, (most, classes))| len.min(most.saturating_mul(classes)));
    }
    op.output([batch, len, Some(4)])?;
    op.output([batch, len])?;
    op.output([batch, len])?;
    op.output([batch])
}

fn suppress(ctx: &mut Ctx<'_>, pad_per_class: bool, clip: bool) -> Result<()> {
    let (boxes, scores) = (ctx.input(0), ctx.input(1));
    let [batch, count, classes] = dims(scores, "the scores")?;
    let [.., variants, _] = dims::<4>(boxes, "the boxes")?;
    ensure!(
        boxes.shape()[..] == [batch, count, variants, 4] && [1, classes].contains(&variants),
        "scores {scores} need boxes of shape [{batch},{count},1 or {classes},4], but got {boxes}"
    );
    let limit = |input, what| positive(scalar::<i32>(ctx.input(input), what)?.into(), what);
    let (most, total) = (limit(2, "max_output_size_per_class")?, limit(3, "max_total_size")?);
    let overlap = scalar(ctx.input(4), "iou_threshold")?;
    // No class can place more than the total.
    let rule = Rule::hard(most.min(total), overlap, scalar(ctx.input(5), "score_threshold")?)?;
    let len = if pad_per_class { total.min(most.saturating_mul(classes)) } else { total };

    let mut best_boxes = ctx.zeros(DType::F32, [batch, len, 4])?;
    let mut best_scores = ctx.zeros(DType::F32, [batch, len])?;
    let mut best_classes = ctx.zeros(DType::F32, [batch, len])?;
    let mut counts = ctx.zeros(DType::I32, [batch])?;
    let (boxes, scores) = (boxes.values::<f32>()?.as_chunks().0, scores.values::<f32>()?);
    let mut found = ChargedVec::<(usize, Chosen)>::new(ctx.purse(), "chosen boxes");
    for image in 0..if scores.is_empty() { 0 } else { batch } {
        found.truncate(0);
        let first = image * count;
        for class in 0..classes {
            let scores = (first..first + count).map(|index| scores[index * classes + class]);
            let corners = |index| boxes[(first + index) * variants + class % variants];
            let chosen = rule.choose(ctx, scores, &corners)?;
            chosen.iter().try_for_each(|&chosen| found.push((class, chosen)))?;
        }
        found.sort_unstable_by(|(a_class, a), (b_class, b)| {
            b.score.total_cmp(&a.score).then((a_class, a.index).cmp(&(b_class, b.index)))
        });
        found.truncate(len);
        counts.values_mut()?[image] = found.len() as i32;
        for (place, &(class, Chosen { score, corners, .. })) in (image * len..).zip(found.iter()) {
            let corners = if clip { corners.map(|edge| edge.clamp(0.0, 1.0)) } else { corners };
            best_boxes.values_mut()?[place * 4..][..4].copy_from_slice(&corners);
            best_scores.values_mut()?[place] = score;
            best_classes.values_mut()?[place] = class as f32;
        }
    }
    [best_boxes, best_scores, best_classes, counts].into_iter().try_for_each(|out| ctx.output(out))
}
