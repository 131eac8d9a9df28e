"""Choosing among boxes, and drawing them."""

import itertools

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import array


def suppression(cases: Cases) -> None:
    for dtype, (most, overlap) in itertools.product((tf.float32, tf.float16), ((5, 0.3), (30, 0.1), (0, 1.0))):
        boxes, scores = cases.random(dtype, [20, 4], 0, 1), np.round(cases.random(dtype, [20], -1, 1), 1)
        overlap_, least = array(overlap, dtype), array(-0.5, dtype)
        cases.op("NonMaxSuppressionV2", boxes, scores, most, overlap_)
        cases.op("NonMaxSuppressionV3", boxes, scores, most, overlap_, least)
        for pad in (False, True):
            cases.op("NonMaxSuppressionV4", boxes, scores, Const(most), overlap_, least, pad_to_max_output_size=pad)
            for sigma in (0.0, 0.25):
                inputs = (boxes, scores, Const(most), overlap_, least, sigma)
                cases.op("NonMaxSuppressionV5", *inputs, pad_to_max_output_size=pad)
    boxes, scores = cases.random(tf.float32, [4, 4], 0, 1), array([np.nan, np.inf, -np.inf, 0.5])
    for version, more in enumerate(([], [0.0], [0.0], [0.0, 0.0]), start=2):
        op = f"NonMaxSuppressionV{version}"
        cases.op(op, boxes, scores, 4, 0.9, *more)
        cases.op(op, boxes[:0], scores[:0], 4, 0.5, *more)
        cases.error(op, boxes[:, :3], scores, 4, 0.5, *more)
        cases.error(op, boxes, scores[:3], 4, 0.5, *more)
        cases.error(op, boxes, scores, [4], 0.5, *more)
        cases.error(op, boxes, scores, -1, 0.5, *more)
        cases.error(op, boxes, scores, 4, 1.5, *more)
    cases.error("NonMaxSuppressionV5", boxes, scores, 4, 0.5, 0.0, -1.0)


def overlaps_round_to_half(cases: Cases) -> None:
    boxes, scores = np.round(cases.random(tf.float16, [200, 4], 0, 1), 1), cases.random(tf.float16, [200], 0, 1)
    for overlap, sigma in ((0.5, 0.0), (0.25, 0.0), (0.5, 0.5)):
        cases.op("NonMaxSuppressionV5", boxes, scores, 60, overlap, 0.1, sigma)


def suppression_by_class(cases: Cases) -> None:
    op, scores = "CombinedNonMaxSuppression", array(cases.rng.random([2, 8, 3]), tf.float32)
    for variants, flag, (most, total) in itertools.product((1, 3), (False, True), ((2, 9), (5, 4))):
        boxes = cases.random(tf.float32, [2, 8, variants, 4], -0.2, 1.2)
        cases.op(op, boxes, scores, Const(most), Const(total), 0.3, 0.2, pad_per_class=flag, clip_boxes=flag)
    cases.op(op, boxes, scores, 2, 3, 0.3, 2.0)
    cases.op(op, boxes[:, :0], scores[:, :0], 2, 3, 0.3, 0.0)
    cases.error(op, boxes[:, :, :2], scores, 2, 3, 0.3, 0.0)
    cases.error(op, boxes, scores[:1], 2, 3, 0.3, 0.0)
    cases.error(op, boxes, scores, 0, 3, 0.3, 0.0)
    cases.error(op, boxes, scores, 2, 0, 0.3, 0.0)
    cases.error(op, boxes, scores, 2, 3, -0.3, 0.0)


def drawing(cases: Cases) -> None:
    colours = cases.random(tf.float32, [3, 4], 0, 1)
    for dtype, channels in itertools.product((tf.float32, tf.float16), (1, 3, 4)):
        images = array(np.full([2, 12, 15, channels], 0.25), dtype)
        boxes = np.sort(cases.random(tf.float32, [2, 12, 2, 2], -0.3, 1.3), axis=2).reshape([2, 12, 4])
        boxes[0, -1] = [0.8, 0.1, 0.2, 0.9]
        cases.op("DrawBoundingBoxes", images, boxes, exact=True)
        cases.op("DrawBoundingBoxesV2", images, boxes, colours, exact=True)
    cases.op("DrawBoundingBoxesV2", images, boxes, colours[:0], exact=True)
    cases.op("DrawBoundingBoxes", images, boxes[:, :0], exact=True)
    cases.error("DrawBoundingBoxes", images[..., :2], boxes)
    cases.error("DrawBoundingBoxes", images, boxes[0])
    cases.error("DrawBoundingBoxesV2", images, boxes, colours[:, :3])
