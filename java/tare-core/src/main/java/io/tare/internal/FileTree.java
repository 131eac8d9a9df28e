package io.tare.internal;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.List;

/**
 * Files that only Java can reach. A path is relative to the root, with {@code /} between its parts.
 * The root is the empty path, and may itself be a file.
 */
interface FileTree extends Closeable {
  /** Throws {@link java.nio.file.NoSuchFileException} if there is no such file. */
  long size(String path) throws IOException;

  InputStream open(String path) throws IOException;

  default boolean isFolder() throws IOException {
    return false;
  }

  /** The names directly in a folder, or none if there is no such folder. */
  default Collection<String> list(String folder) throws IOException {
    return List.of();
  }

  @Override
  default void close() throws IOException {}
}
