"""Recurrent cells, and connectionist temporal classification."""

from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases
from generators.values import Array, array


def _all(cases: Cases, dtype: tf.DType, *shapes: list[int]) -> list[Array]:
    return [cases.random(dtype, shape, -1, 1) for shape in shapes]


def _lstm_inputs(cases: Cases, dtype: tf.DType, steps: list[int], batch: int, inputs: int, units: int) -> list[Array]:
    state, peephole = [batch, units], [units]
    weights = [inputs + units, 4 * units]
    return _all(cases, dtype, [*steps, batch, inputs], state, state, weights, peephole, peephole, peephole, [4 * units])


def _spoilt(inputs: list[Array], index: int) -> list[Array]:
    return [value[..., 1:] if place == index else value for place, value in enumerate(inputs)]


def lstms(cases: Cases) -> None:
    settings: tuple[dict[str, Any], ...] = ({}, {"use_peephole": True}, {"cell_clip": 0.25}, {"cell_clip": -1.0})
    for op in ("LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"):
        steps, taken = ([], []) if op == "LSTMBlockCell" else ([3], [3])
        for attrs in (*settings, *([] if op == "BlockLSTMV2" else [{"forget_bias": -0.5}])):
            cases.op(op, *taken, *_lstm_inputs(cases, tf.float32, steps, 2, 3, 5), **attrs)
        # TensorFlow rounds each term to half.
        cases.op(op, *taken, *_lstm_inputs(cases, tf.float16, steps, 1, 2, 2), use_peephole=True, atol=2e-3)
        inputs = _lstm_inputs(cases, tf.float32, steps, 2, 3, 2)
        for index in (0, 1, 2, 3, 7):
            cases.error(op, *taken, *_spoilt(inputs, index))
        if steps:
            # Of the steps that it doesn't take, TensorFlow writes only `cs` and `h`.
            for count in (0, 2):
                cases.op(op, count, *inputs, fetch=[1, 6])
            cases.error(op, [3], *inputs)
            cases.error(op, 3, inputs[0][0], *inputs[1:])


def grus(cases: Cases) -> None:
    for batch, count, units in ((1, 1, 1), (2, 19, 5), (3, 2, 9)):
        depth = count + units
        shapes = [batch, count], [batch, units], [depth, 2 * units], [depth, units], [2 * units], [units]
        inputs = _all(cases, tf.float32, *shapes)
        cases.op("GRUBlockCell", *inputs)
    for index in range(len(inputs)):
        cases.error("GRUBlockCell", *_spoilt(inputs, index))


def _sparse(labels: list[list[int]]) -> list[Array]:
    places = [(row, column) for row, own in enumerate(labels) for column in range(len(own))]
    return [array(places, tf.int64).reshape(-1, 2), array([label for own in labels for label in own], tf.int32)]


def ctc_losses(cases: Cases) -> None:
    op, labels = "CTCLoss", _sparse([[0, 1, 1, 2], [2], [1, 1, 3, 5]])
    for collapses in (False, True):
        for merges in (False, True):
            for dtype in (tf.float32, tf.float64):
                attrs: dict[str, Any] = {"preprocess_collapse_repeated": collapses, "ctc_merge_repeated": merges}
                # TensorFlow adds probabilities in single precision, even for doubles.
                cases.op(op, cases.random(dtype, [7, 3, 4], -2, 2), *labels, [7, 1, 5], rtol=1e-4, **attrs)
    logits = cases.random(tf.float32, [3, 2, 3], -2, 2)
    cases.op(op, logits, *_sparse([[0, 0, 0], [1]]), [3, 2])  # The first has no alignment.
    cases.op(op, logits, *_sparse([[0, 1], [1]]), [1, 2], ignore_longer_outputs_than_inputs=True)
    for wrong, lengths in (
        ([[0, 1], [1]], [1, 2]),
        ([[], [1]], [3, 2]),
        ([[0], [1]], [4, 2]),
        ([[0], [1]], [-1, 2]),
        ([[0], [1]], [3]),
        ([[2, 0], [1]], [3, 3]),
        ([[-1], [1]], [3, 3]),
        ([[0], [1], [0]], [3, 3]),
    ):
        cases.error(op, logits, *_sparse(wrong), lengths)
    places, values = _sparse([[0], [1]])
    cases.error(op, logits, places[::-1], values, [3, 3])
    cases.error(op, logits, places, values[1:], [3, 3])
    cases.error(op, logits[0], places, values, [3, 3])
    cases.error(op, logits[:0], places, values, [0, 0])


def ctc_decoders(cases: Cases) -> None:
    op = "CTCGreedyDecoder"
    for dtype, blank in ((tf.float32, -1), (tf.float64, 0), (tf.float32, -2)):
        for merges in (False, True):
            logits = np.round(cases.random(dtype, [9, 4, 3], -2, 2))
            cases.op(op, logits, [9, 0, 6, 1], merge_repeated=merges, blank_index=blank)
    logits = cases.random(tf.float32, [2, 2, 3])
    cases.error(op, logits[:, :0], array([], tf.int32))
    for lengths in ([3, 1], [1], [[1, 1]]):
        cases.error(op, logits, lengths)
    cases.error(op, logits[0], [1, 1])
    cases.error(op, logits[:0], [0, 0])
    cases.error(op, logits, [1, 1], blank_index=3)
