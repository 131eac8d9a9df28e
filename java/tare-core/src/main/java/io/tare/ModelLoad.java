package io.tare;

import io.tare.internal.Answer;
import io.tare.internal.Events;
import io.tare.internal.FileNames;
import io.tare.internal.Limits;
import io.tare.internal.ModelSource;
import io.tare.internal.Native;
import io.tare.internal.NativeLibrary;
import io.tare.internal.Region;
import io.tare.internal.Wording;
import io.tare.internal.Words;
import io.tare.proto.ConfigProto;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Has the native library make a model, from its files or from one that is open. */
final class ModelLoad {
  private record AllowedPath(String path, boolean mayWrite) {}

  private final ModelSource source;
  private final List<AllowedPath> allowedPaths = new ArrayList<>();

  // What a SavedModelBundle.Loader sets.
  List<String> tags = List.of(SavedModelBundle.DEFAULT_TAG);
  @Nullable String name;
  long memoryLimit = Limits.NONE;
  long loadTimeoutMillis;
  boolean servingOnly;
  boolean keepAssets;
  @Nullable ConfigProto config;
  @Nullable Device device;

  ModelLoad(ModelSource source) {
    this.source = source;
  }

  void allow(Path path, boolean mayWrite) {
    allowedPaths.add(new AllowedPath(FileNames.of(path), mayWrite));
  }

  SavedModelBundle run() {
    long start = System.nanoTime();
    NativeLibrary.require();
    Words request = owner(name == null ? source.name() : name).add(memoryLimit);
    request.add(servingOnly ? 1 : 0).add(keepAssets ? 1 : 0).add(allowedPaths.size());
    for (AllowedPath allowed : allowedPaths) {
      request.add(allowed.path()).add(allowed.mayWrite() ? 1 : 0);
    }
    for (long word : Device.choose(device, config).words()) {
      request.add(word);
    }
    long timeoutMillis = config == null ? 0 : config.getOperationTimeoutInMs();
    return source.load(
        request.add(tags), loadTimeoutMillis, reply -> open(reply, timeoutMillis, start));
  }

  /** Copies what these signatures reach, or with no keys what the serving ones do. */
  static SavedModelBundle copyForServing(SavedModelBundle model, List<String> keys) {
    long start = System.nanoTime();
    Session session = model.session();
    // An owner's name is model 'NAME'.
    String name = session.claim().name().replaceAll("^model '|( for serving)?'$", "");
    Words request = owner(name + " for serving").add(session.defaultTimeoutMillis()).add(keys);
    byte[] reply =
        session.ask(
            open ->
                Native.modelForServing(open, model.description(), request.array(), request.size()));
    return open(reply, session.defaultTimeoutMillis(), start);
  }

  private static Words owner(String name) {
    return new Words().add(Region.currentHandle()).add(Wording.plain(name));
  }

  /** The reply is the session's handle, the description and the signatures. */
  private static SavedModelBundle open(byte[] reply, long timeoutMillis, long startNanos) {
    Session session = Session.adopt(Answer.firstNumber(reply), timeoutMillis);
    Answer answer = new Answer(reply);
    answer.number();
    Events.load(session.claim(), startNanos);
    return new SavedModelBundle(session, answer.bytes(), answer.list(Signature::read));
  }
}
