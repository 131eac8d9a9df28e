package io.tare.internal;

import io.tare.EagerSession;
import io.tare.Operand;
import io.tare.Result;
import io.tare.SparseTensor;
import io.tare.Tensor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the claims that must stay open for a value to be usable. */
public final class Holdings {
  private Holdings() {}

  public static void forEachClaim(@Nullable Object value, Consumer<Claim> action) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
    List<@Nullable Object> pending = new ArrayList<>();
    pending.add(value);
    while (!pending.isEmpty()) {
      Object next = pending.remove(pending.size() - 1);
      if (next instanceof SparseTensor<?> sparse) {
        pending.addAll(List.of(sparse.indices(), sparse.values(), sparse.denseShape()));
      } else if (next instanceof Tensor tensor) {
        action.accept(TensorMemory.of(tensor).holder());
      } else if (next instanceof EagerSession session) {
        action.accept(Bridge.get().claim(session));
      } else if (next != null && !isPlain(next) && seen.add(next)) {
        addParts(next, pending);
      }
    }
  }

  private static boolean isPlain(Object value) {
    return value instanceof Number || value instanceof CharSequence;
  }

  private static void addParts(Object whole, List<@Nullable Object> parts) {
    if (whole instanceof Operand<?> operand) {
      parts.add(operand.op().env());
    } else if (whole instanceof Result result) {
      result.forEach(entry -> parts.add(entry.getValue()));
    } else if (whole instanceof Collection<?> collection) {
      parts.addAll(collection);
    } else if (whole instanceof Map<?, ?> map) {
      parts.addAll(map.values());
    } else if (whole instanceof Map.Entry<?, ?> entry) {
      parts.add(entry.getValue());
    } else if (whole instanceof Optional<?> optional) {
      optional.ifPresent(parts::add);
    } else if (whole instanceof Object[] array) {
      parts.addAll(Arrays.asList(array));
    } else if (whole instanceof Record record) {
      for (RecordComponent component : record.getClass().getRecordComponents()) {
        parts.add(valueOf(component, record));
      }
    }
  }

  /** Null if the record's module doesn't let Tare read it. */
  static @Nullable Object valueOf(RecordComponent component, Record record) {
    try {
      Method accessor = component.getAccessor();
      return accessor.trySetAccessible() ? accessor.invoke(record) : null;
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("can't read " + component, e);
    }
  }
}
