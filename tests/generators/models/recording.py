"""Loads an exported model in TensorFlow, and records its answers as a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf

from generators.casefile import Case, encode_tensor
from generators.recording import Tolerance
from generators.values import Array, array

v1 = tf.compat.v1


@dataclass(frozen=True)
class Call:
    """Feeds a signature by its keys, and fetches all its outputs. With `fetches`, it uses the graph's names."""

    feeds: Mapping[str, Any]
    signature: str = "serving_default"
    fetches: Sequence[str] = ()
    targets: Sequence[str] = ()


def record(path: Path, calls: Sequence[Call]) -> Case:
    results: list[Array] = []
    config = v1.ConfigProto(allow_soft_placement=True)
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        if path.is_dir():
            signatures = v1.saved_model.load(session, ["serve"], str(path)).signature_def
            # TensorFlow Java runs this collection too; Python's loader leaves it to the program.
            session.run(v1.get_collection(v1.GraphKeys.TABLE_INITIALIZERS))
        else:
            signatures = {}
            tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
        steps = [_record_call(session, signatures, call, results) for call in calls]
    source = "saved_model" if path.is_dir() else "graph_file"
    head = {"name": f"models/{path.stem}", "tf": tf.__version__, source: path.name}
    return head | Tolerance().settle(results) | {"steps": steps}


def _record_call(session: Any, signatures: Any, call: Call, results: list[Array]) -> dict[str, Any]:
    step: dict[str, Any] = {"targets": list(call.targets)} if call.targets else {}
    if call.fetches or call.targets:
        inputs, outputs = {name: name for name in call.feeds}, {name: name for name in call.fetches}
    else:
        step["signature"] = call.signature
        inputs = {key: info.name for key, info in signatures[call.signature].inputs.items()}
        outputs = {key: info.name for key, info in sorted(signatures[call.signature].outputs.items())}

    def typed(name: str, value: Any) -> Array:
        return array(value, session.graph.get_tensor_by_name(name).dtype.base_dtype)

    feeds = {key: typed(inputs[key], value) for key, value in call.feeds.items()}
    values, _ = session.run((outputs, list(call.targets)), {inputs[key]: value for key, value in feeds.items()})
    expected = {key: typed(outputs[key], value) for key, value in values.items()}
    results.extend(expected.values())
    encoded = ({key: encode_tensor(value) for key, value in side.items()} for side in (feeds, expected))
    return step | dict(zip(("feeds", "expect"), encoded, strict=True))
