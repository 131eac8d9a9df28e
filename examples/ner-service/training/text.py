"""Words, sentences and tags. The service's `Tokenizer` finds words by the same pattern."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG", "I-ORG"]

_WORD = regex.compile(
    r"(?:\p{Lu}\.){1,8}"
    r"|(?:Mrs?|Ms|Dr|Prof|Gen|Sen|Rep|Gov|St|Mt|Jr|Sr|Inc|Corp|Co|Ltd)\."
    r"|['\u2019]s(?![\p{L}\p{N}])"
    r"|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
    r"|[^\p{Z}\p{C}\p{M}]"
)


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    tags: list[str]

    def entities(self) -> list[tuple[int, int, str]]:
        """Returns the first word, the word after the last, and the type of each entity."""
        found: list[tuple[int, int, str]] = []
        for at, tag in enumerate(self.tags):
            if tag.startswith("I-") and found and found[-1][1:] == (at, tag[2:]):
                found[-1] = (found[-1][0], at + 1, tag[2:])
            elif tag != "O":
                found.append((at, at + 1, tag[2:]))
        return found

    def replace(self, start: int, end: int, name: list[str], kind: str) -> "Sentence":
        tags = [f"B-{kind}"] + [f"I-{kind}"] * (len(name) - 1)
        return Sentence(
            self.words[:start] + name + self.words[end:],
            self.tags[:start] + tags + self.tags[end:],
        )


def is_held_out(sentence: Sentence) -> bool:
    """Whether the sentence is among the tenth that is kept for evaluation."""
    return zlib.crc32(" ".join(sentence.words).encode()) % 10 == 0


def split_words(text: str) -> list[str]:
    return [str(word) for word in _WORD.findall(text)]


def split_sentences(text: str) -> Iterator[list[str]]:
    sentence: list[str] = []
    for word in split_words(text):
        sentence.append(word)
        if word in (".", "!", "?"):
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def read_sentences(path: Path) -> list[Sentence]:
    with path.open(encoding="utf-8") as lines:
        return [Sentence(*json.loads(line)) for line in lines]


def write_sentences(path: Path, sentences: Iterable[Sentence]) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps([s.words, s.tags]) + "\n" for s in sentences)
