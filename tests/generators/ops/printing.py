"""Ops that print. These cases check what they give; the text is checked from Java."""

import tensorflow as tf

from generators.cases import Cases, placeholder
from generators.values import array


def printing(cases: Cases) -> None:
    data = [cases.random(tf.int32, [5]), array(["a", "b"], tf.string), array([True], tf.bool)]
    cases.op("Print", cases.random(tf.float32, [2, 2]), data, message="seen: ", exact=True)
    cases.op("Print", array(["kept"], tf.string), data[:1], first_n=0, summarize=1)
    with cases.graph("PrintV2") as steps:
        text = placeholder(tf.string)
        with tf.control_dependencies([tf.raw_ops.PrintV2(input=text)]):
            printed = tf.identity(text)
        steps.run(printed, {text: "seen"})
