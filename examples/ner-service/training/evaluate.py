"""Step 3: scores the frozen graph's entities against the teacher's, on the held-out sentences."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from batches import Encoder, by_length
from network import Floats, tf, v1
from text import TAGS, Sentence, is_held_out, read_sentences


def _viterbi(logits: Floats, transitions: Floats) -> list[str]:
    best, origins = logits[0], []
    for step in logits[1:]:
        paths = best[:, None] + transitions
        origins.append(paths.argmax(0))
        best = paths.max(0) + step
    path = [best.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return [TAGS[tag] for tag in reversed(path)]


def predict(model: Path, sentences: list[Sentence]) -> Iterator[tuple[Sentence, Sentence]]:
    """Yields each sentence as it was given, and as the model tags it."""
    encoder = Encoder((model / "words.txt").read_text().splitlines())
    with tf.Graph().as_default(), v1.Session() as session:
        v1.import_graph_def(v1.GraphDef.FromString((model / "graph.pb").read_bytes()), name="")
        for batch in by_length(sentences, 64):
            rows = [sentence.words for sentence in batch]
            feeds = encoder.word_feeds(rows) | encoder.character_feeds(rows)
            logits, transitions = session.run(["logits:0", "transitions:0"], feeds)
            for sentence, scores in zip(batch, logits, strict=True):
                yield sentence, Sentence(sentence.words, _viterbi(scores, transitions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that label.py wrote")
    parser.add_argument("model", type=Path, help="the folder that train.py wrote")
    arguments = parser.parse_args()

    held_out = [s for file in arguments.work.glob("*.jsonl") for s in read_sentences(file) if is_held_out(s)]
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for labelled, predicted in predict(arguments.model, held_out):
        expected, actual = set(labelled.entities()), set(predicted.entities())
        for counter, entities in ((wanted, expected), (found, actual), (right, expected & actual)):
            counter.update(key for _, _, kind in entities for key in (kind, "all"))
    print(f"{len(held_out)} sentences")
    for kind in ("PER", "LOC", "ORG", "all"):
        print(
            f"{kind}: {wanted[kind]} entities, precision {right[kind] / max(found[kind], 1):.3f},"
            f" recall {right[kind] / wanted[kind]:.3f}, F1 {2 * right[kind] / (wanted[kind] + found[kind]):.3f}"
        )


if __name__ == "__main__":
    main()
