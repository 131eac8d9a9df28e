package io.tare;

import io.tare.internal.Attributes;
import io.tare.internal.Native;
import io.tare.internal.OpType;
import io.tare.internal.Words;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/** Collects an eager op's inputs and attributes on the heap, and runs it in one native call. */
final class EagerOperationBuilder implements OperationBuilder {
  private final EagerSession session;
  private final OpType type;
  private final String name;
  private Output<?>[] inputs = new Output<?>[2];
  private int inputCount;
  private @Nullable Attributes attributes;
  private @Nullable List<ConcreteFunction> functions;

  EagerOperationBuilder(EagerSession session, OpType type, String name) {
    this.session = session;
    this.type = type;
    this.name = name;
  }

  @Override
  public Operation build() {
    try (Attributes given = attributes) {
      long[] outputs = functions == null ? runKernel(given) : runFunctions(functions);
      return EagerOperation.adopt(session, type.name(), name, inputCount, outputs);
    } finally {
      Reference.reachabilityFence(inputs);
    }
  }

  @Override
  public OperationBuilder addInput(Output<?> input) {
    session.checkInput(input.op());
    if (inputCount == inputs.length) {
      inputs = Arrays.copyOf(inputs, 2 * inputCount);
    }
    inputs[inputCount++] = input;
    return this;
  }

  @Override
  public OperationBuilder addInputList(Output<?>[] list) {
    attributes().noteInputList(inputCount, list.length);
    for (Output<?> input : list) {
      addInput(input);
    }
    return this;
  }

  @Override
  public OperationBuilder addControlInput(Operation control) {
    return this;
  }

  @Override
  public OperationBuilder setDevice(String device) {
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, String value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, String[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, byte[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, long value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, long[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, float value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, float[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, boolean value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, boolean[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, DataType value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, DataType[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, Tensor value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, Tensor[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, Shape value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, Shape[] value) {
    attributes().set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, ConcreteFunction value) {
    attributes().set(name, FunctionLibrary.reference(value));
    functions().add(value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, ConcreteFunction[] value) {
    attributes().set(name, FunctionLibrary.references(value));
    functions().addAll(List.of(value));
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, AttrValue value) {
    FunctionLibrary.namesIn(value)
        .forEach(function -> functions().add(session.functions().attached(function)));
    attributes().set(name, value);
    return this;
  }

  private long[] runKernel(@Nullable Attributes given) {
    long context = session.handle();
    Words call = new Words().add(inputCount);
    for (int i = 0; i < inputCount; i++) {
      call.add(((EagerOperation) inputs[i].op()).handle(inputs[i].index()));
    }
    if (given != null) {
      given.appendTo(call);
    }
    return type.hasOneOutput()
        ? new long[] {Native.eagerRunOne(context, type.id(), call.array(), call.size())}
        : Native.eagerRun(context, type.id(), call.array(), call.size());
  }

  private long[] runFunctions(List<ConcreteFunction> called) {
    List<Output<?>> given = Arrays.asList(inputs).subList(0, inputCount);
    return session.functions().run(type, given, attributes(), List.copyOf(called));
  }

  private List<ConcreteFunction> functions() {
    if (functions == null) {
      functions = new ArrayList<>();
    }
    return functions;
  }

  private Attributes attributes() {
    if (attributes == null) {
      attributes = new Attributes(type);
    }
    return attributes;
  }
}
