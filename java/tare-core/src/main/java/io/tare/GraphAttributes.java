package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.internal.Native;
import io.tare.internal.TensorMemory;
import io.tare.proto.AttrValue;
import io.tare.proto.AttrValue.ListValue;
import io.tare.proto.AttrValue.ValueCase;
import io.tare.proto.DataType;
import io.tare.proto.NameAttrList;
import io.tare.proto.TensorShapeProto;
import org.tensorflow.ndarray.Shape;

/** Reads a node's attributes from the native graph, one at a time. */
final class GraphAttributes implements OperationAttributeInspector {
  private final GraphOperation node;

  GraphAttributes(GraphOperation node) {
    this.node = node;
  }

  @Override
  public AttrValue getAttrValueProto(String name) {
    byte[] bytes = node.env().ask(graph -> Native.nodeAttr(graph, node.id(), name.getBytes(UTF_8)));
    try {
      return AttrValue.parseFrom(bytes);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("attribute '" + name + "' can't be held in an AttrValue", e);
    }
  }

  @Override
  public String getAttrString(String name) {
    return one(name, ValueCase.S).getS().toStringUtf8();
  }

  @Override
  public String[] getAttrStringList(String name) {
    return list(name).getSList().stream().map(ByteString::toStringUtf8).toArray(String[]::new);
  }

  @Override
  public long getAttrInt(String name) {
    return one(name, ValueCase.I).getI();
  }

  @Override
  public long[] getAttrIntList(String name) {
    return list(name).getIList().stream().mapToLong(Long::longValue).toArray();
  }

  @Override
  public float getAttrFloat(String name) {
    return one(name, ValueCase.F).getF();
  }

  @Override
  public float[] getAttrFloatList(String name) {
    ListValue list = list(name);
    float[] values = new float[list.getFCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = list.getF(i);
    }
    return values;
  }

  @Override
  public boolean getAttrBool(String name) {
    return one(name, ValueCase.B).getB();
  }

  @Override
  public boolean[] getAttrBoolList(String name) {
    ListValue list = list(name);
    boolean[] values = new boolean[list.getBCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = list.getB(i);
    }
    return values;
  }

  @Override
  public DataType getAttrType(String name) {
    return one(name, ValueCase.TYPE).getType();
  }

  @Override
  public DataType[] getAttrTypeList(String name) {
    return list(name).getTypeList().toArray(new DataType[0]);
  }

  @Override
  public Shape getAttrShape(String name) {
    return shape(one(name, ValueCase.SHAPE).getShape());
  }

  @Override
  public Shape[] getAttrShapeList(String name) {
    return list(name).getShapeList().stream().map(GraphAttributes::shape).toArray(Shape[]::new);
  }

  @Override
  public ConcreteFunction getAttrFunction(String name) {
    return function(one(name, ValueCase.FUNC).getFunc());
  }

  @Override
  public ConcreteFunction[] getAttrFunctionList(String name) {
    return list(name).getFuncList().stream().map(this::function).toArray(ConcreteFunction[]::new);
  }

  @Override
  public Tensor getAttrTensor(String name) {
    return tensors(name, false)[0];
  }

  @Override
  public Tensor[] getAttrTensorList(String name) {
    return tensors(name, true);
  }

  private AttrValue one(String name, ValueCase kind) {
    AttrValue value = getAttrValueProto(name);
    if (value.getValueCase() != kind) {
      throw new TFInvalidArgumentException(
          "attribute '%s' of node '%s' is of kind %s, not %s"
              .formatted(name, node.name(), value.getValueCase(), kind));
    }
    return value;
  }

  private ListValue list(String name) {
    return one(name, ValueCase.LIST).getList();
  }

  private ConcreteFunction function(NameAttrList reference) {
    ConcreteFunction function = node.env().getFunction(reference.getName());
    if (function == null) {
      throw new TFInvalidArgumentException(
          "node '%s' calls '%s', which the graph lacks"
              .formatted(node.name(), reference.getName()));
    }
    return function;
  }

  private Tensor[] tensors(String name, boolean list) {
    return TensorMemory.adoptAll(
        node.env().ask(graph -> Native.nodeTensors(graph, node.id(), name.getBytes(UTF_8), list)));
  }

  private static Shape shape(TensorShapeProto shape) {
    return shape.getUnknownRank()
        ? Shape.unknown()
        : Shape.of(shape.getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray());
  }
}
