"""Ops that make a tensor from a few numbers, and ops that look at one."""

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const, placeholder
from generators.values import FLOATS, INDICES, array


def fills(cases: Cases) -> None:
    for dtype in (tf.float32, tf.bfloat16, tf.int8, tf.complex128, tf.bool, tf.string):
        cases.op("Fill", Const([2, 3]), cases.random(dtype, []), exact=True)
        cases.op("ZerosLike", cases.random(dtype, [3, 2]), exact=True)
        if dtype != tf.string:
            cases.op("OnesLike", cases.random(dtype, [3, 2]), exact=True)
    for dims in ([], [0], [2, 0, 3], [5]):
        cases.op("Fill", array(dims, tf.int64), 1.5, exact=True)
    cases.error("Fill", [2, -1], 1.0)
    cases.error("Fill", [[2]], 1.0)
    cases.error("Fill", [2], [1.0, 2.0])


def one_hot(cases: Cases) -> None:
    for axis in (-1, 0, 1, 2):
        cases.op("OneHot", [[0, 2, -1], [3, 1, 2]], Const(3), 5.0, -1.0, axis=axis, exact=True)
    cases.op("OneHot", array(1, tf.uint8), 3, "on", "off", exact=True)
    cases.op("OneHot", array([1, 0], tf.int64), 0, True, False, exact=True)
    cases.op("OneHot", array([], tf.int32), 2, 1, 0, exact=True)
    cases.error("OneHot", [1], -1, 1.0, 0.0)
    cases.error("OneHot", [1], 2, [1.0], 0.0)
    cases.error("OneHot", [1], 2, 1.0, 0.0, axis=2)


def ranges(cases: Cases) -> None:
    for dtype in (*INDICES, tf.float32, tf.float64):
        for bounds in ((0, 7, 2), (5, -4, -3), (3, 3, 1)):
            cases.op("Range", *(array(bound, dtype) for bound in bounds))
        cases.op("Range", *(Const(array(bound, dtype)) for bound in (1, 10, 3)))
    cases.op("Range", 2**31 - 8, 2**31 - 1, 5)
    cases.op("Range", 0.0, 1.0, 0.1, exact=True)
    cases.op("Range", 0.3, 30.0, 0.7, exact=True)
    for start, limit, delta in ((0, 3, 0), (3, 0, 1), (0, 3, -1), ([0, 1], 3, 1), (0.0, np.nan, 1.0)):
        cases.error("Range", start, limit, delta)
    for dtype in (tf.float32, tf.float64):
        for num in (1, 2, Const(7)):
            cases.op("LinSpace", array(2.5, dtype), -1.0, num)
    cases.error("LinSpace", 0.0, 1.0, 0)
    cases.error("LinSpace", [0.0], 1.0, 2)


def dimensions(cases: Cases) -> None:
    for shape in ([], [3], [2, 0, 4], [1, 2, 1, 2, 3]):
        for dtype, out_type in ((tf.float32, tf.int32), (tf.string, tf.int64)):
            x = cases.random(dtype, shape)
            cases.op("Shape", x, out_type=out_type)
            cases.op("Size", x, out_type=out_type)
            cases.op("ShapeN", [x, cases.random(dtype, [2])], out_type=out_type)
            cases.op("Rank", x)


def partly_known_shapes(cases: Cases) -> None:
    with cases.graph("Shape", "Fill", exact=True) as steps:
        x = placeholder(tf.float32, [None, 2, 3])
        dims = tf.raw_ops.Shape(input=x)
        results = [
            tf.raw_ops.Fill(dims=dims, value=1),
            tf.raw_ops.Fill(dims=tf.stack([dims[0], 4]), value=1),
            tf.raw_ops.Fill(dims=dims[:2], value=1),
            tf.raw_ops.Reshape(tensor=x, shape=tf.concat([dims[:1], [6]], 0)),
            tf.raw_ops.Reshape(tensor=x, shape=tf.concat([[-1], dims[2:]], 0)),
        ]
        steps.run(results, {x: cases.random(tf.float32, [2, 2, 3])})


def checks(cases: Cases) -> None:
    data = [array("too long"), array([1.5, 2, 3, 4]), array([True])]
    cases.op("Assert", True, data)
    cases.error("Assert", False, data)
    cases.error("Assert", False, data, summarize=-1)
    cases.error("Assert", [True, True], data)
    for op in ("CheckNumerics", "CheckNumericsV2"):
        for dtype in FLOATS:
            cases.op(op, cases.random(dtype, [2, 2]), message="weights", exact=True)
        for bad in (np.nan, np.inf, -np.inf):
            cases.error(op, [1.0, bad], message="weights")
    x = cases.random(tf.int32, [2, 3])
    for shape in ([2, 3], [None, 3]):
        cases.op("EnsureShape", x, shape=shape)
    cases.error("EnsureShape", x, shape=[None, 2])
    cases.error("EnsureShape", x, shape=[6])
