package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.proto.GraphDef;
import io.tare.types.TFloat32;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;

/** A call of a public method, with made-up arguments. Their tensors are left to a scope. */
record Invocation(Object target, Method method, List<Object> arguments) {
  /** These take a string as a path, and so get one under the scratch folder. */
  private static final Set<String> WRITERS = Set.of("save", "restore");

  /** A call of each public method but {@code close}: an object's own, or a class's static ones. */
  static List<Invocation> allOf(Object target, List<Object> suitable, Path scratch) {
    List<Invocation> all = new ArrayList<>();
    for (Method method : publicMethods(target)) {
      List<Object> preferred = new ArrayList<>(suitable);
      preferred.add(scratch.resolve("model"));
      if (target instanceof DataBuffer) {
        // To copy no elements touches no memory.
        preferred.addAll(List.of(1, 1L));
      }
      if (WRITERS.contains(method.getName())) {
        preferred.add(0, scratch.resolve("saved").toString());
      }
      Stream<Class<?>> types = Stream.of(method.getParameterTypes());
      all.add(new Invocation(target, method, types.map(type -> plain(type, preferred)).toList()));
    }
    return all;
  }

  /** This call with each argument in turn replaced by each value that makes no sense. */
  List<Invocation> absurdVariants() {
    List<Invocation> variants = new ArrayList<>();
    for (int at = 0; at < arguments.size(); at++) {
      for (Object absurd : absurd(method.getParameterTypes()[at])) {
        List<Object> changed = new ArrayList<>(arguments);
        changed.set(at, absurd);
        variants.add(new Invocation(target, method, changed));
      }
    }
    return variants;
  }

  /** Returns what it threw, or null. What it returns and must be closed goes to {@code opened}. */
  Throwable attempt(Consumer<AutoCloseable> opened) {
    try {
      Object result = method.invoke(target, arguments.toArray());
      result = result instanceof CompletableFuture<?> later ? later.join() : result;
      if (result instanceof AutoCloseable closeable) {
        opened.accept(closeable);
      }
      return null;
    } catch (InvocationTargetException | CompletionException e) {
      return e.getCause();
    } catch (IllegalAccessException e) {
      throw new LinkageError(toString(), e);
    }
  }

  @Override
  public String toString() {
    List<String> types = Stream.of(method.getParameterTypes()).map(Class::getSimpleName).toList();
    Class<?> owner = target instanceof Class<?> type ? type : target.getClass();
    return owner.getSimpleName() + "." + method.getName() + types;
  }

  /** Those of the public types that it is, since it may itself be of a private class. */
  private static List<Method> publicMethods(Object target) {
    return (target instanceof Class<?> type
            ? Stream.<Class<?>>of(type)
            : supertypes(target.getClass()))
        .filter(each -> Modifier.isPublic(each.getModifiers()))
        .filter(
            each -> each != Object.class && !each.getName().matches(".*\\.(impl|internal)\\..*"))
        .flatMap(each -> Stream.of(each.getDeclaredMethods()))
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .filter(method -> Modifier.isStatic(method.getModifiers()) == target instanceof Class)
        .filter(method -> !method.getName().equals("close"))
        .distinct()
        .sorted(Comparator.comparing(Method::toString))
        .toList();
  }

  private static Stream<Class<?>> supertypes(Class<?> type) {
    Stream<Class<?>> direct =
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
    return Stream.concat(Stream.of(type), direct.flatMap(Invocation::supertypes));
  }

  private static Object plain(Class<?> type, List<Object> preferred) {
    if (type.isPrimitive()) {
      Class<?> boxed = MethodType.methodType(type).wrap().returnType();
      Object zero = Array.get(Array.newInstance(type, 1), 0);
      return preferred.stream().filter(boxed::isInstance).findFirst().orElse(zero);
    }
    if (type.isArray()) {
      Object array = Array.newInstance(type.getComponentType(), preferred.contains(1) ? 2 : 1);
      Array.set(array, 0, plain(type.getComponentType(), preferred));
      return array;
    }
    if (type == Tensor.class) {
      return TFloat32.vectorOf(1);
    }
    long size = Specimens.SHAPE.size();
    Stream<Object> common =
        Stream.of(
            "text",
            UTF_8,
            Specimens.SHAPE,
            TFloat32.class,
            Duration.ofMinutes(1),
            GraphDef.getDefaultInstance(),
            Set.of(),
            NdArrays.ofFloats(Specimens.SHAPE),
            DataBuffers.ofFloats(size),
            DataBuffers.ofDoubles(size),
            DataBuffers.ofInts(size),
            DataBuffers.ofLongs(size),
            DataBuffers.ofShorts(size),
            DataBuffers.ofBytes(size),
            DataBuffers.ofBooleans(size));
    return Stream.concat(preferred.stream(), common)
        .filter(type::isInstance)
        .findFirst()
        .orElse(null);
  }

  private static List<Object> absurd(Class<?> type) {
    if (type == int.class) {
      return List.of(-1, Integer.MIN_VALUE, Integer.MAX_VALUE);
    } else if (type == long.class) {
      return List.of(-1L, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 32);
    } else if (type.isPrimitive()) {
      return List.of();
    }
    List<Object> values = new ArrayList<>(Collections.singleton(null));
    if (type.isArray()) {
      values.add(Array.newInstance(type.getComponentType(), 0));
      values.add(Array.newInstance(type.getComponentType(), 3));
    }
    TFloat32 closed = TFloat32.scalarOf(0);
    closed.close();
    Stream.of(
            "no\0such",
            "\ud800\0:-1",
            "x".repeat(100_000),
            new long[] {-1},
            new long[] {Long.MAX_VALUE},
            Shape.unknown(),
            Shape.of(-2, -4),
            Shape.of(1L << 50),
            Shape.of(Long.MAX_VALUE, 2),
            Shape.of(0, Long.MAX_VALUE, Long.MAX_VALUE),
            Shape.of(new long[100_000]),
            Duration.ofSeconds(Long.MAX_VALUE),
            Duration.ofSeconds(Long.MIN_VALUE),
            Collections.singletonMap(null, null),
            Map.of("x", closed),
            Collections.singleton(null),
            Arrays.asList(null, null),
            closed)
        .filter(type::isInstance)
        .forEach(values::add);
    return values;
  }
}
