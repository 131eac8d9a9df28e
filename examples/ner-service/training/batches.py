"""Sentences of one length as the feeds of the graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

import features
import numpy as np
from text import Sentence

Ints: TypeAlias = np.typing.NDArray[np.int32]


def by_length(sentences: Iterable[Sentence], size: int) -> Iterator[list[Sentence]]:
    waiting: dict[int, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        length = len(sentence.words)
        waiting[length].append(sentence)
        if len(waiting[length]) == size:
            yield waiting.pop(length)
    yield from waiting.values()


class Encoder:
    def __init__(self, words: list[str]) -> None:
        self._vocabulary = {word: index for index, word in enumerate(words)}
        self._encode = cache(self._encode_word)

    def _encode_word(self, word: str) -> tuple[int, int, list[int]]:
        folded = features.fold(word)
        word_id = features.word_id(folded, self._vocabulary)
        return word_id, features.casing_id(folded), features.character_ids(folded)

    def word_feeds(self, rows: list[list[str]]) -> dict[str, Ints]:
        ids = np.array([[self._encode(word)[:2] for word in row] for row in rows], np.int32)
        return {
            "word_ids:0": ids[..., 0],
            "casing_ids:0": ids[..., 1],
            "sentence_lengths:0": np.full(len(rows), len(rows[0]), np.int32),
        }

    def character_feeds(self, rows: list[list[str]]) -> dict[str, Ints]:
        spelt = [[self._encode(word)[2] for word in row] for row in rows]
        lengths = np.array([[len(word) for word in row] for row in spelt], np.int32)
        padding = [0] * int(lengths.max())

        def padded(step: int) -> Ints:
            ids = [[word[::step] + padding[len(word) :] for word in row] for row in spelt]
            return np.array(ids, np.int32)

        return {
            "word_lengths:0": lengths,
            "char_ids_forward:0": padded(1),
            "char_ids_backward:0": padded(-1),
        }
