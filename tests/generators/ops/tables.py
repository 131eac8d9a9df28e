"""Lookup tables. A case has no files, so `tare-ops-text` tests the reading of vocabularies itself."""

from typing import Any

import tensorflow as tf

from generators.cases import Cases, placeholder
from generators.values import array

_raw = tf.raw_ops
_WORDS = ["a", "", "größe", "b"]


def _versioned(version: str, *names: str) -> list[str]:
    return [name + version for name in names]


def immutable(cases: Cases) -> None:
    pairs = ((tf.string, tf.int64), (tf.int64, tf.string), (tf.int32, tf.float32), (tf.string, tf.bool))
    for version in ("", "V2"):
        for index, (key, value) in enumerate(pairs):
            filler = ("InitializeTable", "LookupTableImport")[index % 2]
            ops = _versioned(version, "HashTable", filler, "LookupTableFind", "LookupTableSize")
            make, fill, find, size = (getattr(_raw, op) for op in ops)
            known = array(_WORDS if key == tf.string else [7, -1, 0, 2**30], key)
            values = array([True, False, True, True], value) if value == tf.bool else cases.random(value, [4])
            with cases.graph(*ops, exact=True) as steps:
                table = make(key_dtype=key, value_dtype=value)
                keys, given, default = placeholder(key), placeholder(value), placeholder(value)
                filled = fill(table_handle=table, keys=keys, values=given)
                found, count = find(table_handle=table, keys=keys, default_value=default), size(table_handle=table)
                steps.run(count)
                steps.error(found, {keys: known, default: values[0]})
                steps.error(feeds={keys: known, given: values[:2]}, targets=filled)
                steps.error(feeds={keys: known[:0], given: values[:0]}, targets=filled)
                for _ in range(2):
                    steps.run(feeds={keys: known[:3], given: values[:3]}, targets=filled)
                steps.error(feeds={keys: known, given: values}, targets=filled)
                steps.run([found, count], {keys: known.reshape(2, 2), default: values[3]})
                steps.run(found, {keys: known, default: values})
                steps.error(found, {keys: known, default: values[:2]})


def misuse(cases: Cases) -> None:
    with cases.graph("HashTableV2") as steps:
        table, values = _raw.HashTableV2(key_dtype=tf.string, value_dtype=tf.int32), placeholder(tf.int32)
        filled = _raw.LookupTableImportV2(table_handle=table, keys=["a", "a"], values=values)
        steps.error(feeds={values: [1, 2]}, targets=filled)
        steps.run(feeds={values: [1, 1]}, targets=filled)
        steps.run(_raw.LookupTableExportV2(table_handle=table, Tkeys=tf.string, Tvalues=tf.int32))
        steps.error(_raw.LookupTableFindV2(table_handle=table, keys=[1], default_value=0))
        steps.error(targets=_raw.LookupTableInsertV2(table_handle=table, keys=["b"], values=[1]))
        steps.error(targets=_raw.LookupTableRemoveV2(table_handle=table, keys=["a"]))


def sharing(cases: Cases) -> None:
    def grow(key: str, **attrs: object) -> tf.Tensor:
        table = _raw.MutableHashTableV2(key_dtype=tf.string, value_dtype=tf.int32, name="table", **attrs)
        with tf.control_dependencies([_raw.LookupTableInsertV2(table_handle=table, keys=[key], values=[1])]):
            return _raw.LookupTableSizeV2(table_handle=table)

    for attrs in ({}, {"shared_name": "words"}):
        with cases.graph("MutableHashTableV2") as steps:
            for key in "ab":
                steps.run(tf.function(grow, autograph=False)(key, **attrs))
            steps.run(grow("c", **attrs))
            steps.run(grow("d", container="other", **attrs))


def mutable(cases: Cases) -> None:
    dense = {"empty_key": "<empty>", "deleted_key": "<deleted>", "initial_num_buckets": 4}
    kinds: tuple[tuple[str, Any, list[int], dict[str, Any]], ...] = (
        ("MutableHashTableV2", tf.string, [], {}),
        ("MutableHashTableV2", tf.float64, [], {}),
        ("MutableHashTableOfTensorsV2", tf.string, [2], {"value_shape": [2]}),
        ("MutableDenseHashTableV2", tf.float32, [], dense),
        ("MutableDenseHashTableV2", tf.int64, [3], dense | {"value_shape": [3]}),
    )
    for op, value, shape, attrs in kinds:
        key = tf.int64 if value == tf.string else tf.string
        known = array(_WORDS if key == tf.string else [7, -1, 0, 2**40], key)
        with cases.graph(op, "LookupTableInsertV2", "LookupTableRemoveV2", "LookupTableExportV2", exact=True) as steps:
            table = getattr(_raw, op)(value_dtype=value, **attrs, **({} if "Dense" in op else {"key_dtype": key}))
            keys, values = placeholder(key, [None]), placeholder(value)
            insert = _raw.LookupTableInsertV2(table_handle=table, keys=keys, values=values)
            remove = _raw.LookupTableRemoveV2(table_handle=table, keys=keys)
            found = _raw.LookupTableFindV2(table_handle=table, keys=known, default_value=cases.random(value, shape))
            state = [found, _raw.LookupTableSizeV2(table_handle=table)]
            exported = _raw.LookupTableExportV2(table_handle=table, Tkeys=key, Tvalues=value)
            steps.run(feeds={keys: known[:1], values: cases.random(value, [1, *shape])}, targets=insert)
            steps.run(exported)
            steps.run(feeds={keys: known[[1, 0, 2, 1]], values: cases.random(value, [4, *shape])}, targets=insert)
            steps.error(feeds={keys: known, values: cases.random(value, [3, *shape])}, targets=insert)
            steps.run(state)
            steps.run(feeds={keys: known[[0, 3]]}, targets=remove)
            steps.run(state)
            steps.run(targets=_raw.LookupTableImportV2(table_handle=table, keys=exported[0], values=exported[1]))
            steps.run(state)
            if "Dense" in op:
                steps.error(feeds={keys: ["<empty>"]}, targets=remove)
            else:
                each = cases.random(value, [4, *shape])
                steps.run(_raw.LookupTableFindV2(table_handle=table, keys=known, default_value=each))


def vector_keys(cases: Cases) -> None:
    def make(**attrs: object) -> tf.Tensor:
        free = {"empty_key": array([0, 0], tf.int64), "deleted_key": array([0, -1], tf.int64)}
        return _raw.MutableDenseHashTableV2(value_dtype=tf.int32, **(free | attrs))

    with cases.graph("MutableDenseHashTableV2") as steps:
        table, keys = make(initial_num_buckets=4), placeholder(tf.int64)
        insert = _raw.LookupTableInsertV2(table_handle=table, keys=keys, values=[1, 2, 3, 4, 5])
        found = _raw.LookupTableFindV2(table_handle=table, keys=keys, default_value=-1)
        steps.run(feeds={keys: [[0, 1], [1, 0], [9, 9], [-3, 2**40], [8, 1]]}, targets=insert)
        steps.run(found, {keys: [[1, 0], [1, 1]]})
        steps.run(_raw.LookupTableExportV2(table_handle=table, Tkeys=tf.int64, Tvalues=tf.int32))
        steps.error(found, {keys: [[1, 0, 0]]})
    for attrs in ({"initial_num_buckets": 6}, {"max_load_factor": 1.0}, {"deleted_key": array([0, 0], tf.int64)}):
        with cases.graph("MutableDenseHashTableV2") as steps:
            steps.error(_raw.LookupTableSizeV2(table_handle=make(**attrs)))


def text_files(cases: Cases) -> None:
    for version in ("", "V2"):
        ops = _versioned(version, "InitializeTableFromTextFile", "HashTable")
        read, make = (getattr(_raw, op) for op in ops)
        with cases.graph(ops[0]) as steps:
            table, name = make(key_dtype=tf.string, value_dtype=tf.int64), placeholder(tf.string)
            filled = read(table_handle=table, filename=name, key_index=-2, value_index=-1)
            for bad in ("no/such/vocabulary.txt", "", ["a", "b"]):
                steps.error(feeds={name: bad}, targets=filled)
