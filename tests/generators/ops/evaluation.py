"""Searching, ranking and counting values, and sets."""

import itertools

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.kernels import cpu_types
from generators.values import FLOATS, INDICES, array, special


def buckets(cases: Cases) -> None:
    for dtype in cpu_types("Bucketize"):
        cases.op("Bucketize", cases.random(dtype, [2, 4]), boundaries=[-2.0, 0.0, 0.0, 1.5])
        cases.op("Bucketize", special(dtype), boundaries=[-1.0, 0.0, 1.0])
    cases.op("Bucketize", array([2**24 + 3], tf.int64), boundaries=[2.0**24 + 4])
    cases.op("Bucketize", array([0.1], tf.float64), boundaries=[0.1])
    cases.op("Bucketize", 1.0, boundaries=[])
    cases.op("Bucketize", cases.random(tf.float32, [0, 2]), boundaries=[1.0])
    cases.error("Bucketize", [1.0], boundaries=[2.0, 1.0])


def bounds(cases: Cases) -> None:
    for op in ("LowerBound", "UpperBound"):
        for dtype, out_type in zip(cpu_types(op), itertools.cycle(INDICES)):
            cases.op(op, np.sort(cases.random(dtype, [2, 5])), cases.random(dtype, [2, 4]), out_type=out_type)
        cases.op(op, special(tf.float32)[None], special(tf.float32)[None])
        for lists, values in (([2, 0], [2, 2]), ([2, 2], [2, 0]), ([0, 2], [0, 2])):
            cases.op(op, np.zeros(lists, np.float32), np.ones(values, np.float32))
        cases.error(op, [[1, 2]], [[1], [2]])
        cases.error(op, [1, 2], [1])


def top_k(cases: Cases) -> None:
    for dtype, k in zip(cpu_types("TopKV2"), itertools.cycle((1, 2, 6, 4))):
        cases.op("TopKV2", cases.random(dtype, [2, 6]), Const(k), exact=True)
    for index_type in (tf.int16, tf.int64):
        cases.op("TopKV2", cases.random(tf.int32, [2, 1, 7]), array(3, index_type), index_type=index_type)
    for row in (np.arange(60), -np.arange(60), np.arange(60) // 7, cases.random(tf.int32, [200], -9, 9)):
        cases.op("TopKV2", array(row, tf.int32), 5)
    cases.op("TopKV2", special(tf.float32)[1:], 7, exact=True)
    cases.op("TopKV2", array(np.arange(60000) % 101, tf.int8).reshape(3, -1), 3)  # several tasks
    cases.op("TopKV2", special(tf.int64), 6)
    cases.op("TopKV2", array([0, 0, 0], tf.uint64), 2)
    for shape, k in (([2, 3], 0), ([0, 3], 2), ([2, 0], 0)):
        cases.op("TopKV2", cases.random(tf.float32, shape), Const(k))
    for x, wrong in (([1.0], 2), ([1.0], -1), (1.0, 1), ([1.0], [1])):
        cases.error("TopKV2", x, wrong)


def in_top_k(cases: Cases) -> None:
    scores = array([[1, 2, 2], [3, 2, 1], [np.nan, 2, 1], [np.inf, 0, 1], [1, 2, 3], [1, 2, 3]], tf.float32)
    for k, dtype in zip(range(-1, 4), itertools.cycle(INDICES)):
        cases.op("InTopKV2", scores, array([1, 1, 1, 2, 3, -1], dtype), k)
    cases.op("InTopKV2", cases.random(tf.float32, [2, 0]), [0, 0], 1)
    cases.error("InTopKV2", scores, [0], 1)
    cases.error("InTopKV2", [1.0], [0], 1)


def unique(cases: Cases) -> None:
    for op in ("Unique", "UniqueWithCounts"):
        for dtype, out_idx in zip(cpu_types(op), itertools.cycle(INDICES)):
            cases.op(op, cases.random(dtype, [4])[[0, 1, 0, 2, 3, 1, 1]], out_idx=out_idx, exact=True)
        for dtype in FLOATS:
            cases.op(op, np.tile(special(dtype), 2), exact=True)
        cases.op(op, cases.random(tf.int64, [150], -40, 40))
        cases.op(op, array([], tf.string))
        cases.error(op, [[1, 2]])
    for op in ("UniqueV2", "UniqueWithCountsV2"):
        for dtype, axis in zip((tf.float32, tf.string, tf.bool, tf.int8), (0, 1, -1, -2), strict=True):
            x = cases.random(dtype, [2, 2, 2]).take([0, 1, 1, 0], axis)
            cases.op(op, x, Const([axis]), exact=True)
            cases.op(op, x, array([axis], tf.int64), exact=True)
        cases.op(op, [[np.nan, 1], [np.nan, 1], [0.0, 1], [-0.0, 1]], [0], exact=True)
        cases.op(op, [3, 1, 3], Const(array([], tf.int32)))
        for axis in (0, 1):
            cases.op(op, cases.random(tf.int32, [3, 0]), [axis])
        for wrong in ([2], [0, 1], 0, array([], tf.int32)):
            cases.error(op, [[1, 2]], wrong)


def histograms(cases: Cases) -> None:
    op = "HistogramFixedWidth"
    for dtype, out in zip(cpu_types(op), itertools.cycle(INDICES)):
        cases.op(op, cases.random(dtype, [3, 6]), [-3, 2], Const(4), dtype=out)
    for dtype in (tf.float32, tf.float64):
        for bins in (7, 20):
            cases.op(op, array(np.linspace(-0.3, 1.7, bins + 1), dtype), [-0.3, 1.7], bins)
    cases.op(op, [-np.inf, np.inf, 0], [0.0, 1.0], 3)
    cases.op(op, array([], tf.float32), [0, 1], 2)
    for values, limits, bins in (([np.nan], [0, 1], 2), ([1], [1, 1], 2), ([1], [0, 1], 0), ([1], [0, 1, 2], 2)):
        cases.error(op, array(values, tf.float32), limits, bins)


def list_difference(cases: Cases) -> None:
    for dtype, out_idx in zip(cpu_types("ListDiff"), itertools.cycle(INDICES)):
        x = cases.random(dtype, [4])
        cases.op("ListDiff", x[[0, 1, 2, 0, 3, 1]], x[[1, 3]], out_idx=out_idx, exact=True)
    for dtype in FLOATS:
        cases.op("ListDiff", special(dtype), [np.nan, 0.0], exact=True)
    cases.op("ListDiff", [1, 1], array([], tf.int32))
    cases.op("ListDiff", array([], tf.int32), [1])
    cases.error("ListDiff", [[1]], [1])
    cases.error("ListDiff", [1], 1)


def sets(cases: Cases) -> None:
    op = "DenseToDenseSetOperation"
    for dtype, name in zip(cpu_types(op), itertools.cycle(("a-b", "b-a", "intersection", "UNION"))):
        cases.op(op, cases.random(dtype, [2, 2, 4]), cases.random(dtype, [2, 2, 3]), set_operation=name)
    for a, b in (([2, 0], [2, 2]), ([0, 2], [0, 1]), ([2, 0], [2, 0])):
        cases.op(op, cases.random(tf.string, a), cases.random(tf.string, b), set_operation="union")
    cases.error(op, [[1]], [[1], [2]], set_operation="union")
    cases.error(op, [1], [1], set_operation="union")
    cases.error(op, [[1]], [[1]], set_operation="xor")
