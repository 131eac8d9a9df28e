"""Runs the steps of a case on TensorFlow, and records what came out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import error_codes_pb2

from generators.casefile import Case, encode_bytes, encode_tensor
from generators.values import Array, array

_RTOL = {
    tf.float64: 1e-9,
    tf.complex128: 1e-9,
    tf.float32: 1e-4,
    tf.complex64: 1e-4,
    tf.float16: 1e-2,
    tf.bfloat16: 4e-2,
}


@dataclass(frozen=True)
class Step:
    feeds: Mapping[str, Array]
    fetches: Sequence[str]
    targets: Sequence[str]
    fails: bool


@dataclass(frozen=True)
class Tolerance:
    """What is left as None follows from the types and the size of the results."""

    rtol: float | None = None
    atol: float | None = None

    def settle(self, results: Sequence[Array]) -> dict[str, float]:
        floats = [result for result in results if tf.as_dtype(result.dtype) in _RTOL]
        rtol = self.rtol
        if rtol is None:
            rtol = max((_RTOL[tf.as_dtype(result.dtype)] for result in floats), default=0.0)
        atol = self.atol
        if atol is None:
            # A typical result sets the scale. The largest would let one outlier excuse the rest.
            sizes = np.concatenate([[], *(np.abs(r.astype(np.complex128)).ravel() for r in floats)])
            sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
            scale = float(np.median(sizes)) if sizes.size else 1.0
            atol = float(f"{rtol * scale / 10:.2g}")
        return {"rtol": rtol, "atol": atol}


def record(name: str, graph_def: Any, steps: Sequence[Step], tolerance: Tolerance) -> Case:
    # Importing afresh drops what only Python knew, such as shapes given to `set_shape`.
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    results: list[Array] = []
    with tf.compat.v1.Session(graph=graph, config=_plain_config()) as session:
        recorded = [_record_step(name, session, step, results) for step in steps]
    fetched = [fetch for step in steps if not step.fails for fetch in step.fetches]
    return {
        "name": name,
        "tf": tf.__version__,
        "graph": encode_bytes(graph_def.SerializeToString(deterministic=True)),
        **tolerance.settle(results),
        "static_shapes": {fetch: _static_shape(graph, fetch) for fetch in fetched},
        "steps": recorded,
    }


def _record_step(name: str, session: Any, step: Step, results: list[Array]) -> dict[str, Any]:
    recorded: dict[str, Any] = {"feeds": {k: encode_tensor(v) for k, v in step.feeds.items()}}
    if step.targets:
        recorded["targets"] = list(step.targets)
    try:
        values, _ = session.run((list(step.fetches), list(step.targets)), dict(step.feeds))
    except tf.errors.OpError as error:
        if not step.fails:
            raise ValueError(f"{name} failed on TensorFlow: {error.message}") from None
        code = error_codes_pb2.Code.Name(error.error_code)
        return recorded | {"fetch": list(step.fetches), "error": code}
    if step.fails:
        raise ValueError(f"{name} was meant to fail, but TensorFlow gave {values}")
    arrays = {
        fetch: array(value, session.graph.get_tensor_by_name(fetch).dtype.base_dtype)
        for fetch, value in zip(step.fetches, values, strict=True)
    }
    results.extend(arrays.values())
    return recorded | {"expect": {k: encode_tensor(v) for k, v in arrays.items()}}


def _static_shape(graph: tf.Graph, name: str) -> list[int] | None:
    shape = graph.get_tensor_by_name(name).shape
    return None if shape.rank is None else [-1 if d is None else d for d in shape.as_list()]


def _plain_config() -> Any:
    """One thread and no rewriting, so that the answers are those of the ops' own kernels."""
    config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    return config
