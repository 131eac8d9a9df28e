"""Words as the integers that the graph takes. The service's `Vocabulary` mirrors this."""

import unicodedata

import regex

UNKNOWN_WORD = 0
WORD_LENGTH = 16
CHARACTERS = 128
_UNKNOWN_CHARACTER = 1
_CASINGS = [
    regex.compile(pattern)
    for pattern in (r"\p{N}.*", r"\p{Lu}\.?", r"[\p{Lu}.]+", r"\p{Lu}\P{Lu}+", r".*\p{Lu}.*", r"\p{L}.*")
]
CASINGS = len(_CASINGS) + 1


def fold(word: str) -> str:
    """Drops accents and straightens quotes."""
    bare = regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", word))
    return bare.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))


def word_id(folded: str, vocabulary: dict[str, int]) -> int:
    stem = folded.removesuffix(".")
    spellings = (folded, stem, stem.lower())
    return next((vocabulary[s] for s in spellings if s in vocabulary), UNKNOWN_WORD)


def character_ids(folded: str) -> list[int]:
    codes = (ord(character) for character in folded[:WORD_LENGTH])
    return [code if code < CHARACTERS else _UNKNOWN_CHARACTER for code in codes]


def casing_id(folded: str) -> int:
    matches = (index for index, casing in enumerate(_CASINGS) if casing.fullmatch(folded))
    return next(matches, len(_CASINGS))
