"""Sources, identities, control flow in both its forms, and function calls."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function as legacy_function
from tensorflow.python.ops import cond_v2

from generators.cases import Cases, placeholder
from generators.values import ALL, FLOATS, REALS, array, special

_LOOP_OPS = ("Enter", "Exit", "LoopCond", "NextIteration")
_SOME = (tf.float32, tf.int64, tf.bool, tf.string, tf.complex128)


def constants(cases: Cases) -> None:
    for dtype in ALL:
        with cases.graph("Const", exact=True) as steps:
            row = cases.random(dtype, [3])
            # TensorFlow stores these in different ways: packed, as a list, and as a short list.
            values = [cases.random(dtype, shape) for shape in ([2, 3], [], [1], [0, 2])]
            values += [special(dtype)] if dtype in REALS else []
            steps.run([tf.constant(value, dtype) for value in values])
            steps.run(tf.constant(row[0], dtype, [2, 2]))
    with cases.graph("Const", exact=True) as steps:
        two = tf.constant(2.0)
        steps.run(tf.identity(two), {two: 5.0})
        steps.run(two)


def placeholders(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("Placeholder", exact=True) as steps:
            x = placeholder(dtype, [None, 2])
            y = tf.identity(x)
            steps.error(y)
            for rows in (1, 0, 3):
                steps.run([x, y], {x: cases.random(dtype, [rows, 2])})
        with cases.graph("PlaceholderWithDefault", exact=True) as steps:
            x = tf.compat.v1.placeholder_with_default(cases.random(dtype, [2]), [None])
            y = tf.identity(x)
            steps.run(y)
            steps.run(y, {x: cases.random(dtype, [3])})
            steps.run(y)


def identities(cases: Cases) -> None:
    for dtype in ALL:
        cases.op("Identity", cases.random(dtype, [2, 3]), exact=True)
    for op in ("Identity", "Snapshot", "StopGradient", "PreventGradient"):
        for dtype, shape in zip(_SOME[:3], ([2, 3], [], [0, 4]), strict=True):
            cases.op(op, cases.random(dtype, shape), exact=True)
    for count in (1, 2, 5):
        cases.op("IdentityN", [cases.random(d, [2]) for d in _SOME[:count]], exact=True)


def control_edges(cases: Cases) -> None:
    cases.op("NoOp")
    with cases.graph("NoOp") as steps:
        x, needed = placeholder(tf.float32), placeholder(tf.float32)
        with tf.control_dependencies([tf.group(tf.identity(needed))]):
            y = tf.identity(x)
        steps.error(y, {x: 1})
        steps.run(y, {x: 1, needed: 2})


def switch_and_merge(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("Switch", "Merge", exact=True) as steps:
            x, p = placeholder(dtype, [2]), placeholder(tf.bool)
            off, on = tf.raw_ops.Switch(data=x, pred=p)
            merged = tf.raw_ops.Merge(inputs=[tf.identity(off), tf.identity(on)])
            value = cases.random(dtype, [2])
            steps.run([*merged, on], {x: value, p: True})
            steps.error(off, {x: value, p: True})
            steps.error(on, {x: value, p: [True, False]})
            steps.run([*merged, off], {x: value, p: False})
    with cases.graph("Switch", "Merge") as steps:
        x, p = placeholder(tf.float32), placeholder(tf.bool)
        off, on = tf.raw_ops.Switch(data=x, pred=p)
        # Deadness follows control edges too, and a Merge of dead inputs is dead.
        with tf.control_dependencies([tf.identity(on)]):
            gated = tf.constant(7.0)
        inner, _ = tf.raw_ops.Merge(inputs=[gated])
        merged = tf.raw_ops.Merge(inputs=[off, inner])
        steps.run(merged, {x: 1, p: True})
        steps.error(inner, {x: 1, p: False})
        steps.run(merged, {x: 1, p: False}, targets=inner)


def control_trigger(cases: Cases) -> None:
    with cases.graph("ControlTrigger") as steps:
        x, p = placeholder(tf.float32), placeholder(tf.bool)
        with tf.control_dependencies([tf.identity(tf.raw_ops.Switch(data=x, pred=p)[1])]):
            trigger = tf.raw_ops.ControlTrigger()
        with tf.control_dependencies([trigger]):
            y = tf.identity(x)
        for taken in (False, True):
            steps.run(y, {x: 3, p: taken})


def _effect(stateful: bool) -> list[Any]:
    """A passing assertion, which makes the function around it stateful."""
    return [tf.raw_ops.Assert(condition=True, data=[0])] if stateful else []


def _forms(v1_ops: tuple[str, ...], op: str) -> list[tuple[tuple[str, ...], bool, bool]]:
    """The ops, whether they are v1 control flow, and whether the bodies have an effect."""
    return [(v1_ops, True, False), ((f"Stateless{op}",), False, False), ((op,), False, True)]


def conditionals(cases: Cases) -> None:
    for ops, v1, stateful in _forms(("Switch", "Merge"), "If"):
        for build in (_two_results, _nested_conditional, _failing_branch):
            with cases.graph(*ops, v1_control_flow=v1) as steps:
                x, p, q = placeholder(tf.float32, [None]), *(placeholder(tf.bool, []) for _ in "pq")
                y = build(x, p, q, stateful)
                for first, second, size in ((1, 1, 3), (1, 0, 2), (0, 1, 0), (0, 0, 5), (1, 0, 4)):
                    add = steps.error if build is _failing_branch and size == 5 else steps.run
                    add(y, {x: cases.random(tf.float32, [size]), p: first, q: second})


def _two_results(x: Any, p: Any, q: Any, stateful: bool) -> Any:
    def taken() -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return x * 2.0, tf.constant("then"), q

    return tf.cond(p, taken, lambda: (x, tf.constant("else"), p))


def _nested_conditional(x: Any, p: Any, q: Any, stateful: bool) -> Any:
    def taken() -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return tf.cond(q, lambda: x + 1.0, lambda: x - 1.0)

    return tf.cond(p, taken, lambda: tf.cond(q, lambda: tf.constant([9.0]), lambda: x * x))


def _failing_branch(x: Any, p: Any, q: Any, stateful: bool) -> Any:
    def taken() -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return x + 1.0

    # The second branch can't add five values to three, so it must not run unless it is chosen.
    return tf.cond(tf.logical_or(p, q), taken, lambda: x + tf.constant([1.0, 2.0, 3.0]))


def truth_values(cases: Cases) -> None:
    """A scalar is true unless it is zero or empty; any other tensor is true unless it is empty."""
    for dtype, values in (
        (tf.int32, (0, 2, [0], [])),
        (tf.float32, (0.0, 0.5, [[0.0]])),
        (tf.string, ("", "no")),
    ):
        with cases.graph("If") as steps:
            x, p = placeholder(tf.float32), placeholder(dtype)
            double = legacy_function.Defun(tf.float32, func_name="double")(lambda v: v + v)
            square = legacy_function.Defun(tf.float32, func_name="square")(lambda v: v * v)
            y = tf.raw_ops.If(cond=p, input=[x], Tout=[tf.float32], then_branch=double, else_branch=square)
            for value in values:
                steps.run(y, {x: 3, p: value})


def switch_cases(cases: Cases) -> None:
    for op, stateful in (("StatelessCase", False), ("Case", True)):
        with cases.graph(op) as steps:
            x, index = placeholder(tf.float32, [2]), placeholder(tf.int32, [])
            y = _three_ways(x, index, stateful)
            # An index out of range takes the last branch.
            for branch in (0, 1, 2, 3, -1):
                steps.run(y, {x: cases.random(tf.float32, [2]), index: branch})


def _three_ways(x: Any, index: Any, stateful: bool) -> Any:
    def first() -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return x + 1.0

    return cond_v2.indexed_case(index, [first, lambda: x * x, lambda: tf.constant([5.0, 6.0])])


def loops(cases: Cases) -> None:
    builders = (_power, _nested_loops, _conditional_in_loop, _loop_in_conditional, _swap, _chained)
    for ops, v1, stateful in _forms(_LOOP_OPS, "While"):
        for build in builders:
            with cases.graph(*ops, v1_control_flow=v1) as steps:
                x, n = placeholder(tf.float32, [None]), placeholder(tf.int32, [])
                y = build(x, n, stateful)
                for trips, size in ((3, 2), (0, 3), (1, 0), (12, 1)):
                    steps.run(y, {x: cases.random(tf.float32, [size], 0.5, 1.1), n: trips})
                steps.run(tf.nest.flatten(y)[0], {x: [1], n: 2})


def _repeat(n: Any, body: Any, state: Any, stateful: bool) -> Any:
    def step(i: Any, value: Any) -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return i + 1, body(i, value)

    return tf.while_loop(lambda i, _: i < n, step, (tf.constant(0), state))


def _power(x: Any, n: Any, stateful: bool) -> Any:
    return _repeat(n, lambda _, y: y * x, x, stateful)


def _nested_loops(x: Any, n: Any, stateful: bool) -> Any:
    return _repeat(n, lambda i, y: _repeat(i, lambda _, z: z + x, y, False)[1], x, stateful)


def _conditional_in_loop(x: Any, n: Any, stateful: bool) -> Any:
    return _repeat(n, lambda i, y: tf.cond(i < 2, lambda: y * x, lambda: y + x), x, stateful)


def _loop_in_conditional(x: Any, n: Any, stateful: bool) -> Any:
    return tf.cond(n < 3, lambda: x + 1.0, lambda: _nested_loops(x, n, stateful)[1])


def _swap(x: Any, n: Any, stateful: bool) -> Any:
    state = (x, x + 1.0, tf.constant("kept"), tf.constant(0.0))
    return _repeat(n, lambda _, s: (s[1], s[0], s[2], tf.constant(8.0)), state, stateful)


def _chained(x: Any, n: Any, stateful: bool) -> Any:
    trips, y = _power(x, n, stateful)
    return _repeat(trips, lambda _, z: z + y, x, False)


def failing_loops(cases: Cases) -> None:
    for ops, v1, stateful in _forms(_LOOP_OPS, "While"):
        with cases.graph(*ops, v1_control_flow=v1) as steps:
            x, other, n = placeholder(tf.float32), placeholder(tf.float32), placeholder(tf.int32, [])
            y = _late_sum(x, other, n, stateful)
            steps.error(y, {x: [1, 2], other: [1, 2, 3], n: 5})
            steps.run(y, {x: [1, 2], other: [1, 2, 3], n: 2})
            # A value that changes its shape on the way round.
            steps.run(y, {x: [1, 2], other: [[1], [2], [3]], n: 5})


def _late_sum(x: Any, other: Any, n: Any, stateful: bool) -> Any:
    return _repeat(n, lambda i, y: tf.cond(i < 2, lambda: y + y, lambda: y + other), x, stateful)


def calls(cases: Cases) -> None:
    for op, stateful in (("PartitionedCall", False), ("StatefulPartitionedCall", True)):
        for dtype in (*FLOATS[:2], tf.int32):
            with cases.graph(op) as steps:
                x, y = placeholder(dtype, [None]), placeholder(dtype, [None])
                results = _nested_calls(x, y, stateful)
                feeds = {x: cases.random(dtype, [3]), y: cases.random(dtype, [3])}
                steps.run(results, feeds)
                steps.error(results, feeds | {y: array([1, 2], dtype)})
                steps.run(results[1], feeds)
        with cases.graph(op) as steps:
            x, n = placeholder(tf.float32, [None]), placeholder(tf.int32, [])
            looped = tf.function(_conditional_in_loop, autograph=False)(x, n, stateful)
            for trips in (0, 4):
                steps.run(looped, {x: cases.random(tf.float32, [2]), n: trips})


def _nested_calls(x: Any, y: Any, stateful: bool) -> Any:
    def inner(a: Any, b: Any) -> Any:
        with tf.control_dependencies(_effect(stateful)):
            return a * b

    product = tf.function(inner, autograph=False)

    def outer(a: Any, b: Any) -> Any:
        return product(a, b) + product(a, a), a, tf.constant(np.arange(2))

    return tf.function(outer, autograph=False)(x, y)


def effects_of_calls(cases: Cases) -> None:
    """An assertion that no result depends on still runs."""
    with cases.graph("StatefulPartitionedCall") as steps:
        x, p = placeholder(tf.float32, []), placeholder(tf.bool, [])

        def checked(value: Any, fine: Any) -> Any:
            tf.raw_ops.Assert(condition=fine, data=[value])
            return value + 1.0

        y = tf.function(checked, autograph=False)(x, p)
        steps.error(y, {x: 1, p: False})
        steps.run(y, {x: 1, p: True})


def calls_by_name(cases: Cases) -> None:
    """Old graphs call a function by giving its name as a node's op."""
    with cases.graph("Placeholder") as steps:
        x = placeholder(tf.float32, [2])
        both = legacy_function.Defun(tf.float32, func_name="both")(lambda v: (v + v, v * v))
        steps.run(both(both(x)[1]), {x: [2, 3]})


def references(cases: Cases) -> None:
    """A write inside a branch or a loop reaches the variable outside."""
    with cases.graph("RefSwitch", v1_control_flow=True) as steps:
        total, p = _reference_variable(), placeholder(tf.bool, [])
        y = tf.cond(p, lambda: tf.compat.v1.assign_add(total, 2.0), lambda: tf.constant(-1.0))
        steps.run(targets=tf.compat.v1.assign(total, 1.0))
        for taken in (True, False, True):
            steps.run(y, {p: taken})
        steps.run(total)
    with cases.graph("RefEnter", v1_control_flow=True) as steps:
        total, n = _reference_variable(), placeholder(tf.int32, [])

        def step(i: Any) -> Any:
            with tf.control_dependencies([tf.compat.v1.assign_add(total, 2.0)]):
                return i + 1

        trips = tf.while_loop(lambda i: i < n, step, [0], parallel_iterations=1)
        steps.run(targets=tf.compat.v1.assign(total, 1.0))
        for count in (3, 0):
            steps.run(trips, {n: count})
            steps.run(total)


def _reference_variable() -> Any:
    return tf.raw_ops.VariableV2(shape=[], dtype=tf.float32)


def second_placeholder(cases: Cases) -> None:
    with cases.graph("PlaceholderV2", exact=True) as steps:
        x = tf.raw_ops.PlaceholderV2(dtype=tf.int64, shape=[2, None])
        steps.error(tf.identity(x))
        steps.run(tf.identity(x), {x: cases.random(tf.int64, [2, 3])})
