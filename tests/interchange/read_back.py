"""Has TensorFlow read the models and checkpoints that `PythonReadsTest` wrote into a folder."""

import sys
from pathlib import Path
from typing import Any

import tensorflow as tf
from numpy.testing import assert_array_equal

MODELS = Path(__file__).parent.parent / "models"
WORDS = ["net", "größe", "unheard of"]


def serve(folder: Path, **inputs: Any) -> dict[str, Any]:
    model = tf.saved_model.load(str(folder), tags=["serve"])
    outputs = model.signatures["serving_default"](**{key: tf.constant(value) for key, value in inputs.items()})
    return {key: value.numpy() for key, value in outputs.items()}


def tensors(prefix: Path) -> dict[str, Any]:
    reader = tf.train.load_checkpoint(str(prefix))
    # TensorFlow puts one description of the objects in a model's saver, and another in its checkpoint.
    keys = reader.get_variable_to_shape_map().keys() - {"_CHECKPOINTABLE_OBJECT_GRAPH"}
    return {key: reader.get_tensor(key) for key in keys}


def assert_same(actual: dict[str, Any], expected: dict[str, Any]) -> None:
    assert actual.keys() == expected.keys(), (actual.keys(), expected.keys())
    for key, value in expected.items():
        assert_array_equal(actual[key], value, err_msg=key)


def check_checkpoints(written: Path) -> None:
    assert_same(tensors(written / "built-step"), {"scale": [2, 4], "bias": 2})
    for name in ("v1_sharded", "keras3_dense"):
        assert_same(tensors(written / f"{name}-step"), tensors(MODELS / name / "variables/variables"))
    counter = tf.saved_model.load(str(MODELS / "v2_counter"))
    tf.train.Checkpoint(root=counter).read(str(written / "v2_counter-step")).assert_existing_objects_matched()
    assert_array_equal(counter.signatures["serving_default"](x=tf.constant([1.0]))["y"], [7])


def check_models(written: Path) -> None:
    assert_same(serve(written / "built", x=[1.0]), {"y": [4, 6]})
    assert_same(serve(written / "v2_counter", x=[1.0]), {"y": [7]})
    assert_same(serve(written / "vocabulary_asset", words=WORDS), {"ids": [2, 3, -1]})
    assert_same(serve(written / "mutable_table", words=WORDS), {"ids": [2, 3, 9999]})
    original = tf.saved_model.load(str(MODELS / "keras3_dense"))
    width = original.signatures["serving_default"].structured_input_signature[1]["x"].shape[1]
    x = tf.random.stateless_normal([2, width], seed=[1, 2])
    assert_same(serve(written / "keras3_dense", x=x), serve(MODELS / "keras3_dense", x=x))


if __name__ == "__main__":
    check_checkpoints(Path(sys.argv[1]))
    check_models(Path(sys.argv[1]))
