"""Ops on strings: case, hashes, splits, joins, parts, base64 and numbers."""

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import COMPLEX, FLOATS, INDICES, INTEGERS, Array, array, special


def _text(value: object) -> Array:
    return array(value, tf.string)


def case(cases: Cases) -> None:
    words = _text([["Hello, WORLD", "Größe ΟΔΟΣ İı ǅ"], [b"A\xffb\xe2\x82", b"Cut\x00Here"]])
    for op in ("StringLower", "StringUpper"):
        cases.op(op, words)
        cases.op(op, words, encoding="utf-8")
        cases.op(op, _text([]))
        cases.error(op, words, encoding="latin-1")
    cases.op("StringStrip", _text([" a b ", "\t\n\v\f\rc\v", "", "  ", "\u00a0d"]))


def hashes(cases: Cases) -> None:
    # FarmHash has a path for each range of lengths.
    lengths = (0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 127, 128, 129, 192, 200)
    words = _text([cases.rng.bytes(length - 1) + b"\xff" if length else b"" for length in lengths])
    for buckets in (1, 1000, 2**63 - 1):
        cases.op("StringToHashBucket", words, num_buckets=buckets)
        cases.op("StringToHashBucketFast", words, num_buckets=buckets)
        cases.op("StringToHashBucketStrong", words, num_buckets=buckets, key=[7, 2**62])
    cases.error("StringToHashBucketStrong", words, num_buckets=5, key=[1])
    for shape in ([3], [2, 1], [2, 3], [0, 2]):
        for dtype in (tf.string, tf.int16):
            cases.op("Fingerprint", cases.random(dtype, shape), Const("farmhash64") if shape[0] == 2 else "farmhash64")
    cases.error("Fingerprint", [1], "md5")
    cases.error("Fingerprint", 1, "farmhash64")


def splits(cases: Cases) -> None:
    lines = _text(["a,b;;c,", "", "  two  words ", ",", "one\v", "a;;;b", " "])
    for delimiter in ("", ",", ",;"):
        for skip_empty in (True, False):
            cases.op("StringSplit", lines, delimiter, skip_empty=skip_empty)
    for separator in ("", ",", ";;"):
        for most in (-1, 0, 1, 2):
            cases.op("StringSplitV2", lines, separator, maxsplit=most)
    for op in ("StringSplit", "StringSplitV2"):
        cases.op(op, _text([]), " ")
        cases.error(op, "a b", " ")
        cases.error(op, lines, [" ", ","])


def joins(cases: Cases) -> None:
    cube = cases.random(tf.string, [2, 3, 2])
    cases.op("StringJoin", [cube, _text("x"), cube], separator="-")
    cases.op("StringJoin", [_text("a"), _text("b")])
    cases.op("StringJoin", [_text([]), _text("b")])
    cases.error("StringJoin", [_text(["a"]), _text(["b", "c"])])
    for axes in (1, [-1], [0, 2], [2, 0], [2, 1, 0], array([], tf.int32)):
        cases.op("ReduceJoin", cube, Const(axes), separator="|")
    cases.op("ReduceJoin", cube, [1], keep_dims=True)
    cases.op("ReduceJoin", cases.random(tf.string, [2, 0]), Const(1), keep_dims=True)
    cases.error("ReduceJoin", cube, [3])
    cases.error("ReduceJoin", cube, [0, -3])
    for dtype in INDICES:
        cases.op("UnsortedSegmentJoin", cube, array([2, 2], dtype), Const(4), separator="+")
    cases.op("UnsortedSegmentJoin", cube, [[0, 1, 0], [1, 1, 0]], 2)
    cases.op("UnsortedSegmentJoin", _text(["", "", "a", "", "b"]), [0] * 5, 1, separator="+")
    for ids, count in (([0, 2], 2), ([0, -1], 2), ([0], 2), ([0, 0], -1), (0, 1)):
        cases.error("UnsortedSegmentJoin", cube, ids, count)


def ngrams(cases: Cases) -> None:
    tokens = _text(list("abcdef"))
    pads = {"separator": " ", "left_pad": "<", "right_pad": ">"}
    for widths, padding, keep in (([2], 0, False), ([1, 3], -1, False), ([3], 1, True), ([5], 0, True), ([7], 1, True)):
        attrs = pads | {"ngram_widths": widths, "pad_width": padding, "preserve_short_sequences": keep}
        cases.op("StringNGrams", tokens, array([0, 4, 4, 5, 6], INDICES[padding % 2]), **attrs)
    cases.op("StringNGrams", _text([]), [0, 0], **attrs)
    for bad_splits in ([1, 6], [0, 7], [0, 4, 3, 6], [0, 5]):
        cases.error("StringNGrams", tokens, bad_splits, **attrs)
    cases.error("StringNGrams", tokens, [0, 6], **(attrs | {"ngram_widths": [0]}))


def parts(cases: Cases) -> None:
    words = _text(["größe", "日本語です", b"\x80ab\xffc"])
    for unit in ("BYTE", "UTF8_CHAR"):
        cases.op("StringLength", words, unit=unit)
        for position, length in ((1, 2), (-3, 2), (-2, 9), (5, 1), (1, -1)):
            cases.op("Substr", words, position, length, unit=unit)
        cases.op("Substr", words, array([[0], [2]], tf.int64), [[1], [3]], unit=unit)
        cases.error("Substr", "abcde", 6, 1, unit=unit)
        cases.error("Substr", "abcde", -6, 1, unit=unit)
    cases.op("Substr", words, -2, -1)
    cases.error("Substr", words, -2, -1, unit="UTF8_CHAR")
    cases.error("Substr", words, [0, 1], [1, 1])
    cases.error("Substr", words, [0, 1, 2], 1)


def base64(cases: Cases) -> None:
    for pad in (False, True):
        cases.op("EncodeBase64", _text([b"", b"\xfb", b"\xff\xfe", b"abc", b"abcd"]), pad=pad)
    cases.op("DecodeBase64", _text(["", "-w", "-w==", "__4", "__4=", "YWJj", "YR"]))
    for bad in ("+w", "Y", "YQ=", "YW Jj", "YQ==YQ==", "===="):
        cases.error("DecodeBase64", bad)


def writing_numbers(cases: Cases) -> None:
    for dtype in (*FLOATS, *INTEGERS):
        cases.op("AsString", special(dtype))
    for dtype in (*COMPLEX, tf.bool, tf.string):
        cases.op("AsString", cases.random(dtype, [4]))
        cases.op("AsString", cases.random(dtype, [4]), width=11)
    values = array([0, -0.0, 2.5, 1e-5, 0.0001, 99999.95, 999999.5, -1234567.0, 1e100, np.inf, np.nan], tf.float64)
    for notation in ({}, {"scientific": True}, {"shortest": True}):
        for precision, fill in ((-1, ""), (0, "#"), (0, "+"), (3, "0"), (2, "-"), (20, " ")):
            cases.op("AsString", values, precision=precision, width=10, fill=fill, **notation)
    for fill in "0+- ":
        cases.op("AsString", [-12, 7], width=4, fill=fill)
    cases.op("AsString", array([7], tf.uint32), fill="+")
    for attrs in ({"precision": 2}, {"scientific": True}, {"fill": "x"}, {"fill": "00"}):
        cases.error("AsString", [1], **attrs)
    cases.error("AsString", [1.0], scientific=True, shortest=True)


def reading_numbers(cases: Cases) -> None:
    floats = ["1.5", " -2e3 ", "+.5", "5.", "inf", "-INF", "NaN", "1e999", "0x1F", "-0x10", "-0", "0.1", " "]
    for dtype in (tf.float32, tf.float64):
        cases.op("StringToNumber", _text(floats), out_type=dtype, exact=True)
    for dtype in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        cases.op("StringToNumber", _text([str(dtype.min), str(dtype.max), " 007\n"]), out_type=dtype)
        cases.error("StringToNumber", str(dtype.max + 1), out_type=dtype)
    for bad in ("", "1,5", "1e", "1 2", "infinity", "0." + "1" * 30):
        cases.error("StringToNumber", bad)
    for bad in ("", "1.0", "+1", "-", "0x1"):
        cases.error("StringToNumber", bad, out_type=tf.int64)
