"""Downloads dslim/bert-base-NER, and exports it as a SavedModel that the service can load."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import tensorflow as tf
from transformers import AutoTokenizer, TFAutoModelForTokenClassification

_MODEL = "dslim/bert-base-NER"


def save(
    folder: Path,
    logits: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    weights: Sequence[tf.Variable],
    pieces: Sequence[str],
    labels: Sequence[str],
) -> None:
    """Writes the model, with its word pieces and labels a line each, in the order of their ids."""

    def serve(input_ids: tf.Tensor, attention_mask: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"logits": logits(input_ids, attention_mask)}

    inputs = [tf.TensorSpec([None, None], tf.int32, name) for name in ("input_ids", "attention_mask")]
    # Saving the weights alone, and not the Keras model, spares tracing each of its layers.
    root = tf.Module()
    root.weights = list(weights)
    tf.saved_model.save(root, str(folder), tf.function(serve, input_signature=inputs, autograph=False))
    extra = folder / "assets.extra"
    extra.mkdir()
    for name, lines in (("vocab.txt", pieces), ("labels.txt", labels)):
        (extra / name).write_bytes("".join(f"{line}\n" for line in lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder to make, which takes about 430 MB")
    folder = parser.parse_args().folder.resolve()
    if folder.exists():
        parser.error(f"{folder} already exists; remove it, or name another folder")
    folder.parent.mkdir(parents=True, exist_ok=True)

    # An export that is cut short leaves no half of a model.
    with TemporaryDirectory(dir=folder.parent) as scratch:
        model = TFAutoModelForTokenClassification.from_pretrained(_MODEL, use_safetensors=True)
        ids = AutoTokenizer.from_pretrained(_MODEL).get_vocab()
        draft = Path(scratch) / "model"
        save(
            draft,
            lambda input_ids, mask: model(input_ids, attention_mask=mask).logits,
            model.weights,
            pieces=sorted(ids, key=ids.get),
            labels=[label for _, label in sorted(model.config.id2label.items())],
        )
        draft.rename(folder)
    print(f"Exported {_MODEL}. Serve it with --ner.bert-model={folder}")


if __name__ == "__main__":
    main()
