"""Resizing, cropping, transforming and recolouring images."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import FLOATS, array

_GRIDS: tuple[dict[str, Any], ...] = ({}, {"align_corners": True}, {"half_pixel_centers": True})
_SIZES = ([7, 9], [2, 3], [1, 1], [4, 5])
_KERNELS = ("lanczos1", "lanczos3", "Lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")


def resizing(cases: Cases) -> None:
    image = cases.random(tf.float32, [2, 4, 5, 2])
    for op in ("ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor", "ResizeArea"):
        for grid, size in itertools.product(_GRIDS[:2] if op == "ResizeArea" else _GRIDS, _SIZES):
            cases.op(op, image, Const(size), **grid)
        for dtype in cpu_types(op):
            cases.op(op, cases.random(dtype, [1, 3, 2, 3], 0, 100), [4, 3])
        cases.op(op, image[:0], [2, 2])
        cases.op(op, image[:, :1, :1], [2, 3], align_corners=True)
        for bad in (image[0], image[:, :0], image[..., :0]):
            cases.error(op, bad, [2, 2])
        for size in ([0, 2], [2, -1], [2, 2, 2]):
            cases.error(op, image, size)
    cases.error("ResizeBilinear", image, [2, 2], align_corners=True, half_pixel_centers=True)


def resizing_gradients(cases: Cases) -> None:
    grads = cases.random(tf.float32, [2, 4, 5, 2])
    for (grid, size), dtype in zip(itertools.product(_GRIDS, _SIZES), itertools.cycle(FLOATS)):
        cases.op("ResizeBilinearGrad", grads, array(np.zeros([2, *size, 2]), dtype), **grid)
        cases.op("ResizeNearestNeighborGrad", grads, Const(size), **grid)
    for dtype in cpu_types("ResizeNearestNeighborGrad"):
        cases.op("ResizeNearestNeighborGrad", cases.random(dtype, [1, 4, 4, 1], 0, 100), [2, 2])
    cases.op("ResizeBilinearGrad", grads[:0], grads[:0])
    cases.op("ResizeNearestNeighborGrad", grads[:0], [2, 2])
    cases.error("ResizeBilinearGrad", grads[0], grads)
    cases.error("ResizeBilinearGrad", grads, grads[0])
    cases.error("ResizeNearestNeighborGrad", grads, [0, 2])


def scaling(cases: Cases) -> None:
    image = cases.random(tf.float32, [2, 6, 5, 2])
    for kernel, antialias in itertools.product(_KERNELS, (True, False)):
        options = {"kernel_type": kernel, "antialias": antialias}
        cases.op("ScaleAndTranslate", image, Const([4, 8]), [0.5, 1.7], [0.25, -1.5], **options)
    for dtype in cpu_types("ScaleAndTranslate"):
        cases.op("ScaleAndTranslate", cases.random(dtype, [1, 3, 3, 1], 0, 100), [4, 2], [1.3, 0.7], [0.0, 0.0])
    cases.op("ScaleAndTranslate", image[:0], [2, 2], [1.0, 1.0], [0.0, 0.0])
    cases.error("ScaleAndTranslate", image, [2, 2], [0.0, 1.0], [0.0, 0.0])
    cases.error("ScaleAndTranslate", image, [2, 0], [1.0, 1.0], [0.0, 0.0])
    cases.error("ScaleAndTranslate", image, [2, 2], [1.0, 1.0], [0.0, 0.0], kernel_type="sinc")


def cropping(cases: Cases) -> None:
    image = cases.random(tf.float32, [2, 5, 6, 2])
    boxes = array([[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 1.4, 1.1]], tf.float32)
    for method, size in itertools.product(("bilinear", "nearest"), ([3, 4], [1, 1], [7, 2])):
        cases.op("CropAndResize", image, boxes, [1, 0, 1], Const(size), method=method, extrapolation_value=9.0)
    for dtype in cpu_types("CropAndResize"):
        if dtype != tf.bfloat16:
            cases.op("CropAndResize", cases.random(dtype, [1, 3, 3, 1], 0, 100), boxes, [0, 0, 0], [2, 2])
    cases.op("CropAndResize", image, boxes[:0], array([], tf.int32), [2, 2])
    cases.error("CropAndResize", image, boxes, [0, 2, 0], [2, 2])
    cases.error("CropAndResize", image, boxes, [0, 1], [2, 2])
    cases.error("CropAndResize", image, boxes, [0, 1, 0], [0, 2])
    cases.error("CropAndResize", image, boxes + np.float32(np.inf), [0, 1, 0], [2, 2])


def projecting(cases: Cases) -> None:
    op, image = "ImageProjectiveTransformV3", cases.random(tf.float32, [2, 4, 5, 2])
    transforms = array([[3.1, -1.6, -9.3, 0.6, 2.8, -7.1, 0, 0], [1, 0.2, 0.5, 0, 1, -1, -0.25, 0]], tf.float32)
    for interpolation, mode in itertools.product(("NEAREST", "BILINEAR"), ("CONSTANT", "NEAREST", "REFLECT", "WRAP")):
        options = {"interpolation": interpolation, "fill_mode": mode}
        cases.op(op, image, transforms, Const([7, 9]), 7.0, **options)
        cases.op(op, image[:, :1], transforms[:1], [2, 3], 7.0, **options)
    for dtype in (*FLOATS, tf.uint8, tf.int32, tf.int64):
        cases.op(op, cases.random(dtype, [1, 3, 3, 1], 0, 100), transforms[1:], [3, 3], 2.5, interpolation="BILINEAR")
    cases.op(op, image[:0], transforms[:1], [2, 2], 0.0, interpolation="NEAREST")
    cases.error(op, image, transforms[:, :7], [2, 2], 0.0, interpolation="NEAREST")
    cases.error(op, image, transforms, [2, 0], 0.0, interpolation="NEAREST")
    cases.error(op, image, transforms, [2, 2], [0.0], interpolation="NEAREST")


def colours(cases: Cases) -> None:
    edges = array([[[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1], [-1, -2, -0.5], [200, 3, 90]]], tf.float32)
    for op in ("RGBToHSV", "HSVToRGB"):
        for dtype in FLOATS:
            cases.op(op, cases.random(dtype, [8, 3], 0.1, 1))
        cases.op(op, edges)
        cases.op(op, edges[:0])
        cases.error(op, edges[..., :2])
        cases.error(op, 1.0)
    for op in ("AdjustContrastv2", "AdjustHue", "AdjustSaturation"):
        for amount in (0.0, 0.3, -0.6, 2.2):
            cases.op(op, cases.random(tf.float32, [2, 3, 2, 3], 0, 1), amount)
        cases.op(op, edges, 0.4)
        cases.op(op, edges[:0], 0.4)
        cases.error(op, edges[0], 0.4)
        cases.error(op, edges, [0.4])
    cases.error("AdjustHue", edges[..., :2], 0.4)
