package io.tare.internal;

import io.tare.exceptions.TFUnimplementedException;
import io.tare.exceptions.TensorFlowException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.FileSystems;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a model's files are. This only finds a way to read them: the native loader finds the model
 * among them, and says what is wrong with it.
 */
public final class ModelSource {
  /** How the native side reads it. */
  private enum Form {
    DISK(0),
    TREE(1),
    FILE(2),
    STREAM(3);

    final int code;

    Form(int code) {
      this.code = code;
    }
  }

  private interface Call<T> {
    T invoke(@Nullable Object supplier, long[] words, int count) throws IOException;
  }

  private static final String MODEL_FILE = "saved_model.pb";

  /** One letter would be a drive. */
  private static final Pattern URI_TEXT =
      Pattern.compile("(classpath|file|jar|[A-Za-z][A-Za-z0-9+.-]+(?=://)):(.+)");

  private static final Pattern LAST_NAME = Pattern.compile("([^/:]+?)(/[0-9]+)?[/!]*$");

  private final String location;
  private final @Nullable Callable<FileTree> tree;
  private final @Nullable InputStream stream;
  private final @Nullable Path path;

  private ModelSource(
      String location, @Nullable Callable<FileTree> tree, @Nullable InputStream stream) {
    this(location, tree, stream, null);
  }

  private ModelSource(
      String location,
      @Nullable Callable<FileTree> tree,
      @Nullable InputStream stream,
      @Nullable Path path) {
    this.path = path;
    this.location = location;
    this.tree = tree;
    this.stream = stream;
  }

  /** A path, a URI, or {@code classpath:} and a resource's name. */
  public static ModelSource of(String location) {
    Matcher uri = URI_TEXT.matcher(location);
    if (!uri.matches()) {
      return new ModelSource(FileNames.checked(location), null, null);
    }
    try {
      return of(new URI(location));
    } catch (URISyntaxException unquoted) {
      try {
        return of(new URI(uri.group(1), uri.group(2), null));
      } catch (URISyntaxException e) {
        throw new IllegalArgumentException(
            withoutPassword(location) + " is not a URI: " + e.getReason());
      }
    }
  }

  public static ModelSource of(Path path) {
    if (path.getFileSystem().equals(FileSystems.getDefault())) {
      return new ModelSource(FileNames.of(path), null, null);
    }
    return new ModelSource(withoutPassword(path.toUri()), () -> new PathTree(path), null, path);
  }

  public static ModelSource of(URI uri) {
    String scheme = uri.getScheme();
    if (scheme == null) {
      return new ModelSource(uri.getPath(), null, null);
    } else if (scheme.equals("classpath")) {
      return onClassPath(uri.getSchemeSpecificPart().replaceAll("^/+|/+$", ""));
    } else if (scheme.equals("file") && uri.isOpaque()) {
      return new ModelSource(uri.getSchemeSpecificPart(), null, null);
    }
    try {
      return of(Path.of(uri));
    } catch (FileSystemNotFoundException | IllegalArgumentException e) {
      if (scheme.equals("jar")) {
        return of(toUrl(uri));
      }
      throw e instanceof FileSystemNotFoundException ? noFileSystem(uri) : e;
    }
  }

  public static ModelSource of(URL url) {
    return of(url, "");
  }

  public static ModelSource ofZip(InputStream zip) {
    return new ModelSource("the stream", null, Objects.requireNonNull(zip));
  }

  public static ModelSource ofZip(byte[] zip) {
    int size = zip.length;
    FileTree file =
        new FileTree() {
          @Override
          public long size(String path) {
            return size;
          }

          @Override
          public InputStream open(String path) {
            return new ByteArrayInputStream(zip);
          }
        };
    return new ModelSource("the byte array", () -> file, null);
  }

  /** The last part of the location, with the one before it if that is only a version's number. */
  public String name() {
    String whole = (isOnDisk() ? absolute(location) : location).replace('\\', '/');
    Matcher name = LAST_NAME.matcher(whole);
    return name.find() ? name.group(1) + Objects.requireNonNullElse(name.group(2), "") : whole;
  }

  /** The same for every path to one place on a disk. */
  public String identity() {
    try {
      return isOnDisk() ? FileNames.of(FileNames.toPath(location).toRealPath()) : location;
    } catch (IOException | InvalidPathException e) {
      // The files of a model that is loaded may have been deleted.
      return absolute(location);
    }
  }

  /** Where it is, if that is on a file system that Java can list. */
  public @Nullable Path path() {
    try {
      return isOnDisk() ? FileNames.toPath(location) : path;
    } catch (InvalidPathException e) {
      return null;
    }
  }

  private boolean isOnDisk() {
    return tree == null && stream == null;
  }

  /**
   * Loads it with the options that the request has so far. The reply goes straight to its owner.
   */
  public <T> T load(Words request, long timeoutMillis, Function<byte[], T> adopt) {
    return exchange(
        (supplier, words, count) ->
            adopt.apply(Native.modelLoad(supplier, words, count, timeoutMillis)),
        request);
  }

  /** With no tags, describes the graph that is likeliest to be wanted. */
  public Answer inspect(List<String> tags) {
    return new Answer(exchange(Native::modelInfo, new Words().add(tags)));
  }

  /** A file of the model's folder, or no bytes if there is none. */
  public byte[] file(String path, long mostBytes) {
    return exchange(Native::modelFile, new Words().add(path).add(mostBytes));
  }

  private <T> T exchange(Call<T> call, Words request) {
    NativeLibrary.require();
    try {
      if (tree == null) {
        return exchange(call, request, stream == null ? Form.DISK : Form.STREAM, stream);
      }
      try (TreeReader reader = new TreeReader()) {
        Form form = reader.start(tree) ? Form.TREE : Form.FILE;
        try {
          return exchange(call, request, form, reader);
        } catch (TensorFlowException e) {
          throw reader.failure() == null ? e : (TensorFlowException) e.initCause(reader.failure());
        }
      }
    } catch (IOException e) {
      throw new TensorFlowException("can't read " + location + ": " + e, e);
    }
  }

  private <T> T exchange(Call<T> call, Words request, Form form, @Nullable Object supplier)
      throws IOException {
    request.add(form.code).add(location);
    return call.invoke(supplier, request.array(), request.size());
  }

  /** The source that has {@code url} at the path {@code within}. */
  private static ModelSource of(URL url, String within) {
    String text = url.toString();
    String root = text.substring(0, text.length() - within.length());
    if (url.getProtocol().equals("jar")) {
      return new ModelSource(withoutPassword(root), () -> new JarTree(url, within), null);
    }
    return of(root);
  }

  /** A jar need not have entries for its folders, so the model's own file is looked for first. */
  private static ModelSource onClassPath(String name) {
    List<ClassLoader> loaders =
        Stream.of(
                Thread.currentThread().getContextClassLoader(), ModelSource.class.getClassLoader())
            .filter(Objects::nonNull)
            .toList();
    for (String within : List.of(MODEL_FILE, MODEL_FILE + "txt", "")) {
      for (ClassLoader loader : loaders) {
        URL url = loader.getResource(within.isEmpty() ? name : name + "/" + within);
        if (url != null) {
          return of(url, within);
        }
      }
    }
    throw new TensorFlowException(
        "the class path has neither %s/%s nor %s. Check that the build packs it as a resource"
            .formatted(name, MODEL_FILE, name));
  }

  private static RuntimeException noFileSystem(URI uri) {
    boolean isInstalled =
        FileSystemProvider.installedProviders().stream()
            .anyMatch(provider -> provider.getScheme().equalsIgnoreCase(uri.getScheme()));
    String where = "can't read " + withoutPassword(uri) + ": ";
    if (isInstalled) {
      return new TensorFlowException(
          where
              + "no file system of the scheme '%s' is open for it.".formatted(uri.getScheme())
              + " Call FileSystems.newFileSystem first");
    }
    return new TFUnimplementedException(
        where
            + "no java.nio.file provider is installed for the scheme '%s'."
                .formatted(uri.getScheme())
            + " Put one on the class path, give a Path of its file system, or copy the model to a"
            + " disk");
  }

  private static URL toUrl(URI uri) {
    try {
      return uri.toURL();
    } catch (MalformedURLException e) {
      throw new IllegalArgumentException(withoutPassword(uri) + " is not a jar's URL", e);
    }
  }

  private static String absolute(String path) {
    try {
      return Path.of(path).toAbsolutePath().normalize().toString();
    } catch (InvalidPathException e) {
      // The native side takes names that the JVM's locale can't encode, and reports bad ones.
      return path;
    }
  }

  /** Locations go into messages, and so into logs. */
  public static String withoutPassword(Object uri) {
    return uri.toString().replaceFirst("(//[^/:@]*):[^/@]*@", "$1@");
  }
}
