"""Writes the tests' tiny model, and records how Hugging Face's tokenizer splits texts. It downloads nothing."""

import json
import random
import shutil
import string
from pathlib import Path

import numpy as np
import tensorflow as tf
from export import save
from transformers import BertTokenizerFast

_FIXTURES = Path(__file__).resolve().parent.parent / "src/test/fixtures"
_POSITIONS = 512
_LABELS = ["O", "B-MISC", "I-MISC", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC"]
_NAMES = {
    "Ada": "B-PER",
    "Love": "I-PER",
    "##lace": "B-ORG",
    "George": "B-PER",
    "Hilton": "I-PER",
    "Paris": "B-LOC",
    "Washington": "B-LOC",
    "Zürich": "B-LOC",
    "Google": "B-ORG",
    "German": "B-MISC",
}
# These two overrule a neighbour's label, so that a piece which has lost its context gets another.
_LABEL_AFTER = {"George": "I-PER"}
_LABEL_BEFORE = {"Hilton": "B-PER"}

_LETTERS = string.ascii_letters + string.digits + "éüßя\u0301\u20ac\U0001d400の한"
_PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *_NAMES,
    *("and", "un", "una", "##ff", "##able", "##ffa", "café"),
    *string.punctuation,
    *"¿«»\u2014\u2019。東京\U00020000",
    *_LETTERS,
    *(f"##{letter}" for letter in _LETTERS),
]
_TEXTS = [
    "",
    " \t\r\n",
    "Ada Lovelace and ada LOVELACE",
    "unaffable unable",
    "café cafe\u0301 CAFÉ Zürich Zu\u0308rich \u0301",
    "¿a? «b» c\u2014d it\u2019s U.S. 2.5% a_b ##lace $5 5\u20ac a+b^c`d|e~f<g=h>",
    "東京の大学a京b。한 \U00020000\U00020001 \uf900a\u3400a\U0002a700a\U0002b740a\U0002b920a\U0002f800a",
    "Pa\0ris Pa\u00adris \u200bParis\u200d Love\ufefflace a\ufffdb a\ue000b a\x0bb\x0cc\x1cd\x7fe\x85f",
    "a\u00a0b\u2003c\u2028d\u2029e\u3000f\u202fg\u1680h",
    "a\U0001f389b \U0001f389 Paris\u0e01 \U0001d400a\U0001d400 a\u0378b Paris",
    "[CLS] [SEP] a[MASK]b [UNK]",
    *(letter * length for letter in ("a", "\U0001d400") for length in (100, 101)),
    "a" * 50 + "\u200b" * 9 + "a" * 50,
]


def _scores(labels: dict[str, str], score: float) -> tf.Variable:
    table = np.zeros((len(_PIECES), len(_LABELS)), np.float32)
    for piece, label in labels.items():
        table[_PIECES.index(piece), _LABELS.index(label)] = score
    return tf.Variable(table)


def _write_model(folder: Path) -> None:
    own = _scores(dict.fromkeys(_PIECES, "O") | _NAMES, 1)
    after, before = _scores(_LABEL_AFTER, 2), _scores(_LABEL_BEFORE, 2)
    positions = tf.Variable(tf.zeros([_POSITIONS, 1]))

    def logits(ids: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        from_left = tf.pad(tf.gather(after, ids[:, :-1]), [[0, 0], [1, 0], [0, 0]])
        from_right = tf.pad(tf.gather(before, ids[:, 1:]), [[0, 0], [0, 1], [0, 0]])
        # As in BERT, a longer input fails here.
        position = tf.gather(positions, tf.range(tf.shape(ids)[1]))
        return (tf.gather(own, ids) + from_left + from_right + position) * tf.cast(mask, tf.float32)[..., None]

    shutil.rmtree(folder, ignore_errors=True)
    save(folder, logits, [own, after, before, positions], _PIECES, _LABELS)


def _record(tokenizer: BertTokenizerFast, text: str) -> str:
    """Each word's ids, and its offsets in UTF-16 units."""
    encoding = tokenizer(text, add_special_tokens=False)
    words: dict[int, list[int]] = {}
    for word, piece in zip(encoding.word_ids(), encoding.input_ids, strict=True):
        words.setdefault(word, []).append(piece)
    spans = [[len(text[:at].encode("utf-16-le")) // 2 for at in encoding.word_to_chars(word)] for word in words]
    return json.dumps({"text": text, "ids": list(words.values()), "spans": spans}, separators=(",", ":"))


def main() -> None:
    model = _FIXTURES / "tiny-bert"
    _write_model(model)
    vocabulary = str(model / "assets.extra/vocab.txt")
    tokenizer = BertTokenizerFast(vocabulary, do_lower_case=False, split_special_tokens=True)
    rng = random.Random(0)
    parts = [*sorted(set("".join(_TEXTS))), *_NAMES, *" " * 20]
    texts = _TEXTS + ["".join(rng.choices(parts, k=30)) for _ in range(60)]
    (_FIXTURES / "word-pieces.jsonl").write_text("".join(f"{_record(tokenizer, text)}\n" for text in texts))


if __name__ == "__main__":
    main()
