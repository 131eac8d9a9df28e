"""Resource variables and reference variables."""

from typing import Any

import tensorflow as tf
from tensorflow import raw_ops as raw

from generators.cases import Cases, placeholder

_SOME = (tf.float32, tf.int64, tf.bool, tf.string, tf.complex128)
_NUMBERS = (tf.float32, tf.float16, tf.int32, tf.complex64)
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


class _Variable:
    """A variable of either kind, and a node that gives it the value fed to `start`."""

    def __init__(self, dtype: tf.DType, shape: Any, is_resource: bool = True, **attrs: Any) -> None:
        self.start = placeholder(dtype)
        if is_resource:
            self.handle = raw.VarHandleOp(dtype=dtype, shape=shape, **({"shared_name": "v"} | attrs))
            self.assign = raw.AssignVariableOp(resource=self.handle, value=self.start)
            self.value = raw.ReadVariableOp(resource=self.handle, dtype=dtype)
        else:
            self.handle = raw.VariableV2(dtype=dtype, shape=shape, **attrs)
            self.assign = raw.Assign(ref=self.handle, value=self.start)
            self.value = tf.identity(self.handle)

    def changed_by(self, op: str, **inputs: Any) -> Any:
        takes_resource = op.endswith("VariableOp") or (op.startswith("ResourceScatter") and "Nd" not in op)
        return getattr(raw, op)(**{"resource" if takes_resource else "ref": self.handle}, **inputs)


def resource_life(cases: Cases) -> None:
    ops = ("VarHandleOp", "AssignVariableOp", "ReadVariableOp", "VarIsInitializedOp", "VariableShape")
    for dtype in _SOME:
        with cases.graph(*ops, "DestroyResourceOp", "DisableCopyOnRead", exact=True) as steps:
            v = _Variable(dtype, [None, 3])
            is_set = raw.VarIsInitializedOp(resource=v.handle)
            shape = raw.VariableShape(input=v.handle, out_type=tf.int64)
            strict = raw.AssignVariableOp(resource=v.handle, value=v.start, validate_shape=True)
            destroy = raw.DestroyResourceOp(resource=v.handle, ignore_lookup_error=False)
            steps.run(is_set, targets=raw.DestroyResourceOp(resource=v.handle))
            steps.error(v.value)
            steps.error(shape)
            for rows in (0, 2):
                steps.run(feeds={v.start: cases.random(dtype, [rows, 3])}, targets=v.assign)
                steps.run([v.value, is_set, shape], targets=raw.DisableCopyOnRead(resource=v.handle))
            steps.error(feeds={v.start: cases.random(dtype, [1, 3])}, targets=strict)
            steps.run(v.value)
            steps.run(targets=destroy)
            steps.run(is_set)
            steps.error(targets=destroy)


def names(cases: Cases) -> None:
    with cases.graph("VarHandleOp", exact=True) as steps:
        first, same, elsewhere = (_Variable(tf.float32, [], container=name) for name in ("", "", "other"))
        steps.run(feeds={first.start: 1}, targets=first.assign)
        steps.run(same.value)
        steps.error(elsewhere.value)
        steps.error(_Variable(tf.int32, []).value)
        one, other = (_Variable(tf.float32, [], shared_name=_ANONYMOUS) for _ in range(2))
        with tf.control_dependencies([one.assign]):
            steps.run([raw.VarIsInitializedOp(resource=v.handle) for v in (one, other)], {one.start: 1})


def reads_keep_their_values(cases: Cases) -> None:
    with cases.graph("ReadVariableOp", exact=True) as steps:
        v = _Variable(tf.float32, [8])
        with tf.control_dependencies([v.value]):
            doubled = v.changed_by("AssignAddVariableOp", value=v.value)
        steps.run(feeds={v.start: cases.random(tf.float32, [8])}, targets=v.assign)
        steps.run(v.value, targets=doubled)
        steps.run(v.value)


def lists_in_variables(cases: Cases) -> None:
    with cases.graph("AssignVariableOp", exact=True) as steps:
        handle, x = raw.VarHandleOp(dtype=tf.variant, shape=[], shared_name="v"), placeholder(tf.float32)
        assign = raw.AssignVariableOp(resource=handle, value=raw.TensorListFromTensor(tensor=x, element_shape=-1))
        held = raw.ReadVariableOp(resource=handle, dtype=tf.variant)
        steps.run(feeds={x: cases.random(tf.float32, [2, 6])}, targets=assign)
        steps.run(raw.TensorListStack(input_handle=held, element_shape=-1, element_dtype=tf.float32))


def reference_life(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("VariableV2", "Assign", "IsVariableInitialized", exact=True) as steps:
            v = _Variable(dtype, [2, 3], is_resource=False)
            is_set = raw.IsVariableInitialized(ref=v.handle)
            other_shape = {v.start: cases.random(dtype, [5])}
            steps.run(is_set)
            steps.error(v.value)
            steps.error(v.assign, other_shape)
            steps.run(v.assign, {v.start: cases.random(dtype, [2, 3])})
            steps.error(v.assign, other_shape)
            steps.run([v.value, is_set])
            steps.run(raw.Assign(ref=v.handle, value=v.start, validate_shape=False), other_shape)
    for shape in ([], [2]):
        with cases.graph("Variable", exact=True) as steps:
            ref = raw.Variable(shape=shape, dtype=tf.int32)
            steps.error(tf.identity(ref))
            steps.run(targets=raw.Assign(ref=ref, value=cases.random(tf.int32, shape)))
            steps.run(tf.identity(ref))


def _changes(cases: Cases, op: str, dtype: tf.DType, good: list[Any], bad: list[Any], **attrs: Any) -> None:
    """Applies `op` to a 4x3 variable with each set of inputs. Index inputs are lists, and values arrays."""
    with cases.graph(op) as steps:
        v = _Variable(dtype, [4, 3], is_resource="Resource" in op or op.endswith("VariableOp"))
        inputs = {name: placeholder(tf.int32 if isinstance(x, list) else dtype) for name, x in good[0].items()}
        change = v.changed_by(op, **inputs, **attrs)

        def feeds(given: dict[str, Any]) -> dict[Any, Any]:
            return {inputs[name]: value for name, value in (good[0] | given).items()}

        steps.error(feeds=feeds({}), targets=change)
        steps.run(feeds={v.start: cases.random(dtype, [4, 3])}, targets=v.assign)
        for given in good:
            steps.run(feeds=feeds(given), targets=change)
            steps.run(v.value)
        if isinstance(change, tf.Tensor):
            steps.run(change, feeds({}))
        for given in bad:
            steps.error(feeds=feeds(given), targets=change)


def arithmetic(cases: Cases) -> None:
    for op in ("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp"):
        for dtype in _NUMBERS:
            whole, row = ({"value": cases.random(dtype, shape)} for shape in ([4, 3], [3]))
            _changes(cases, op, dtype, [whole], [row])


def scatters(cases: Cases) -> None:
    ways = ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
    for op in [f"ResourceScatter{way}" for way in ways] + [f"Scatter{way}" for way in ways[:3]]:
        for dtype in (tf.float32, tf.string if op.endswith("Update") else tf.int64):
            rows, two, one = (cases.random(dtype, shape, 1, 4) for shape in ([3, 3], [2, 3], []))
            good = [{"indices": [3, 0, 3], "updates": rows}, {"indices": [[1], [2]], "updates": one}]
            _changes(cases, op, dtype, good, [{"indices": [0, 4, 1]}, {"updates": two}])


def tuple_scatters(cases: Cases) -> None:
    ways = ("Update", "Add", "Sub", "Min", "Max")
    for op in [f"ResourceScatterNd{way}" for way in ways] + [f"ScatterNd{way}" for way in ways[:3]]:
        for dtype in (tf.float32, tf.int64):
            rows, two = cases.random(dtype, [2, 3]), cases.random(dtype, [2])
            good = [{"indices": [[3], [0]], "updates": rows}, {"indices": [[1, 2], [0, 0]], "updates": two}]
            _changes(cases, op, dtype, good, [{"indices": [[0], [4]]}, {"updates": two}])
    outside = {"indices": [[9], [1]], "updates": cases.random(tf.float32, [2, 3])}
    _changes(cases, "ResourceScatterNdAdd", tf.float32, [outside], [], bad_indices_policy="IGNORE")


def slices(cases: Cases) -> None:
    for op in ("ResourceStridedSliceAssign", "StridedSliceAssign"):
        for dtype in (tf.float32, tf.string):
            block, row, wide = (cases.random(dtype, shape) for shape in ([2, 2], [2], [3]))
            good = [{"begin": [3, 1], "end": [0, 0], "strides": [-2, 1], "value": block}, {"value": row}]
            _changes(cases, op, dtype, good, [{"strides": [0, 1]}, {"value": wide}], end_mask=2)


def gathers(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("ResourceGather", "ResourceGatherNd", exact=True) as steps:
            v, at = _Variable(dtype, [2, 3, 2]), placeholder(tf.int64, [2, 2])
            picked = [raw.ResourceGather(resource=v.handle, indices=at, dtype=dtype, batch_dims=n) for n in (0, 1)]
            picked.append(raw.ResourceGatherNd(resource=v.handle, indices=at, dtype=dtype))
            for fetch in picked[1:]:
                steps.error(fetch, {at: [[0, 0], [0, 0]]})
            steps.run(feeds={v.start: cases.random(dtype, [2, 3, 2])}, targets=v.assign)
            steps.run(picked, {at: [[1, 0], [1, 1]]})
            for fetch in picked:
                steps.error(fetch, {at: [[0, 0], [0, 9]]})
