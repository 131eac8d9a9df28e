package io.tare.internal;

import io.tare.Tensor;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import io.tare.proto.TensorProto;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Consumer;

/**
 * Eager ops straight on tensors that Java holds, without the copies that an {@code EagerSession}
 * makes on the way in. What it returns is an ordinary tensor of this thread's scope.
 */
public final class RawOps implements AutoCloseable {
  private final Words made = new Words();
  private final long session = note(Native.eagerCreate(0, null));

  public Tensor parse(TensorProto proto) {
    return take(constant(proto));
  }

  /**
   * Joins tensors along their first axis. One that is smaller than {@code shape} on another axis is
   * first padded at the end, with the value or with empty strings.
   */
  public Tensor join(List<Tensor> parts, long[] shape, double padding) {
    try {
      long[] inputs = new long[parts.size() + 1];
      long filler = 0;
      for (int i = 0; i < parts.size(); i++) {
        Tensor part = parts.get(i);
        long[] margins = new long[2 * shape.length];
        boolean isShort = false;
        for (int axis = 1; axis < shape.length; axis++) {
          margins[2 * axis + 1] = shape[axis] - part.shape().get(axis);
          isShort |= margins[2 * axis + 1] != 0;
        }
        inputs[i] = TensorMemory.of(part).handle();
        if (isShort) {
          filler = filler == 0 ? scalar(part.dataType(), padding) : filler;
          long pairs = run("Reshape", vector(margins), vector(shape.length, 2));
          inputs[i] = run("PadV2", inputs[i], pairs, filler);
        }
      }
      inputs[parts.size()] = note(Native.tensorOfScalar(DataType.DT_INT32_VALUE, 0));
      return take(run("ConcatV2", given -> given.noteInputList(0, parts.size()), inputs));
    } finally {
      Reference.reachabilityFence(parts);
    }
  }

  /** Copies the box of that shape which starts at a row, and at 0 on the other axes. */
  public Tensor slice(Tensor whole, long firstRow, long[] shape) {
    try {
      long[] start = new long[shape.length];
      start[0] = firstRow;
      long input = TensorMemory.of(whole).handle();
      return take(run("Slice", input, vector(start), vector(shape)));
    } finally {
      Reference.reachabilityFence(whole);
    }
  }

  @Override
  public void close() {
    Native.releaseAll(made.array(), made.size());
  }

  private long scalar(DataType type, double value) {
    if (type == DataType.DT_STRING) {
      return constant(TensorProto.newBuilder().setDtype(type).build());
    }
    long bits = Double.doubleToRawLongBits(value);
    long exact = note(Native.tensorOfScalar(DataType.DT_DOUBLE_VALUE, bits));
    return run("Cast", given -> given.set("DstT", type), exact);
  }

  private long vector(long... values) {
    return note(Native.tensorOfArray(session, DataType.DT_INT64_VALUE, values, values.length));
  }

  private long constant(TensorProto proto) {
    return run(
        "Const",
        given -> {
          given.set("value", AttrValue.newBuilder().setTensor(proto).build());
          given.set("dtype", proto.getDtype());
        });
  }

  private long run(String op, long... inputs) {
    return run(op, given -> {}, inputs);
  }

  private long run(String op, Consumer<Attributes> setAttributes, long... inputs) {
    OpType type = OpType.named(op);
    Words request = new Words(inputs.length + 6).add(inputs.length);
    for (long input : inputs) {
      request.add(input);
    }
    try (Attributes attributes = new Attributes(type)) {
      setAttributes.accept(attributes);
      attributes.appendTo(request);
      return note(Native.eagerRunOne(session, type.id(), request.array(), request.size()));
    }
  }

  private long note(long handle) {
    try {
      made.add(handle);
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
    return handle;
  }

  private static Tensor take(long handle) {
    return TensorMemory.adopt(Native.tensorTake(Region.currentHandle(), handle)).asTensor();
  }
}
