package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** A request to the native library, as a growing list of longs that crosses in one copy. */
public final class Words {
  private long[] words;
  private int size;

  public Words() {
    this(6);
  }

  public Words(int capacity) {
    words = new long[capacity];
  }

  public Words add(long word) {
    reserve(1);
    words[size++] = word;
    return this;
  }

  /** Adds a count, and then that many words. */
  public Words add(Words list) {
    return add(list.size).append(list);
  }

  public Words add(String text) {
    return add(text.getBytes(UTF_8));
  }

  /** Adds a count, and then that many texts. */
  public Words add(List<String> texts) {
    add(texts.size());
    for (String text : texts) {
      add(text);
    }
    return this;
  }

  /** Adds a length, and then the bytes, eight to a word with the first in the lowest bits. */
  Words add(byte[] bytes) {
    add(bytes.length);
    int count = (int) ((bytes.length + 7L) / 8);
    reserve(count);
    for (int i = 0; i < bytes.length; i++) {
      words[size + i / 8] |= (bytes[i] & 0xFFL) << (8 * (i % 8));
    }
    size += count;
    return this;
  }

  Words append(Words more) {
    reserve(more.size);
    System.arraycopy(more.words, 0, words, size, more.size);
    size += more.size;
    return this;
  }

  /** The words, followed by spare room. */
  public long[] array() {
    return words;
  }

  public int size() {
    return size;
  }

  private void reserve(int more) {
    if (more > words.length - size) {
      words = Arrays.copyOf(words, Math.max(Math.addExact(size, more), 2 * size));
    }
  }
}
