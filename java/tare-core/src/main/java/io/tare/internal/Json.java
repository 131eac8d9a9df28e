package io.tare.internal;

import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes Tare's own records as JSON, with a member for each component. */
public final class Json {
  private Json() {}

  public static String of(@Nullable Object value) {
    if (value == null || value instanceof Number) {
      return String.valueOf(value);
    } else if (value instanceof Optional<?> optional) {
      return of(optional.orElse(null));
    } else if (value instanceof OptionalLong optional) {
      return optional.isPresent() ? of(optional.getAsLong()) : "null";
    } else if (value instanceof List<?> list) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      list.forEach(item -> items.add(of(item)));
      return items.toString();
    } else if (value instanceof Map<?, ?> map) {
      StringJoiner members = new StringJoiner(",", "{", "}");
      map.forEach((key, member) -> members.add(of(key) + ":" + of(member)));
      return members.toString();
    } else if (value instanceof Record record) {
      Map<String, @Nullable Object> members = new LinkedHashMap<>();
      for (RecordComponent component : record.getClass().getRecordComponents()) {
        members.put(component.getName(), Holdings.valueOf(component, record));
      }
      return of(members);
    }
    return quote(value.toString());
  }

  /** The result is printable ASCII, and safe inside a page's script element too. */
  private static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean isSafe = c >= ' ' && c <= '~' && "\"\\<>&".indexOf(c) < 0;
      quoted.append(isSafe ? String.valueOf(c) : "\\u%04x".formatted((int) c));
    }
    return quoted.append('"').toString();
  }
}
