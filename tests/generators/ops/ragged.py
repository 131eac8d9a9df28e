"""Ops on ragged tensors."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import INDICES, ONE_OF_EACH_WIDTH, Array, array

_OUTER, _INNER = [0, 2, 2, 3], [0, 1, 4, 5]


def _splits(*levels: Any, dtype: tf.DType = tf.int64) -> list[Array]:
    return [array(level, dtype) for level in levels]


def gather(cases: Cases) -> None:
    choices: tuple[Any, ...] = ([2, 0, 0], 2, [[1, 0], [2, 2]], [], [[[0]], [[2]]], [[], []])
    for dtype, indices, index in zip(ONE_OF_EACH_WIDTH, choices, itertools.cycle(INDICES)):
        for levels, shape in (([_OUTER, _INNER], [5]), ([_INNER], [6, 2]), ([_INNER], [5, 0])):
            splits, rank = _splits(*levels, dtype=index), len(levels) + np.ndim(indices) - 1
            values = cases.random(dtype, shape)
            cases.op("RaggedGather", splits, values, array(indices, index), OUTPUT_RAGGED_RANK=rank, exact=True)
    for wrong, row in (([0, 2], 1), ([0, 2], -1), ([0, 3], 0), ([0, 2, 1], 0), ([-1, 2], 0), ([], 0)):
        cases.error("RaggedGather", _splits(wrong), [1, 2], [row], OUTPUT_RAGGED_RANK=1)


def ranges(cases: Cases) -> None:
    for dtype, index in zip(cpu_types("RaggedRange"), itertools.cycle(INDICES)):
        cases.op("RaggedRange", array([0, 5, 2, 3], dtype), [5, 0, 2, 0], [2, -2, 1, 1], Tsplits=index)
    cases.op("RaggedRange", 0.0, [1.0, 0.35], 0.1, exact=True)
    cases.op("RaggedRange", 1, 4, 1)
    cases.op("RaggedRange", array([], tf.int32), 4, 1)
    cases.op("RaggedRange", 2**31 - 9, 2**31 - 1, 5)
    for wrong in ((0, 1, 0), ([0, 0], [1], 1), ([[0]], 1, 1), (0.0, np.inf, 1.0)):
        cases.error("RaggedRange", *wrong)
    cases.error("RaggedRange", array([0, 0], tf.int64), 2**31 - 1, 1, Tsplits=tf.int32)


def to_sparse(cases: Cases) -> None:
    op = "RaggedTensorToSparse"
    layouts = itertools.cycle((([_OUTER, _INNER], [5, 2]), ([_OUTER], [3]), ([_INNER], [5, 1, 2])))
    for dtype, (levels, shape), index in zip(ONE_OF_EACH_WIDTH, layouts, itertools.cycle(INDICES)):
        cases.op(op, _splits(*levels, dtype=index), cases.random(dtype, shape), exact=True)
    cases.op(op, _splits([0, 0, 0]), array([], tf.int32))
    cases.op(op, _splits([0]), array([], tf.int32))
    for wrong in ([1, 2], [0, 1], [0, 3, 2], []):
        cases.error(op, _splits(wrong), [1, 2])


def to_dense(cases: Cases) -> None:
    op, outer_ids, inner_ids = "RaggedTensorToTensor", [0, 0, 2], [0, 1, 1, 1, 2]
    forms: tuple[Any, ...] = (
        ([_OUTER, _INNER], ["ROW_SPLITS", "ROW_SPLITS"]),
        ([4, outer_ids, inner_ids], ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]),
        ([_OUTER, inner_ids], ["ROW_SPLITS", "VALUE_ROWIDS"]),
    )
    shapes = (-1, [-1, -1, -1, -1], [2, 1, 2, 2], [5, -1, 4, -1], [2, 0, -1, 2])
    for (shape, (levels, types)), dtype, index, default in zip(
        itertools.product(shapes, forms),
        itertools.cycle(ONE_OF_EACH_WIDTH[1:]),
        itertools.cycle(INDICES),
        itertools.cycle(([], [2], [1], [])),
    ):
        inputs = cases.random(dtype, [5, 2]), cases.random(dtype, default), _splits(*levels, dtype=index)
        cases.op(op, Const(shape) if default or shape == -1 else shape, *inputs, row_partition_types=types, exact=True)
    by_splits, by_ids = ["ROW_SPLITS"], ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]
    cases.op(op, [2, 2], array([], tf.string), "none", _splits([0, 0]), row_partition_types=by_splits)
    cases.op(op, Const(-1), array([], tf.int32), 7, _splits(2, []), row_partition_types=by_ids)
    for shape, padding, splits in (([2], 0, [0, 2]), (-1, [0], [0, 2]), ([1, -2], 0, [0, 2]), (-1, 0, [1, 2])):
        cases.error(op, shape, [1, 2], padding, _splits(splits), row_partition_types=by_splits)
    cases.error(op, -1, [1, 2], 0, _splits(2, [0, 2]), row_partition_types=by_ids)


def bin_counts(cases: Cases) -> None:
    op = "RaggedBincount"
    for dtype, index in zip(cpu_types(op), itertools.cycle(INDICES)):
        for weights, binary in ((5, False), (0, index == tf.int32)):
            cases.op(op, _INNER, array([1, 0, 2, 0, 3], index), 3, cases.random(dtype, [weights]), binary_output=binary)
    for splits, values, size in (([0, 2], [0, -1], 2), ([1, 2], [0, 1], 2), ([0, 1], [0, 1], 2), ([0, 2], [0, 1], -1)):
        cases.error(op, splits, values, size, array([], tf.float32))
