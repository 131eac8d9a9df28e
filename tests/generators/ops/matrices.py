"""Einstein sums, diagonals and linear systems."""

from typing import Any

import numpy as np
import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import COMPLEX, FLOATS, INDICES, Array, array

_MOVED = (tf.float32, tf.bool, tf.float16, tf.int64, tf.complex128)
_FACTORED = (tf.float32, tf.float64, *COMPLEX)
_SIZES = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 3, "f": 2, "z": 0, "u": 1, "W": 19}
_EQUATIONS = """
    ab->ba ab-> aa->a aa-> a->aa aab->ba abab->b abc->ca -> ab->aba aub->bua az->a az->za
    ab,bc->ac ab,bc->ca ba,bc->ac ab,cb->ac ba,cb->ca a,a-> a,b->ba ,ab->ab ab,->ba ab,ab->ab ab,ba->a
    abc,cde->abde abcd,cde->abe abc,dec->abde abcd,ecd->abe abcd,bdc->ab ab,bcdf->acdf abcf,dbcf->ad abc,cW->Wab
    ab,bcdef->acdef aecd,abcd->acbe acbe,aecd->abcd aab,bcc->ac abd,bce->ac ab,bc->aac ab,bc-> ab,cbd->acd
    au,uc->ac ab,bu->au aub,buc->uca ab,buc->auc az,zc->ac zb,bc->zc ab,bz->az
"""


def einstein_sums(cases: Cases) -> None:
    def operands(equation: str, dtype: tf.DType) -> list[Array]:
        terms = equation.split("->")[0].split(",")
        return [cases.random(dtype, [_SIZES[letter] for letter in term]) for term in terms]

    for equation in _EQUATIONS.split():
        cases.op("Einsum", operands(equation, tf.float32), equation=equation)
    for dtype in (*FLOATS[1:], *INDICES, *COMPLEX):
        for equation in ("abc,cde->abde", "abf,ab->ba"):
            cases.op(
                "Einsum", [cases.random(dtype, x.shape, 0, 3) for x in operands(equation, dtype)], equation=equation
            )
    broadcasts: list[tuple[str, list[list[int]]]] = [
        ("...ij,...jk->...ik", [[2, 1, 3, 4], [5, 4, 2]]),
        ("...ij,...jk->ik...", [[3, 4], [2, 1, 4, 2]]),
        ("...b,bcd->...cd", [[2, 3, 4], [4, 2, 5]]),
        ("i...i,i...->...", [[2, 3, 2], [2, 4, 1]]),
        ("i...j->j...", [[2, 3, 4, 2]]),
        ("...ij->ji", [[2, 3]]),
        ("ij->...j", [[2, 3]]),
        ("...,...->...", [[1, 3], [0, 1]]),
    ]
    for equation, shapes in broadcasts:
        cases.op("Einsum", [cases.random(tf.float32, shape) for shape in shapes], equation=equation)
    mistakes: list[tuple[str, list[list[int]]]] = [
        ("ab,bc->ac", [[2, 3], [4, 2]]),
        ("ab,bc->ac", [[2, 1], [4, 2]]),
        ("ab,bc->ac", [[2, 3], [3, 2, 2]]),
        ("aa->a", [[2, 3]]),
        ("...ab->...a", [[2]]),
        ("...a->a", [[2, 3]]),
        ("...a,...a->...", [[2, 3], [4, 3]]),
    ]
    for equation, shapes in mistakes:
        cases.error("Einsum", [cases.random(tf.float32, shape) for shape in shapes], equation=equation)


def bands(cases: Cases) -> None:
    for dtype in _MOVED:
        cases.op("MatrixBandPart", cases.random(dtype, [2, 4, 5]), 1, 2, exact=True)
    for shape, below, above in [([5, 2], 1, 0), ([3, 3], -1, 0), ([2, 4], 0, -3), ([2, 3], 2, 3), ([2, 0, 3], 0, 1)]:
        cases.op("MatrixBandPart", cases.random(tf.float32, shape), np.int64(below), above, exact=True)
    x = cases.random(tf.float32, [2, 3])
    for inputs in [(x, 3, 0), (x, 0, 4), (x, [0], 0), (x[0], 0, 0)]:
        cases.error("MatrixBandPart", *inputs)


def _packed(k: Any, rows: int, columns: int) -> list[int]:
    low, high = np.broadcast_to(k, 2)
    return [high - low + 1] * int(high > low) + [min(rows + min(high, 0), columns - max(low, 0))]


def diagonals(cases: Cases) -> None:
    for dtype, align in zip(
        _MOVED, ["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT", "RIGHT_LEFT"], strict=True
    ):
        cases.op("MatrixDiag", cases.random(dtype, [2, 3]), exact=True)
        cases.op("MatrixDiagPart", cases.random(dtype, [2, 4, 3]), exact=True)
        for k, rows, columns in [([-2, 2], 3, 4), ([1, 2], 4, 3), (-1, 3, 3)]:
            x, packed = (cases.random(dtype, [2, *sizes]) for sizes in ([rows, columns], _packed(k, rows, columns)))
            pad, sizes = array(1, dtype), (Const(rows), Const(columns))
            cases.op("MatrixDiagV3", packed, Const(k), *sizes, pad, align=align, exact=True, declare="full")
            cases.op("MatrixDiagPartV3", x, Const(k), pad, align=align, exact=True)
            cases.op("MatrixSetDiagV3", x, packed, k, align=align, exact=True, declare="unknown")
    x, packed = cases.random(tf.float32, [3, 4]), cases.random(tf.float32, [3, 3])
    for rows, columns in [(-1, -1), (5, -1), (-1, 5), (3, 4)]:
        cases.op("MatrixDiagV2", packed, [-1, 1], rows, columns, 9, exact=True)
    cases.op("MatrixDiagV3", cases.random(tf.float32, [4, 1]), [0, 3], -1, -1, 9, exact=True)
    cases.op("MatrixDiagV3", cases.random(tf.float32, [2, 0]), 1, -1, -1, 9, exact=True)
    cases.op("MatrixDiagPartV2", x, [-2, 1], 9, exact=True)
    cases.op("MatrixDiagPartV2", x, Const([3]), 9, exact=True)
    cases.op("MatrixDiagPartV3", cases.random(tf.float32, [2, 0, 3]), 0, 9, exact=True)
    cases.op("MatrixDiag", cases.random(tf.float32, [0, 2]), exact=True)
    cases.op("MatrixSetDiagV3", cases.random(tf.float32, [0, 2]), cases.random(tf.float32, [0]), 0, exact=True)
    cases.op(
        "MatrixSetDiagV3", cases.random(tf.float32, [2, 3, 4]), packed[:2], Const(1), exact=True, declare="partial"
    )
    cases.error("MatrixDiag", 1.0)
    cases.error("MatrixDiagPart", [1.0])
    for version in ("V2", "V3"):
        for layout in [([1, -1], -1, -1), ([0, 1], -1, -1), ([-1, 1], 2, -1), ([-1, 1], 5, 5), (0, [3], 3)]:
            cases.error(f"MatrixDiag{version}", packed, *layout, 0)
        for bad in (4, -3, [1, 0], [0, 1, 2], [[0]]):
            cases.error(f"MatrixDiagPart{version}", x, bad, 0)
    for k in (0, [0, 1], [2, 4]):
        cases.error("MatrixSetDiagV3", x, packed, k)


def tensor_diagonals(cases: Cases) -> None:
    for dtype, shape in [(tf.float32, [3]), (tf.int64, [2, 3]), (tf.complex64, [1]), (tf.float16, [2, 0])]:
        cases.op("Diag", cases.random(dtype, shape), exact=True)
        cases.op("DiagPart", cases.random(dtype, shape * 2), exact=True)
    cases.error("Diag", 1.0)
    for shape in ([2, 3], [2, 2, 2]):
        cases.error("DiagPart", cases.random(tf.float32, shape))


def cross_products(cases: Cases) -> None:
    for dtype, shape in [(tf.float32, [2, 2, 3]), (tf.float16, [3]), (tf.uint8, [4, 3]), (tf.int64, [0, 3])]:
        cases.op("Cross", cases.random(dtype, shape), cases.random(dtype, shape))
    for a, b in [([2], [2]), ([2, 3], [3]), ([], [])]:
        cases.error("Cross", cases.random(tf.float32, a), cases.random(tf.float32, b))


def _dominant(cases: Cases, dtype: tf.DType, batch: list[int], size: int) -> Array:
    return array(cases.random(dtype, [*batch, size, size], -1, 1) + (size + 1) * np.eye(size), dtype)


def _shuffled(cases: Cases, dtype: tf.DType, batch: list[int], size: int) -> Array:
    """Well-conditioned matrices that need pivoting."""
    return _dominant(cases, dtype, batch, size)[..., cases.rng.permutation(size), :]


def systems(cases: Cases) -> None:
    shapes: list[tuple[list[int], int]] = [([2], 4), ([], 11), ([2, 1], 1), ([3], 2), ([2], 0), ([0], 3)]
    for dtype, (batch, size) in zip((*_FACTORED, tf.float32, tf.float64), shapes, strict=True):
        cases.op("Cholesky", _dominant(cases, dtype, batch, size))
        for op in ("MatrixDeterminant", "LogMatrixDeterminant"):
            cases.op(op, _shuffled(cases, dtype, batch, size))
        for adjoint, columns in [(False, 1), (True, 3)]:
            rhs = cases.random(dtype, [*batch, size, columns])
            cases.op("MatrixInverse", _shuffled(cases, dtype, batch, size), adjoint=adjoint)
            cases.op("MatrixSolve", _shuffled(cases, dtype, batch, size), rhs, adjoint=adjoint)
            for lower in (False, True):
                cases.op(
                    "MatrixTriangularSolve", _dominant(cases, dtype, batch, size), rhs, lower=lower, adjoint=adjoint
                )
    cases.op("MatrixTriangularSolve", _dominant(cases, tf.float32, [2, 1], 3), cases.random(tf.float32, [3, 3, 2]))
    cases.op("MatrixTriangularSolve", _dominant(cases, tf.float32, [3], 2), cases.random(tf.float32, [2, 1, 2, 1]))


def degenerate_systems(cases: Cases) -> None:
    singular, sides = array([[1.0, 2.0], [2.0, 4.0]]), array([[1.0], [2.0]])
    for op in ("MatrixDeterminant", "LogMatrixDeterminant"):
        cases.op(op, array([[[2, 0], [0, -np.inf]], [[1e30, 0], [0, 1e30]]], tf.float32))
        cases.op(op, array([singular, np.zeros([2, 2]), [[0, 1], [1, 0]], [[1, 0], [0, np.nan]]], tf.float32))
    for dtype in (tf.float32, tf.complex64):
        cases.op("Cholesky", array([[[1, 2], [2, 1]], [[4, 0], [2, 5]]], dtype))
    cases.op("MatrixTriangularSolve", [[1.0, 0.0], [1.0, 0.0]], sides)
    cases.op("MatrixSolve", singular, cases.random(tf.float32, [2, 0]))
    cases.error("MatrixInverse", singular)
    cases.error("MatrixSolve", singular, sides)
    for shape in ([2, 3], [2]):
        for op in ("Cholesky", "MatrixDeterminant", "LogMatrixDeterminant", "MatrixInverse"):
            cases.error(op, cases.random(tf.float32, shape))
    for op in ("MatrixSolve", "MatrixTriangularSolve"):
        for a, b in [([2, 3], [2, 1]), ([2, 2], [3, 1]), ([2, 2], [2]), ([2, 2, 2], [3, 2, 1])]:
            cases.error(op, cases.random(tf.float32, a), cases.random(tf.float32, b))
