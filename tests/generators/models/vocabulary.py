"""The words that the models with tables look up."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from generators.models.recording import Call

FEW_WORDS = ["tare", "gross", "net", "größe"]
MANY_WORDS = [*FEW_WORDS, *(f"word{n}" for n in range(2000))]
LOOKUPS = [Call({"words": ["net", "größe", "unheard of"]})]


def from_constants(words: Sequence[str]) -> Any:
    return tf.lookup.KeyValueTensorInitializer(words, np.arange(len(words)))


@contextmanager
def from_file(words: Sequence[str]) -> Iterator[Any]:
    """A model keeps the path that its asset came from, so that is a relative one."""
    before, index = Path.cwd(), tf.lookup.TextFileIndex
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            Path("words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
            yield tf.lookup.TextFileInitializer("words.txt", tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)
        finally:
            os.chdir(before)
