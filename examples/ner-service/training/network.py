"""The BiLSTM-CRF, as a TensorFlow 1 graph with `dynamic_rnn` loops."""

import os
from typing import TypeAlias

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # Keras 3 has no v1 RNN cells.

import numpy as np
import tensorflow as tf
from features import CASINGS, CHARACTERS
from text import TAGS

v1 = tf.compat.v1
v1.disable_v2_behavior()

Floats: TypeAlias = np.typing.NDArray[np.float32]

WORD_WIDTH = 40
_CHARACTER_WIDTH = 16
_CHARACTER_UNITS = 24
_UNITS = 96


def ints(name: str, rank: int) -> tf.Tensor:
    return v1.placeholder(tf.int32, [None] * rank, name)


def spelling() -> tf.Tensor:
    """Reads each word's characters in both directions; float[batch, words, features]."""
    lengths = tf.reshape(ints("word_lengths", 2), [-1])
    table = v1.get_variable("char_embeddings", [CHARACTERS, _CHARACTER_WIDTH])
    states = []
    for direction in ("forward", "backward"):
        ids = ints(f"char_ids_{direction}", 3)
        shape = tf.shape(ids)
        characters = tf.reshape(tf.gather(table, ids), [-1, shape[2], _CHARACTER_WIDTH])
        cell = v1.nn.rnn_cell.LSTMCell(_CHARACTER_UNITS)
        _, state = v1.nn.dynamic_rnn(cell, characters, lengths, dtype=tf.float32, scope=f"char_{direction}")
        states.append(tf.reshape(state.h, [shape[0], shape[1], _CHARACTER_UNITS]))
    return tf.concat(states, -1)


def word_features(words: tf.Tensor, spelt: tf.Tensor) -> tf.Tensor:
    casings = tf.gather(v1.get_variable("casing_embeddings", [CASINGS, 8]), ints("casing_ids", 2))
    return tf.concat([words, spelt, casings], -1)


def scores(features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `logits`, float[batch, words, tags], and `transitions`, float[from, to]."""
    states, _ = v1.nn.bidirectional_dynamic_rnn(
        v1.nn.rnn_cell.LSTMCell(_UNITS),
        v1.nn.rnn_cell.LSTMCell(_UNITS),
        features,
        sequence_length=ints("sentence_lengths", 1),
        dtype=tf.float32,
    )
    flat = tf.reshape(tf.concat(states, -1), [-1, 2 * _UNITS])
    weights = v1.get_variable("projection/kernel", [2 * _UNITS, len(TAGS)])
    bias = v1.get_variable("projection/bias", initializer=tf.zeros(len(TAGS)))
    projected = tf.nn.bias_add(tf.matmul(flat, weights), bias)
    logits = tf.reshape(projected, [-1, tf.shape(features)[1], len(TAGS)], name="logits")
    # An entity can only be continued by a word of its own type.
    start = [[-5.0 * (b[0] == "I" and a[2:] != b[2:]) for b in TAGS] for a in TAGS]
    return logits, tf.identity(v1.get_variable("crf", initializer=start), name="transitions")


def crf_loss(logits: tf.Tensor, transitions: tf.Tensor, tags: tf.Tensor) -> tf.Tensor:
    """The mean negative log-likelihood of a batch of sentences of one length."""
    steps = tf.transpose(logits, [1, 0, 2])
    every_path = tf.foldl(
        lambda paths, step: tf.reduce_logsumexp(paths[:, :, None] + transitions, 1) + step,
        steps[1:],
        steps[0],
    )
    chosen = tf.one_hot(tags, len(TAGS))
    moves = tf.gather(transitions, tags[:, :-1]) * chosen[:, 1:]
    true_path = tf.reduce_sum(logits * chosen, [1, 2]) + tf.reduce_sum(moves, [1, 2])
    return tf.reduce_mean(tf.reduce_logsumexp(every_path, 1) - true_path)


def freeze(weights: dict[str, Floats], word_embeddings: Floats) -> bytes:
    """Builds the serving graph, without dropout, and turns its variables into constants."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        table = tf.constant(word_embeddings, name="word_embeddings")
        scores(word_features(tf.gather(table, ints("word_ids", 2)), spelling()))
        for variable in v1.global_variables():
            variable.load(weights[variable.name], session)
        frozen = v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["logits", "transitions"])
    return bytes(frozen.SerializeToString())
