package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Answers the native loader's questions about a {@link FileTree}, for one load.
 *
 * <p>The tree is used only on a thread that nothing can interrupt. An interrupt closes the channel
 * that is being read, and in a zip file system that one channel serves every later reader too.
 */
final class TreeReader implements AutoCloseable {
  private static final int BLOCK = 256 << 10;

  private static final class Block {
    final byte[] bytes = new byte[BLOCK];
    @Nullable String path;
    long start;
    int length;

    boolean holds(String file, long offset) {
      return file.equals(path) && offset >= start && offset - start < length;
    }
  }

  private final ExecutorService thread = Executors.newSingleThreadExecutor(TreeReader::newThread);
  private @Nullable FileTree tree;
  private @Nullable Throwable failure;

  // A zip is opened by going back and forth between its list of files and their headers.
  private Block latest = new Block();
  private Block previous = new Block();

  private InputStream stream = InputStream.nullInputStream();
  private @Nullable String streamPath;
  private long streamPosition;

  /** Opens the tree, and returns whether its root is a folder. */
  boolean start(Callable<FileTree> opener) throws IOException {
    return perform(
        () -> {
          tree = opener.call();
          return tree.isFolder();
        });
  }

  /** The last thing that went wrong, other than a missing file. */
  @Nullable Throwable failure() {
    return failure;
  }

  /** Called from native code. The names are joined with slashes. */
  byte[] list(byte[] folder) throws IOException {
    return String.join("/", perform(() -> tree().list(new String(folder, UTF_8)))).getBytes(UTF_8);
  }

  /** Called from native code. */
  long size(byte[] path) throws IOException {
    return perform(() -> tree().size(new String(path, UTF_8)));
  }

  /** Called from native code, which owns the memory behind {@code into} again once this returns. */
  void read(byte[] path, long offset, ByteBuffer into) throws IOException {
    String file = new String(path, UTF_8);
    while (into.hasRemaining()) {
      long next = offset + into.position();
      if (!latest.holds(file, next)) {
        Block block = previous;
        previous = latest;
        latest = block.holds(file, next) ? block : perform(() -> fill(block, file, next));
      }
      int from = (int) (next - latest.start);
      into.put(latest.bytes, from, Math.min(latest.length - from, into.remaining()));
    }
  }

  @Override
  public void close() {
    try {
      perform(
          () -> {
            try (FileTree closing = tree) {
              stream.close();
              return true;
            }
          });
    } catch (IOException e) {
      // Nothing was written, and the load has all its bytes or has already failed.
    } finally {
      thread.shutdown();
    }
  }

  private Block fill(Block block, String file, long offset) throws IOException {
    long start = offset - offset % BLOCK;
    boolean canGoOn = file.equals(streamPath) && streamPosition <= start;
    block.path = null;
    streamPath = null;
    if (!canGoOn) {
      stream.close();
      stream = tree().open(file);
      streamPosition = 0;
    }
    stream.skipNBytes(start - streamPosition);
    block.length = stream.readNBytes(block.bytes, 0, BLOCK);
    block.start = start;
    block.path = file;
    streamPath = file;
    streamPosition = start + block.length;
    if (!block.holds(file, offset)) {
      throw new EOFException("it has only " + streamPosition + " bytes");
    }
    return block;
  }

  /** Waits through any interrupt, which stays set. */
  private <T> T perform(Callable<T> work) throws IOException {
    try {
      return CompletableFuture.supplyAsync(() -> unchecked(work), thread).join();
    } catch (CompletionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      if (!(cause instanceof NoSuchFileException)) {
        failure = cause;
      }
      throw cause instanceof IOException thrown ? thrown : new IOException(cause);
    }
  }

  private static <T> T unchecked(Callable<T> work) {
    try {
      return work.call();
    } catch (Exception e) {
      throw new CompletionException(e);
    }
  }

  private FileTree tree() {
    return Objects.requireNonNull(tree);
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "tare-model-reader");
    thread.setDaemon(true);
    return thread;
  }
}
