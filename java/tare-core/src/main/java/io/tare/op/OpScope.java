package io.tare.op;

import io.tare.DeviceSpec;
import io.tare.ExecutionEnvironment;
import io.tare.Operation;
import io.tare.OperationBuilder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scope of a graph or an eager session. Threads may share one. */
public final class OpScope implements Scope {
  private final ExecutionEnvironment env;
  private final Namespace names;
  private final @Nullable String opName;
  private final List<Operation> controls;
  private final String device;
  private final boolean init;

  /** A top-level scope. Programs usually want {@link ExecutionEnvironment#baseScope}. */
  public OpScope(ExecutionEnvironment env) {
    this(env, Namespace.of(env), null, List.of(), "", false);
  }

  private OpScope(
      ExecutionEnvironment env,
      Namespace names,
      @Nullable String opName,
      List<Operation> controls,
      String device,
      boolean init) {
    this.env = env;
    this.names = names;
    this.opName = opName;
    this.controls = controls;
    this.device = device;
    this.init = init;
  }

  @Override
  public ExecutionEnvironment env() {
    return env;
  }

  @Override
  public OpScope withSubScope(String childScopeName) {
    Namespace child = names.child(nameOr(Namespace.requireValid(childScopeName)));
    return new OpScope(env, child, null, controls, device, init);
  }

  @Override
  public OpScope withName(String opName) {
    return new OpScope(env, names, Namespace.requireValid(opName), controls, device, init);
  }

  @Override
  public OpScope withNameAsSubScope(String defaultName) {
    makeOpName(defaultName);
    return withSubScope(defaultName);
  }

  @Override
  public OpScope withDevice(DeviceSpec deviceSpec) {
    return new OpScope(env, names, opName, controls, deviceSpec.toString(), init);
  }

  @Override
  public OpScope withInitScope() {
    return new OpScope(env, names, opName, List.of(), device, true);
  }

  @Override
  public Scope withControlDependencyOps(Iterable<Operation> controls) {
    List<Operation> checked = new ArrayList<>();
    for (Operation control : controls) {
      env.checkInput(control);
      if (init && !env.isInitializer(control)) {
        throw new IllegalArgumentException(
            "an initializer cannot depend on '%s', which was not made in an init scope"
                .formatted(control.name()));
      }
      checked.add(control);
    }
    return new OpScope(env, names, opName, checked, device, init);
  }

  @Override
  public String makeOpName(String defaultName) {
    return names.reserveFullName(nameOr(defaultName));
  }

  @Override
  public String makeUnique(String id) {
    return names.reserve(id);
  }

  @Override
  public void refreshNames() {}

  @Override
  public OperationBuilder apply(OperationBuilder builder) {
    if (!device.isEmpty()) {
      builder.setDevice(device);
    }
    for (Operation control : controls) {
      builder.addControlInput(control);
    }
    return builder;
  }

  @Override
  public String getDeviceString() {
    return device;
  }

  @Override
  public boolean isInit() {
    return init;
  }

  private String nameOr(String defaultName) {
    return opName == null ? defaultName : opName;
  }
}
