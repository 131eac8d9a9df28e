"""Sorted, unsorted and gathered segments."""

import itertools

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import INDICES, array

_TROUBLESOME = array([np.nan, 1, 2, 1, np.nan, 0, 1, 2, np.nan, np.inf, -np.inf], tf.float32)
_TROUBLESOME_IDS = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 4]
_NO_IDS = array([], tf.int32)


def sorted_ids(cases: Cases) -> None:
    for op in ("SegmentSum", "SegmentMean", "SegmentProd", "SegmentMax", "SegmentMin"):
        for dtype, ids, row in zip(cpu_types(op), itertools.cycle(INDICES), itertools.cycle(([], [2], [1, 2]))):
            cases.op(op, cases.random(dtype, [5, *row]), array([1, 1, 1, 3, 4], ids))
        cases.op(op, _TROUBLESOME, _TROUBLESOME_IDS)
        cases.op(op, array([100, 100, 100], tf.int8), [0, 0, 0])
        cases.op(op, cases.random(tf.float32, [0, 2]), _NO_IDS)
        cases.op(op, cases.random(tf.float32, [2, 0]), [0, 2])
        for wrong in ([1, 0], [-1, 0], [-2, -1], [0], [[0, 1]]):
            cases.error(op, [1.0, 2.0], wrong)


def unsorted_ids(cases: Cases) -> None:
    for op in ("UnsortedSegmentSum", "UnsortedSegmentProd", "UnsortedSegmentMax", "UnsortedSegmentMin"):
        for dtype, ids, row in zip(cpu_types(op), itertools.cycle(INDICES), itertools.cycle(([], [2], [1, 2]))):
            cases.op(op, cases.random(dtype, [2, 3, *row]), array([[2, 0, -1], [0, 2, 3]], ids), Const(5))
        cases.op(op, _TROUBLESOME, _TROUBLESOME_IDS, array(5, tf.int64))
        cases.op(op, [1, 2], 1, 2)
        cases.op(op, cases.random(tf.float32, [0, 2]), _NO_IDS, 2)
        cases.op(op, [1.0], [-1], 0)
        for ids, count in (([0, 2], 2), ([0], 2), ([0, 0], -1), ([0, 0], [1, 1])):
            cases.error(op, [1.0, 2.0], ids, count)
    cases.op("UnsortedSegmentSum", [1, 2, 3], array([1, 0, 1], tf.int16), 2)


def gathered(cases: Cases) -> None:
    for op in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
        sized, gradient = op + "WithNumSegments", op + "Grad"
        for dtype, index in zip(cpu_types(op), itertools.cycle(INDICES)):
            table, picks, ids = cases.random(dtype, [4, 2]), array([3, 0, 3, 1, 2], index), [1, 1, 1, 3, 4]
            cases.op(op, table, picks, array(ids, index))
            cases.op(sized, table, picks, ids, Const(array(6, index)))
        for dtype, index in zip(cpu_types(gradient), itertools.cycle(INDICES)):
            cases.op(gradient, cases.random(dtype, [4, 2]), array([3, 0, 3, 1], index), [0, 0, 2, 2], Const(5))
        table = cases.random(tf.float32, [3, 2, 1])
        cases.op(op, table, [0, 1, 2] * 7, [0] * 21)
        cases.op(op, table, _NO_IDS, _NO_IDS)
        cases.op(sized, table, _NO_IDS, _NO_IDS, 2)
        cases.op(gradient, table, [1, 1, 0], [2, 0, 2], 2)
        for rows, ids in (([0, 3], [0, 1]), ([-1, 0], [0, 1]), ([0, 1], [-1, 0]), ([0, 1], [0])):
            cases.error(op, table, rows, ids)
            cases.error(sized, table, rows, ids, 3)
            cases.error(gradient, table, rows, ids, 3)
        cases.error(op, table, [0, 1], [1, 0])
        cases.error(sized, table, [0], [2], 2)
        cases.error(sized, table, [0], [0], -1)
        cases.error(gradient, table, [0], [3], 3)


def several_tasks(cases: Cases) -> None:
    picks = np.arange(2100, dtype=np.int32)
    cases.op("SparseSegmentMean", cases.random(tf.float32, [4, 64]), picks % 4, picks // 421)
    cases.op("SparseSegmentSumGrad", cases.random(tf.float32, [4, 64]), picks % 5, picks // 600, 5)
