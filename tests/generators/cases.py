"""What a family's functions write their cases with. tests/README.md has examples."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from generators.casefile import Case
from generators.recording import Step, Tolerance, record
from generators.values import Array, array, draw, seeded

Declare = Literal["full", "partial", "unknown"]
Feeds = Mapping[tf.Tensor, Any]

_DECLARATIONS: tuple[Declare, ...] = ("full", "partial", "full", "unknown", "full")


@dataclass(frozen=True)
class Const:
    """Marks an input of a one-node case as a constant, which shape inference can then read."""

    value: Any


class Steps:
    """The steps of a case, which run in order in one session."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def run(self, fetches: Any = (), feeds: Feeds | None = None, targets: Any = ()) -> None:
        """Adds a step that must work. `fetches` and `targets` may be nested or single."""
        self._add(fetches, feeds, targets, fails=False)

    def error(self, fetches: Any = (), feeds: Feeds | None = None, targets: Any = ()) -> None:
        """Adds a step that must fail, with whichever code TensorFlow gives."""
        self._add(fetches, feeds, targets, fails=True)

    def _add(self, fetches: Any, feeds: Feeds | None, targets: Any, fails: bool) -> None:
        self.steps.append(
            Step(
                {t.name: array(v, t.dtype.base_dtype) for t, v in (feeds or {}).items()},
                [fetch.name for fetch in tf.nest.flatten(fetches)],
                [getattr(target, "op", target).name for target in tf.nest.flatten(targets)],
                fails,
            )
        )


class Cases:
    """Collects the cases of one function. Its values depend only on that function's name."""

    def __init__(self, label: str, by_op: dict[str, list[Case]]) -> None:
        self.rng = seeded(label)
        self._label = label
        self._by_op = by_op

    def random(self, dtype: tf.DType, shape: Sequence[int], low: float = -4, high: float = 4) -> Array:
        """Uniform values: floats in [low, high], integers in [low, high), bools or short words."""
        return draw(self.rng, dtype, shape, low, high)

    def op(
        self,
        op: str,
        /,
        *inputs: Any,
        exact: bool = False,
        rtol: float | None = None,
        atol: float | None = None,
        fetch: Sequence[int] | None = None,
        declare: Declare | None = None,
        **attrs: Any,
    ) -> None:
        """Adds a case of `tf.raw_ops.<op>`, with `inputs` fed through placeholders.

        A list input is a list of values. A plain Python value takes the type that the op or its
        other inputs imply. `fetch` picks outputs by index. `declare` says how much of their shapes
        the placeholders know; by default that varies from case to case.
        """
        declare = declare or _DECLARATIONS[len(self._by_op[op]) % len(_DECLARATIONS)]
        with self.graph(op, exact=exact, rtol=rtol, atol=atol) as steps:
            node, feeds = _one_node(op, inputs, attrs, declare)
            outputs = node.outputs if fetch is None else [node.outputs[i] for i in fetch]
            steps.run(outputs, feeds, () if outputs else node)

    def error(self, op: str, /, *inputs: Any, **attrs: Any) -> None:
        """Adds a one-node case that must fail when it runs."""
        with self.graph(op) as steps:
            node, feeds = _one_node(op, inputs, attrs, "unknown")
            steps.error(node.outputs, feeds, () if node.outputs else node)

    @contextmanager
    def graph(
        self,
        *ops: str,
        v1_control_flow: bool = False,
        exact: bool = False,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> Iterator[Steps]:
        """Adds a case whose graph is built inside the `with`, and files it under each of `ops`."""
        steps = Steps()
        if v1_control_flow:
            tf.compat.v1.disable_control_flow_v2()
        try:
            with tf.Graph().as_default() as graph:
                _admit_retired(ops)
                yield steps
        finally:
            tf.compat.v1.enable_control_flow_v2()
        graph_def = graph.as_graph_def()
        bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
        nodes = [node for body in bodies for node in body]
        if absent := set(ops) - {node.op for node in nodes}:
            raise ValueError(f"{self._label}: the graph has no {', '.join(sorted(absent))}")
        # Exporters may leave out attributes that have their default value.
        if len(self._by_op[ops[0]]) % 3 == 1:
            _strip_defaults(nodes)
        tolerance = Tolerance(0.0, 0.0) if exact else Tolerance(rtol, atol)
        case = record(self._name(ops[0]), graph_def, steps.steps, tolerance)
        for op in ops:
            self._by_op[op].append(case | {"name": self._name(op)})

    def _name(self, op: str) -> str:
        return f"{op}/{self._label}-{len(self._by_op[op])}"


def placeholder(dtype: tf.DType, shape: Sequence[int | None] | None = None) -> tf.Tensor:
    return tf.compat.v1.placeholder(dtype, shape)


def _admit_retired(ops: Sequence[str]) -> None:
    """Dates the default graph from before any of `ops` was retired."""
    if retired := [v for op in ops if (v := op_def_registry.get(op).deprecation.version)]:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": min(retired) - 1}))


def _one_node(op: str, inputs: Sequence[Any], attrs: Mapping[str, Any], declare: Declare) -> tuple[tf.Operation, Feeds]:
    declared = op_def_registry.get(op).input_arg
    if len(inputs) != len(declared):
        raise ValueError(f"{op} takes {[arg.name for arg in declared]}; got {len(inputs)} inputs")
    groups = [
        list(given) if arg.number_attr or arg.type_list_attr else [given]
        for arg, given in zip(declared, inputs, strict=True)
    ]
    implied = {
        arg.type_attr: tf.as_dtype(value.dtype)
        for arg, group in zip(declared, groups, strict=True)
        for value in map(_unmarked, group)
        if arg.type_attr and _is_typed(value)
    }
    feeds: dict[tf.Tensor, Array] = {}

    def source(arg: Any, given: Any) -> tf.Tensor:
        dtype = tf.as_dtype(arg.type) if arg.type else implied.get(arg.type_attr)
        value = array(_unmarked(given), None if _is_typed(_unmarked(given)) else dtype)
        if isinstance(given, Const):
            return tf.constant(value, tf.as_dtype(value.dtype))
        partial = [None, *value.shape[1:]] if value.ndim else []
        shape = {"full": value.shape, "partial": partial, "unknown": None}[declare]
        fed = tf.compat.v1.placeholder(tf.as_dtype(value.dtype), shape, f"in{len(feeds)}")
        feeds[fed] = value
        return fed

    make = getattr(tf.raw_ops, op)
    arguments = {}
    # Python renames some inputs, but keeps their order.
    for name, arg, group in zip(inspect.signature(make).parameters, declared, groups, strict=False):
        tensors = [source(arg, given) for given in group]
        is_list = arg.number_attr or arg.type_list_attr
        arguments[name] = tensors if is_list else tensors[0]
    make(**arguments, **attrs, name="op")
    return tf.compat.v1.get_default_graph().get_operation_by_name("op"), feeds


def _unmarked(given: Any) -> Any:
    return given.value if isinstance(given, Const) else given


def _is_typed(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic)


def _strip_defaults(nodes: Sequence[Any]) -> None:
    for node in nodes:
        for attr in getattr(op_def_registry.get(node.op), "attr", ()):
            present = attr.name in node.attr and attr.HasField("default_value")
            if present and node.attr[attr.name] == attr.default_value:
                del node.attr[attr.name]
