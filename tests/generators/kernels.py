"""Which types TensorFlow's CPU kernels take."""

import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from generators.values import ALL


def cpu_types(op: str) -> list[tf.DType]:
    """The values of the attribute `T` that the op allows and has a kernel for."""
    registered = {
        code
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
        for constraint in kernel.constraint
        if kernel.device_type == "CPU" and constraint.name == "T"
        for code in constraint.allowed_values.list.type
    }
    allowed = next(attr for attr in op_def_registry.get(op).attr if attr.name == "T").allowed_values.list.type
    codes = registered & set(allowed or registered)
    return [dtype for dtype in ALL if dtype.as_datatype_enum in codes]
