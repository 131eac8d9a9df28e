package io.tare;

import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import org.tensorflow.ndarray.Shape;

/**
 * Reads the attributes of a node. Each method throws {@link IllegalArgumentException} if there is
 * no such attribute, or it is of another kind. Tensors are copies, which the caller closes.
 */
public interface OperationAttributeInspector {
  /** Returns an attribute of any kind. */
  AttrValue getAttrValueProto(String name);

  /** Returns a string. */
  String getAttrString(String name);

  /** Returns a list of strings. */
  String[] getAttrStringList(String name);

  /** Returns an integer. */
  long getAttrInt(String name);

  /** Returns a list of integers. */
  long[] getAttrIntList(String name);

  /** Returns a float. */
  float getAttrFloat(String name);

  /** Returns a list of floats. */
  float[] getAttrFloatList(String name);

  /** Returns a boolean. */
  boolean getAttrBool(String name);

  /** Returns a list of booleans. */
  boolean[] getAttrBoolList(String name);

  /** Returns a data type. */
  DataType getAttrType(String name);

  /** Returns a list of data types. */
  DataType[] getAttrTypeList(String name);

  /** Returns a shape. */
  Shape getAttrShape(String name);

  /** Returns a list of shapes. */
  Shape[] getAttrShapeList(String name);

  /** Returns a function. */
  ConcreteFunction getAttrFunction(String name);

  /** Returns a list of functions. */
  ConcreteFunction[] getAttrFunctionList(String name);

  /** Returns a tensor. */
  Tensor getAttrTensor(String name);

  /** Returns a list of tensors. */
  Tensor[] getAttrTensorList(String name);
}
