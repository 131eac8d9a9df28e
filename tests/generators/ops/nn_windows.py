"""Windows over volumes, the gradients of convolution and pooling, dilation and patches."""

from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import FLOATS, REALS, Array, array

_POOLED_VOLUMES = (tf.float32, tf.bfloat16)


def _floats(cases: Cases, *shape: int) -> Array:
    return cases.random(tf.float32, shape, -1, 1)


def _slides(*stride: int) -> list[dict[str, Any]]:
    return [{"strides": [1, *stride, 1], "padding": padding} for padding in ("SAME", "VALID")]


def _explicit(*stride: int) -> dict[str, Any]:
    return {"strides": [1, *stride, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}


def _forward(op: str, attrs: dict[str, Any], **inputs: Any) -> Array:
    return np.asarray(getattr(tf.raw_ops, op)(**inputs, **attrs))


def convolutions_of_volumes(cases: Cases) -> None:
    same, valid = _slides(1, 1, 1)
    for attrs in (same, valid, *_slides(2, 1, 3)):
        for window in ((2, 3, 2), (1, 2, 2)):
            cases.op("Conv3D", _floats(cases, 2, 3, 4, 5, 2), _floats(cases, *window, 2, 3), **attrs)
    for dtype in FLOATS:
        x, taps = cases.random(dtype, [1, 3, 2, 3, 2], 0, 1), cases.random(dtype, [2, 2, 2, 2, 2], 0, 1)
        cases.op("Conv3D", x, taps, **same)
    cases.op("Conv3D", _floats(cases, 0, 2, 2, 2, 1), _floats(cases, 2, 2, 2, 1, 2), **same)
    for taps_shape in ((2, 2, 2, 3, 1), (2, 2, 2, 1), (5, 1, 1, 2, 1)):
        cases.error("Conv3D", _floats(cases, 1, 3, 3, 3, 2), _floats(cases, *taps_shape), **valid)
    cases.error("Conv3D", _floats(cases, 3, 3, 3, 2), _floats(cases, 1, 1, 1, 2, 1), **valid)
    across: dict[str, Any] = {"strides": [2, 1, 1, 1, 1], "padding": "SAME"}
    cases.error("Conv3D", _floats(cases, 2, 1, 1, 1, 1), _floats(cases, 1, 1, 1, 1, 1), **across)


def convolution_gradients(cases: Cases) -> None:
    def both(op: str, dtype: tf.DType, x_shape: list[int], w_shape: list[int], attrs: dict[str, Any]) -> None:
        x, w = cases.random(dtype, x_shape, -1, 1), cases.random(dtype, w_shape, -1, 1)
        dy = cases.random(dtype, _forward(op, attrs, input=x, filter=w).shape, -1, 1)
        mark: Any = Const if attrs["padding"] == "SAME" else list
        version = "V2" if op == "Conv3D" else ""
        cases.op(f"{op}BackpropInput{version}", mark(x_shape), w, dy, **attrs)
        cases.op(f"{op}BackpropFilter{version}", x, mark(w_shape), dy, **attrs)

    for attrs in (*_slides(1, 1), *_slides(2, 2), _explicit(2, 2)):
        both("Conv2D", tf.float32, [2, 5, 4, 3], [3, 2, 3, 2], attrs)
        for multiplier in (1, 2):
            both("DepthwiseConv2dNative", tf.float32, [2, 5, 4, 3], [3, 2, 3, multiplier], attrs)
    for attrs in (*_slides(1, 1, 1), *_slides(2, 1, 3)):
        both("Conv3D", tf.float32, [2, 3, 3, 4, 2], [2, 3, 2, 2, 3], attrs)
    for op, flat in (("Conv2D", []), ("DepthwiseConv2dNative", []), ("Conv3D", [2])):
        same = _slides(*[1] * len(flat), 1, 1)[0]
        for dtype in FLOATS[1:]:
            both(op, dtype, [1, *flat, 2, 2, 2], [*flat, 2, 1, 2, 2], same)
        both(op, tf.float32, [0, *flat, 2, 2, 2], [*flat, 2, 1, 2, 2], same)
        x_shape, w_shape, version = [1, *flat, 3, 3, 2], [*flat, 2, 2, 2, 1], "V2" if flat else ""
        x, w = _floats(cases, *x_shape), _floats(cases, *w_shape)
        channels = 2 if op.startswith("Depthwise") else 1
        for dy_shape in ([1, *flat, 2, 3, channels], [2, *flat, 3, 3, channels], [1, *flat, 3, 3, 5], [3, 3]):
            cases.error(f"{op}BackpropInput{version}", x_shape, w, _floats(cases, *dy_shape), **same)
            cases.error(f"{op}BackpropFilter{version}", x, w_shape, _floats(cases, *dy_shape), **same)

    op, same = "Conv2DBackpropInput", _slides(2, 2)[0]
    cases.op(op, [1, 3, 4, 2], cases.random(tf.int32, [2, 2, 2, 3]), cases.random(tf.int32, [1, 2, 2, 3]), **same)
    cases.op(op, Const([3, 4]), _floats(cases, 2, 2, 2, 3), _floats(cases, 2, 2, 2, 3), **same)
    for sizes in ([1, 3, 4], [1, -3, 4, 2]):
        cases.error(op, sizes, _floats(cases, 2, 2, 2, 3), _floats(cases, 1, 2, 2, 3), **same)


def pools_of_volumes(cases: Cases) -> None:
    ksize, (same, valid) = [1, 2, 3, 2, 1], _slides(1, 1, 1)
    for op in ("MaxPool3D", "AvgPool3D"):
        for attrs in (same, valid, *_slides(2, 3, 1)):
            cases.op(op, _floats(cases, 2, 3, 4, 3, 2), ksize=ksize, **attrs)
        for dtype in _POOLED_VOLUMES:
            cases.op(op, cases.random(dtype, [1, 2, 3, 3, 2], 1, 2), ksize=[1, 1, 2, 2, 1], **same)
        cases.op(op, _floats(cases, 0, 3, 3, 3, 2), ksize=ksize, **same)
        cases.error(op, _floats(cases, 3, 3, 3, 2), ksize=ksize, **same)
        cases.error(op, _floats(cases, 1, 1, 1, 1, 2), ksize=ksize, **valid)
        cases.error(op, _floats(cases, 2, 1, 1, 1, 2), ksize=[2, 1, 1, 1, 1], **same)
        cases.error(op, _floats(cases, 2, 1, 1, 1, 2), ksize=[1, 1, 1, 1, 2], **same)


def mean_gradients(cases: Cases) -> None:
    for op, shape, ksize in (("AvgPool", [2, 4, 5, 2], [3, 2]), ("AvgPool3D", [2, 3, 4, 3, 2], [2, 3, 2])):
        name = "value" if op == "AvgPool" else "input"
        slides = (*_slides(*[1] * len(ksize)), *_slides(*[2] * len(ksize)))
        for index, slide in enumerate(slides):
            attrs: dict[str, Any] = slide | {"ksize": [1, *ksize, 1]}
            dy_shape = _forward(op, attrs, **{name: _floats(cases, *shape)}).shape
            cases.op(f"{op}Grad", Const(shape) if index % 2 else shape, _floats(cases, *dy_shape), **attrs)
        for dtype in FLOATS[1:] if op == "AvgPool" else _POOLED_VOLUMES[1:]:
            cases.op(f"{op}Grad", shape, cases.random(dtype, dy_shape, 1, 2), **attrs)
        cases.op(f"{op}Grad", [0, *shape[1:]], _floats(cases, 0, *dy_shape[1:]), **attrs)
        cases.error(f"{op}Grad", shape[1:], _floats(cases, *dy_shape), **attrs)
        cases.error(f"{op}Grad", shape, _floats(cases, *dy_shape[1:]), **attrs)


def maximum_gradients(cases: Cases) -> None:
    def inputs(op: str, dtype: tf.DType, shape: list[int], attrs: dict[str, Any]) -> list[Array]:
        # Few values, so that windows hold ties.
        x = cases.random(tf.int32, shape, 0, 6).astype(np.float32)
        y = _forward(op, attrs, input=x)
        return [array(x, dtype), array(y, dtype), array(cases.random(tf.int32, y.shape, 1, 9), dtype)]

    window: dict[str, Any] = {"ksize": [1, 3, 2, 1]}
    for slide in (*_slides(1, 1), *_slides(2, 3), _explicit(1, 2)):
        given = inputs("MaxPool", tf.float32, [2, 4, 5, 2], window | slide)
        cases.op("MaxPoolGrad", *given, exact=True, **window, **slide)
        if slide["padding"] != "EXPLICIT":
            cases.op("MaxPoolGradV2", *given, window["ksize"], slide["strides"], padding=slide["padding"], exact=True)
    attrs: dict[str, Any] = window | _slides(1, 1)[0]
    for dtype in REALS[1:]:
        cases.op("MaxPoolGrad", *inputs("MaxPool", dtype, [1, 3, 3, 2], attrs), exact=True, **attrs)
    cases.op("MaxPoolGrad", *inputs("MaxPool", tf.float32, [0, 3, 3, 2], attrs), **attrs)
    x, y, dy = inputs("MaxPool", tf.float32, [1, 3, 3, 2], attrs)
    for wrong in ((x[0], y, dy), (x, y[:, 1:], dy), (x, y, dy[:, 1:])):
        cases.error("MaxPoolGrad", *wrong, **attrs)
    for ksize in ([1, 3, 2], [2, 1, 1, 1], [1, 1, 1, 2]):
        cases.error("MaxPoolGradV2", x, y, dy, ksize, [1, 1, 1, 1], padding="SAME")

    for slide in (*_slides(1, 1, 1), *_slides(2, 1, 3)):
        attrs = slide | {"ksize": [1, 2, 3, 2, 1]}
        x, y, dy = inputs("MaxPool3D", tf.float32, [2, 3, 3, 4, 2], attrs)
        cases.op("MaxPool3DGrad", x, y, dy, exact=True, **attrs)
    for wrong in ((x[0], y, dy), (x, y[1:], dy), (x, y, dy[1:])):
        cases.error("MaxPool3DGrad", *wrong, **attrs)


def places_of_maxima(cases: Cases) -> None:
    op, ksize = "MaxPoolWithArgmax", [1, 3, 2, 1]
    for index, attrs in enumerate((*_slides(1, 1), *_slides(2, 3))):
        cases.op(op, _floats(cases, 2, 4, 5, 3), ksize=ksize, include_batch_in_index=index > 1, exact=True, **attrs)
    same = _slides(2, 2)[0]
    for dtype in REALS:
        cases.op(op, cases.random(dtype, [2, 3, 3, 2], 0, 3), ksize=ksize, exact=True, **same)
    odd = array([np.nan, 1, 2, np.nan, -np.inf, -np.inf, np.inf, 0], tf.float32).reshape(1, 1, 8, 1)
    cases.op(op, odd, ksize=[1, 1, 2, 1], exact=True, **same)
    cases.error(op, _floats(cases, 0, 3, 3, 2), ksize=ksize, **same)
    cases.error(op, _floats(cases, 3, 3, 2), ksize=ksize, **same)
    cases.error(op, _floats(cases, 2, 3, 3, 2), ksize=[2, 1, 1, 1], **same)


def dilations_and_patches(cases: Cases) -> None:
    patches = "ExtractImagePatches"
    for slide in (*_slides(1, 1), *_slides(2, 3)):
        for rates in ([1, 1, 1, 1], [1, 2, 3, 1]):
            images = _floats(cases, 2, 5, 5, 2)
            cases.op("Dilation2D", images, _floats(cases, 3, 2, 2), rates=rates, exact=True, **slide)
            cases.op(patches, images, ksizes=[1, 3, 2, 1], rates=rates, exact=True, **slide)
    attrs: dict[str, Any] = _slides(1, 1)[0] | {"rates": [1, 1, 1, 1]}
    window: dict[str, Any] = {"ksizes": [1, 2, 2, 1]}
    for dtype in REALS:
        cases.op("Dilation2D", cases.random(dtype, [1, 3, 3, 2], 0, 9), cases.random(dtype, [2, 2, 2], 0, 9), **attrs)
    for dtype in (tf.uint8, tf.float16, tf.int64, tf.complex128):
        cases.op(patches, cases.random(dtype, [1, 2, 3, 2]), exact=True, **window, **attrs)
    cases.op("Dilation2D", _floats(cases, 0, 3, 3, 2), _floats(cases, 2, 2, 2), **attrs)
    cases.op(patches, _floats(cases, 1, 3, 3, 0), **window, **attrs)
    for images_shape, taps_shape in (((3, 3, 2), (2, 2, 2)), ((1, 3, 3, 2), (2, 2)), ((1, 3, 3, 2), (2, 2, 3))):
        cases.error("Dilation2D", _floats(cases, *images_shape), _floats(cases, *taps_shape), **attrs)
    across: dict[str, Any] = attrs | {"strides": [2, 1, 1, 1]}
    cases.error("Dilation2D", _floats(cases, 2, 3, 3, 2), _floats(cases, 2, 2, 2), **across)
    cases.error(patches, _floats(cases, 2, 3, 3, 2), **window, **across)
    cases.error(patches, _floats(cases, 2, 3, 3, 2), ksizes=[1, 2, 2, 2], **attrs)
    cases.error(patches, _floats(cases, 3, 3, 2), **window, **attrs)
