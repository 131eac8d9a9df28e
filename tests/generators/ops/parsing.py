"""Serialized examples, sequence examples and raw bytes."""

from typing import Any

import tensorflow as tf

from generators.cases import Cases, placeholder
from generators.values import COMPLEX, FLOATS, SIGNED, array


def _feature(values: list[Any] | None) -> tf.train.Feature:
    if values is None:
        return tf.train.Feature()
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0]) if values else int]
    return tf.train.Feature(**{kind: {"value": values}})


def _example(**features: list[Any] | None) -> bytes:
    example = tf.train.Example(features={"feature": {key: _feature(values) for key, values in features.items()}})
    return bytes(example.SerializeToString(deterministic=True))


def _sequence(context: bytes, **lists: list[list[Any]]) -> bytes:
    steps = {key: tf.train.FeatureList(feature=map(_feature, values)) for key, values in lists.items()}
    sequence = tf.train.SequenceExample(feature_lists={"feature_list": steps})
    return context + bytes(sequence.SerializeToString(deterministic=True))


_FIRST = _example(age=[-3], point=[1.5, 2.0], tags=[b"a", b""], ids=[1, 2**40, 3, 4], words=[b"x"], other=[1])
# Two messages end to end are one, in which a key's last entry counts.
_MERGED = _FIRST + _example(age=[9], tags=[b"late"], words=[b"y", b"z"])
# The list of `age` isn't packed.
_UNPACKED = b"\n\r\n\x0b\n\x03age\x12\x04\x1a\x02\x08\x07"
_EXAMPLES = [_FIRST, _example(age=[5], point=None, tags=None, ids=[]), _MERGED, _UNPACKED]
_FAULTY = (
    _example(),
    _example(age=[1.0]),
    _example(age=[1, 2]),
    _example(age=[1], ids=[1]),
    _example(age=[1])[:-1],
    b"junk",
)


def examples(cases: Cases) -> None:
    defaults = [array([], tf.int64), array([0.5, -1], tf.float32), array(-1, tf.int64)]
    keys, none = ["age", "point", "ids"], array([], tf.string)
    attrs = {"sparse_types": [tf.string], "dense_shapes": [[], [2], [None, 2]]}
    ragged = {"num_sparse": 1, "ragged_value_types": [tf.string], "ragged_split_types": [tf.int32]}
    for batch in (_EXAMPLES, _EXAMPLES[:1], none):
        cases.op("ParseExample", batch, none, ["tags"], keys, defaults, exact=True, **attrs)
    for batch in (_EXAMPLES, _EXAMPLES[:1], _FIRST, none, _UNPACKED):
        cases.op("ParseExampleV2", batch, none, ["tags"], keys, ["words"], defaults, exact=True, **attrs, **ragged)
    for faulty in _FAULTY:
        cases.error("ParseExampleV2", [faulty], ["name"], ["tags"], keys, ["words"], defaults, **attrs, **ragged)
    cases.error("ParseExampleV2", [_FIRST], none, ["tags"], keys[:2], ["words"], defaults, **attrs, **ragged)
    cases.error("ParseExample", [_FIRST], ["a", "b"], ["tags"], keys, defaults, **attrs)
    cases.error("ParseExample", [_FIRST], none, ["tags"], keys, defaults[::-1], **attrs)
    cases.error("ParseExample", _FIRST, none, ["tags"], keys, defaults, **attrs)


def sequences(cases: Cases) -> None:
    context = {
        "age": tf.io.FixedLenFeature([], tf.int64),
        "point": tf.io.FixedLenFeature([2], tf.float32, [0.5, 1]),
        "tags": tf.io.VarLenFeature(tf.string),
        "words": tf.io.RaggedFeature(tf.string),
    }
    lists = {
        "pairs": tf.io.FixedLenSequenceFeature([2], tf.float32),
        "names": tf.io.FixedLenSequenceFeature([], tf.string, allow_missing=True),
        "clicks": tf.io.VarLenFeature(tf.int64),
        "runs": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
    }
    age = _example(age=[1])
    full = _sequence(
        _FIRST, pairs=[[1.0, 2.0]], names=[[b"a"], [b"b"]], clicks=[[1, 2], [], [3], []], runs=[[4], [5, 6]]
    )
    short = _sequence(age, pairs=[[3.0, 4.0], [5.0, 6.0]], clicks=[[7]])
    faults = (age, _sequence(age, pairs=[[1.0]]), _sequence(age, pairs=[[1, 2]]), _sequence(b"", pairs=[]), age[:-1])
    for shape, batch in (([3], [full, short, full]), ([], full), ([None], [short])):
        with cases.graph("ParseSequenceExampleV2", exact=True) as steps:
            serialized = placeholder(tf.string, shape)
            tf.io.parse_sequence_example(serialized, context, lists)
            (node,) = (op for op in serialized.consumers() if op.type == "ParseSequenceExampleV2")
            # For a single example, TensorFlow leaves the outermost splits unwritten.
            unwritten = () if shape else (6, 15)
            steps.run([out for out in node.outputs if out.value_index not in unwritten], {serialized: batch})
            for faulty in faults if shape == [None] else ():
                steps.error(node.outputs, {serialized: [faulty]})


def raw(cases: Cases) -> None:
    rows = array([[bytes(range(16, 32))], [bytes(range(48, 64))]], tf.string)
    for dtype in (*FLOATS, *SIGNED, *COMPLEX, tf.uint8, tf.uint16):
        for is_little in (True, False):
            cases.op("DecodeRaw", rows, out_type=dtype, little_endian=is_little, exact=True)
    cases.op("DecodeRaw", array(b"\x00\x01\x01", tf.string), out_type=tf.bool)
    cases.op("DecodeRaw", ["", ""], out_type=tf.int32)
    cases.op("DecodeRaw", array([], tf.string), out_type=tf.int32)
    cases.error("DecodeRaw", ["ab", "abcd"], out_type=tf.int16)
    cases.error("DecodeRaw", ["abc"], out_type=tf.int16)
