"""Models that `tf.saved_model.save` and Keras export."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf_keras

from generators.models.recording import Call
from generators.models.vocabulary import LOOKUPS, MANY_WORDS, from_constants, from_file
from generators.values import seeded

_FLOATS = tf.TensorSpec([None], tf.float32, name="x")
_WORDS = tf.TensorSpec([None], tf.string, name="words")


def _save(path: Path, module: Any, **signatures: tuple[Any, ...]) -> None:
    traced = {key: tf.function(body).get_concrete_function(*specs) for key, (body, *specs) in signatures.items()}
    tf.saved_model.save(module, str(path), signatures=traced)


def v2_counter(path: Path) -> list[Call]:
    """`serving_default` gives `2x + total`, through a loop; `add` writes `total` and `calls`."""
    module = tf.Module()
    module.total, module.calls = tf.Variable(1.0, name="total"), tf.Variable(5, name="calls")

    def serve(x: Any) -> dict[str, Any]:
        _, y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y + x), (0, tf.zeros_like(x) + module.total))
        return {"y": y}

    def add(x: Any) -> dict[str, Any]:
        module.total.assign_add(tf.reduce_sum(x))
        return {"calls": module.calls.assign_add(1)}

    _save(path, module, serving_default=(serve, _FLOATS), add=(add, _FLOATS))
    return [Call({"x": [1, 2]}), Call({"x": [3, 4]}, "add"), Call({"x": [1, 2]})]


def keras2_with_optimizer(path: Path) -> list[Call]:
    """Two thirds of its checkpoint are Adam's slots."""
    tf_keras.utils.set_random_seed(1)
    layers = tf_keras.layers
    model = tf_keras.Sequential(
        [layers.Input([2], dtype=tf.int32, name="ids"), layers.Embedding(500, 16), layers.Flatten(), layers.Dense(2)]
    )
    model.compile("adam", "mse")
    model.train_on_batch(np.array([[1, 2]]), np.array([[0.0, 1.0]]))
    model.save(str(path))
    return [Call({"ids": [[1, 2], [499, 0]]})]


def keras3_dense(path: Path) -> list[Call]:
    """Its checkpoint has every weight twice."""
    keras.utils.set_random_seed(1)
    x = keras.Input([64], name="x")
    model = keras.Model(x, keras.layers.Dense(3, activation="softmax")(keras.layers.Dense(128, activation="relu")(x)))
    model.export(str(path), verbose=False)
    return [Call({"x": seeded("keras3").normal(size=(2, 64))})]


def _save_lookup(path: Path, source: Any) -> None:
    module = tf.Module()
    module.table = tf.lookup.StaticHashTable(source, -1)
    _save(path, module, serving_default=(lambda words: {"ids": module.table.lookup(words)}, _WORDS))


def vocabulary_asset(path: Path) -> list[Call]:
    """Its table is filled by the init signature, the newest of the four conventions."""
    with from_file(MANY_WORDS) as source:
        _save_lookup(path, source)
    return LOOKUPS


def vocabulary_constant(path: Path) -> list[Call]:
    _save_lookup(path, from_constants(MANY_WORDS))
    return LOOKUPS


def mutable_table(path: Path) -> list[Call]:
    """Its table is in the checkpoint. `learn` maps more words to 9999."""
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
    module.table.insert(MANY_WORDS, np.arange(len(MANY_WORDS)))

    def learn(words: Any) -> dict[str, Any]:
        module.table.insert(words, tf.fill(tf.shape(words), np.int64(9999)))
        return {"size": module.table.size()}

    serve = (lambda words: {"ids": module.table.lookup(words)}, _WORDS)
    _save(path, module, serving_default=serve, learn=(learn, _WORDS))
    return [*LOOKUPS, Call({"words": ["unheard of"]}, "learn"), *LOOKUPS]


def _call_python(x: Any) -> Any:
    """Two ops that only a Python process can run."""
    return tf.py_function(np.negative, [tf.numpy_function(np.negative, [x], tf.float32)], tf.float32)


def missing_op_reached(path: Path) -> list[Call]:
    _save(path, tf.Module(), serving_default=(lambda x: {"y": _call_python(x)}, _FLOATS))
    return []


def missing_op_unreached(path: Path) -> list[Call]:
    """The ops are in a function that no signature calls."""
    module = tf.Module()
    module.debug = tf.function(_call_python, input_signature=[_FLOATS])
    _save(path, module, serving_default=(lambda x: {"y": x + 1}, _FLOATS))
    return [Call({"x": [1, 2]})]


def unsaved_variable(path: Path) -> list[Call]:
    """The signature reads a variable that no saved object holds."""

    def serve(x: Any) -> dict[str, Any]:
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="dense/bias")
        return {"y": x + tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)}

    _save(path, tf.Module(), serving_default=(serve, _FLOATS))
    return []
