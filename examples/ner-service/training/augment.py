"""Makes training sentences from labelled ones, from sentences without names, and from frames."""

import calendar
import random
from pathlib import Path

from names import Names
from text import Sentence, split_words

_STAND_INS = {
    "PER": ["he", "she", "him", "the man", "the woman", "the boy", "the girl", "the child"],
    "LOC": ["the city", "the town", "the village", "the country", "the island", "the region"],
    "ORG": ["the company", "the firm", "the corporation", "the university", "the team", "the club"],
}
_KIND_OF = {phrase: kind for kind, phrases in _STAND_INS.items() for phrase in phrases}


def _untagged(words: list[str]) -> Sentence:
    return Sentence(words, ["O"] * len(words))


def _stand_ins(words: list[str]) -> list[tuple[int, int, str]]:
    phrases = (
        (at, at + size, " ".join(words[at : at + size]).lower()) for size in (1, 2) for at in range(len(words) - size)
    )
    return [(start, end, _KIND_OF[phrase]) for start, end, phrase in phrases if phrase in _KIND_OF]


class Augmenter:
    """An endless source of training sentences."""

    def __init__(self, labelled: list[Sentence], nameless: list[list[str]], seed: int) -> None:
        self._rng = random.Random(seed)
        self._labelled = labelled
        self._nameless = nameless
        self._names = Names(labelled, self._rng)
        self._frames = (Path(__file__).parent / "frames.txt").read_text().splitlines()
        self._slots: dict[str, list[tuple[list[str], int, int]]] = {k: [] for k in _STAND_INS}
        for words in nameless:
            for start, end, kind in _stand_ins(words):
                self._slots[kind].append((words, start, end))

    def draw(self) -> Sentence:
        sentence = self._draw_one()
        chance = self._rng.random()
        if chance < 0.08 and sentence.words[-1] == ".":
            return Sentence(sentence.words[:-1], sentence.tags[:-1])
        if chance > 0.97:
            # A sentence that ends in "U.S." reaches the model joined to the next one.
            second = self._draw_one()
            return Sentence(sentence.words + second.words, sentence.tags + second.tags)
        return sentence

    def _draw_one(self) -> Sentence:
        makers = [self._as_labelled, self._swapped, self._framed, self._named, self._without_names]
        return self._rng.choices(makers, [24, 18, 20, 15, 23])[0]()

    def _as_labelled(self) -> Sentence:
        return self._rng.choice(self._labelled)

    def _swapped(self) -> Sentence:
        sentence = self._as_labelled()
        for start, end, kind in reversed(sentence.entities()):
            if self._rng.random() < 0.7:
                sentence = sentence.replace(start, end, self._names.draw(kind), kind)
        return sentence

    def _without_names(self) -> Sentence:
        words = self._rng.choice(self._nameless)
        if words[0] in ("The", "A", "An", "His", "Her"):
            # Otherwise nearly every rare word that opens a sentence would be a name.
            words = self._rng.choice([words, [words[1].capitalize(), *words[2:]]])
        return _untagged(words)

    def _named(self) -> Sentence:
        """Puts a name in the place of "she", "the city" or "the company"."""
        (kind,) = self._rng.choices(["PER", "LOC", "ORG"], [5, 2, 3])
        words, start, end = self._rng.choice(self._slots[kind])
        return _untagged(words).replace(start, end, self._names.draw(kind), kind)

    def _framed(self) -> Sentence:
        frame = self._rng.choice(self._frames)
        frame = frame.replace("{DAY}", self._rng.choice(calendar.day_name))
        frame = frame.replace("{MONTH}", self._rng.choice(calendar.month_name[1:]))
        sentence = _untagged(split_words(frame))
        for start, word in reversed(list(enumerate(sentence.words))):
            if word == "{":
                kind = sentence.words[start + 1]
                sentence = sentence.replace(start, start + 3, self._names.draw(kind), kind)
        return sentence
