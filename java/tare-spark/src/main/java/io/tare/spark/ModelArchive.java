package io.tare.spark;

import io.tare.exceptions.TensorFlowException;
import io.tare.internal.ModelSource;
import io.tare.internal.Wording;
import io.tare.model.ModelInfo;
import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/**
 * The driver's copy of a model: one zip in its temporary folder, which is deleted when this becomes
 * unreachable. The schema is checked against the same bytes that are shipped and saved, whatever
 * happens to the original.
 */
final class ModelArchive {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final List<String> GRAPH_FILES = List.of("saved_model.pb", "saved_model.pbtxt");

  /** Logs and checkpoints often lie beside a model, and are left there. */
  private static final Set<String> FOLDERS = Set.of("variables", "assets", "assets.extra");

  /** Hadoop follows links, so a loop of them would be copied until the disk is full. */
  private static final int DEEPEST = 16;

  /** A fixed time, so that the same files give the same digest. */
  private static final LocalDateTime ENTRY_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

  final String location;
  final String name;
  final String sha256;
  private final java.nio.file.Path file;

  // Guarded by this.
  private final Map<List<String>, ModelInfo> descriptions = new HashMap<>();
  private @Nullable Shipment shipment;

  private ModelArchive(String location, String name, String sha256, java.nio.file.Path file) {
    this.location = location;
    this.name = name;
    this.sha256 = sha256;
    this.file = file;
    CLEANER.register(this, file.toFile()::delete);
  }

  /** Copies a SavedModel's folder, the highest of a folder's numbered versions, or a zip. */
  static ModelArchive read(String location, @Nullable String name, Configuration hadoop) {
    try {
      java.nio.file.Path file = Files.createTempFile("tare-model-", ".zip");
      try {
        Path source = new Path(location);
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        try (OutputStream out =
            new BufferedOutputStream(new DigestOutputStream(Files.newOutputStream(file), digest))) {
          copy(source.getFileSystem(hadoop), source, out);
        }
        file.toFile().deleteOnExit();
        String sha256 = HexFormat.of().formatHex(digest.digest());
        return new ModelArchive(location, name == null ? nameOf(source) : name, sha256, file);
      } catch (Throwable e) {
        Files.deleteIfExists(file);
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "can't read the model at %s: %s"
              .formatted(
                  ModelSource.withoutPassword(location),
                  ModelSource.withoutPassword(String.valueOf(e.getMessage()))),
          e);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  private static String nameOf(Path source) {
    return source.getName().isBlank() ? "model" : source.getName();
  }

  private static void copy(FileSystem files, Path source, OutputStream out) throws IOException {
    if (!files.exists(source)) {
      String where = ModelSource.withoutPassword(files.makeQualified(source));
      boolean isElsewhere = source.toUri().getScheme() == null && !where.startsWith("file:");
      throw new FileNotFoundException(
          where + " does not exist" + (isElsewhere ? ". For the driver's disk, write file:" : ""));
    } else if (!files.getFileStatus(source).isDirectory()) {
      transfer(files, files.getFileStatus(source), out);
      return;
    }
    Path folder = modelFolder(files, source);
    try (ZipOutputStream zip = new ZipOutputStream(out)) {
      // Weights hardly shrink, and Spark compresses what it ships.
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (FileStatus entry : list(files, folder)) {
        String name = entry.getPath().getName();
        if (FOLDERS.contains(name) || GRAPH_FILES.contains(name)) {
          pack(files, folder, entry, name, zip);
        }
      }
    }
  }

  private static Path modelFolder(FileSystem files, Path source) throws IOException {
    if (isModel(files, source)) {
      return source;
    }
    List<Path> versions =
        list(files, source).stream()
            .filter(
                entry -> entry.isDirectory() && entry.getPath().getName().matches("[0-9]{1,18}"))
            .map(FileStatus::getPath)
            .sorted(Comparator.comparingLong(version -> -Long.parseLong(version.getName())))
            .toList();
    for (Path version : versions) {
      if (isModel(files, version)) {
        return version;
      }
    }
    throw new FileNotFoundException("it has no saved_model.pb, and no numbered folder with one");
  }

  private static boolean isModel(FileSystem files, Path folder) throws IOException {
    for (String graph : GRAPH_FILES) {
      if (files.exists(new Path(folder, graph))) {
        return true;
      }
    }
    return false;
  }

  private static void pack(
      FileSystem files, Path model, FileStatus status, String name, ZipOutputStream zip)
      throws IOException {
    boolean isAsset = name.startsWith("assets/") || name.startsWith("assets.extra/");
    if (isAsset && files instanceof LocalFileSystem disk) {
      requireInside(disk.pathToFile(model).toPath().toRealPath(), name);
    }
    if (status.isDirectory()) {
      if (name.split("/", -1).length > DEEPEST) {
        throw new IOException(
            "%s is over %d folders deep. Does a link lead back up?"
                .formatted(Wording.plain(name), DEEPEST));
      }
      for (FileStatus entry : list(files, status.getPath())) {
        pack(files, model, entry, name + "/" + entry.getPath().getName(), zip);
      }
      return;
    }
    ZipEntry entry = new ZipEntry(name);
    entry.setTimeLocal(ENTRY_TIME);
    zip.putNextEntry(entry);
    transfer(files, status, zip);
  }

  /**
   * The loader's rule for an asset that is a link, which the loader can't apply to a zip. In a
   * cache every file is a link, so the folder that the graph's link leads to counts as the model's.
   */
  private static void requireInside(java.nio.file.Path model, String asset) throws IOException {
    java.nio.file.Path real = model.resolve(asset).toRealPath();
    java.nio.file.Path graph =
        GRAPH_FILES.stream().map(model::resolve).filter(Files::exists).findFirst().orElseThrow();
    java.nio.file.Path store = graph.toRealPath().resolveSibling("");
    if (!real.startsWith(model) && (!real.startsWith(store) || model.startsWith(store))) {
      throw new IOException(
          Wording.plain(
              "%s leads out of the model, to %s. Put a copy in its place".formatted(asset, real)));
    }
  }

  /** Hadoop takes a pipe or a device for an empty file, and reading one might never end. */
  private static void transfer(FileSystem files, FileStatus file, OutputStream out)
      throws IOException {
    if (file.getLen() != 0) {
      try (InputStream in = files.open(file.getPath())) {
        in.transferTo(out);
      }
    }
  }

  private static List<FileStatus> list(FileSystem files, Path folder) throws IOException {
    return Arrays.stream(files.listStatus(folder))
        .sorted(Comparator.comparing(entry -> entry.getPath().getName()))
        .toList();
  }

  /** Reads no weight. */
  synchronized ModelInfo describe(String[] tags) {
    try {
      return descriptions.computeIfAbsent(List.of(tags), absent -> ModelInfo.read(file, tags));
    } catch (TensorFlowException | IllegalArgumentException e) {
      String shown = ModelSource.withoutPassword(location);
      throw new IllegalArgumentException(
          "can't use the model at %s: %s"
              .formatted(shown, String.valueOf(e.getMessage()).replace(file.toString(), shown)),
          e);
    }
  }

  /** Broadcasts the zip, unless this context has these bytes already. */
  synchronized Shipment ship(SparkContext context) {
    shipment = Shipment.of(context, sha256, file);
    return shipment;
  }

  void writeTo(OutputStream out) throws IOException {
    try {
      Files.copy(file, out);
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
