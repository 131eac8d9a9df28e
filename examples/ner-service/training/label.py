"""Step 1: has the teacher label the sentences that may hold a name."""

import argparse
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import corpus
import teacher
from text import write_sentences
from tqdm import tqdm


def _sample(sentences: Iterable[list[str]], count: int) -> list[list[str]]:
    """Draws sentences with a rare capitalised word: most others only say "America"."""
    short = list({tuple(words): words for words in sentences if 4 <= len(words) <= 26}.values())
    uses = Counter(word for words in short for word in words[1:])
    rare = [s for s in short if corpus.has_capital([s[0], *(w for w in s[1:] if uses[w] < 80)])]
    return random.Random(0).sample(rare, min(count, len(rare)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder with WordNet's data.noun")
    parser.add_argument("work", type=Path, help="the folder for the labelled sentences")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    sources = {
        "examples": _sample(corpus.usage_examples(arguments.wordnet), 4000),
        "addresses": _sample(corpus.addresses(), 3500),
        "definitions": _sample(corpus.definitions(arguments.wordnet), 1500),
    }
    for name, sentences in sources.items():
        path = arguments.work / f"{name}.jsonl"
        if not path.exists():
            labelled = tqdm(teacher.label(sentences, arguments.work), name, len(sentences))
            write_sentences(path, list(labelled))


if __name__ == "__main__":
    main()
