package io.tare.op.custom;

import io.tare.proto.AttrValue;
import io.tare.proto.AttrValue.ValueCase;
import java.util.Map;
import java.util.Optional;

/**
 * The node that a {@link CustomOp} runs for.
 *
 * <p>Exporters leave out attributes that have their default values, so the op supplies those.
 * Asking for an attribute as the wrong kind throws {@link IllegalArgumentException}.
 *
 * @param name the node's name
 * @param op the name that the op is registered under
 * @param attributes the attributes that the node sets
 */
public record CustomNode(String name, String op, Map<String, AttrValue> attributes) {
  /** Copies the attributes. */
  public CustomNode {
    attributes = Map.copyOf(attributes);
  }

  /** Returns a string attribute, decoded as UTF-8. */
  public String getString(String attribute, String byDefault) {
    return find(attribute, ValueCase.S).map(value -> value.getS().toStringUtf8()).orElse(byDefault);
  }

  /** Returns an integer attribute. */
  public long getInt(String attribute, long byDefault) {
    return find(attribute, ValueCase.I).map(AttrValue::getI).orElse(byDefault);
  }

  /** Returns a float attribute. */
  public float getFloat(String attribute, float byDefault) {
    return find(attribute, ValueCase.F).map(AttrValue::getF).orElse(byDefault);
  }

  /** Returns a boolean attribute. */
  public boolean getBool(String attribute, boolean byDefault) {
    return find(attribute, ValueCase.B).map(AttrValue::getB).orElse(byDefault);
  }

  private Optional<AttrValue> find(String attribute, ValueCase kind) {
    AttrValue value = attributes.get(attribute);
    if (value != null && value.getValueCase() != kind) {
      throw new IllegalArgumentException(
          "attribute '%s' of node '%s' is of kind %s, not %s"
              .formatted(attribute, name, value.getValueCase(), kind));
    }
    return Optional.ofNullable(value);
  }
}
