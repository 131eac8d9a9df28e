"""Optimizers' steps, on references and on resources, dense and sparse."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow import raw_ops as raw
from tensorflow.python.framework import op_def_registry

from generators.cases import Cases, placeholder

_BOTH = ("GradientDescent", "Momentum", "Adagrad", "Adadelta", "RMSProp", "CenteredRMSProp", "Adam", "Ftrl")
_RESOURCE = (*_BOTH, "KerasMomentum", "AdagradV2", "AdamWithAmsgrad", "AdaMax", "FtrlV2")
_SPARSE = ("KerasMomentum", "AdagradV2", "Adadelta", "Ftrl", "FtrlV2")
_OPS = (
    *(f"Apply{rule}" for rule in _BOTH),
    *(f"ResourceApply{rule}" for rule in _RESOURCE),
    *(f"ResourceSparseApply{rule}" for rule in _SPARSE),
)
_SCALARS = {"lr": 0.25, "alpha": 0.25, "epsilon": 0.125, "l1": 0.75, "l2_shrinkage": 0.125, "lr_power": -0.5}


class _Optimizer:
    """An op's variables, and its step with every other input fed."""

    def __init__(self, cases: Cases, op: str, dtype: tf.DType, shape: Sequence[int], **attrs: Any) -> None:
        self.starts: dict[tf.Tensor, Any] = {}
        self.assigns, self.values = [], []
        self.inputs: dict[str, Any] = {}
        self.given: dict[str, Any] = {}
        for arg in op_def_registry.get(op).input_arg:
            name = arg.name
            if arg.is_ref or arg.type == tf.resource:
                start = placeholder(dtype)
                # A mean square has to stay above the square of its mean.
                self.starts[start] = cases.random(dtype, shape, *((2, 3) if name == "ms" else (0.25, 1)))
                if arg.is_ref:
                    handle = raw.VariableV2(dtype=dtype, shape=None)
                    self.assigns.append(raw.Assign(ref=handle, value=start, validate_shape=False))
                    self.values.append(tf.identity(handle))
                else:
                    handle = raw.VarHandleOp(dtype=dtype, shape=None, shared_name=name)
                    self.assigns.append(raw.AssignVariableOp(resource=handle, value=start))
                    self.values.append(raw.ReadVariableOp(resource=handle, dtype=dtype))
                self.inputs[name] = handle
                continue
            self.inputs[name] = placeholder(tf.int64 if name == "indices" else dtype)
            if name in ("grad", "delta"):
                self.gradient = name
                self.given[name] = cases.random(dtype, shape, -1, 1)
            else:
                self.given[name] = [2, 0, 2] if name == "indices" else _SCALARS.get(name, 0.5 + len(self.given) / 16)
        self.step = getattr(raw, op)(**self.inputs, **attrs)

    def feeds(self, **changes: Any) -> dict[tf.Tensor, Any]:
        return {self.inputs[name]: value for name, value in (self.given | changes).items() if name in self.inputs}


def two_steps(cases: Cases) -> None:
    for op in _OPS:
        attrs = op_def_registry.get(op).attr
        flipped = {attr.name: not attr.default_value.b for attr in attrs if attr.type == "bool"}
        forms = [(tf.float32, [3, 7], {}), (tf.float64, [3], flipped)]
        if op.startswith("ResourceApply"):
            is_real = any(rule in op for rule in ("Ftrl", "Amsgrad", "AdaMax"))
            forms += [(tf.float16 if is_real else tf.complex64, [2], {}), (tf.float32, [0, 2], {})]
        if op == "ResourceApplyMomentum":
            forms += [(tf.bfloat16, [260], flipped), (tf.float32, [], {})]
        for dtype, shape, flags in forms:
            with cases.graph(op, atol={tf.float16: 4e-3, tf.bfloat16: 4e-2}.get(dtype)) as steps:
                optimizer = _Optimizer(cases, op, dtype, shape, **flags)
                steps.run(feeds=optimizer.starts, targets=optimizer.assigns)
                steps.run(feeds=optimizer.feeds(), targets=optimizer.step)
                result = optimizer.step if op.startswith("Apply") else ()
                steps.run(result, optimizer.feeds(lr_power=-0.75), optimizer.step)
                steps.run(optimizer.values)


def mistakes_change_nothing(cases: Cases) -> None:
    for op in _OPS:
        with cases.graph(op, exact=True) as steps:
            optimizer = _Optimizer(cases, op, tf.float32, [3, 2])
            steps.error(feeds=optimizer.feeds(), targets=optimizer.step)
            steps.run(feeds=optimizer.starts, targets=optimizer.assigns)
            mistakes: list[dict[str, Any]] = [{"lr": [1], "alpha": [1]}, {optimizer.gradient: [[1, 2, 3]] * 3}]
            if "Sparse" in op:
                mistakes += [{"indices": [3, 0, 1]}, {"indices": [0, 1]}, {"indices": [[0, 1, 2]]}]
            if "SparseApplyFtrl" in op:
                mistakes += [{"lr": 0}, {"l1": -1}, {"l2": -1}, {"lr_power": 0.5}]
            for mistake in mistakes:
                steps.error(feeds=optimizer.feeds(**mistake), targets=optimizer.step)
            steps.run(optimizer.values)
            if len(optimizer.assigns) > 1:
                steps.run(feeds={list(optimizer.starts)[1]: [1, 2]}, targets=optimizer.assigns[1])
                steps.error(feeds=optimizer.feeds(), targets=optimizer.step)
                steps.run(optimizer.values[0])
