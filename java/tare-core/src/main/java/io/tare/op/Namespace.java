package io.tare.op;

import io.tare.ExecutionEnvironment;
import io.tare.Graph;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Hands out the names under one prefix. */
interface Namespace {
  Pattern VALID_NAME = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_.-]*");

  static Namespace of(ExecutionEnvironment env) {
    return env instanceof Graph graph ? new Unique(graph, "") : Unrecorded.INSTANCE;
  }

  static boolean isValid(@Nullable String name) {
    return name != null && VALID_NAME.matcher(name).matches();
  }

  static String requireValid(String name) {
    if (!isValid(name)) {
      throw new IllegalArgumentException(
          "invalid name '%s': it must match %s (use withSubScope for a name with a slash)"
              .formatted(name, VALID_NAME));
    }
    return name;
  }

  /** Returns {@code name}, with a suffix if it is taken, and without the prefix. */
  String reserve(String name);

  String reserveFullName(String name);

  Namespace child(String name);

  /** An eager session's: nothing looks an operation up by name, so names cost and keep nothing. */
  enum Unrecorded implements Namespace {
    INSTANCE;

    @Override
    public String reserve(String name) {
      return name;
    }

    @Override
    public String reserveFullName(String name) {
      return name;
    }

    @Override
    public Namespace child(String name) {
      return this;
    }
  }

  /** A graph's: no name is given twice, or given when the graph has a node of that name. */
  final class Unique implements Namespace {
    private final Graph graph;
    private final String prefix;

    /** For each name that was given or found taken, the next suffix to try. */
    private final Map<String, Integer> nextSuffix = new HashMap<>();

    private Unique(Graph graph, String prefix) {
      this.graph = graph;
      this.prefix = prefix;
    }

    @Override
    public synchronized String reserve(String name) {
      String candidate = name;
      while (nextSuffix.putIfAbsent(candidate, 1) != null
          || graph.operation(prefix + candidate) != null) {
        candidate = name + "_" + (nextSuffix.merge(name, 1, Integer::sum) - 1);
      }
      return candidate;
    }

    @Override
    public String reserveFullName(String name) {
      return prefix + reserve(requireValid(name));
    }

    @Override
    public Namespace child(String name) {
      return new Unique(graph, reserveFullName(name) + "/");
    }
  }
}
