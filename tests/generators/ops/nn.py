"""Matrix products, convolution, pooling, normalisation and softmax."""

from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import COMPLEX, FLOATS, INDICES, NUMBERS, Array, array, special

_FLIPS = ((False, False), (False, True), (True, False), (True, True))
_ONES = [1, 1, 1, 1]


def _floats(cases: Cases, *shape: int) -> Array:
    return cases.random(tf.float32, shape, -1, 1)


def _matrices(cases: Cases, dtype: tf.DType, batch: list[int], rows: int, columns: int, flip: bool) -> Array:
    bound = 100 if dtype.is_integer else 1
    return cases.random(dtype, [*batch, columns, rows] if flip else [*batch, rows, columns], -bound, bound)


def products(cases: Cases) -> None:
    def case(dtype: tf.DType, m: int, k: int, n: int, flips: tuple[bool, bool]) -> None:
        a, b = _matrices(cases, dtype, [], m, k, flips[0]), _matrices(cases, dtype, [], k, n, flips[1])
        cases.op("MatMul", a, b, transpose_a=flips[0], transpose_b=flips[1])

    for flips in _FLIPS:
        for m, k, n in ((1, 19, 50), (14, 9, 21), (2, 390, 3), (3, 0, 2), (0, 2, 3)):
            case(tf.float32, m, k, n, flips)
        for dtype in (tf.int32, tf.complex64):
            case(dtype, 3, 4, 5, flips)
        case(tf.float64, 70, 2, 3, flips)
    for index, dtype in enumerate((*FLOATS, *COMPLEX, *INDICES)):
        case(dtype, 2, 3, 4, _FLIPS[index % 4])
    for left, right in (((2, 3), (2, 3)), ((3,), (3, 2)), ((2, 2, 3), (2, 3, 2))):
        cases.error("MatMul", _floats(cases, *left), _floats(cases, *right))


def batched_products(cases: Cases) -> None:
    def case(op: str, types: tuple[tf.DType, tf.DType], batches: Any, flips: tuple[bool, bool], **attrs: Any) -> None:
        x = _matrices(cases, types[0], batches[0], 3, 4, flips[0])
        y = _matrices(cases, types[1], batches[1], 4, 5, flips[1])
        cases.op(op, x, y, adj_x=flips[0], adj_y=flips[1], **attrs)

    for flips in _FLIPS:
        for dtype in (tf.float32, tf.complex128):
            case("BatchMatMul", (dtype, dtype), ([2, 3], [2, 3]), flips)
        for batches in (([2, 1], [3]), ([], [2]), ([2, 2], []), ([3], [1, 1]), ([0], [1])):
            case("BatchMatMulV2", (tf.float32, tf.float32), batches, flips)
    for index, dtype in enumerate((*FLOATS, *COMPLEX, *INDICES, tf.int16)):
        case("BatchMatMulV2", (dtype, dtype), ([2, 1, 2], [3, 1]), _FLIPS[index % 4])
        if dtype != tf.float16:
            case("BatchMatMulV3", (dtype, dtype), ([2], [2]), _FLIPS[index % 4], Tout=dtype)
    case("BatchMatMulV3", (tf.int8, tf.int8), ([2], []), _FLIPS[1], Tout=tf.int32)
    cases.error("BatchMatMul", _floats(cases, 2, 2, 2), _floats(cases, 1, 2, 2))
    for right in ((3, 2, 2), (2, 3, 2), (2,)):
        cases.error("BatchMatMulV2", _floats(cases, 2, 2, 2), _floats(cases, *right))


def biases(cases: Cases) -> None:
    for index, dtype in enumerate(NUMBERS):
        value, bias = cases.random(dtype, [2, 3, 3], -120, 120), cases.random(dtype, [3], -120, 120)
        cases.op("BiasAdd", value, bias, data_format="NCHW" if index % 2 else "NHWC")
    for shape in ((1, 25), (3, 1), (2, 3, 2, 9), (2, 2, 1, 2, 3), (2, 3, 0)):
        cases.op("BiasAdd", _floats(cases, *shape), _floats(cases, shape[-1]), exact=True)
        if len(shape) > 2:
            cases.op("BiasAdd", _floats(cases, *shape), _floats(cases, shape[1]), data_format="NCHW", exact=True)
    for value_shape, bias_shape in (((3,), (3,)), ((2, 3), (2,)), ((2, 3), (1, 3))):
        cases.error("BiasAdd", _floats(cases, *value_shape), _floats(cases, *bias_shape))


def _slides(stride: tuple[int, int]) -> list[dict[str, Any]]:
    strides = [1, *stride, 1]
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}
    return [{"strides": strides} | rest for rest in ({"padding": "SAME"}, {"padding": "VALID"}, explicit)]


def convolutions(cases: Cases) -> None:
    plain = {"strides": _ONES, "padding": "VALID"}
    for attrs in (*_slides((1, 1)), *_slides((2, 3))):
        cases.op("Conv2D", _floats(cases, 2, 5, 6, 3), _floats(cases, 3, 2, 3, 4), **attrs)
        cases.op("Conv2D", _floats(cases, 1, 3, 4, 5), _floats(cases, 1, 1, 5, 18), **attrs)
    for attrs in _slides((1, 1)):
        cases.op("Conv2D", _floats(cases, 1, 6, 7, 2), _floats(cases, 2, 3, 2, 3), dilations=[1, 3, 2, 1], **attrs)
    for dtype in (*FLOATS, tf.int32):
        images = cases.random(dtype, [2, 4, 5, 4], -2, 2)
        # One group, two groups, and one for each channel.
        for inputs in (4, 2, 1) if dtype in (tf.float32, tf.float64) else (4,):
            cases.op("Conv2D", images, cases.random(dtype, [2, 3, inputs, 8], -2, 2), **_slides((2, 1))[0])
    cases.op("Conv2D", _floats(cases, 1, 3, 3, 45), _floats(cases, 3, 3, 45, 2), strides=_ONES, padding="SAME")
    cases.op("Conv2D", _floats(cases, 1, 3, 3, 2), _floats(cases, 2, 2, 2, 0), **plain)
    cases.op("Conv2D", _floats(cases, 0, 3, 3, 2), _floats(cases, 2, 2, 2, 3), **plain)
    cases.op("Conv2D", _floats(cases, 1, 2, 3, 2), _floats(cases, 3, 2, 2, 3), declare="unknown", **plain)
    for taps in ((2, 2, 3, 2), (2, 2, 2, 3), (6, 2, 4, 2), (2, 4, 2)):
        cases.error("Conv2D", _floats(cases, 1, 4, 4, 4), _floats(cases, *taps), **plain)
    cases.error("Conv2D", _floats(cases, 4, 4, 4), _floats(cases, 2, 2, 4, 1), **plain)
    cases.error("Conv2D", _floats(cases, 2, 2, 2, 1), _floats(cases, 1, 1, 1, 1), strides=[2, 1, 1, 1], padding="SAME")


def depthwise_convolutions(cases: Cases) -> None:
    op = "DepthwiseConv2dNative"
    for attrs in (*_slides((1, 1)), *_slides((2, 2))):
        for channels, multiplier in ((11, 1), (2, 3), (1, 2)):
            cases.op(op, _floats(cases, 1, 4, 5, channels), _floats(cases, 3, 2, channels, multiplier), **attrs)
    for dtype in FLOATS:
        images, taps = cases.random(dtype, [2, 4, 4, 3], -1, 1), cases.random(dtype, [2, 2, 3, 2], -1, 1)
        cases.op(op, images, taps, strides=_ONES, padding="SAME")
    cases.op(op, _floats(cases, 0, 3, 3, 2), _floats(cases, 2, 2, 2, 1), strides=_ONES, padding="SAME")
    cases.error(op, _floats(cases, 1, 3, 3, 4), _floats(cases, 2, 2, 2, 1), strides=_ONES, padding="SAME")


def pools(cases: Cases) -> None:
    ksize = [1, 3, 2, 1]
    for attrs in (*_slides((1, 1)), *_slides((2, 3))):
        images = _floats(cases, 2, 4, 5, 9)
        cases.op("MaxPool", images, ksize=ksize, exact=True, **attrs)
        if attrs["padding"] != "EXPLICIT":
            cases.op("AvgPool", images, ksize=ksize, **attrs)
            cases.op("MaxPoolV2", images, Const(ksize), Const(attrs["strides"]), padding=attrs["padding"], exact=True)
    same = _slides((2, 2))[0]
    for dtype in (*FLOATS, *INDICES, tf.int8, tf.int16, tf.uint8, tf.uint16):
        images = cases.random(dtype, [1, 4, 5, 2], -9, 3)
        cases.op("MaxPool", images, ksize=ksize, exact=True, **same)
        cases.op("MaxPoolV2", images, ksize, [1, 1, 2, 1], padding="VALID", exact=True)
        if dtype in FLOATS:
            cases.op("AvgPool", images, ksize=ksize, **same)
    for dtype in (tf.float32, tf.float64):
        odd = array([np.nan, 1, 2, np.nan, -np.inf, -np.inf, np.inf, 0], dtype).reshape(1, 1, 8, 1)
        cases.op("MaxPool", odd, ksize=[1, 1, 2, 1], exact=True, **same)
        across = {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"}
        cases.op("MaxPool", cases.random(dtype, [2, 2, 2, 6]), exact=True, **across)
    for op in ("MaxPool", "AvgPool"):
        cases.op(op, _floats(cases, 0, 4, 4, 2), ksize=ksize, **same)
        cases.op(op, _floats(cases, 1, 2, 2, 2), ksize=[1, 9, 9, 1], **same)
        cases.error(op, _floats(cases, 4, 4, 2), ksize=ksize, **same)
        cases.error(op, _floats(cases, 2, 4, 4, 2), ksize=[2, 1, 1, 1], **same)
        cases.error(op, _floats(cases, 1, 4, 4, 2), ksize=[1, 2, 2, 2], **same)
        cases.error(op, _floats(cases, 1, 2, 2, 2), ksize=[1, 5, 1, 1], strides=_ONES, padding="VALID")
    for sizes, strides in (([1, 2, 1], _ONES), ([1, 0, 1, 1], _ONES)):
        cases.error("MaxPoolV2", _floats(cases, 1, 4, 4, 2), sizes, strides, padding="VALID")


def batch_norms(cases: Cases) -> None:
    def inputs(dtype: tf.DType, shape: list[int], channels: int, statistics: int) -> list[Array]:
        vectors = [_floats(cases, channels), _floats(cases, channels), _floats(cases, statistics)]
        return [cases.random(dtype, shape), *vectors, cases.random(tf.float32, [statistics], 0.25, 2)]

    modes: tuple[dict[str, Any], ...] = ({"is_training": False, "epsilon": 0.01}, {"exponential_avg_factor": 0.25}, {})
    for mode in modes:
        for op, dtype, data_format, shape in (
            ("FusedBatchNorm", tf.float32, "NHWC", [2, 3, 2, 3]),
            ("FusedBatchNorm", tf.float32, "NCHW", [1, 3, 1, 1]),
            ("FusedBatchNormV2", tf.float16, "NHWC", [2, 3, 2, 3]),
            ("FusedBatchNormV3", tf.bfloat16, "NHWC", [2, 2, 2, 3]),
            ("FusedBatchNormV3", tf.float32, "NCHW", [2, 3, 2, 5]),
            ("FusedBatchNormV3", tf.float32, "NDHWC", [2, 1, 2, 2, 3]),
            ("FusedBatchNormV3", tf.float32, "NCDHW", [2, 3, 2, 1, 2]),
        ):
            given = inputs(dtype, shape, 3, 3 if mode else 0)
            cases.op(op, *given, data_format=data_format, fetch=range(3 if "is_training" in mode else 5), **mode)
    cases.op("FusedBatchNormV3", *inputs(tf.float32, [0, 2, 2, 3], 3, 0), fetch=range(3))
    for shape, channels, statistics in (([2, 2, 3], 3, 3), ([1, 2, 2, 3], 2, 3), ([1, 2, 2, 3], 3, 0)):
        cases.error("FusedBatchNormV3", *inputs(tf.float32, shape, channels, statistics), is_training=False)


def softmaxes(cases: Cases) -> None:
    for op in ("Softmax", "LogSoftmax"):
        for dtype in FLOATS:
            cases.op(op, cases.random(dtype, [2, 2, 5]))
        for shape in ([1], [37], [3, 16], [0, 3], [3, 0]):
            cases.op(op, cases.random(tf.float32, shape, 990, 1000))
        for dtype in (tf.float32, tf.float64):
            cases.op(op, np.stack([special(dtype), special(dtype)[::-1]], axis=1))
        cases.error(op, np.float32(1))
