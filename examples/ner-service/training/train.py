"""Step 2: trains the tagger, and writes its frozen graph and vocabulary."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import corpus
import network
import numpy as np
import teacher
from augment import Augmenter
from batches import Encoder, by_length
from features import UNKNOWN_WORD
from network import Floats, tf, v1
from safetensors.numpy import load_file
from text import TAGS, Sentence, is_held_out, read_sentences
from tqdm import tqdm

_BATCH = 48
_LEARNING_RATE = 0.006
_COMPONENTS = 320


def _teacher_vocabulary() -> tuple[list[str], Floats]:
    """The teacher's whole ASCII words, with the principal components of their embeddings."""
    folder = teacher.download()
    pieces = (folder / "vocab.txt").read_text(encoding="utf-8").splitlines()
    kept = [n for n, p in enumerate(pieces) if p.isascii() and not p.startswith(("##", "[u"))]
    table = load_file(folder / "model.safetensors")["bert.embeddings.word_embeddings.weight"][kept]
    table -= table.mean(0)
    table = table @ np.linalg.eigh(table.T @ table).eigenvectors[:, -_COMPONENTS:]
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    table[UNKNOWN_WORD] = 0
    return ["[UNKNOWN]"] + [pieces[n] for n in kept[1:]], table


def _fit(batches: Iterator[list[Sentence]], steps: int, words: list[str], table: Floats) -> bytes:
    v1.set_random_seed(0)
    # Only a projection of the table is learnt, so that words absent from the text move with the rest.
    projection = v1.get_variable("word_projection", [_COMPONENTS, network.WORD_WIDTH])
    embedded = 4 * tf.tensordot(tf.gather(table, network.ints("word_ids", 2)), projection, 1)
    # Each distinct word of a batch is spelt once.
    spelt = tf.gather(network.spelling()[0], network.ints("distinct", 2))
    logits, transitions = network.scores(tf.nn.dropout(network.word_features(embedded, spelt), 0.2))
    loss = network.crf_loss(logits, transitions, network.ints("tags", 2))
    rate = v1.placeholder(tf.float32, [])
    variables = v1.trainable_variables()
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, variables), 5.0)
    update = v1.train.AdamOptimizer(rate).apply_gradients(zip(gradients, variables, strict=True))

    encoder = Encoder(words)
    rng = np.random.default_rng(0)
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        progress = tqdm(itertools.islice(batches, steps), total=steps, mininterval=5)
        for step, batch in enumerate(progress):
            rows = [sentence.words for sentence in batch]
            distinct, positions = np.unique(rows, return_inverse=True)
            tags = np.array([[TAGS.index(tag) for tag in sentence.tags] for sentence in batch])
            feeds = encoder.word_feeds(rows) | encoder.character_feeds([distinct.tolist()])
            # Hiding words teaches the model to read unknown ones by spelling and context.
            feeds["word_ids:0"][rng.random(tags.shape) < np.where(tags, 0.1, 0.03)] = UNKNOWN_WORD
            feeds |= {"distinct:0": positions.reshape(tags.shape), "tags:0": tags}
            schedule = min((step + 1) / 50, 1.0, 1.5 * (1 - step / steps))
            _, value = session.run([update, loss], {**feeds, rate: _LEARNING_RATE * schedule})
            progress.set_postfix(loss=value, refresh=False)
        weights = session.run({variable.name: variable for variable in variables})
    return network.freeze(weights, 4 * table @ weights[projection.name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder with WordNet's data.noun")
    parser.add_argument("work", type=Path, help="the folder that label.py wrote")
    parser.add_argument("model", type=Path, help="the folder for graph.pb and words.txt")
    parser.add_argument("--steps", type=int, default=6000)
    arguments = parser.parse_args()

    files = sorted(arguments.work.glob("*.jsonl"))
    labelled = [s for file in files for s in read_sentences(file) if not is_held_out(s)]
    nameless = corpus.nameless(arguments.wordnet)
    batches = by_length(iter(Augmenter(labelled, nameless, seed=0).draw, None), _BATCH)
    words, table = _teacher_vocabulary()
    graph = _fit(batches, arguments.steps, words, table)

    arguments.model.mkdir(parents=True, exist_ok=True)
    (arguments.model / "graph.pb").write_bytes(graph)
    (arguments.model / "words.txt").write_text("".join(f"{word}\n" for word in words))


if __name__ == "__main__":
    main()
