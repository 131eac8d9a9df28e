"""Reductions, indices of extremes, running totals and bin counts."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import FLOATS, INDICES, array

_NUMERIC = ("Sum", "Prod", "Max", "Min", "Mean", "EuclideanNorm")
_AXES: tuple[Any, ...] = (0, [-1], [0, 2], [1], [2, 0, 1], [1, -1], [])


def over_axes(cases: Cases) -> None:
    for op in (*_NUMERIC, "All", "Any"):
        dtypes = cpu_types(op) if op in _NUMERIC else [tf.bool]
        for index, dtype in enumerate([dtypes[0]] * len(_AXES) + dtypes[1:]):
            axes = array(_AXES[index % len(_AXES)], INDICES[index % 2])
            x = cases.random(dtype, [2, 3, 2], -3, 4)
            cases.op(op, x, axes if index % 4 == 3 else Const(axes), keep_dims=index % 3 == 0)
        for dtype, axis in itertools.product(dtypes[:1] + dtypes[2::3], (0, 1)):
            cases.op(op, cases.random(dtype, [0, 2]), Const(axis))
        cases.op(op, cases.random(dtypes[0], []), array([], tf.int32))
        cases.op(op, cases.random(dtypes[0], [3, 1]), 1)
        for wrong in (2, -3, [0, -2]):
            cases.error(op, cases.random(dtypes[0], [2, 2]), wrong)


def troublesome_values(cases: Cases) -> None:
    rows = [[1, np.nan, 2], [np.nan, 1, 2], [np.inf, -np.inf, 0], [-np.inf] * 3, [np.nan] * 3, [2, 2, 1]]
    for op in (*_NUMERIC, "ArgMax", "ArgMin"):
        for dtype in (tf.float32, tf.float64):
            cases.op(op, array(rows, dtype), 1)
            cases.op(op, array(rows, dtype).T, 0)
    for op in ("Sum", "Prod", "Mean"):
        for dtype in (tf.int8, tf.uint8, tf.int32):
            cases.op(op, array([[dtype.max] * 3, [dtype.min, dtype.min, 1]], dtype), 1)


def l2_loss(cases: Cases) -> None:
    for dtype, shape in zip(FLOATS, ([2, 3], [0], [], [5]), strict=True):
        cases.op("L2Loss", cases.random(dtype, shape))


def indices_of_extremes(cases: Cases) -> None:
    for op in ("ArgMax", "ArgMin"):
        for index, dtype in enumerate(cpu_types(op)):
            axis = index % 6 - 3
            x = cases.random(dtype, [3, 2, 4])
            cases.op(op, x, Const(axis) if index % 4 else axis, output_type=INDICES[index % 2])
        cases.op(op, [1.0, 3.0, 3.0, 1.0], array(0, tf.int64))
        cases.op(op, cases.random(tf.float32, [0, 2]), 1)
        cases.error(op, cases.random(tf.float32, [0, 2]), 0)
        cases.error(op, [1.0, 2.0], 1)
        cases.error(op, [1.0, 2.0], [0])
    for dtype in (tf.int16, tf.uint16):
        cases.op("ArgMax", [[1.0, 2.0]], 1, output_type=dtype)


def running_totals(cases: Cases) -> None:
    for op in ("Cumsum", "Cumprod", "CumulativeLogsumexp"):
        for index, dtype in enumerate([tf.float32] * 3 + cpu_types(op)):
            x, axis = cases.random(dtype, [2, 3, 2], 1, 4), array(index % 3 - 1, INDICES[index % 2])
            cases.op(op, x, axis, exclusive=index & 1 == 1, reverse=index & 2 == 2)
        cases.op(op, [-np.inf, -np.inf, 1.0, 200.0, np.inf, 0.0], 0)
        cases.op(op, cases.random(tf.float32, [2, 0]), 1, exclusive=True)
        cases.error(op, [1.0], 1)
        cases.error(op, [1.0], [0])


def bin_counts(cases: Cases) -> None:
    for dtype in cpu_types("Bincount"):
        none = cases.random(dtype, [0])
        for weights in (none, cases.random(dtype, [8])):
            cases.op("Bincount", cases.random(tf.int32, [8], 0, 6), Const(4), weights)
        for index_type, shape in zip(INDICES, ([8], [2, 5]), strict=True):
            values, size = cases.random(index_type, shape, 0, 6), array(4, index_type)
            cases.op("DenseBincount", values, Const(size), cases.random(dtype, shape))
            cases.op("DenseBincount", values, size, none, binary_output=dtype.is_integer)
    none = array([], tf.float32)
    cases.op("Bincount", [[1, 2], [2, 9]], 3, none)
    cases.op("DenseBincount", cases.random(tf.int32, [2, 0]), 3, none)
    for op in ("Bincount", "DenseBincount"):
        cases.op(op, [1, 2], Const(0), none)
        cases.error(op, [1, -1], 3, none)
        cases.error(op, [1], -1, none)
        cases.error(op, [1], [3], none)
        cases.error(op, [1, 2], 3, [1.0])
    cases.error("DenseBincount", [[1, -1]], 3, none)
