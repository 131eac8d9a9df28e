package io.tare.op;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.DeviceSpec;
import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.proto.NodeDef;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScopeTest {
  @AutoClose private final Graph graph = new Graph();
  private final Ops tf = Ops.create(graph);

  private static String nextName(Ops tf) {
    return tf.constant(0).op().name();
  }

  private NodeDef node(Op op) {
    return graph.toGraphDef().getNodeList().stream()
        .filter(node -> node.getName().equals(op.op().name()))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void aRepeatedNameGetsTheNextFreeSuffix() {
    assertEquals("Const", nextName(tf));
    assertEquals("Const_1", nextName(Ops.create(graph)));
    assertEquals("Const_2", nextName(tf.withName("Const_2")));
    assertEquals("Const_3", nextName(tf));
  }

  @Test
  void subScopesNestAndAreUnique() {
    assertEquals("a/b/c", nextName(tf.withSubScope("a").withSubScope("b").withName("c")));
    assertEquals("a_1/Const", nextName(tf.withSubScope("a")));
    assertEquals("given/Const", nextName(tf.withName("given").withSubScope("a")));
    assertEquals("whole_1/part", tf.scope().withNameAsSubScope("whole").makeOpName("part"));
  }

  @Test
  void importedNamesAreNotGivenAgain() {
    nextName(tf);
    nextName(tf.withSubScope("layer"));
    try (Graph copy = new Graph()) {
      Ops more = Ops.create(copy);
      copy.importGraphDef(graph.toGraphDef());
      assertEquals("Const_1", nextName(more));
      assertEquals("layer/Const_1", nextName(more.withSubScope("layer")));
    }
  }

  @Test
  void threadsThatShareAScopeGetDistinctNames() {
    assertEquals(
        500, IntStream.range(0, 500).parallel().mapToObj(i -> nextName(tf)).distinct().count());
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = {"", "a/b", "_a", "a b", "a:0", "a\n"})
  void anInvalidNameIsRefused(String name) {
    assertFalse(Scope.isValidOpName(name));
    assertThrows(IllegalArgumentException.class, () -> tf.withName(name));
    assertThrows(IllegalArgumentException.class, () -> tf.withSubScope(name));
  }

  @Test
  void controlDependenciesReachSubScopesAndAreReplacedNotAdded() {
    Op first = tf.withName("first").constant(1);
    Op second = tf.withName("second").constant(2);
    Ops after = tf.withControlDependencies(first);
    assertEquals(List.of("^first"), node(after.withSubScope("s").constant(0)).getInputList());
    assertEquals(
        List.of("^second"), node(after.withControlDependencies(second).constant(0)).getInputList());
  }

  @Test
  void aControlDependencyFromAnotherGraphIsRefused() {
    try (Graph other = new Graph()) {
      Op foreign = Ops.create(other).constant(1);
      assertThrows(IllegalArgumentException.class, () -> tf.withControlDependencies(foreign));
    }
  }

  @Test
  void anInitializerDependsOnlyOnInitializers() {
    Op ordinary = tf.constant(1);
    Ops init = tf.withControlDependencies(ordinary).withInitScope();
    Op initializer = init.constant(2);
    assertTrue(graph.isInitializer(initializer.op()));
    assertFalse(graph.isInitializer(ordinary.op()));
    assertEquals(List.of(), node(initializer).getInputList());
    assertEquals(1, node(init.withControlDependencies(initializer).constant(3)).getInputCount());
    assertThrows(IllegalArgumentException.class, () -> init.withControlDependencies(ordinary));
  }

  @Test
  void aDeviceIsRecordedOnTheNode() {
    DeviceSpec cpu =
        DeviceSpec.newBuilder().deviceType(DeviceSpec.DeviceType.CPU).deviceIndex(0).build();
    assertEquals("/device:CPU:0", node(tf.withDevice(cpu).constant(1)).getDevice());
  }

  @Test
  void anEagerScopeKeepsNoNames() {
    try (EagerSession session = EagerSession.create()) {
      Scope scope = session.baseScope().withSubScope("inner");
      assertEquals("Add", scope.makeOpName("Add"));
      assertEquals("Add", scope.makeOpName("Add"));
    }
  }
}
