package io.tare.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A file or folder of any file system. */
record PathTree(Path root) implements FileTree {
  @Override
  public long size(String path) throws IOException {
    return Files.size(resolve(path));
  }

  /** Not a channel, for which the JDK's zip file system copies the whole entry to the heap. */
  @Override
  public InputStream open(String path) throws IOException {
    return Files.newInputStream(resolve(path));
  }

  @Override
  public boolean isFolder() {
    return Files.isDirectory(root);
  }

  @Override
  public List<String> list(String folder) throws IOException {
    if (!Files.isDirectory(resolve(folder))) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(resolve(folder))) {
      return children.map(child -> String.valueOf(child.getFileName())).toList();
    }
  }

  private Path resolve(String path) {
    return path.isEmpty()
        ? root
        : root.resolve(path.replace("/", root.getFileSystem().getSeparator()));
  }
}
