"""Fused layers, losses, local response normalisation, and the gradients of biases and batch norms."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue

from generators.cases import Cases, placeholder
from generators.values import FLOATS, INDICES, NUMBERS, Array, array

_ACTIVATIONS: tuple[list[str], ...] = ([], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"])


def _floats(cases: Cases, *shape: int) -> Array:
    return cases.random(tf.float32, shape, -1, 1)


def _attr(value: Any) -> Any:
    if isinstance(value, list):
        field = {str: "s", int: "i"}.get(type(value[0]), "type")
        items = [item.encode() if field == "s" else getattr(item, "as_datatype_enum", item) for item in value]
        return AttrValue(list=AttrValue.ListValue(**{field: items}))
    if isinstance(value, tf.DType):
        return AttrValue(type=value.as_datatype_enum)
    field = {str: "s", int: "i", float: "f", bool: "b"}[type(value)]
    return AttrValue(**{field: value.encode() if field == "s" else value})


def _fused(cases: Cases, op: str, inputs: list[Array], fails: bool = False, **attrs: Any) -> None:
    """Python has no functions for these ops, so the node is made by hand."""
    dtype, count = tf.as_dtype(inputs[0].dtype), len(inputs) - 2
    attrs |= {"T": dtype, "num_args": count}
    if op == "_FusedConv2D":
        attrs |= {"TArgs": [dtype] * count, "num_host_args": 0}
    with cases.graph(op) as steps:
        fed = [placeholder(dtype, None if fails else value.shape) for value in inputs]
        graph = tf.compat.v1.get_default_graph()
        node = graph.create_op(op, fed, [dtype], name="op", attrs={k: _attr(v) for k, v in attrs.items()})
        (steps.error if fails else steps.run)(node.outputs, dict(zip(fed, inputs, strict=True)))


def fused_products(cases: Cases) -> None:
    op = "_FusedMatMul"
    for index, activation in enumerate((*_ACTIVATIONS, ["Tanh"], ["Sigmoid"])):
        a, b = cases.random(tf.float32, [5, 5]), _floats(cases, 5, 19)
        flips = {"transpose_a": False, "transpose_b": index % 2 == 1}
        inputs = [a, b.T if flips["transpose_b"] else b, _floats(cases, 19)]
        _fused(cases, op, inputs, fused_ops=["BiasAdd", *activation], leakyrelu_alpha=0.3, **flips)
    _fused(cases, op, [_floats(cases, 0, 2), _floats(cases, 2, 3), _floats(cases, 3)], fused_ops=["BiasAdd"])
    for shapes in (
        [(2, 3), (2, 3), (3,)],
        [(2,), (2, 3), (3,)],
        [(2, 2), (2, 3), (1, 3)],
        [(2, 2), (2, 3), (3,), (3,)],
    ):
        _fused(cases, op, [_floats(cases, *shape) for shape in shapes], fails=True, fused_ops=["BiasAdd"])
    inputs = [_floats(cases, 2, 2), _floats(cases, 2, 3), _floats(cases, 3)]
    _fused(cases, op, inputs, fails=True, fused_ops=["BiasAdd", "Softplus"])


def fused_convolutions(cases: Cases) -> None:
    op = "_FusedConv2D"
    slide: dict[str, Any] = {"strides": [1, 2, 1, 1], "padding": "SAME"}
    for dtype in (tf.float32, tf.float64):
        for activation in _ACTIVATIONS:
            operands = [cases.random(dtype, [1, 3, 4, 2]), cases.random(dtype, [2, 2, 2, 3], -1, 1)]
            vectors = [cases.random(dtype, [3], 0.25, 2) for _ in range(4)]
            _fused(cases, op, [*operands, vectors[0]], fused_ops=["BiasAdd", *activation], **slide)
            _fused(cases, op, operands + vectors, fused_ops=["FusedBatchNorm", *activation], epsilon=0.25, **slide)
    for shapes in ([(1, 3, 3, 2), (2, 2, 3, 3), (3,)], [(1, 3, 3, 2), (2, 2, 2, 3), (3, 1)]):
        _fused(cases, op, [_floats(cases, *shape) for shape in shapes], fails=True, fused_ops=["BiasAdd"], **slide)


def bias_gradients(cases: Cases) -> None:
    for index, dtype in enumerate(NUMBERS):
        cases.op("BiasAddGrad", cases.random(dtype, [2, 3, 2], 1, 120), data_format="NCHW" if index % 2 else "NHWC")
    for shape in ((3, 25), (2, 3, 2, 9), (2, 2, 1, 2, 3), (0, 3), (2, 3, 0)):
        for data_format in ("NHWC", "NCHW") if len(shape) > 2 else ("NHWC",):
            cases.op("BiasAddGrad", _floats(cases, *shape), data_format=data_format)
    cases.error("BiasAddGrad", _floats(cases, 3))


def cross_entropies(cases: Cases) -> None:
    dense, sparse = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"
    for index, dtype in enumerate(FLOATS):
        logits = cases.random(dtype, [3, 5], -2, 2)
        cases.op(dense, logits, array(np.eye(5)[[4, 0, 2]] * 0.875, dtype))
        cases.op(sparse, logits, array([4, 0, 2], INDICES[index % 2]))
    for logits_shape, labels_shape in (((3, 4), (4,)), ((1, 4), (3, 1)), ((0, 4), (0, 4)), ((2, 1), (2, 1))):
        cases.op(dense, _floats(cases, *logits_shape), _floats(cases, *labels_shape), declare="full")
    odd = array([[1000, 0, -1000], [-np.inf, 0, 1], [np.nan, 0, 1], [np.inf, 0, 1]], tf.float32)
    cases.op(dense, odd, array(np.eye(3)[[2, 1, 1, 0]], tf.float32))
    for labels in ([2, 1, 1, 0], [0, 0, 0, 1]):
        cases.op(sparse, odd, labels)
    cases.op(sparse, _floats(cases, 0, 3), array([], tf.int64))
    for shapes in ([(3, 4), (3, 5)], [(4,), (4,)], [(1, 2, 2), (1, 2, 2)]):
        cases.error(dense, *(_floats(cases, *shape) for shape in shapes))
    for shape, wrong in (((2, 3), [0, 3]), ((2, 3), [-1, 0]), ((2, 3), [0]), ((2, 0), [0, 0]), ((2,), [0, 0])):
        cases.error(sparse, _floats(cases, *shape), wrong)


def local_responses(cases: Cases) -> None:
    settings: tuple[dict[str, Any], ...] = (
        {},
        {"depth_radius": 2, "bias": 2.0, "alpha": 0.1, "beta": 0.75},
        {"depth_radius": 0, "beta": 1.0},
        {"depth_radius": 20, "beta": 0.3},
    )
    for attrs in settings:
        for dtype, shape in ((tf.float32, [2, 1, 2, 13]), (tf.float16, [1, 1, 2, 3])):
            x = cases.random(dtype, shape, -1, 1)
            cases.op("LRN", x, **attrs)
            y = array(tf.raw_ops.LRN(input=tf.constant(x), **attrs), dtype)
            atol = 2e-3 if dtype == tf.float16 else None  # TensorFlow rounds each term to half.
            cases.op("LRNGrad", cases.random(dtype, shape, -1, 1), x, y, atol=atol, **attrs)
    empty, x = _floats(cases, 0, 2, 2, 3), _floats(cases, 1, 2, 2, 3)
    cases.op("LRN", empty)
    cases.op("LRNGrad", empty, empty, empty)
    cases.error("LRN", x[0])
    cases.error("LRN", x, depth_radius=-1)
    cases.error("LRNGrad", x[0], x[0], x[0])
    cases.error("LRNGrad", x, x[..., 1:], x)


def batch_norm_gradients(cases: Cases) -> None:
    def inputs(dtype: tf.DType, shape: list[int]) -> list[Array]:
        vectors = [_floats(cases, 3), _floats(cases, 3), cases.random(tf.float32, [3], 0.25, 2), _floats(cases)]
        return [cases.random(dtype, shape, -1, 1), cases.random(dtype, shape, -1, 1), *vectors]

    op = "FusedBatchNormGradV3"
    for is_training in (True, False):
        for dtype, data_format, shape in (
            (tf.float32, "NHWC", [2, 3, 2, 3]),
            (tf.float16, "NHWC", [2, 2, 2, 3]),
            (tf.float32, "NDHWC", [2, 1, 2, 2, 3]),
            (tf.float32, "NHWC", [0, 2, 2, 3]),
            *([(tf.float32, "NCHW", [2, 3, 2, 2]), (tf.float32, "NCDHW", [2, 3, 2, 1, 2])] if is_training else []),
        ):
            cases.op(op, *inputs(dtype, shape), data_format=data_format, is_training=is_training, epsilon=0.01)
    dy, x, scale, *rest = inputs(tf.float32, [2, 2, 2, 3])
    for wrong in ((dy[0], x[0], scale), (dy[1:], x, scale), (dy, x, scale[1:])):
        cases.error(op, *wrong, *rest)
