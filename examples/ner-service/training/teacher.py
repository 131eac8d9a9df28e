"""dslim/bert-base-NER in 8-bit integers on ONNX Runtime, which labels text quickly on a CPU.

The graph has no attention mask: each batch holds sentences with the same number of word pieces.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import snapshot_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file
from text import Sentence
from tokenizers import BertWordPieceTokenizer

_PIECES_PER_BATCH = 512


def download() -> Path:
    files = ["config.json", "vocab.txt", "model.safetensors"]
    return Path(snapshot_download("dslim/bert-base-NER", allow_patterns=files))


def _to_onnx(folder: Path) -> onnx.ModelProto:
    weights = load_file(folder / "model.safetensors")
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def constant(value: np.typing.ArrayLike) -> str:
        constants.append(onnx.numpy_helper.from_array(np.asarray(value), f"c{len(constants)}"))
        return f"c{len(constants) - 1}"

    def op(kind: str, *inputs: str, **attributes: object) -> str:
        nodes.append(onnx.helper.make_node(kind, inputs, [f"n{len(nodes)}"]))
        nodes[-1].attribute.extend(onnx.helper.make_attribute(*a) for a in attributes.items())
        return f"n{len(nodes) - 1}"

    def dense(x: str, name: str) -> str:
        product = op("MatMul", x, constant(weights[f"{name}.weight"].T))
        return op("Add", product, constant(weights[f"{name}.bias"]))

    def normalise(x: str, name: str) -> str:
        scale, bias = (constant(weights[f"{name}.LayerNorm.{p}"]) for p in ("weight", "bias"))
        return op("LayerNormalization", x, scale, bias, epsilon=1e-12)

    def heads(x: str, name: str, order: list[int]) -> str:
        split = op("Reshape", dense(x, name), constant([0, 0, 12, 64]))
        return op("Transpose", split, perm=order)

    def table(name: str) -> np.typing.NDArray[np.float32]:
        return np.asarray(weights[f"bert.embeddings.{name}_embeddings.weight"])

    pieces = op("Gather", constant(table("word") + table("token_type")[0]), "pieces")
    positions = op("Gather", constant(table("position")), "positions")
    x = normalise(op("Add", pieces, positions), "bert.embeddings")
    for layer in (f"bert.encoder.layer.{n}" for n in range(12)):
        query = heads(x, f"{layer}.attention.self.query", [0, 2, 1, 3])
        key = heads(x, f"{layer}.attention.self.key", [0, 2, 3, 1])
        value = heads(x, f"{layer}.attention.self.value", [0, 2, 1, 3])
        attention = op("Softmax", op("Div", op("MatMul", query, key), constant(np.float32(8))))
        mixed = op("Transpose", op("MatMul", attention, value), perm=[0, 2, 1, 3])
        mixed = dense(op("Reshape", mixed, constant([0, 0, -1])), f"{layer}.attention.output.dense")
        x = normalise(op("Add", x, mixed), f"{layer}.attention.output")
        wide = op("Gelu", dense(x, f"{layer}.intermediate.dense"))
        x = normalise(op("Add", x, dense(wide, f"{layer}.output.dense")), f"{layer}.output")
    logits = dense(x, "classifier")

    declare = onnx.helper.make_tensor_value_info
    inputs = [
        declare("pieces", onnx.TensorProto.INT64, ["batch", "length"]),
        declare("positions", onnx.TensorProto.INT64, ["length"]),
    ]
    outputs = [declare(logits, onnx.TensorProto.FLOAT, ["batch", "length", "tags"])]
    graph = onnx.helper.make_graph(nodes, "teacher", inputs, outputs, constants)
    return onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", 20)])


def label(sentences: list[list[str]], work: Path) -> Iterator[Sentence]:
    """Tags each word as the teacher tags its first piece. The teacher's MISC becomes O."""
    folder = download()
    quantised = work / "teacher.onnx"
    if not quantised.exists():
        quantize_dynamic(
            _to_onnx(folder),
            quantised,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(quantised, options)
    names = json.loads((folder / "config.json").read_text())["id2label"]
    tags = {int(index): "O" if "MISC" in name else name for index, name in names.items()}
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=False)

    by_length = defaultdict(list)
    for words in sentences:
        encoding = tokenizer.encode(words, is_pretokenized=True)
        if set(encoding.word_ids) >= set(range(len(words))):
            by_length[len(encoding.ids)].append((words, encoding))
    for length, group in sorted(by_length.items()):
        size = max(1, _PIECES_PER_BATCH // length)
        for batch in (group[at : at + size] for at in range(0, len(group), size)):
            pieces = np.array([encoding.ids for _, encoding in batch])
            (logits,) = session.run(None, {"pieces": pieces, "positions": np.arange(length)})
            for (words, encoding), best in zip(batch, logits.argmax(-1), strict=True):
                firsts = [encoding.word_ids.index(at) for at in range(len(words))]
                yield Sentence(words, [tags[best[first]] for first in firsts])
