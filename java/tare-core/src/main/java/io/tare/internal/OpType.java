package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.exceptions.TFInvalidArgumentException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** An op of the native registry. It is looked up once, so that later calls pass only numbers. */
public final class OpType {
  private static final Map<String, OpType> KNOWN = new ConcurrentHashMap<>();
  private static final String LIST_MARK = "*";

  private final String name;
  private final int id;
  private final boolean stateful;
  private final List<String> attributes;
  private final List<String> inputs;
  private final List<String> outputs;
  private final boolean oneOutput;

  private OpType(String name) {
    this.name = name;
    id = Native.opFind(name.getBytes(UTF_8));
    String[] lines = new String(Native.opDescribe(id), UTF_8).split("\n", -1);
    stateful = names(lines[0]).contains("stateful");
    attributes = names(lines[1]);
    inputs = names(lines[2]);
    outputs = names(lines[3]);
    oneOutput = outputs.size() == 1 && !outputs.get(0).endsWith(LIST_MARK);
  }

  /** Throws, with the nearest names, if Tare has no such op. */
  public static OpType named(String name) {
    OpType type = KNOWN.get(name);
    if (type == null) {
      NativeLibrary.require();
      type = new OpType(name);
      KNOWN.put(name, type);
    }
    return type;
  }

  public String name() {
    return name;
  }

  public int id() {
    return id;
  }

  public boolean isStateful() {
    return stateful;
  }

  public boolean hasOneOutput() {
    return oneOutput;
  }

  /** How many of an operation's {@code total} inputs belong to the one with that name. */
  public int inputLength(String input, int total) {
    return length(inputs, input, total);
  }

  /** How many of an operation's {@code total} outputs belong to the one with that name. */
  public int outputLength(String output, int total) {
    return length(outputs, output, total);
  }

  /** The position in the declaration, or -1. */
  int attributePosition(String attribute) {
    return attributes.indexOf(attribute);
  }

  private int length(List<String> arguments, String argument, int total) {
    if (arguments.contains(argument)) {
      return 1;
    }
    if (!arguments.contains(argument + LIST_MARK)) {
      throw new TFInvalidArgumentException(name + " has no '" + argument + "', only " + arguments);
    }
    if (arguments.stream().filter(each -> each.endsWith(LIST_MARK)).count() > 1) {
      throw new UnsupportedOperationException(
          "an eager " + name + " doesn't record the lengths of its several lists");
    }
    return total - (arguments.size() - 1);
  }

  private static List<String> names(String line) {
    return line.isEmpty() ? List.of() : List.of(line.split(" ", -1));
  }
}
