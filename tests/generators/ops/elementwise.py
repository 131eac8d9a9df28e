"""Arithmetic, functions of one number, comparisons, casts, and element-wise gradients."""

import numpy as np
import tensorflow as tf

from generators.cases import Cases
from generators.kernels import cpu_types
from generators.values import COMPLEX, FLOATS, INTEGERS, NUMBERS, Array, array, special

_UNARY = (
    *("Abs", "Neg", "Sign", "Floor", "Ceil", "Rint", "Round", "IsFinite", "IsInf", "IsNan"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"),
    *("Exp", "Expm1", "Log", "Log1p", "Sqrt", "Rsqrt", "Square", "Reciprocal", "Inv", "Conj"),
    *("Erf", "Erfc", "Erfinv", "Ndtri", "Lgamma", "Digamma", "Invert", "PopulationCount"),
    *("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Softplus", "Softsign"),
)
_BINARY = (
    *("Add", "AddV2", "Sub", "Mul", "SquaredDifference", "Maximum", "Minimum", "Atan2"),
    *("DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py"),
    *("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"),
    *("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"),
)
_DIVISIONS = ("Div", "RealDiv", "TruncateDiv", "FloorDiv", "Mod", "TruncateMod", "FloorMod")
_GRADIENTS = (
    *("ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad"),
    *("TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad"),
)
_BROADCASTS: tuple[tuple[list[int], list[int]], ...] = (
    ([2, 3], [2, 3]),
    ([], [5]),
    ([3, 1], [3, 4]),
    ([2, 1, 3], [4, 1]),
    ([2, 3], []),
    ([1, 3], [2, 2, 3]),
    ([2, 1, 2, 1], [1, 3, 1, 2]),
)


def _with_special(cases: Cases, dtype: tf.DType) -> Array:
    """Values inside the unit interval and beyond it, and the troublesome ones."""
    if dtype.is_complex:
        return np.concatenate([cases.random(dtype, [4], -1, 1), cases.random(dtype, [6])])
    return np.concatenate([special(dtype), cases.random(dtype, [5], -1, 1), cases.random(dtype, [8], -9, 9)])


def unary(cases: Cases) -> None:
    for op in _UNARY:
        dtypes = cpu_types(op)
        for dtype in dtypes:
            cases.op(op, _with_special(cases, dtype))
        cases.op(op, cases.random(dtypes[0], [2, 0]))
    for alpha in (-0.5, 3.0):
        cases.op("LeakyRelu", cases.random(tf.float32, [2, 4]), alpha=alpha)


def extremes(cases: Cases) -> None:
    for dtype in (tf.float32, tf.float64):
        for op in ("Expm1", "Log1p", "Asinh", "Atanh", "Erf", "Sinh"):
            cases.op(op, array([1e-12, -1e-7, 1e-3], dtype), atol=0)
        for op in ("Asinh", "Acosh", "Softplus", "Sigmoid", "Tanh", "Digamma", "Lgamma", "Sin"):
            cases.op(op, array([1e20, 1234.5, 60, -30.25], dtype), atol=1e-12)
        cases.op("Ndtri", array([1e-30, 1e-5, 0.24, 0.26, 0.499, 0.999], dtype), atol=0)
        cases.op("Erfinv", array([1e-2, 0.49, 0.51, -0.99], dtype), atol=0)
        cases.op("Erfc", array([3, 6, 9], dtype), atol=0)
    for op in ("Sqrt", "Log", "Asin", "Acos", "Acosh", "Atanh"):
        cases.op(op, array([complex(x, zero) for x in (2, -2) for zero in (0.0, -0.0)], tf.complex128))
    cases.op("Tanh", array([800 + 1j, -800 - 1j], tf.complex128))
    cases.op("Sign", array([0, 3 - 4j], tf.complex64))


def binary(cases: Cases) -> None:
    for op in _BINARY + _DIVISIONS:
        dtypes = cpu_types(op)
        for index, dtype in enumerate(dtypes):
            left, right = _BROADCASTS[index % len(_BROADCASTS)]
            x, y = cases.random(dtype, left, -9, 9), cases.random(dtype, right, -9, 9)
            cases.op(op, x, np.where(y == 0, array(3, dtype), y) if op in _DIVISIONS else y)
        cases.op(op, cases.random(dtypes[0], [0, 1]), cases.random(dtypes[0], [3], 1, 4))
        cases.error(op, cases.random(dtypes[0], [2, 3]), cases.random(dtypes[0], [2], 1, 4))
    for left, right in _BROADCASTS:
        cases.op("Sub", cases.random(tf.float32, left), cases.random(tf.float32, right))
        cases.op("Add", cases.random(tf.string, left), cases.random(tf.string, right))
        for op in ("LogicalAnd", "LogicalOr"):
            cases.op(op, cases.random(tf.bool, left), cases.random(tf.bool, right))
        cases.op("LogicalNot", cases.random(tf.bool, left))
    for op in ("LogicalAnd", "LogicalOr"):
        cases.error(op, [True, False], [True, False, True])


def special_pairs(cases: Cases) -> None:
    for op in _BINARY + _DIVISIONS:
        for dtype in (dtype for dtype in cpu_types(op) if dtype in (tf.float32, tf.int8, tf.int64, tf.uint16)):
            values = special(dtype)
            if op in _DIVISIONS and dtype.is_integer:
                # The least integer over -1 traps in some of TensorFlow's kernels.
                cases.op(op, values[:, None], values[(values != 0) & (values != -1)])
                cases.error(op, values, values)
            else:
                cases.op(op, values[:, None], values)


def powers(cases: Cases) -> None:
    for dtype in cpu_types("Pow"):
        cases.op("Pow", cases.random(dtype, [4, 1], -5, 6), cases.random(dtype, [3], 0, 6))
    for exponent in (2, 3, 0.5, -1, 0):
        cases.op("Pow", special(tf.float32)[[0, 1, 3, 5, 6, 8, 10]], exponent)
    cases.op("Pow", special(tf.float64)[:, None], special(tf.float64))
    cases.op("Pow", special(tf.int32), 41)
    cases.op("Pow", array([0, 0], tf.complex64), array([2, 1 + 1j], tf.complex64))
    cases.error("Pow", [2, 3], [1, -1])


def equality_of_any_shapes(cases: Cases) -> None:
    for op in ("Equal", "NotEqual"):
        cases.op(op, [1, 2], [1, 2, 3], incompatible_shape_error=False, declare="full")
        cases.op(op, ["a", "b"], ["a", "b", "c"], incompatible_shape_error=False, declare="unknown")
        for declare in ("full", "partial"):
            cases.op(op, [[1, 2]], [1, 3], incompatible_shape_error=False, declare=declare)


def sums_and_bounds(cases: Cases) -> None:
    for index, dtype in enumerate(NUMBERS):
        cases.op("AddN", [cases.random(dtype, [2, 3], 0, 9) for _ in range(1 + index % 5)])
    cases.error("AddN", [cases.random(tf.float32, [2]), cases.random(tf.float32, [1])])
    for index, dtype in enumerate(cpu_types("ClipByValue")):
        low, high = ([[], [2, 4]][index >> bit & 1] for bit in (0, 1))
        x = cases.random(dtype, [2, 4], -9, 9)
        cases.op("ClipByValue", x, cases.random(dtype, low, -3, 2), cases.random(dtype, high, 2, 5), exact=True)
    cases.op("ClipByValue", special(tf.float32), -1, 1, exact=True)
    cases.op("ClipByValue", [0.0, 5.0], 3.0, 1.0, exact=True)
    cases.error("ClipByValue", cases.random(tf.float32, [2, 3]), [0, 0, 0], 1)


def choices(cases: Cases) -> None:
    for index, dtype in enumerate(cpu_types("SelectV2")):
        condition = ([3, 2], [3], [])[index % 3]
        t, e = cases.random(dtype, [3, 2]), cases.random(dtype, [3, 2])
        cases.op("Select", cases.random(tf.bool, condition), t, e, exact=True)
        left, right = _BROADCASTS[index % len(_BROADCASTS)]
        t, e = cases.random(dtype, right), cases.random(dtype, [])
        cases.op("SelectV2", cases.random(tf.bool, left), t, e, exact=True)
    cases.op("Select", [True, False], [["a", "b"], ["c", "d"]], [["e", "f"], ["g", ""]])
    cases.op("SelectV2", True, 1.0, [2.0, 3.0], exact=True)
    cases.op("SelectV2", cases.random(tf.bool, [0, 1]), 1.0, [2.0, 3.0], exact=True)
    cases.error("Select", [True, False], [1, 2], [3])
    cases.error("Select", [True, False, True], [[1, 2, 3]], [[4, 5, 6]])
    cases.error("Select", [[True, False]], [1, 2], [3, 4])
    cases.error("SelectV2", [True, False, True], [1, 2], [3, 4])


def complex_parts(cases: Cases) -> None:
    for dtype in COMPLEX:
        real = dtype.real_dtype
        cases.op("Complex", cases.random(real, [2, 1]), cases.random(real, [3]), Tout=dtype, exact=True)
        for op in ("Real", "Imag", "Angle", "ComplexAbs"):
            cases.op(op, np.append(cases.random(dtype, [4]), array([0, -1, 3e30 + 4e30j], dtype)), Tout=real)
    cases.error("Complex", [1.0, 2.0], [1.0, 2.0, 3.0])


def casts(cases: Cases) -> None:
    dtypes = (*NUMBERS, tf.bool)
    for source in dtypes:
        with cases.graph("Cast", exact=True) as steps:
            values = special(source) if source in INTEGERS else cases.random(source, [6], 0, 100)
            x = tf.compat.v1.placeholder(source, [None])
            steps.run([tf.raw_ops.Cast(x=x, DstT=target) for target in dtypes], {x: values})
    for target in (*FLOATS, tf.bool):
        cases.op("Cast", special(tf.float32), DstT=target, exact=True)
    cases.op("Cast", [-2.9, -0.5, 2.9], DstT=tf.int32)
    cases.op("Cast", array([0, 2, 3j], tf.complex64), DstT=tf.bool)
    for truncate in (False, True):
        for source, target in ((tf.float64, tf.float32), (tf.complex128, tf.complex64)):
            cases.op("Cast", array([0.1, -1 / 3], source), DstT=target, Truncate=truncate, exact=True)
        for source in (tf.float32, tf.float64):
            for target in (tf.float16, tf.bfloat16):
                x = array([0.1, -1 / 3, 1.9999, np.nan], source)
                cases.op("Cast", x, DstT=target, Truncate=truncate, exact=True)
    cases.error("Cast", ["1"], DstT=tf.float32)


def gradients(cases: Cases) -> None:
    for op in _GRADIENTS:
        for dtype in cpu_types(op):
            cases.op(op, cases.random(dtype, [2, 4], -8, 8), cases.random(dtype, [2, 4], -8, 8))
        values = array([0, 6, -1, np.inf, np.nan], tf.float64)
        cases.op(op, np.repeat(values, len(values)), np.tile(values, len(values)))
        cases.error(op, cases.random(tf.float32, [2, 3]), cases.random(tf.float32, [3]))
    cases.op("LeakyReluGrad", [1.0, 2.0, 3.0], [-1.0, 0.0, 1.0], alpha=1.5)
