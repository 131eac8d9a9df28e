"""Writes case files, in the format that tests/README.md describes."""

import base64
import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import types_pb2

from generators.values import Array

Case = dict[str, Any]


def encode_bytes(data: bytes) -> str:
    return base64.b64encode(data).decode()


def encode_tensor(value: Array) -> dict[str, Any]:
    dtype = tf.as_dtype(value.dtype)
    head = {"dtype": types_pb2.DataType.Name(dtype.as_datatype_enum), "shape": list(value.shape)}
    if dtype == tf.string:
        return head | {"strings": [encode_bytes(tf.compat.as_bytes(s)) for s in value.flat]}
    return head | {"data": encode_bytes(np.ascontiguousarray(value).tobytes())}


def write_family(folder: Path, family: str, by_op: Mapping[str, list[Case]]) -> int:
    """Makes `by_op` the whole of what `family` has in `folder`, and returns its size in bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    owners = {path: _family_of(path) for path in folder.glob("*.jsonl.gz")}
    files = {folder / f"{op}.jsonl.gz": cases for op, cases in by_op.items()}
    for path in files:
        if owners.get(path, family) != family:
            raise ValueError(f"{path.name} belongs to the family {owners[path]}; add cases there")
    for path, owner in owners.items():
        if owner == family and path not in files:
            path.unlink()
    size = 0
    for path, cases in files.items():
        text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
        partial = path.with_suffix(".partial")
        size += partial.write_bytes(gzip.compress(text.encode(), mtime=0))
        partial.replace(path)
    return size


def _family_of(path: Path) -> str:
    with gzip.open(path, "rt") as lines:
        name: str = json.loads(lines.readline())["name"]
    return name.partition("/")[2].partition(".")[0]
