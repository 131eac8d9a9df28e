"""Ops that give a tensor another shape."""

import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import ONE_OF_EACH_WIDTH, array


def reshapes(cases: Cases) -> None:
    for dtype in (tf.float32, tf.string):
        x = cases.random(dtype, [2, 1, 3, 1])
        for shape in (Const([3, -1]), Const([6]), array([-1, 2], tf.int64)):
            cases.op("Reshape", x, shape, exact=True)
        for axis in (Const(0), Const(-1), 2):
            cases.op("ExpandDims", x, axis, exact=True)
        for axes in ([], [-1], [1, 3]):
            cases.op("Squeeze", x, axis=axes, exact=True)
    empty = cases.random(tf.float32, [0, 6])
    for sizes in ([-1, 2], [0, -1], [0, 4, -1], [5, 0]):
        cases.op("Reshape", empty, sizes)
    cases.op("Reshape", [1.0], array([], tf.int32))
    x = cases.random(tf.float32, [2, 3])
    for wrong in ([4], [4, -1], [-1, -1], [-2, 3], [0, -1], [[6]]):
        cases.error("Reshape", x, wrong)
    cases.error("ExpandDims", x, 3)
    cases.error("ExpandDims", x, [0, 1])
    cases.error("Squeeze", x, axis=[0])
    cases.error("Squeeze", x, axis=[2])


def bitcasts(cases: Cases) -> None:
    x = cases.random(tf.int32, [3, 2], 0, 1000)
    for dtype in (tf.uint32, tf.uint8, tf.int64, tf.int16):
        cases.op("Bitcast", x, type=dtype)
    cases.op("Bitcast", 1.0, type=tf.int32)
    cases.error("Bitcast", x, type=tf.complex128)


def transposes(cases: Cases) -> None:
    for dtype in ONE_OF_EACH_WIDTH:
        x = cases.random(dtype, [2, 3, 1, 4])
        cases.op("Transpose", x, Const(cases.rng.permutation(4)), exact=True)
        cases.op("ConjugateTranspose", x, [3, 0, 2, 1], exact=True)
    cases.op("Transpose", cases.random(tf.int8, [17, 33]), [1, 0])
    cases.op("Transpose", cases.random(tf.float32, [2, 0]), [1, 0])
    for perm in ([0, 0], [0, 2], [0]):
        cases.error("Transpose", [[1.0, 2.0]], perm)
    cases.error("ConjugateTranspose", [[1.0, 2.0]], [1, 1])
    cases.op("InvertPermutation", [2, 0, 3, 1])
    cases.op("InvertPermutation", array([], tf.int64))
    for wrong in ([0, 0], [0, 2], [[0]]):
        cases.error("InvertPermutation", wrong)


def broadcasts(cases: Cases) -> None:
    for dtype in ONE_OF_EACH_WIDTH:
        x = cases.random(dtype, [2, 1, 3])
        cases.op("BroadcastTo", x, Const([2, 2, 2, 3]), exact=True)
        cases.op("Tile", x, Const([2, 3, 2]), exact=True)
    x = cases.random(tf.float32, [2, 1])
    cases.op("BroadcastTo", x, [2, 0])
    cases.op("Tile", x, array([0, 2], tf.int64))
    cases.op("Tile", 1.0, array([], tf.int32))
    for wrong in ([3, 1], [2], [2, -1]):
        cases.error("BroadcastTo", x, wrong)
    cases.error("Tile", x, [2])
    cases.error("Tile", x, [2, -1])
    for op in ("BroadcastArgs", "BroadcastGradientArgs"):
        for a, b in (([2, 1, 3], [4, 1]), ([1, 2], [1, 2]), ([], [1, 3]), ([1, 0], [1, 1])):
            cases.op(op, array(a, tf.int32), array(b, tf.int32))
        cases.error(op, [2], [3])


def pads(cases: Cases) -> None:
    for dtype in ONE_OF_EACH_WIDTH:
        x = cases.random(dtype, [2, 3])
        cases.op("Pad", x, Const([[1, 0], [2, 1]]), exact=True)
        cases.op("PadV2", x, [[0, 2], [1, 1]], cases.random(dtype, []), exact=True)
        cases.op("MirrorPad", x, Const([[1, 1], [2, 0]]), mode="REFLECT", exact=True)
        cases.op("MirrorPad", x, [[2, 1], [1, 3]], mode="SYMMETRIC", exact=True)
    for mode in ("REFLECT", "SYMMETRIC"):
        cases.op("MirrorPadGrad", cases.random(tf.float32, [5, 7]), Const([[1, 1], [2, 2]]), mode=mode)
        cases.op("MirrorPadGrad", cases.random(tf.int32, [2, 5]), [[0, 0], [0, 2]], mode=mode, declare="full")
    x = cases.random(tf.float32, [2, 3])
    cases.op("PadV2", x[:0], [[1, 1], [0, 1]], 7.0)
    cases.op("Pad", x, array([[0, 0], [0, 0]], tf.int64), exact=True)
    cases.error("Pad", x, [[1, 1]])
    cases.error("Pad", x, [[1, -1], [0, 0]])
    cases.error("PadV2", x, [[1, 1], [0, 0]], [1.0])
    cases.error("MirrorPad", x, [[2, 0], [0, 0]], mode="REFLECT")
    cases.error("MirrorPad", x, [[0, 3], [0, 0]], mode="SYMMETRIC")
    cases.error("MirrorPadGrad", x, [[1, 0], [0, 0]], mode="REFLECT")


def blocks(cases: Cases) -> None:
    for dtype in (tf.float32, tf.uint8):
        space, batch = cases.random(dtype, [2, 3, 4, 2]), cases.random(dtype, [6, 2, 2, 2])
        cases.op("SpaceToBatchND", space, Const([2, 3]), Const([[1, 0], [1, 1]]), exact=True)
        cases.op("SpaceToBatchND", space, Const([3]), [[0, 0]], exact=True)
        cases.op("BatchToSpaceND", batch, Const([3, 2]), Const([[1, 2], [0, 1]]), exact=True)
        cases.op("BatchToSpaceND", batch, [2], [[0, 4]], declare="full", exact=True)
    for dtype in (tf.float32, tf.string):
        cases.op("SpaceToDepth", cases.random(dtype, [2, 2, 4, 2]), block_size=2, exact=True)
        cases.op("DepthToSpace", cases.random(dtype, [1, 2, 1, 18]), block_size=3, exact=True)
    x = cases.random(tf.float32, [2, 3, 2, 2])
    for op in ("SpaceToBatchND", "BatchToSpaceND"):
        cases.error(op, x, Const([4]), [[0, 0]])
        cases.error(op, x, Const([2]), [[-1, 0]])
    cases.error("BatchToSpaceND", x, Const([2]), [[4, 3]])
    for op in ("SpaceToDepth", "DepthToSpace"):
        cases.error(op, x, block_size=2)
        cases.error(op, x[0], block_size=2)
