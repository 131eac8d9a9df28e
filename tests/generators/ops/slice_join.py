"""Ops that take parts of tensors, put parts together, or reorder elements."""

from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import ONE_OF_EACH_WIDTH, array


def joins(cases: Cases) -> None:
    for dtype, axis in zip(ONE_OF_EACH_WIDTH, (0, 1, 2, -1, -3, 1), strict=True):
        parts = [cases.random(dtype, np.roll([size, 2, 3], axis).tolist()) for size in (1, 0, 3)]
        cases.op("ConcatV2", parts, Const(axis), exact=True)
        cases.op("Concat", axis, parts, exact=True)
        cases.op("Pack", [cases.random(dtype, [2, 3]) for _ in range(3)], axis=axis, exact=True)
    pair = [cases.random(tf.float32, [2, 3]), cases.random(tf.float32, [2, 2])]
    cases.op("ConcatV2", pair, array(1, tf.int64), exact=True)
    cases.op("ConcatV2", [cases.random(tf.float32, [0, n]) for n in (2, 3)], 1)
    cases.op("Pack", [1, 2, 3])
    cases.op("Pack", [cases.random(tf.float32, [0, 2])], axis=1)
    cases.error("ConcatV2", pair, 0)
    cases.error("ConcatV2", pair, 2)
    cases.error("ConcatV2", [1.0, 2.0], 0)
    cases.error("Concat", 0, [[1.0], [[2.0]]])
    cases.error("Pack", pair)
    cases.error("Pack", [1, 2], axis=1)
    cases.op("ConcatOffset", -1, [[2, 3], [2, 1], [2, 4]])
    cases.error("ConcatOffset", 0, [[2, 3], [2, 1]])


def splits(cases: Cases) -> None:
    for dtype, axis in zip(ONE_OF_EACH_WIDTH, (0, 1, 2, -1, -3, 1), strict=True):
        x = cases.random(dtype, np.roll([4, 2, 3], axis).tolist())
        cases.op("Split", Const(axis), x, num_split=2, exact=True)
        cases.op("SplitV", x, Const([1, -1, 0]), Const(axis), num_split=3, exact=True)
        cases.op("Unpack", x, num=4, axis=axis, exact=True)
    x = cases.random(tf.float32, [2, 6])
    cases.op("Split", 1, x, num_split=3, exact=True)
    cases.op("Split", 0, x[:0], num_split=2)
    cases.op("SplitV", x, array([4, 2], tf.int64), 1, num_split=2, exact=True)
    cases.op("SplitV", x, [4, 2], Const(1), num_split=2, exact=True)
    cases.error("Split", 1, x, num_split=4)
    cases.error("Split", 2, x, num_split=2)
    for sizes in ([4, 1], [-1, -1], [7, -1], [8, -2], [6]):
        cases.error("SplitV", x, sizes, 1, num_split=2)
    cases.error("Unpack", x, num=3)
    cases.error("Unpack", 1.0, num=1)


def slices(cases: Cases) -> None:
    for dtype in ONE_OF_EACH_WIDTH:
        cases.op("Slice", cases.random(dtype, [3, 2, 4]), Const([1, 0, 1]), Const([-1, 2, 2]), exact=True)
    x = cases.random(tf.float32, [3, 4])
    cases.op("Slice", x, [1, 0], Const([1, -1]), exact=True)
    cases.op("Slice", x, Const([3, 1]), [0, 2])
    for begin, size in (([-1, 0], [1, 1]), ([2, 0], [2, 1]), ([0, 0], [1, -2]), ([0], [1])):
        cases.error("Slice", x, begin, size)


def _encoded(subscripts: tuple[Any, ...]) -> tuple[list[list[int]], dict[str, int]]:
    """Begin, end and strides, and the masks, for NumPy's subscripts."""
    entries = []
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
    for at, subscript in enumerate(subscripts):
        if isinstance(subscript, slice):
            entries.append((subscript.start or 0, subscript.stop or 0, subscript.step or 1))
            masks["begin"] |= (subscript.start is None) << at
            masks["end"] |= (subscript.stop is None) << at
        elif isinstance(subscript, int):
            entries.append((subscript, subscript + 1, 1))
            masks["shrink_axis"] |= 1 << at
        else:
            entries.append((0, 0, 1))
            masks["new_axis" if subscript is None else "ellipsis"] |= 1 << at
    return [list(vector) for vector in zip(*entries, strict=True)], {f"{k}_mask": v for k, v in masks.items()}


def strided_slices(cases: Cases) -> None:
    at = np.index_exp
    choices = [
        at[1],
        at[:, -1],
        at[..., ::-2],
        at[None, 1:, ..., None, 2],
        at[::-1, 3:0:-2, -9:9],
        at[2:1],
        at[-1, 0, 4],
        at[:, None, ::3, -2::-1],
        at[1 : 3 : 2**30, ..., :-9:-1],
    ]
    for count, subscripts in enumerate(choices):
        vectors, masks = _encoded(subscripts)
        options: dict[str, Any] = {**masks, "exact": True}
        dtype = ONE_OF_EACH_WIDTH[count % len(ONE_OF_EACH_WIDTH)]
        x = cases.random(dtype, [3, 4, 5])
        part = cases.random(dtype, np.zeros(x.shape)[subscripts].shape)
        cases.op("StridedSlice", x, *map(Const, vectors), **options)
        cases.op("StridedSlice", x, *vectors[:2], Const(vectors[2]), **options)
        cases.op("TensorStridedSliceUpdate", x, *vectors, part, **options)
        cases.op("StridedSliceGrad", Const([3, 4, 5]), *vectors, part, **options)
    x = cases.random(tf.float32, [3, 4])
    cases.op("StridedSlice", x, *(array(v, tf.int64) for v in ([2], [-(2**62)], [-(2**62)])), exact=True)
    for value in (7.0, [7.0], [[[1.0], [2.0]]]):
        cases.op("TensorStridedSliceUpdate", x, [0, 1], [2, 4], [1, 2], value, exact=True)
    cases.error("StridedSlice", x, [0], [1], [0])
    cases.error("StridedSlice", x, [3], [4], [1], shrink_axis_mask=1)
    cases.error("StridedSlice", x, [1], [0], [-1], shrink_axis_mask=1)
    cases.error("StridedSlice", x, [0, 0, 0], [1, 1, 1], [1, 1, 1])
    cases.error("StridedSlice", x, [0, 0], [1], [1])
    cases.error("StridedSlice", x, [0, 0], [1, 1], [1, 1], ellipsis_mask=3)
    cases.error("TensorStridedSliceUpdate", x, [0], [1], [1], [1.0, 2.0])
    cases.error("StridedSliceGrad", [3, 4], [0], [1], [1], [1.0, 2.0])


def gathers(cases: Cases) -> None:
    for dtype, axis in zip(ONE_OF_EACH_WIDTH, (0, 1, 2, -1, -3, 1), strict=True):
        x = cases.random(dtype, [3, 4, 3])
        cases.op("Gather", x, array([2, 0, 2], tf.int64), exact=True)
        cases.op("GatherV2", x, cases.random(tf.int32, [2, 5], 0, 3), Const(axis), exact=True)
        cases.op("GatherNd", x, cases.random(tf.int32, [2, 2, axis % 3 + 1], 0, 3), exact=True)
    x = cases.random(tf.float32, [2, 3, 4])
    for shape, axis, batch_dims in (([], 1, 0), ([0], 1, 0), ([2, 2], 1, 1), ([2, 2], 2, -1), ([2, 3], 2, 2)):
        cases.op("GatherV2", x, cases.random(tf.int32, shape, 0, 3), Const(axis), batch_dims=batch_dims, exact=True)
    cases.op("GatherV2", x, array([1], tf.int16), 0, exact=True)
    cases.op("GatherNd", x, np.zeros([2, 0], np.int32), exact=True)
    cases.op("GatherNd", x, np.zeros([0, 2], np.int64))
    cases.op("GatherNd", x, [[0, 3], [1, 1], [-1, 0]], bad_indices_policy="IGNORE", exact=True)
    cases.error("Gather", x, [2])
    cases.error("Gather", 1.0, [0])
    cases.error("GatherV2", x, [0, -1], 1)
    cases.error("GatherV2", x, [0], 3)
    cases.error("GatherV2", x, [[0]], 1, batch_dims=1)
    cases.error("GatherV2", x, [[0], [0]], 0, batch_dims=1)
    cases.error("GatherNd", x, [[0, 3]])
    cases.error("GatherNd", x, [0, 0, 0, 0])
    cases.error("GatherNd", x[:0], [[0]])


def scatters(cases: Cases) -> None:
    places = [[1, 0], [2, 1], [1, 0]]
    for dtype in (tf.float32, tf.float16, tf.int64, tf.uint8):
        x, updates = cases.random(dtype, [3, 2, 2]), cases.random(dtype, [3, 2])
        cases.op("ScatterNd", places, updates, Const([3, 2, 2]))
        for op in ("Update", "Add", "Sub", "Min", "Max"):
            cases.op(f"TensorScatter{op}", x, places, updates)
    cases.op("TensorScatterUpdate", cases.random(tf.string, [3, 2]), places[:2], ["a", "b"])
    cases.op("ScatterNd", places, [True, False, False], [3, 2])
    cases.op("ScatterNd", np.zeros([0, 1], np.int32), array([], tf.float32), [2])
    x = cases.random(tf.float32, [3, 2])
    cases.op("TensorScatterAdd", x, [[3, 0], [1, 1]], [1.0, 2.0], bad_indices_policy="IGNORE")
    for op in ("Update", "Add", "Sub", "Min", "Max"):
        cases.error(f"TensorScatter{op}", x, [[3, 0]], [1.0])
    cases.error("TensorScatterUpdate", x, [[0]], [[1.0]])
    cases.error("TensorScatterUpdate", x, [0, 1], 1.0)
    cases.error("ScatterNd", [[-1]], [1.0], [2])
    cases.error("ScatterNd", [[0]], [1.0], [0])


def sparse_to_dense(cases: Cases) -> None:
    for dtype in (tf.float32, tf.int8, tf.string):
        cases.op("SparseToDense", [[0, 1], [2, 0]], Const([3, 2]), *map(cases.random, [dtype] * 2, ([2], [])))
    cases.op("SparseToDense", 1, [3], 5, 0)
    cases.op("SparseToDense", [2, 0, 2], [3], [1, 2, 3], -1, validate_indices=False)
    for places in ([2, 0], [1, 1], [0, 3], [[0, 0], [0, 1]], [0, 1, 2]):
        cases.error("SparseToDense", places, [3], [1, 2], 0)


def reversals(cases: Cases) -> None:
    for dtype in ONE_OF_EACH_WIDTH:
        x = cases.random(dtype, [3, 2, 4])
        cases.op("Reverse", x, [True, False, True], exact=True)
        cases.op("ReverseV2", x, Const([-1, 1]), exact=True)
        cases.op("ReverseSequence", x, [0, 4, 3], seq_dim=2, exact=True)
        cases.op("Roll", x, [1, -5, 1], [0, -1, 0], exact=True)
    x = cases.random(tf.float32, [3, 2, 4])
    cases.op("ReverseV2", x, array([], tf.int64), exact=True)
    cases.op("ReverseSequence", x, array([2, 3], tf.int64), seq_dim=0, batch_dim=1, exact=True)
    cases.op("Roll", x[:0], 2, 0)
    cases.error("Reverse", x, [True])
    cases.error("ReverseV2", x, [0, -3])
    cases.error("ReverseV2", x, [3])
    for lengths, seq_dim in (([0, 3, 1], 1), ([0, -1, 1], 1), ([1], 1), ([1, 1, 1], 0), ([1, 1, 1], 3)):
        cases.error("ReverseSequence", x, lengths, seq_dim=seq_dim)
    cases.error("Roll", x, [1], [3])
    cases.error("Roll", x, [1, 2], [0])


def partitions(cases: Cases) -> None:
    for dtype in (tf.float32, tf.int64, tf.string):
        cases.op("DynamicPartition", cases.random(dtype, [2, 2, 3]), [[2, 0], [2, 2]], num_partitions=3, exact=True)
        data = [cases.random(dtype, shape) for shape in ([2], [2, 2], [1, 2, 2])]
        cases.op("DynamicStitch", [3, [0, 2], [[1, 0]]], data, exact=True)
        cases.op("ParallelDynamicStitch", [Const(3), Const([4, 2]), Const([[1, 0]])], data, exact=True)
    cases.op("DynamicPartition", [1.0, 2.0], 1, num_partitions=2)
    cases.op("DynamicStitch", [array([], tf.int32)], [cases.random(tf.float32, [0, 2])])
    cases.error("DynamicPartition", [1.0, 2.0], [0, 2], num_partitions=2)
    cases.error("DynamicPartition", [1.0, 2.0], [0], num_partitions=2)
    cases.error("DynamicStitch", [[0, -1]], [[1.0, 2.0]])
    cases.error("ParallelDynamicStitch", [[0], [1]], [[1.0], [[2.0]]])


def coordinates(cases: Cases) -> None:
    for dtype, shape in ((tf.bool, [2, 3, 2]), (tf.int8, [7]), (tf.bool, [0, 2]), (tf.complex64, [2])):
        cases.op("Where", cases.random(dtype, shape, -1, 2))
    cases.op("Where", [[0.0, -0.0], [np.nan, 2.0]])
    cases.op("UnravelIndex", 17, [2, 3, 4])
    cases.op("UnravelIndex", array([0, 23, 9], tf.int64), [2, 3, 4])
    cases.error("UnravelIndex", [24], [2, 3, 4])
    cases.error("UnravelIndex", [0], [2, 0])
