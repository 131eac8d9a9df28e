package io.tare.internal;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * A file or folder in a jar. The URL's own handler opens the jar, so this also reads one that a
 * launcher such as Spring Boot's has nested in another.
 */
final class JarTree implements FileTree {
  private final JarFile jar;

  /** Without a slash at its end. */
  private final String root;

  /** Opens the tree that has {@code url} at the path {@code within}. */
  JarTree(URL url, String within) throws IOException {
    JarURLConnection connection = connect(url);
    String entry = Objects.requireNonNullElse(connection.getEntryName(), "");
    root = entry.substring(0, entry.length() - within.length()).replaceFirst("/$", "");
    jar = openJar(connection);
  }

  @Override
  public long size(String path) throws IOException {
    return file(path).getSize();
  }

  @Override
  public InputStream open(String path) throws IOException {
    return jar.getInputStream(file(path));
  }

  @Override
  public boolean isFolder() {
    JarEntry entry = root.isEmpty() ? null : jar.getJarEntry(root);
    return entry == null ? !list("").isEmpty() : entry.isDirectory();
  }

  @Override
  public Collection<String> list(String folder) {
    String name = entryName(folder);
    String prefix = name.isEmpty() ? "" : name + "/";
    Set<String> names = new TreeSet<>();
    jar.stream()
        .map(JarEntry::getName)
        .filter(entry -> entry.startsWith(prefix))
        .forEach(entry -> names.add(entry.substring(prefix.length()).split("/", 2)[0]));
    return names;
  }

  @Override
  public void close() throws IOException {
    jar.close();
  }

  private static JarURLConnection connect(URL url) throws IOException {
    if (!(url.openConnection() instanceof JarURLConnection connection)) {
      throw new IOException("its handler doesn't give a JarURLConnection");
    }
    // A cached jar would be shared, and so could never be closed.
    connection.setUseCaches(false);
    return connection;
  }

  private static JarFile openJar(JarURLConnection connection) throws IOException {
    try {
      return connection.getJarFile();
    } catch (FileNotFoundException noEntry) {
      // A folder need not have an entry of its own.
      return connect(new URL(connection.getURL(), "/")).getJarFile();
    }
  }

  private JarEntry file(String path) throws NoSuchFileException {
    JarEntry entry = jar.getJarEntry(entryName(path));
    if (entry == null || entry.isDirectory()) {
      throw new NoSuchFileException(entryName(path));
    }
    return entry;
  }

  private String entryName(String path) {
    return root.isEmpty() || path.isEmpty() ? root + path : root + "/" + path;
  }
}
