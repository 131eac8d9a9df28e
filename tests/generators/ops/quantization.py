"""Simulated quantization."""

import tensorflow as tf

from generators.cases import Cases
from generators.values import array, special


def fake_quantization(cases: Cases) -> None:
    for low, high, bits, narrow in [
        (-6.0, 6.0, 8, False),
        (-1.3, 2.1, 4, True),
        (0.5, 3.0, 2, False),
        (-3.0, -1.0, 16, True),
    ]:
        x = cases.random(tf.float32, [3, 7])
        cases.op("FakeQuantWithMinMaxArgs", x, min=low, max=high, num_bits=bits, narrow_range=narrow)
        cases.op("FakeQuantWithMinMaxVars", x, low, high, num_bits=bits, narrow_range=narrow)
        bounds = cases.random(tf.float32, [7], -3, 0), cases.random(tf.float32, [7], 0.5, 3)
        cases.op("FakeQuantWithMinMaxVarsPerChannel", x, *bounds, num_bits=bits, narrow_range=narrow)
    x = cases.random(tf.float32, [3, 2])
    cases.op("FakeQuantWithMinMaxArgs", special(tf.float32))
    cases.op("FakeQuantWithMinMaxVars", x, 0, 0)
    cases.op("FakeQuantWithMinMaxVars", x[:0], -1, 1)
    cases.op("FakeQuantWithMinMaxVarsPerChannel", x, [0, -1], [0, 2])
    cases.op("FakeQuantWithMinMaxVarsPerChannel", x[:, :1], [-1], [2])
    cases.error("FakeQuantWithMinMaxArgs", x, min=1.0, max=1.0)
    cases.error("FakeQuantWithMinMaxArgs", x, num_bits=1)
    cases.error("FakeQuantWithMinMaxVars", x, -1, 1, num_bits=17)
    cases.error("FakeQuantWithMinMaxVars", x, [-1], 1)
    cases.error("FakeQuantWithMinMaxVarsPerChannel", x, [-1] * 3, [1] * 3)
    cases.error("FakeQuantWithMinMaxVarsPerChannel", x, -1, 1)


def round_trips(cases: Cases) -> None:
    for op, dtype in [("QuantizeAndDequantizeV2", tf.float32), ("QuantizeAndDequantizeV4", tf.float64)]:
        x = cases.random(dtype, [2, 3, 4])
        for given in (False, True):
            cases.op(op, x, -1.5, 2, range_given=given)
            cases.op(op, x, -3, 1, range_given=given, num_bits=3, narrow_range=True)
            cases.op(op, x, 0, 2, range_given=given, num_bits=4, signed_input=False)
            cases.op(op, x[:0], -1, 1, range_given=given)
            cases.op(op, x * 0, 0, 0, range_given=given)
        # TensorFlow's kernel takes only scalar bounds, and with an axis its shape function only vectors.
        for axis in (1, 2):
            cases.op(op, x, 0, 0, axis=axis, declare="unknown")
        for mode in ("HALF_TO_EVEN", "HALF_UP"):
            cases.op(op, array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5], dtype), -128, 127, range_given=True, round_mode=mode)
        cases.error(op, x, 1, -1, range_given=True)
        cases.error(op, x, [-1, -1], [1, 1], range_given=True, axis=1)
        cases.error(op, x, -1, 1, axis=3)
        cases.error(op, x, -1, 1, num_bits=63)
