"""Text in Unicode's encodings and older ones, well formed or not."""

from typing import Any

import tensorflow as tf

from generators.cases import Cases
from generators.values import array

_TEXT = "a\té日😀"
_DAMAGED = [_TEXT.encode(), b"", b"a\xff\xe2\x82b\xed\xa0\x80\xf0\x9f"]
_ENCODED = {
    "UTF-16-BE": [_TEXT.encode("utf-16-be"), b"\xd8\x00\x00a\xdc\x00\x00"],
    "utf-16-le": [_TEXT.encode("utf-16-le")],
    "UTF-16": [_TEXT.encode("utf-16")],
    "UTF-32-BE": [_TEXT.encode("utf-32-be"), b"\x00\x11\x00\x00\x00"],
    "US-ASCII": [b"a\xe9"],
    "ISO-8859-1": [b"a\xe9\x80"],
    "windows-1252": [b"a\xe9\x80"],
    "Shift_JIS": ["a日本b".encode("shift_jis")],
}
_REPAIRS: tuple[dict[str, Any], ...] = (
    {},
    {"errors": "ignore"},
    {"replacement_char": 63, "replace_control_characters": True},
    {"errors": "ignore", "replace_control_characters": True},
)
_OUTPUTS = ("UTF-8", "UTF-16-BE", "UTF-32-BE")


def decoding(cases: Cases) -> None:
    for op in ("UnicodeDecode", "UnicodeDecodeWithOffsets"):
        for repair in _REPAIRS:
            cases.op(op, _DAMAGED, input_encoding="UTF-8", **repair)
        cases.op(op, [[_TEXT], ["b"]], input_encoding="utf8", errors="strict", replace_control_characters=True)
        cases.error(op, _DAMAGED, input_encoding="UTF-8", errors="strict")
        cases.error(op, "a", input_encoding="no such")
        cases.error(op, "a", input_encoding="UTF-8", replacement_char=-1)
    cases.op("UnicodeDecode", _TEXT, input_encoding="UTF-8", Tsplits=tf.int32)
    for encoding, texts in _ENCODED.items():
        cases.op("UnicodeDecodeWithOffsets", texts, input_encoding=encoding)


def transcoding(cases: Cases) -> None:
    for index, repair in enumerate(_REPAIRS):
        cases.op("UnicodeTranscode", _DAMAGED, input_encoding="UTF-8", output_encoding=_OUTPUTS[index % 3], **repair)
    cases.op("UnicodeTranscode", _ENCODED["Shift_JIS"], input_encoding="Shift_JIS", output_encoding="UTF-8")
    cases.error("UnicodeTranscode", _DAMAGED, input_encoding="UTF-8", output_encoding="UTF-8", errors="strict")


def encoding(cases: Cases) -> None:
    codes, splits = [97, 0x1F600, 0, 0xFFFF, 0xD800, -1, 0x110000, 0xFDD0], array([0, 3, 3, 8], tf.int64)
    for output in _OUTPUTS:
        cases.op("UnicodeEncode", codes, splits, output_encoding=output, replacement_char=63)
    cases.op("UnicodeEncode", codes, [0, 8], output_encoding="UTF-8", errors="ignore")
    cases.error("UnicodeEncode", codes, splits, output_encoding="UTF-8", errors="strict")
    for bad_splits in ([1, 8], [0, 9], [0, 5, 4, 8]):
        cases.error("UnicodeEncode", codes, bad_splits, output_encoding="UTF-8")
