"""Crosses of sparse and dense features."""

from typing import Any

import tensorflow as tf

from generators.cases import Cases
from generators.values import array


def _longs(values: Any) -> Any:
    return array(values, tf.int64)


_INDICES = [_longs([[0, 0], [0, 1], [2, 0]]), _longs([[0, 0], [0, 3], [1, 0], [2, 1]])]
_VALUES = [array(["a", "", "größe"], tf.string), _longs([-5, 2**40 + 1, 7, -(2**63)])]
_SHAPES = [_longs([3, 2]), _longs([3, 4])]
_DENSE = [_longs([[1, 2], [3, 4], [5, 2**35]]), array([["x"], ["y"], ["z"]], tf.string)]
_GOOD: tuple[Any, ...] = (
    (_INDICES, _VALUES, _SHAPES, _DENSE),
    (_INDICES[:1], _VALUES[:1], _SHAPES[:1], []),
    ([], [], [], _DENSE),
)
_BAD: tuple[Any, ...] = (
    (_INDICES, _VALUES, _SHAPES, [_longs([[1]])]),
    (_INDICES, _VALUES[::-1], _SHAPES, []),
    (_INDICES, _VALUES, [_longs([3]), _longs([3])], []),
    ([], [], [], [_longs([1, 2])]),
)


def crosses(cases: Cases) -> None:
    joined = {"hashed_output": False, "num_buckets": 0, "hash_key": 0, "out_type": tf.string}
    joined["internal_type"] = tf.int64
    for inputs in _GOOD:
        cases.op("SparseCross", *inputs, **joined)
        cases.op("SparseCrossV2", *inputs, "/")
        for buckets in (0, 100):
            hashed = {"hashed_output": True, "hash_key": 956888297470, "out_type": tf.int64, "internal_type": tf.int64}
            cases.op("SparseCross", *inputs, num_buckets=buckets, **hashed)
            cases.op("SparseCrossHashed", *inputs, buckets, False, [137, 173])
    # TensorFlow crashes on a strong hash of dense integers.
    cases.op("SparseCrossHashed", _INDICES, _VALUES, _SHAPES, _DENSE[1:], 1000, True, [137, 173])
    for inputs in _BAD:
        cases.error("SparseCross", *inputs, **joined)
        cases.error("SparseCrossV2", *inputs, "/")
        cases.error("SparseCrossHashed", *inputs, 10, False, [1, 2])
    cases.error("SparseCross", *_GOOD[0], **(joined | {"internal_type": tf.string}))
    cases.error("SparseCrossV2", *_GOOD[0], ["/", "/"])
