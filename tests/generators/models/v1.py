"""Models that TensorFlow 1's API exports, and frozen graphs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from generators.models.recording import Call
from generators.models.vocabulary import FEW_WORDS, LOOKUPS, from_constants, from_file
from generators.values import seeded

v1 = tf.compat.v1


@contextmanager
def _session(**config: Any) -> Iterator[Any]:
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(allow_soft_placement=True, **config)) as session:
        yield session


def _signature(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
    return {"serving_default": v1.saved_model.predict_signature_def(inputs, outputs)}


def _export(path: Path, session: Any, signatures: Mapping[str, Any], **options: Any) -> None:
    session.run(v1.global_variables_initializer())
    builder = v1.saved_model.Builder(str(path))
    builder.add_meta_graph_and_variables(session, ["serve"], signatures, **options)
    builder.save()


def _weights(label: str, *shape: int) -> Any:
    return seeded(label).normal(size=shape).astype(np.float32)


def v1_sharded(path: Path) -> list[Call]:
    """Reference variables in two shards, one of them partitioned; a global step; two sets of tags."""
    with _session(device_count={"CPU": 2}) as session:
        ids = v1.placeholder(tf.int32, [None], name="ids")
        with tf.device("/cpu:0"):
            table = v1.get_variable(
                "table",
                [10, 4],
                initializer=v1.random_normal_initializer(seed=1),
                partitioner=v1.fixed_size_partitioner(3),
                use_resource=False,
            )
            step = v1.Variable(np.int64(7), name="global_step", use_resource=False)
            v1.add_to_collection(v1.GraphKeys.GLOBAL_STEP, step)
        with tf.device("/cpu:1"):
            kernel = v1.Variable(_weights("kernel", 4, 2), name="kernel", use_resource=False)
        scores = tf.matmul(tf.gather(table.as_tensor(), ids), kernel, name="scores")
        v1.assign_add(step, np.int64(1), name="advance")
        session.run(v1.global_variables_initializer())
        signatures = _signature({"ids": ids}, {"scores": scores, "step": tf.identity(step)})
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.add_meta_graph(["train", "gpu"])
        builder.save()
    return [Call({"ids": [0, 4, 9]}), Call({}, targets=["advance"]), Call({"ids": [3]})]


def _lookup(source: Any) -> dict[str, Any]:
    words = v1.placeholder(tf.string, [None], name="words")
    ids = tf.identity(v1.lookup.StaticHashTable(source, -1).lookup(words), name="ids")
    return _signature({"words": words}, {"ids": ids})


def init_main_op(path: Path) -> list[Call]:
    with _session() as session, from_file(FEW_WORDS) as source:
        signatures, main_op = _lookup(source), v1.tables_initializer()
        session.graph.clear_collection(v1.GraphKeys.TABLE_INITIALIZERS)
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        _export(path, session, signatures, main_op=main_op, assets_collection=assets)
    return LOOKUPS


def init_legacy_op(path: Path) -> list[Call]:
    """Today's builder files even `legacy_init_op=` under the newer name, so the collection is renamed."""
    init_main_op(path)
    file = path / "saved_model.pb"
    saved = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    collections = saved.meta_graphs[0].collection_def
    collections["legacy_init_op"].CopyFrom(collections["saved_model_main_op"])
    del collections["saved_model_main_op"]
    file.write_bytes(saved.SerializeToString(deterministic=True))
    return LOOKUPS


def init_table_collection(path: Path) -> list[Call]:
    with _session() as session:
        _export(path, session, _lookup(from_constants(FEW_WORDS)))
    return LOOKUPS


def sparse_input(path: Path) -> list[Call]:
    with _session() as session:
        counts = v1.sparse_placeholder(tf.float32, name="counts")
        scale = v1.Variable(_weights("scale", 3), name="scale", use_resource=True)
        scaled = tf.multiply(tf.scatter_nd(counts.indices, counts.values, counts.dense_shape), scale, name="scaled")
        _export(path, session, _signature({"counts": counts}, {"scaled": scaled}))
    feeds = {counts.indices.name: [[0, 1], [1, 2]], counts.values.name: [2, 3], counts.dense_shape.name: [2, 3]}
    return [Call(feeds, fetches=[scaled.name])]


def pinned_to_gpu(path: Path) -> list[Call]:
    with _session() as session, tf.device("/device:GPU:0"):
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        y = tf.matmul(x, v1.Variable(_weights("gpu", 2, 2), name="kernel", use_resource=True))
        _export(path, session, _signature({"x": x}, {"y": y}), clear_devices=False)
    return [Call({"x": [[1, 2]]})]


def frozen_dense(path: Path) -> list[Call]:
    """A frozen graph with a constant of 16 KiB, and its nodes pinned to a GPU."""
    with tf.Graph().as_default() as graph, tf.device("/device:GPU:0"):
        x = v1.placeholder(tf.float32, [None, 4], name="x")
        hidden = tf.nn.relu(tf.matmul(x, _weights("in", 4, 1024)), name="hidden")
        tf.reduce_mean(hidden, axis=1, name="y")
    path.with_suffix(".pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    return [Call({"x:0": [[1, 2, 3, 4], [0, -1, 0, 1]]}, fetches=["y:0"])]


def frozen_lookup(path: Path) -> list[Call]:
    """A frozen graph whose table the program has to initialize."""
    with tf.Graph().as_default() as graph:
        _lookup(from_constants(FEW_WORDS))
        v1.tables_initializer()
    path.with_suffix(".pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    return [Call({}, targets=["init_all_tables"]), Call({"words:0": ["net", "nothing"]}, fetches=["ids:0"])]


def huge_zeros(path: Path) -> list[Call]:
    """One variable of 2.5 GB. Its shard is all zeros, so it is left out, and the test that needs it makes it."""
    with _session() as session:
        zeros = v1.get_variable("zeros", [625_000, 1000], initializer=v1.zeros_initializer(), use_resource=True)
        rows = v1.placeholder(tf.int32, [None], name="rows")
        _export(path, session, _signature({"rows": rows}, {"values": tf.gather(zeros, rows)}))
    (path / "variables" / "variables.data-00000-of-00001").unlink()
    return []
