"""Ops on sparse tensors."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import INDICES, ONE_OF_EACH_WIDTH, Array, array

_ONE_ENTRY = ([[0, 1]], [1.0], [2, 2])
_TOO_FEW_VALUES = ([[0, 1], [1, 1]], [1.0], [2, 2])
_OUT_OF_RANGE = ([[2, 1]], [1.0], [2, 2])


def _sparse(
    cases: Cases, dtype: tf.DType, shape: Sequence[int], count: int, shuffled: bool = False
) -> tuple[Array, Array, Array]:
    positions = cases.rng.permutation(np.prod(shape))[:count]
    indices = np.stack(np.unravel_index(positions if shuffled else np.sort(positions), shape), axis=1)
    return array(indices, tf.int64), cases.random(dtype, [count]), array(shape, tf.int64)


def fill_empty_rows(cases: Cases) -> None:
    op = "SparseFillEmptyRows"
    for dtype, count in zip(ONE_OF_EACH_WIDTH, (0, 4, 10, 3, 2, 5), strict=True):
        indices, values, shape = _sparse(cases, dtype, [5, 2], count, shuffled=True)
        cases.op(op, indices, values, Const(shape), cases.random(dtype, []), exact=True)
    cases.op(op, *_sparse(cases, tf.int32, [3, 2, 2], 2), 9)
    cases.op(op, *_sparse(cases, tf.int32, [0, 2], 0), 9)
    for wrong in (_TOO_FEW_VALUES, _OUT_OF_RANGE, ([[-1, 0]], [1.0], [2, 2]), ([[0, 0]], [1.0], [0, 2])):
        cases.error(op, *wrong, 0.0)
    cases.error(op, *_ONE_ENTRY, [0.0])


def reshape(cases: Cases) -> None:
    indices, _, shape = _sparse(cases, tf.int32, [2, 3, 4], 5, shuffled=True)
    for new in ([24], [4, -1], [2, 3, 4], [-1, 2, 1, 3]):
        cases.op("SparseReshape", indices, shape, new)
    cases.op("SparseReshape", indices[:0], [2, 0, 4], [-1, 3])
    cases.op("SparseReshape", [[0]], [1], array([], tf.int64))
    for wrong in ([25], [5, -1], [-1, -1], [0, -1], [-2, -12], [[24]]):
        cases.error("SparseReshape", indices, shape, wrong)
    cases.error("SparseReshape", [[0, 0]], [2, 0], [0])


def movement(cases: Cases) -> None:
    for dtype, axis, count in zip(ONE_OF_EACH_WIDTH, itertools.cycle((1, -1, 0)), (4, 0, 9, 6, 3, 7)):
        x = _sparse(cases, dtype, [3, 5, 4], count, shuffled=True)
        cases.op("SparseReorder", *x, exact=True)
        cases.op("SparseSlice", *x, [0, 1, 1], [2, 9, 3], exact=True)
        cases.op("SparseSplit", axis, *x, num_split=3, exact=True)
        shape = [3, 5, 4]
        shape[axis] = 2
        parts = zip(x, _sparse(cases, dtype, shape, 2), x, strict=True)
        cases.op("SparseConcat", *parts, concat_dim=axis, exact=True)
    for start, size in (([3, 0], [1, 1]), ([-1, 0], [2, 2]), ([0, 0], [0, 2])):
        cases.op("SparseSlice", *_ONE_ENTRY, start, size)
    cases.error("SparseSlice", *_ONE_ENTRY, [0, 0], [1, -1])
    cases.error("SparseSlice", *_ONE_ENTRY, [0], [1, 1])
    cases.error("SparseReorder", [0, 1], [1.0], [2, 2])
    cases.error("SparseSplit", 2, *_ONE_ENTRY, num_split=2)
    cases.error("SparseSplit", 0, *_ONE_ENTRY, num_split=3)
    cases.error("SparseSplit", 0, *_OUT_OF_RANGE, num_split=2)
    cases.error("SparseConcat", *zip(_ONE_ENTRY, _ONE_ENTRY, strict=True), concat_dim=2)
    cases.error("SparseConcat", *zip(_ONE_ENTRY, ([[0, 0]], [1.0], [2, 3]), strict=True), concat_dim=0)


def reductions(cases: Cases) -> None:
    choices: tuple[Any, ...] = (0, [-1], [2, 0], [0, 1, 2], [], [1, 1], [1])
    for op in ("SparseReduceSum", "SparseReduceSumSparse", "SparseReduceMax", "SparseReduceMaxSparse"):
        for index, (dtype, axes) in enumerate(zip(cpu_types(op), itertools.cycle(choices))):
            indices, values, shape = _sparse(cases, dtype, [2, 3, 2], 6, shuffled=True)
            axes = array(axes, tf.int32)
            known = (Const(shape), Const(axes)) if index % 3 else (shape, axes)
            cases.op(op, indices, values, *known, keep_dims=index % 2 == 0)
        for axes in ([0], [0, 1]):
            cases.op(op, *_sparse(cases, tf.float32, [2, 3], 0), axes)
        cases.error(op, *_ONE_ENTRY, 2)
        cases.error(op, *_ONE_ENTRY, [[0]])
    for op in ("SparseReduceSum", "SparseReduceMax"):
        cases.error(op, *_OUT_OF_RANGE, 1)


def softmax(cases: Cases) -> None:
    for dtype, count in zip(cpu_types("SparseSoftmax"), itertools.cycle((7, 0, 5))):
        cases.op("SparseSoftmax", *_sparse(cases, dtype, [2, 2, 3], count, shuffled=True))
    cases.op("SparseSoftmax", [[0, 0], [0, 2], [1, 1]], [1000.0, 1001.0, -1000.0], [2, 3])
    cases.error("SparseSoftmax", [[0]], [1.0], [2])


def with_dense(cases: Cases) -> None:
    for op in ("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv"):
        for dtype, shape in zip(cpu_types(op), itertools.cycle(([2, 3], [3], [2, 1], []))):
            cases.op(op, *_sparse(cases, dtype, [2, 3], 4, shuffled=True), cases.random(dtype, shape, 1, 4))
        cases.op(op, *_sparse(cases, tf.float32, [2, 3], 0), 1.0)
        cases.error(op, *_OUT_OF_RANGE, 1.0)
        cases.error(op, *_TOO_FEW_VALUES, 1.0)
        for shape in ([3], [1, 2, 2]):
            cases.error(op, *_ONE_ENTRY, cases.random(tf.float32, shape))
    cases.error("SparseDenseCwiseDiv", *_ONE_ENTRY, [1.0, 0.0])
    op = "SparseTensorDenseAdd"
    for dtype, index in zip(cpu_types(op), itertools.cycle(INDICES)):
        cases.op(
            op, array([[1, 2], [0, 0], [1, 2]], index), cases.random(dtype, [3]), [2, 3], cases.random(dtype, [2, 3])
        )
    cases.error(op, *_OUT_OF_RANGE, cases.random(tf.float32, [2, 2]))
    cases.error(op, *_ONE_ENTRY, cases.random(tf.float32, [2, 3]))


def with_sparse(cases: Cases) -> None:
    for op in ("SparseAdd", "SparseSparseMaximum", "SparseSparseMinimum"):
        for dtype, count in zip(cpu_types(op), itertools.cycle((4, 5, 0))):
            thresh = [array(2, dtype.real_dtype)] if op == "SparseAdd" else []
            cases.op(op, *_sparse(cases, dtype, [2, 3], 4), *_sparse(cases, dtype, [2, 3], count), *thresh)
        thresh = [array(0, tf.float32)] if op == "SparseAdd" else []
        indices = [[0], [1], [2]]
        cases.op(op, indices, [np.nan, 1, -1], [3], indices, [1, np.nan, 1], [3], *thresh)
        cases.error(op, *_ONE_ENTRY, [[0, 0]], [1.0], [2, 3], *thresh)
        cases.error(op, *_ONE_ENTRY, *_TOO_FEW_VALUES, *thresh)


def products(cases: Cases) -> None:
    op = "SparseTensorDenseMatMul"
    adjoints = list(itertools.product((False, True), repeat=2))
    for dtype, (a, b) in [*zip(cpu_types(op), itertools.cycle(adjoints)), *((tf.complex64, ab) for ab in adjoints)]:
        indices, values, shape = _sparse(cases, dtype, [3, 2] if a else [2, 3], 4, shuffled=True)
        dense = cases.random(dtype, [4, 3] if b else [3, 4])
        cases.op(op, array(indices, INDICES[a]), values, Const(shape), dense, adjoint_a=a, adjoint_b=b)
    many = np.stack([np.arange(2100) % 5, np.arange(2100) % 3], axis=1)  # enough for several tasks
    cases.op(op, many, np.ones(2100, np.float32), [5, 3], cases.random(tf.float32, [3, 64]))
    for rows, inner, columns in ((2, 3, 2), (2, 0, 2), (0, 2, 2), (2, 2, 0)):
        cases.op(op, *_sparse(cases, tf.float32, [rows, inner], 0), cases.random(tf.float32, [inner, columns]))
    for entry, rows in (([[2, 0]], 2), ([[0, -1]], 2), ([[0, 0]], 3), ([[0]], 2)):
        cases.error(op, entry, [1.0], [2, 2], cases.random(tf.float32, [rows, 2]))


def bin_counts(cases: Cases) -> None:
    op = "SparseBincount"
    for dtype, index in zip(cpu_types(op), itertools.cycle(INDICES)):
        for shape, weights, binary in (([8], 6, False), ([3, 4], 6, False), ([3, 4], 0, index == tf.int32)):
            indices, values, dims = _sparse(cases, index, shape, 6)
            size = Const(array(3, index))
            cases.op(op, indices, abs(values), Const(dims), size, cases.random(dtype, [weights]), binary_output=binary)
    no_weights = array([], tf.float32)
    cases.op(op, [[1, 0]], [0], [2, 1], 0, no_weights)
    cases.error(op, [[0]], [-1], [2], 3, no_weights)
    cases.error(op, [[2, 0]], [1], [2, 2], 3, no_weights)
    cases.error(op, [[0]], [1], [2], -1, no_weights)
    cases.error(op, [[0]], [1], [2], 3, [1.0, 2.0])
