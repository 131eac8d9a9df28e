package io.tare.op;

import io.tare.DeviceSpec;
import io.tare.ExecutionEnvironment;
import io.tare.Operation;
import io.tare.OperationBuilder;
import java.util.ArrayList;
import java.util.List;

/**
 * Where and how new operations are made: their environment, name, device and control dependencies.
 *
 * <p>Each {@code with} method returns a new scope and leaves this one as it was. Operations that
 * run eagerly need no unique names, and get none.
 */
public interface Scope {
  /** Whether {@code name} can name an operation or a sub-scope: {@code [A-Za-z0-9.][\w.-]*}. */
  static boolean isValidOpName(String name) {
    return Namespace.isValid(name);
  }

  /** The graph or eager session that receives the operations. */
  ExecutionEnvironment env();

  /**
   * A scope whose operations' names start with {@code childScopeName/}, made unique. A name given
   * to {@link #withName} takes the place of {@code childScopeName}.
   *
   * @throws IllegalArgumentException if the name is not {@linkplain #isValidOpName valid}
   */
  Scope withSubScope(String childScopeName);

  /**
   * A scope that names its operations {@code opName}, then {@code opName_1} and so on.
   *
   * @throws IllegalArgumentException if the name is not {@linkplain #isValidOpName valid}
   */
  Scope withName(String opName);

  /**
   * Reserves a composite op's name, and returns a sub-scope for its parts, such as {@code Op_1/}.
   */
  Scope withNameAsSubScope(String defaultName);

  /** A scope that asks for its operations to be placed on a device. */
  Scope withDevice(DeviceSpec deviceSpec);

  /**
   * A scope whose operations are initializers, which a session runs once, before anything else. It
   * has no control dependencies.
   */
  Scope withInitScope();

  /** A scope whose operations run after {@code controls}, which replace this scope's own. */
  default Scope withControlDependencies(Iterable<Op> controls) {
    List<Operation> operations = new ArrayList<>();
    controls.forEach(control -> operations.add(control.op()));
    return withControlDependencyOps(operations);
  }

  /**
   * A scope whose operations run after {@code controls}, which replace this scope's own.
   *
   * @throws IllegalArgumentException if one belongs to another environment, or if this scope makes
   *     initializers and one is not an initializer
   */
  Scope withControlDependencyOps(Iterable<Operation> controls);

  /** Reserves a full name for an operation: {@link #withName}'s, or else {@code defaultName}. */
  String makeOpName(String defaultName);

  /** Reserves {@code id} within this scope, with a numeric suffix if it is taken. */
  String makeUnique(String id);

  /** Does nothing, because a scope always sees the names that its graph has. */
  void refreshNames();

  /** Starts an operation of this scope, with {@code name} as its default name. */
  default OperationBuilder opBuilder(String type, String name) {
    return env().opBuilder(type, makeOpName(name), this);
  }

  /** Gives a builder this scope's device and control dependencies, and returns it. */
  OperationBuilder apply(OperationBuilder builder);

  /** The name of the requested device, which is empty if there is none. */
  String getDeviceString();

  /** Whether this scope's operations are initializers. */
  boolean isInit();
}
