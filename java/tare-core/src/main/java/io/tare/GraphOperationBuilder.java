package io.tare;

import io.tare.internal.Attributes;
import io.tare.internal.OpType;
import io.tare.internal.Words;
import io.tare.op.Scope;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import org.tensorflow.ndarray.Shape;

/** Builds one node of a {@link Graph}. */
public final class GraphOperationBuilder implements OperationBuilder {
  private final Graph graph;
  private final OpType type;
  private final String name;
  private final Scope scope;
  private final Words inputs = new Words();
  private final Words controlInputs = new Words();
  private final Attributes attributes;
  private String device = "";
  private boolean built;

  GraphOperationBuilder(Graph graph, OpType type, String name, Scope scope) {
    this.graph = graph;
    this.type = type;
    this.name = name;
    this.scope = scope;
    this.attributes = new Attributes(type);
  }

  @Override
  public GraphOperation build() {
    if (built) {
      throw new IllegalStateException("build() was already called for node '" + name + "'");
    }
    built = true;
    try (attributes) {
      scope.apply(this);
      Words node = new Words().add(name).add(device).add(inputs).add(controlInputs);
      attributes.appendTo(node);
      return graph.addNode(type, name, node, scope.isInit());
    }
  }

  @Override
  public GraphOperationBuilder addInput(Output<?> input) {
    inputs.add(graph.endpoint(input));
    return this;
  }

  @Override
  public GraphOperationBuilder addInputList(Output<?>[] list) {
    attributes.noteInputList(inputs.size(), list.length);
    for (Output<?> input : list) {
      addInput(input);
    }
    return this;
  }

  @Override
  public GraphOperationBuilder addControlInput(Operation control) {
    controlInputs.add(graph.own(control).id());
    return this;
  }

  @Override
  public GraphOperationBuilder setDevice(String device) {
    this.device = device;
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, byte[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape[] value) {
    attributes.set(name, value);
    return this;
  }

  @Override
  public OperationBuilder setAttr(String name, ConcreteFunction value) {
    graph.attachFunction(value);
    return setAttr(name, FunctionLibrary.reference(value));
  }

  @Override
  public OperationBuilder setAttr(String name, ConcreteFunction[] value) {
    for (ConcreteFunction function : value) {
      graph.attachFunction(function);
    }
    return setAttr(name, FunctionLibrary.references(value));
  }

  @Override
  public OperationBuilder setAttr(String name, AttrValue value) {
    attributes.set(name, value);
    return this;
  }
}
