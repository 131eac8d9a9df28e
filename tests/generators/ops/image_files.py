"""Image files. Most are written here, since TensorFlow's encoders make only a few of their kinds."""

import functools
import itertools
import struct
import zlib
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from generators.cases import Cases, placeholder
from generators.values import Array

_GREY, _RGB, _INDEXED, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_SAMPLES = {_GREY: 1, _RGB: 3, _INDEXED: 1, _GREY_ALPHA: 2, _RGBA: 4}
# How many levels two conforming JPEG decoders may differ by, on a smooth image.
_JPEG_LEVELS = 4


def _png(cases: Cases, colour: int, depth: int, **extra: bytes) -> bytes:
    width, height = 8, 3
    rows = b"".join(b"\0" + cases.rng.bytes(_SAMPLES[colour] * depth) for _ in range(height))
    palette = {"PLTE": cases.rng.bytes(3 << depth)} if colour == _INDEXED else {}
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0)
    chunks = {"IHDR": header, **palette, **extra, "IDAT": zlib.compress(rows), "IEND": b""}
    named = [name.encode() + body for name, body in chunks.items()]
    framed = [struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in named]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _bmp(cases: Cases, samples: int, height: int) -> bytes:
    rows = cases.rng.bytes(-(-3 * samples // 4) * 4 * abs(height))
    header = struct.pack("<IIIIiiHH24x", 54 + len(rows), 0, 54, 40, 3, height, 1, 8 * samples)
    return b"BM" + header + rows


def _gif(cases: Cases, frames: Sequence[tuple[int, int, int, int]]) -> bytes:
    """Each frame is a left, a top, a width and a height. Colour 1 of the four is transparent."""
    clear, end = 0x80, 0x81
    file = b"GIF89a" + struct.pack("<HHBBB", 5, 4, 0x81, 0, 0) + cases.rng.bytes(12)
    for frame in frames:
        # With a least code size of 7, each code of a short image is one byte.
        codes = bytes([clear, *cases.rng.integers(4, size=frame[2] * frame[3]), end])
        file += b"!\xf9\4\1\0\0\1\0," + struct.pack("<HHHHBBB", *frame, 0, 7, len(codes)) + codes + b"\0"
    return file + b";"


def _smooth(channels: int) -> Array:
    y, x, channel = np.indices([21, 27, channels])
    return np.asarray(128 + 70 * np.sin(x / 14 + channel) + 40 * np.cos(y / 11 - channel), np.uint8)


def _jpeg(channels: int, **options: bool) -> bytes:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        return bytes(session.run(tf.io.encode_jpeg(_smooth(channels), **options)))


def _nearly(cases: Cases, op: str, value: Array | bytes, decode: Callable[[tf.Tensor], tf.Tensor]) -> None:
    """Adds a case whose pixels went through JPEG. Only floats have a tolerance."""
    with cases.graph(op, rtol=0.0, atol=_JPEG_LEVELS) as steps:
        fed = placeholder(tf.string if isinstance(value, bytes) else tf.uint8)
        steps.run(tf.cast(decode(fed), tf.float32), {fed: value})


def _decode(op: str, contents: tf.Tensor) -> tf.Tensor:
    return getattr(tf.raw_ops, op)(contents=contents)


def png_files(cases: Cases) -> None:
    files = [_png(cases, colour, depth) for colour in (_GREY, _RGB, _GREY_ALPHA, _RGBA) for depth in (8, 16)]
    files += [_png(cases, colour, depth) for colour, depth in ((_GREY, 1), (_GREY, 4), (_INDEXED, 2), (_INDEXED, 8))]
    files += [_png(cases, _INDEXED, 2, tRNS=b"\0\x80"), _png(cases, _GREY, 2, tRNS=b"\0\1")]
    files += [_png(cases, _RGB, 8, gAMA=struct.pack(">I", 45455)), _png(cases, _RGB, 8, sRGB=b"\0")]
    for file in files:
        with cases.graph("DecodePng") as steps:
            fed = placeholder(tf.string)
            forms = itertools.product((0, 1, 3, 4), (tf.uint8, tf.uint16))
            steps.run([tf.io.decode_png(fed, channels, dtype) for channels, dtype in forms], {fed: file})
    for bad in (
        b"",
        b"not an image",
        files[0][:20],
        files[0][:-24],
        files[0][:-2],
        files[0].replace(b"IDAT", b"IDAU"),
        files[:1],
    ):
        cases.error("DecodePng", bad)
    cases.error("DecodePng", files[0], channels=2)


def jpeg_files(cases: Cases) -> None:
    def decode(file: bytes, **options: int) -> None:
        method = "INTEGER_ACCURATE"
        _nearly(cases, "DecodeJpeg", file, lambda fed: tf.io.decode_jpeg(fed, dct_method=method, **options))

    files = [_jpeg(1), _jpeg(3), _jpeg(3, chroma_downsampling=False), _jpeg(3, progressive=True)]
    for file, channels in itertools.product(files, (0, 1, 3)):
        decode(file, channels=channels)
    for file, ratio in itertools.product(files[:3], (2, 4, 8)):
        decode(file, ratio=ratio)
    decode(files[1][:-2], try_recover_truncated=True)
    for bad in (files[1][:3], files[1][:100], files[1][:-40]):
        cases.error("DecodeJpeg", bad)
    cases.error("DecodeJpeg", files[1], channels=4)
    cases.error("DecodeJpeg", files[1], ratio=3)
    cases.error("DecodeJpeg", files[1], dct_method="FLOAT")


def bmp_files(cases: Cases) -> None:
    for (samples, height), channels in itertools.product(((1, 2), (3, 2), (3, -2), (4, 2)), (0, 3, 4)):
        cases.op("DecodeBmp", _bmp(cases, samples, height), channels=channels)
    file = _bmp(cases, 3, 2)
    for bad in (file[:20], file[:-1], file + b"\0", _bmp(cases, 2, 2), _bmp(cases, 3, 0)):
        cases.error("DecodeBmp", bad)
    cases.error("DecodeBmp", file, channels=1)


def gif_files(cases: Cases) -> None:
    for frames in ([(0, 0, 5, 4)], [(0, 0, 5, 4), (1, 2, 3, 2), (0, 0, 5, 4)], [(1, 1, 4, 3), (0, 0, 2, 2)]):
        cases.op("DecodeGif", _gif(cases, frames))
    cases.op("DecodeGif", _gif(cases, [(0, 0, 5, 4)]).removesuffix(b";"))
    for bad in (b"GIF89a", _gif(cases, []), _gif(cases, [(0, 0, 5, 4)])[:-9]):
        cases.error("DecodeGif", bad)


def other_formats(cases: Cases) -> None:
    png, bmp = _png(cases, _RGBA, 16), _bmp(cases, 3, 2)
    still, animated = _gif(cases, [(0, 0, 5, 4)]), _gif(cases, [(0, 0, 5, 4)] * 2)
    for file, dtype in itertools.product((png, bmp, animated), (tf.uint8, tf.uint16, tf.float32)):
        cases.op("DecodeImage", file, dtype=dtype)
    cases.op("DecodeImage", animated, expand_animations=False)
    cases.op("DecodeImage", png, expand_animations=False, channels=3)
    for op, file in itertools.product(("DecodeJpeg", "DecodePng", "DecodeGif"), (png, still)):
        cases.op(op, file)
    for op in ("DecodeImage", "DecodePng", "DecodeGif"):
        _nearly(cases, op, _jpeg(1), functools.partial(_decode, op))
    for op, file in (("DecodePng", animated), ("DecodeJpeg", bmp), ("DecodeBmp", png), ("DecodeImage", b"RIFF")):
        cases.error(op, file)
    cases.error("DecodeImage", still, channels=1)


def encoding(cases: Cases) -> None:
    for dtype, (channels, level) in itertools.product((tf.uint8, tf.uint16), ((1, -1), (2, 0), (3, 1), (4, 9))):
        with cases.graph("EncodePng") as steps:
            fed = placeholder(dtype, [2, 3, 4, channels])
            files = tf.raw_ops.EncodePng(image=fed, compression=level)
            images = [tf.io.decode_png(file, dtype=dtype) for file in tf.unstack(files)]
            steps.run(images, {fed: cases.random(dtype, fed.shape, 0, dtype.max)})
    for shape in ([2, 2], [2, 2, 5], [0, 2, 3]):
        cases.error("EncodePng", np.zeros(shape, np.uint8))
    cases.error("EncodePng", _smooth(3), compression=10)

    def round_trip(channels: int, **options: object) -> None:
        def decode(fed: tf.Tensor) -> tf.Tensor:
            return tf.io.decode_jpeg(tf.io.encode_jpeg(fed, quality=100, **options), dct_method="INTEGER_ACCURATE")

        _nearly(cases, "EncodeJpeg", _smooth(channels), decode)

    round_trip(1, format="grayscale")
    round_trip(3)
    round_trip(3, progressive=True)
    round_trip(3, optimize_size=True, chroma_downsampling=False, xmp_metadata="<x/>", density_unit="cm")
    for image in (_smooth(2), _smooth(3)[0], _smooth(3)[:0]):
        cases.error("EncodeJpeg", image)
    cases.error("EncodeJpeg", _smooth(3), format="grayscale")
    cases.error("EncodeJpeg", _smooth(3), quality=101)
