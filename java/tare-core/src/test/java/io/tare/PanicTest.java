package io.tare;

import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TensorFlowException;
import io.tare.internal.Native;
import io.tare.internal.NativeLibrary;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A panic in any native call is an exception, loses nothing, and leaves the next call working. */
final class PanicTest {
  private static final String BUG = "a bug in Tare stopped this call";

  @Test
  void everyNativeMethodTurnsAPanicIntoAnException() throws Exception {
    inChild("panicInEveryMethod");
  }

  @Test
  void aPanicAtEachCallOfAProgramLosesNothing(@TempDir Path scratch) throws Exception {
    inChild("panicAtEachCall", "-Dscratch=" + scratch);
  }

  @Test
  void onlyOneClassHasNativeMethods() throws Exception {
    Stream<Class<?>> classes = Specimens.classesOfTheLibrary().stream();
    assertEquals(
        List.of(Native.class), classes.filter(type -> !nativeMethods(type).isEmpty()).toList());
  }

  static void panicInEveryMethod() throws Exception {
    NativeLibrary.require();
    for (Method method : nativeMethods(Native.class)) {
      Object[] zeros =
          Stream.of(method.getParameterTypes())
              .map(type -> Array.get(Array.newInstance(type, 1), 0))
              .toArray();
      method.setAccessible(true);
      panicAfter(0);
      Throwable thrown =
          assertThrows(
              InvocationTargetException.class, () -> method.invoke(null, zeros), method.getName());
      assertInstanceOf(TensorFlowException.class, thrown.getCause(), method.getName());
      assertMentions(thrown.getCause().getMessage(), BUG, "a test asked");
    }
    Workload.RUN.run();
  }

  static void panicAtEachCall() throws Exception {
    for (Workload workload : Workload.values()) {
      workload.run();
      int calls = 0;
      while (panicsAt(calls, workload)) {
        Workload.assertNothingIsHeld("a panic at call " + calls + " of " + workload);
        workload.run();
        calls++;
      }
      assertTrue(calls > 5, workload + " made only " + calls + " calls");
      System.out.println(workload + " survived a panic at each of " + calls + " calls");
    }
  }

  /** Returns false if the workload makes fewer calls. */
  private static boolean panicsAt(int call, Workload workload) throws Exception {
    panicAfter(call);
    try {
      workload.run();
    } catch (RuntimeException e) {
      assertMentions(String.valueOf(e.getMessage()), BUG);
      return true;
    }
    // It got through, so the panic must be yet to come.
    assertThrows(InvocationTargetException.class, () -> panicAfter(-1), "a panic was swallowed");
    return false;
  }

  private static void panicAfter(int calls) throws ReflectiveOperationException {
    Method method = Native.class.getDeclaredMethod("panicAfter", int.class);
    method.setAccessible(true);
    method.invoke(null, calls);
  }

  private static List<Method> nativeMethods(Class<?> type) {
    return Stream.of(type.getDeclaredMethods())
        .filter(method -> Modifier.isNative(method.getModifiers()))
        .toList();
  }

  private static void inChild(String scenario, String... flags) throws Exception {
    String[] all = Stream.concat(Stream.of("-Xcheck:jni"), Stream.of(flags)).toArray(String[]::new);
    String output = ChildJvm.run(PanicTest.class, scenario, all);
    assertFalse(output.contains("WARNING in native method"), output);
  }
}
