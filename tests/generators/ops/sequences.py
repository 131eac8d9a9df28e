"""Tensor arrays, stacks, tensor lists and optionals."""

from copy import copy
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow import raw_ops as raw

from generators.cases import Cases, placeholder

_SOME = (tf.float32, tf.int64, tf.string, tf.complex128)
# TensorFlow's arrays can't make zeros for an unwritten string.
_NUMBERS = (tf.float32, tf.int64, tf.complex128)


class _Array:
    """Threads the flow through a tensor array's ops, so that they run in order."""

    def __init__(self, size: Any, dtype: tf.DType, **attrs: Any) -> None:
        self.dtype = dtype
        self.handle, self.flow = raw.TensorArrayV3(size=size, dtype=dtype, **attrs)

    def change(self, op: Any, **inputs: Any) -> "_Array":
        self.flow = op(handle=self.handle, flow_in=self.flow, **inputs)
        return self

    def write(self, index: Any, value: Any) -> "_Array":
        return self.change(raw.TensorArrayWriteV3, index=index, value=value)

    def get(self, op: Any, **inputs: Any) -> Any:
        result = op(handle=self.handle, flow_in=self.flow, dtype=self.dtype, **inputs)
        with tf.control_dependencies(tf.nest.flatten(result)):
            self.flow = tf.identity(self.flow)
        return result

    def read(self, index: Any) -> Any:
        return self.get(raw.TensorArrayReadV3, index=index)

    def size(self) -> Any:
        return raw.TensorArraySizeV3(handle=self.handle, flow_in=self.flow)


def array_elements(cases: Cases) -> None:
    ops = ("TensorArrayV3", "TensorArrayWriteV3", "TensorArrayReadV3", "TensorArraySizeV3")
    for dtype in _NUMBERS:
        with cases.graph(*ops, exact=True) as steps:
            x, size, at = placeholder(dtype), placeholder(tf.int32), placeholder(tf.int32)
            good = {x: cases.random(dtype, [2, 3]), size: 3, at: 1}
            array = _Array(size, dtype, element_shape=[None, 3], identical_element_shapes=True).write(at, x)
            steps.run([array.read(at), array.read(0), array.size()], good)
            for fault in ({at: 3}, {at: -1}, {at: [1]}, {size: -1}, {x: cases.random(dtype, [3])}):
                steps.error(array.flow, good | fault)
            steps.error(array.read(at), good)
    with cases.graph(*ops, exact=True) as steps:
        x = placeholder(tf.float32)
        kept = _Array(0, tf.float32, dynamic_size=True, clear_after_read=False).write(4, x)
        steps.run([kept.read(4), kept.read(4), kept.size()], {x: [1, 2]})
        steps.error(kept.read(0), {x: 1})
        steps.error(_Array(1, tf.float32).write(0, x).write(0, x).flow, {x: 1})
        steps.error(_Array(1, tf.int32).write(0, x).flow, {x: 1})
        zeros = _Array(1, tf.float32, element_shape=[], clear_after_read=False)
        steps.run(zeros.read(0))
        steps.error(zeros.write(0, x).flow, {x: 1})
    with cases.graph("TensorArrayCloseV3") as steps:
        array = _Array(1, tf.float32).write(0, 1.0)
        with tf.control_dependencies([array.flow]):
            closed = raw.TensorArrayCloseV3(handle=array.handle)
        steps.run(targets=closed)
        with tf.control_dependencies([closed]):
            steps.error(array.read(0))


def array_rows(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("TensorArrayScatterV3", "TensorArrayGatherV3", exact=True) as steps:
            x, to, picks = placeholder(dtype), placeholder(tf.int32), placeholder(tf.int32, [None])
            array = _Array(4, dtype).change(raw.TensorArrayScatterV3, indices=to, value=x)
            picked = array.get(raw.TensorArrayGatherV3, indices=picks, element_shape=[5])
            good = {x: cases.random(dtype, [3, 5]), to: [3, 0, 1], picks: [1, 2 if dtype in _NUMBERS else 0, 3]}
            steps.run(picked, good)
            steps.run(picked, good | {picks: []})
            for fault in ({to: [0, 1]}, {to: [0, 0, 1]}, {to: [0, 1, 4]}, {picks: [4]}, {picks: [1, 1]}):
                steps.error(picked, good | fault)
            steps.error(_Array(0, dtype).get(raw.TensorArrayGatherV3, indices=picks), {picks: []})
        with cases.graph("TensorArraySplitV3", "TensorArrayConcatV3", exact=True) as steps:
            x, lengths = placeholder(dtype), placeholder(tf.int64)
            array = _Array(2, dtype, dynamic_size=True, clear_after_read=False)
            array.change(raw.TensorArraySplitV3, value=x, lengths=lengths)
            results = [array.read(1), *array.get(raw.TensorArrayConcatV3)]
            value = cases.random(dtype, [4, 2])
            steps.run(results, {x: value, lengths: [1, 3, 0]})
            for bad in ([4], [1, 2], [[1, 3]]):
                steps.error(results, {x: value, lengths: bad})
            steps.run(_Array(0, dtype).get(raw.TensorArrayConcatV3, element_shape_except0=[3]))
            steps.error(_Array(0, dtype).get(raw.TensorArrayConcatV3))
    for op, inputs in (("TensorArrayConcatV3", {}), ("TensorArrayGatherV3", {"indices": [0, 1]})):
        with cases.graph(op) as steps:
            steps.error(_Array(2, tf.int32).write(0, [[1]]).write(1, [[1, 2]]).get(getattr(raw, op), **inputs))


def stacks(cases: Cases) -> None:
    for dtype in (tf.float32, tf.string):
        with cases.graph("StackV2", "StackPushV2", "StackPopV2", "StackCloseV2", exact=True) as steps:
            x, y, limit = placeholder(dtype, [2]), placeholder(dtype), placeholder(tf.int32)
            stack = raw.StackV2(max_size=limit, elem_type=dtype)
            push, pop = partial(raw.StackPushV2, handle=stack), partial(raw.StackPopV2, handle=stack, elem_type=dtype)
            results: list[Any] = []
            for action in (partial(push, elem=x), partial(push, elem=y), pop, pop, pop):
                with tf.control_dependencies(results[-1:]):
                    results.append(action())
            good = {x: cases.random(dtype, [2]), y: cases.random(dtype, [3, 2]), limit: -1}
            steps.run(results[:4], good)
            steps.error(results[4], good)
            steps.error(results[1], good | {limit: 1})
            with tf.control_dependencies(results[:1]), tf.control_dependencies([raw.StackCloseV2(handle=stack)]):
                steps.error(pop(), good)


def _stacked(handle: Any, dtype: tf.DType, **attrs: Any) -> Any:
    return raw.TensorListStack(input_handle=handle, element_shape=-1, element_dtype=dtype, **attrs)


def _item(handle: Any, index: Any, dtype: tf.DType) -> Any:
    return raw.TensorListGetItem(input_handle=handle, index=index, element_shape=-1, element_dtype=dtype)


def list_ends(cases: Cases) -> None:
    ops = ("EmptyTensorList", "TensorListPushBack", "TensorListPopBack", "TensorListLength", "TensorListElementShape")
    for dtype, shape in zip(_SOME, (-1, [-1], [5], [5]), strict=True):
        with cases.graph(*ops, exact=True) as steps:
            x, y, limit = placeholder(dtype), placeholder(dtype), placeholder(tf.int32)
            empty = raw.EmptyTensorList(element_shape=shape, max_num_elements=limit, element_dtype=dtype)
            one = raw.TensorListPushBack(input_handle=empty, tensor=x)
            two = raw.TensorListPushBack(input_handle=one, tensor=y)
            pop = partial(raw.TensorListPopBack, element_shape=-1, element_dtype=dtype)
            rest, last = pop(input_handle=two)
            good = {x: cases.random(dtype, [5]), y: cases.random(dtype, [5]), limit: -1}
            # Each list keeps its value, whatever is made from it.
            steps.run([last, *(raw.TensorListLength(input_handle=h) for h in (empty, one, two, rest))], good)
            steps.run([_stacked(two, dtype), raw.TensorListElementShape(input_handle=two, shape_type=tf.int64)], good)
            steps.error(last, good | {limit: 1})
            steps.error(pop(input_handle=empty)[1], good)
            steps.error(_stacked(two, dtype), good | {y: cases.random(dtype, [1, 5])})


def list_elements(cases: Cases) -> None:
    ops = ("TensorListReserve", "TensorListSetItem", "TensorListGetItem", "TensorListStack", "TensorListResize")
    for dtype in _SOME:
        with cases.graph(*ops, exact=True) as steps:
            x, size, at = placeholder(dtype), placeholder(tf.int32), placeholder(tf.int32)
            unset = raw.TensorListReserve(element_shape=[-1, 3], num_elements=size, element_dtype=dtype)
            filled = raw.TensorListSetItem(input_handle=unset, index=at, item=x)
            grown = raw.TensorListSetItem(input_handle=filled, index=4, item=x, resize_if_index_out_of_bounds=True)
            good = {x: cases.random(dtype, [2, 3]), size: 3, at: 1}
            steps.run([_item(filled, 1, dtype), _item(filled, 2, dtype), _stacked(grown, dtype, num_elements=5)], good)
            steps.run([_stacked(raw.TensorListResize(input_handle=filled, size=n), dtype) for n in (2, 4)], good)
            popped = raw.TensorListPopBack(input_handle=unset, element_shape=[1, 3], element_dtype=dtype)
            steps.run(popped[1], good)
            for fault in ({at: 3}, {at: -1}, {size: -1}, {x: cases.random(dtype, [3])}):
                steps.error(_stacked(filled, dtype), good | fault)
            steps.error(_item(filled, 3, dtype), good)
            steps.error(_item(unset, 0, dtype), good)
            steps.error(_stacked(filled, dtype, num_elements=2), good)
            steps.error(_stacked(raw.TensorListResize(input_handle=filled, size=-1), dtype), good)
    with cases.graph("TensorListGetItem", exact=True) as steps:
        inner = raw.TensorListFromTensor(tensor=[[1, 2], [3, 4]], element_shape=[2])
        outer = raw.TensorListReserve(element_shape=-1, num_elements=2, element_dtype=tf.variant)
        outer = raw.TensorListSetItem(input_handle=outer, index=1, item=inner)
        steps.run(_item(_item(outer, 1, tf.variant), 1, tf.int32))


def list_rows(cases: Cases) -> None:
    scatters = ("TensorListScatter", "TensorListScatterV2", "TensorListScatterIntoExistingList")
    for dtype in _SOME:
        with cases.graph("TensorListFromTensor", "TensorListGather", exact=True) as steps:
            x, picks = placeholder(dtype, [None, None]), placeholder(tf.int32, [None])
            rows = raw.TensorListFromTensor(tensor=x, element_shape=[5])
            picked = raw.TensorListGather(input_handle=rows, indices=picks, element_shape=-1, element_dtype=dtype)
            value = cases.random(dtype, [3, 5])
            steps.run(picked, {x: value, picks: [2, 0, 2]})
            steps.run(picked, {x: value[:0], picks: []})
            steps.error(picked, {x: value, picks: [3]})
            steps.error(picked, {x: value[:, :2], picks: [0]})
        with cases.graph(*scatters, exact=True) as steps:
            x, to = placeholder(dtype), placeholder(tf.int32)
            short = raw.TensorListScatter(tensor=x, indices=to, element_shape=[-1])
            sized = raw.TensorListScatterV2(tensor=x, indices=to, element_shape=[3], num_elements=4)
            more = raw.TensorListScatterIntoExistingList(input_handle=sized, tensor=x, indices=[4, 0])
            results = [_stacked(handle, dtype) for handle in (short, sized, more)]
            value = cases.random(dtype, [2, 3])
            steps.run(results, {x: value, to: [2, 0]})
            for bad in ([0], [0, -1], [0, 4]):
                steps.error(results, {x: value, to: bad})


def list_runs(cases: Cases) -> None:
    for dtype in _SOME:
        with cases.graph("TensorListSplit", "TensorListConcat", "TensorListConcatV2", exact=True) as steps:
            x, lengths, leading = placeholder(dtype, [None, 2]), placeholder(tf.int64), placeholder(tf.int64)
            runs = raw.TensorListSplit(tensor=x, element_shape=[-1, 2], lengths=lengths)
            joined = raw.TensorListConcat(input_handle=runs, element_dtype=dtype)
            longer = raw.TensorListResize(input_handle=runs, size=3)
            padded = raw.TensorListConcatV2(
                input_handle=longer, element_shape=-1, leading_dims=leading, element_dtype=dtype
            )
            good = {x: cases.random(dtype, [4, 2]), lengths: [1, 3], leading: [9, 9, 2]}
            steps.run([_item(runs, 1, dtype), *joined, *padded], good)
            steps.run(padded, good | {lengths: [2, 2], leading: []})
            steps.error(padded, good | {leading: []})
            for bad in ([1, 2], [5, -1], [[4]]):
                steps.error(joined, good | {lengths: bad})
            scalars = raw.TensorListFromTensor(tensor=[1, 2], element_shape=-1)
            hidden = tf.compat.v1.placeholder_with_default(scalars, None)
            steps.error(raw.TensorListConcat(input_handle=hidden, element_dtype=tf.int32))


def array_gradients(cases: Cases) -> None:
    def gradient(forward: _Array, source: str) -> _Array:
        backward = copy(forward)
        backward.handle, _ = raw.TensorArrayGradV3(handle=forward.handle, flow_in=forward.flow, source=source)
        return backward

    for dtype in _NUMBERS:
        with cases.graph("TensorArrayGradV3", exact=True) as steps:
            x, y, at = placeholder(dtype), placeholder(dtype), placeholder(tf.int32)
            good = {x: cases.random(dtype, [2, 3]), y: cases.random(dtype, [2, 3]), at: 0}
            forward = _Array(3, dtype, dynamic_size=True).write(0, x).write(1, x[0])
            forward.read(0)
            first = gradient(forward, "a").write(at, y).write(at, x)
            forward.flow = first.flow
            again, other = gradient(forward, "a"), gradient(forward, "b")
            steps.run([again.read(0), again.read(1), again.size(), other.read(0)], good)
            steps.error(first.flow, good | {y: cases.random(dtype, [3])})
            steps.error(first.flow, good | {at: 3})
            steps.error(again.read(2), good)
            steps.error(gradient(first, "a").size(), good)
            steps.error(forward.write(3, x).flow, good)


def _unwrapped(optional: Any, *dtypes: tf.DType, shape: Any = None) -> Any:
    return raw.OptionalGetValue(optional=optional, output_types=dtypes, output_shapes=[shape] * len(dtypes))


def optionals(cases: Cases) -> None:
    with cases.graph("OptionalFromValue", "OptionalGetValue", "OptionalHasValue", "OptionalNone", exact=True) as steps:
        x, words = placeholder(tf.float32), placeholder(tf.string)
        feeds = {x: cases.random(tf.float32, [2, 3]), words: cases.random(tf.string, [2])}
        pair, some = (raw.OptionalFromValue(components=parts) for parts in ([x, words], [x]))
        none = raw.OptionalNone()
        zeros = [raw.ZerosLike(x=optional) for optional in (some, none)]
        flags = [raw.OptionalHasValue(optional=o) for o in (some, none, zeros[1], raw.AddN(inputs=[none, none]))]
        steps.run(
            [_unwrapped(pair, tf.float32, tf.string), _unwrapped(some, tf.float32, shape=[None, 3]), flags], feeds
        )
        steps.run([_unwrapped(o, tf.float32) for o in (zeros[0], raw.AddN(inputs=[some, zeros[0], some]))], feeds)
        for optional in (none, pair, raw.AddN(inputs=[some, none])):
            steps.error(_unwrapped(optional, tf.float32), feeds)
        steps.error(_unwrapped(some, tf.int32), feeds)
        steps.error(_unwrapped(some, tf.float32, shape=[3, 2]), feeds)


def list_sums(cases: Cases) -> None:
    with cases.graph("TensorListFromTensor", exact=True) as steps:
        x, y = placeholder(tf.float32), placeholder(tf.float32)
        good = {x: cases.random(tf.float32, [3, 2]), y: cases.random(tf.float32, [3, 2])}
        one, other = (raw.TensorListFromTensor(tensor=rows, element_shape=-1) for rows in (x, y))
        unset = raw.TensorListReserve(element_shape=[2], num_elements=3, element_dtype=tf.float32)
        total = _stacked(raw.AddN(inputs=[unset, one, other]), tf.float32)
        wrapped = raw.OptionalFromValue(components=[one])
        [nested] = _unwrapped(raw.AddN(inputs=[wrapped, raw.ZerosLike(x=wrapped), wrapped]), tf.variant)
        steps.run(
            [total, [_stacked(h, tf.float32) for h in (raw.ZerosLike(x=one), raw.ZerosLike(x=unset), nested)]], good
        )
        steps.error(total, good | {y: cases.random(tf.float32, [2, 2])})
        steps.error(total, good | {y: cases.random(tf.float32, [3, 1])})
