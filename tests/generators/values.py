"""Element types and seeded values for cases."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf

Array = npt.NDArray[Any]

FLOATS = (tf.float32, tf.float64, tf.float16, tf.bfloat16)
SIGNED = (tf.int8, tf.int16, tf.int32, tf.int64)
UNSIGNED = (tf.uint8, tf.uint16, tf.uint32, tf.uint64)
INDICES = (tf.int32, tf.int64)
COMPLEX = (tf.complex64, tf.complex128)
INTEGERS = SIGNED + UNSIGNED
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
ALL = (*NUMBERS, tf.bool, tf.string)
ONE_OF_EACH_WIDTH = (tf.bool, tf.float16, tf.float32, tf.int64, tf.complex128, tf.string)

_WORDS = (b"", b"a", b"tare", b"net weight", "größe".encode(), b"\x00\xff", b"42", b"Gross")


def array(value: Any, dtype: tf.DType | None = None) -> Array:
    """Converts as TensorFlow does: a Python float is a float32, and an int is an int32."""
    if dtype is None:
        typed = isinstance(value, np.ndarray | np.generic)
        dtype = tf.as_dtype(value.dtype if typed else tf.make_tensor_proto(value).dtype)
    if dtype != tf.string:
        return np.asarray(value, dtype.as_numpy_dtype)
    items = np.asarray(value, object)
    return np.array([tf.compat.as_bytes(s) for s in items.flat], object).reshape(items.shape)


def seeded(label: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(label.encode()))


def draw(rng: np.random.Generator, dtype: tf.DType, shape: Sequence[int], low: float, high: float) -> Array:
    size = tuple(shape)
    if dtype == tf.string:
        return np.asarray(np.array(_WORDS, object)[rng.integers(len(_WORDS), size=size)], object)
    if dtype == tf.bool:
        return array(rng.random(size) < 0.5, dtype)
    if dtype.is_integer:
        return array(rng.integers(max(int(low), dtype.min), int(high), size), dtype)

    # Multiples of 1/256 compress to a third of the size of arbitrary floats.
    def part() -> Array:
        return np.asarray(np.clip(np.round(rng.uniform(low, high, size) * 256) / 256, low, high))

    return array(part() + 1j * part() if dtype.is_complex else part(), dtype)


def special(dtype: tf.DType) -> Array:
    """The values of a real type at which kernels tend to go wrong."""
    if dtype.is_integer:
        return array([dtype.min, dtype.max, 0, 1, 2] + ([] if dtype.is_unsigned else [-1]), dtype)
    return array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5], dtype)
