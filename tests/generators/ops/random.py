"""Seeded random ops, which must follow TensorFlow's Philox stream."""

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const, placeholder
from generators.values import FLOATS, INDICES, array

_SHAPES: tuple[list[int], ...] = ([], [7], [2, 3, 3], [0, 2])
_WORDS = (*INDICES, tf.uint32, tf.uint64)
_KEY = array([2**63 + 5], tf.uint64)
_COUNTER = array([2**64 - 2, 9], tf.uint64)  # carries after two blocks


def stateful(cases: Cases) -> None:
    for op in ("RandomUniform", "RandomStandardNormal", "TruncatedNormal"):
        for dtype in FLOATS:
            with cases.graph(op, exact=op == "RandomUniform") as steps:
                shape = placeholder(tf.int32, [None])
                drawn = getattr(tf.raw_ops, op)(shape=shape, dtype=dtype, seed=-3, seed2=2**40)
                twin = getattr(tf.raw_ops, op)(shape=shape, dtype=dtype, seed=-3, seed2=2**40)
                for dims in _SHAPES:
                    steps.run(drawn, {shape: dims})
                steps.error(drawn, {shape: [2, -1]})
                # Another plan goes on in the same stream, and another node starts its own.
                steps.run([drawn, twin], {shape: [5]})
        cases.op(op, Const(array([2, 5], tf.int64)), dtype=tf.float32, seed2=1)
        cases.error(op, [[2]], dtype=tf.float32, seed=1)


def stateful_integers(cases: Cases) -> None:
    for dtype in INDICES:
        with cases.graph("RandomUniformInt") as steps:
            shape, low, high = placeholder(tf.int64, [None]), placeholder(dtype), placeholder(dtype)
            drawn = tf.raw_ops.RandomUniformInt(shape=shape, minval=low, maxval=high, seed=7)
            steps.run(drawn, {shape: [7], low: -3, high: 4})
            steps.error(drawn, {shape: [7], low: 4, high: 4})
            steps.error(drawn, {shape: [7], low: [1], high: 4})
            steps.run(drawn, {shape: [0], low: 4, high: 4})
            steps.run(drawn, {shape: [2, 3], low: dtype.min, high: dtype.max})


def by_seed(cases: Cases) -> None:
    for op in ("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"):
        for dtype in FLOATS:
            cases.op(op, Const([3, 3]), [-1, 2], dtype=dtype)
        cases.op(op, [0], array([2**40, 0], tf.int64))
        cases.error(op, [2], [1, 2, 3])
    for dtype in _WORDS:
        cases.op("StatelessRandomUniformFullInt", [5], [1, -2], dtype=dtype)
    cases.error("StatelessRandomUniformFullInt", [-5], [1, 2])
    for dtype in INDICES:
        cases.op("StatelessRandomUniformInt", [5], [1, 2], array(-9, dtype), dtype.max)
        for op in ("StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg"):
            cases.op(op, array([-7, 3], dtype))
            cases.error(op, array([7], dtype))
    cases.error("StatelessRandomUniformInt", [5], [1, 2], 3, 2)
    cases.op("StatelessRandomGetAlg")


def by_key(cases: Cases) -> None:
    for op in ("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2"):
        for dtype, alg in zip(FLOATS, (1, 3, 1, 3), strict=True):
            cases.op(op, Const([13]), _KEY, _COUNTER, alg, dtype=dtype)
        cases.error(op, [2], _KEY, _COUNTER, 2)
        cases.error(op, [2], _COUNTER, _COUNTER, 1)
    for dtype in _WORDS:
        cases.op("StatelessRandomUniformFullIntV2", [11], _KEY, _COUNTER, 1, dtype=dtype)
    for dtype in INDICES:
        low = array(dtype.min + 5, dtype)
        cases.op("StatelessRandomUniformIntV2", [11], _KEY, _COUNTER, 1, low, dtype.max - 5)
    cases.error("StatelessRandomUniformFullIntV2", [2], _KEY, _COUNTER, 7)
    cases.error("StatelessRandomUniformIntV2", [2], _KEY, _COUNTER, 1, 3, 3)


def across_tasks(cases: Cases) -> None:
    """Draws enough to be split among threads, and keeps only the end."""
    for op in ("StatelessRandomUniform", "StatelessTruncatedNormal"):
        with cases.graph(op) as steps:
            drawn = getattr(tf.raw_ops, op)(shape=[40_003], seed=placeholder(tf.int32, [2]))
            runs = tf.raw_ops.TensorListSplit(tensor=drawn, element_shape=-1, lengths=[39_996, 7])
            end = tf.raw_ops.TensorListGetItem(input_handle=runs, index=1, element_shape=-1, element_dtype=tf.float32)
            steps.run(end, {drawn.op.inputs[1]: [1, 2]})


def classes(cases: Cases) -> None:
    masked = [[0, -np.inf, 1, np.nan], [-np.inf, 900, -np.inf, 901]]
    for dtype in (tf.float32, tf.float64, tf.float16):
        with cases.graph("Multinomial") as steps:
            logits, count = placeholder(dtype), placeholder(tf.int32)
            drawn = tf.raw_ops.Multinomial(logits=logits, num_samples=count, seed=5, seed2=6)
            steps.run(drawn, {logits: cases.random(dtype, [3, 5], -1, 1), count: 5})
            steps.run(drawn, {logits: masked, count: 0})
            steps.error(drawn, {logits: masked, count: -1})
            steps.error(drawn, {logits: [1, 2], count: 1})
            steps.error(drawn, {logits: [[]], count: 1})
            steps.run(drawn, {logits: masked, count: 7})
        cases.op("StatelessMultinomial", array(masked, dtype), Const(5), [1, 2], output_dtype=tf.int32)
    cases.error("StatelessMultinomial", array(masked, tf.float32), 5, [1])
