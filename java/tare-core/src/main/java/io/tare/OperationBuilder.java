package io.tare;

import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import org.tensorflow.ndarray.Shape;

/**
 * Builds one {@link Operation} from its type, inputs and attributes. {@code io.tare.op.Ops} does
 * the same with a typed method for each op. A builder is for one thread and one use.
 */
public interface OperationBuilder {
  /** Adds the operation to its graph or, in an eager session, runs it. */
  Operation build();

  /** Adds the next input. */
  OperationBuilder addInput(Output<?> input);

  /** Adds the next input, where the op takes a list of tensors. */
  OperationBuilder addInputList(Output<?>[] inputs);

  /** Makes the operation wait for {@code control}. Eager operations already run in order. */
  OperationBuilder addControlInput(Operation control);

  /** Records the device that the operation asks for. */
  OperationBuilder setDevice(String device);

  /** Sets an attribute to a string, as UTF-8. */
  OperationBuilder setAttr(String name, String value);

  /** Sets an attribute to a list of strings, as UTF-8. */
  OperationBuilder setAttr(String name, String[] value);

  /** Sets an attribute to a string of bytes. */
  OperationBuilder setAttr(String name, byte[] value);

  /** Sets an attribute to an integer. */
  OperationBuilder setAttr(String name, long value);

  /** Sets an attribute to a list of integers. */
  OperationBuilder setAttr(String name, long[] value);

  /** Sets an attribute to a float. */
  OperationBuilder setAttr(String name, float value);

  /** Sets an attribute to a list of floats. */
  OperationBuilder setAttr(String name, float[] value);

  /** Sets an attribute to a boolean. */
  OperationBuilder setAttr(String name, boolean value);

  /** Sets an attribute to a list of booleans. */
  OperationBuilder setAttr(String name, boolean[] value);

  /** Sets an attribute to a data type. */
  OperationBuilder setAttr(String name, DataType value);

  /** Sets an attribute to a list of data types. */
  OperationBuilder setAttr(String name, DataType[] value);

  /** Sets an attribute to a copy of a tensor. */
  OperationBuilder setAttr(String name, Tensor value);

  /** Sets an attribute to copies of tensors. */
  OperationBuilder setAttr(String name, Tensor[] value);

  /** Sets an attribute to a shape. */
  OperationBuilder setAttr(String name, Shape value);

  /** Sets an attribute to a list of shapes. */
  OperationBuilder setAttr(String name, Shape[] value);

  /** Sets an attribute to a function. */
  OperationBuilder setAttr(String name, ConcreteFunction value);

  /** Sets an attribute to a list of functions. */
  OperationBuilder setAttr(String name, ConcreteFunction[] value);

  /** Sets an attribute to a value of any kind. */
  OperationBuilder setAttr(String name, AttrValue value);
}
