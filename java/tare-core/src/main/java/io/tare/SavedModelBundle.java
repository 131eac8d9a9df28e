package io.tare;

import io.tare.exceptions.TensorFlowException;
import io.tare.internal.FileNames;
import io.tare.internal.Limits;
import io.tare.internal.ModelSource;
import io.tare.internal.Native;
import io.tare.model.ModelMemory;
import io.tare.proto.ConfigProto;
import io.tare.proto.MetaGraphDef;
import io.tare.proto.RunOptions;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A loaded SavedModel: its graph, a session that holds its variables and tables, and its
 * signatures. Any number of threads may call it at once.
 *
 * <pre>{@code
 * try (SavedModelBundle model = SavedModelBundle.load("models/ner");
 *     Result result = model.function("serving_default").call(Map.of("ids", ids))) {
 *   TFloat32 logits = (TFloat32) result.get("logits").orElseThrow();
 * }
 * }</pre>
 *
 * <p>A model that is never closed is freed, with a warning, once it and its session, graph and
 * functions are all unreachable.
 */
public class SavedModelBundle implements AutoCloseable {
  /** The tag of the graph that is loaded, unless others are asked for. */
  public static final String DEFAULT_TAG = "serve";

  /** The options of a load. */
  public static final class Loader {
    private final ModelLoad load;

    private Loader(ModelSource source) {
      load = new ModelLoad(source);
    }

    /** Asks for the graph that has exactly these tags. */
    public Loader withTags(String... tags) {
      load.tags = checkTags(tags);
      return this;
    }

    /** Configures the session, as {@link Session#Session(Graph, boolean, ConfigProto)} does. */
    public Loader withConfigProto(@Nullable ConfigProto configProto) {
      load.config = configProto;
      return this;
    }

    /**
     * Chooses where the model runs, whatever a {@code ConfigProto} says. If that is a GPU which
     * can't be used, the load throws, and says why.
     */
    public Loader withDevice(Device device) {
      load.device = Objects.requireNonNull(device, "device");
      return this;
    }

    /** Like {@link #withDevice(Device)}, by name: {@code cpu}, {@code cuda} or {@code cuda:1}. */
    public Loader withDevice(String name) {
      return withDevice(Device.of(name));
    }

    /** Bounds restoring, initializing and planning the model, together, by its timeout. */
    public Loader withRunOptions(@Nullable RunOptions options) {
      load.loadTimeoutMillis = options == null ? 0 : options.getTimeoutInMs();
      return this;
    }

    /** Names the model in memory reports and errors. By default it is named after its folder. */
    public Loader withName(String name) {
      if (name.isBlank()) {
        throw new IllegalArgumentException("a model's name must not be blank");
      }
      load.name = name;
      return this;
    }

    /**
     * Limits all that the model holds: its weights, tables and plans, its calls in progress, and
     * what the load needs in passing. A load or a call that needs more throws {@link
     * io.tare.exceptions.TFResourceExhaustedException}. {@link Session#setMemoryLimit} changes it.
     */
    public Loader withMemoryLimit(long bytes) {
      load.memoryLimit = Limits.check(bytes);
      return this;
    }

    /**
     * Drops the variables that no serving signature reaches, such as an optimizer's, so a training
     * signature can't be called. Otherwise they stay on disk until a call needs them, or are held
     * in memory if the source is compressed or not on a disk.
     */
    public Loader servingOnly() {
      load.servingOnly = true;
      return this;
    }

    /**
     * Holds the model's assets in memory, so that it can be {@linkplain SavedModelBundle#exporter
     * exported} although it came from a zip, or its files are gone by then.
     */
    public Loader keepAssets() {
      load.keepAssets = true;
      return this;
    }

    /** Like {@link Session#allowReading}, and in time for the model's initializers. */
    public Loader allowReading(Path path) {
      load.allow(path, false);
      return this;
    }

    /** Like {@link Session#allowWriting}, and in time for the model's initializers. */
    public Loader allowWriting(Path path) {
      load.allow(path, true);
      return this;
    }

    /**
     * Loads the model, and plans its serving signatures. Its files may be deleted afterwards. If
     * this throws, no memory is held and no file is open.
     *
     * @throws TensorFlowException if the files are missing or damaged, have no graph with the tags,
     *     or need ops that Tare lacks or more memory than the limit allows
     * @throws IllegalArgumentException if they are in some other format
     */
    public SavedModelBundle load() {
      return load.run();
    }
  }

  /** The contents of an export: one session, and the signatures to call it by. */
  public static final class Exporter {
    private final ModelExport export;

    private Exporter(String exportDir) {
      export = new ModelExport(exportDir);
    }

    /** Sets the tags that the graph is loaded by, in place of {@code serve}. */
    public Exporter withTags(String... tags) {
      export.tags = checkTags(tags);
      return this;
    }

    /**
     * Sets the session whose graph and state are exported.
     *
     * @throws IllegalStateException if another has been set
     */
    public Exporter withSession(Session session) {
      export.setSession(session);
      return this;
    }

    /**
     * Adds a function's signature, and sets the session to the function's.
     *
     * @throws IllegalArgumentException if a signature with its key has been added
     * @throws UnsupportedOperationException if another session has been set
     */
    public Exporter withFunction(SessionFunction function) {
      export.add(function);
      return this;
    }

    /** Like {@link #withFunction}, for each. */
    public Exporter withFunctions(SessionFunction... functions) {
      Arrays.stream(functions).forEach(this::withFunction);
      return this;
    }

    /**
     * Adds a signature of the session that has been set.
     *
     * @throws IllegalStateException if none has
     */
    public Exporter withSignature(Signature signature) {
      export.add(signature);
      return this;
    }

    /** Like {@link #withSignature}, for each. */
    public Exporter withSignatures(Signature... signatures) {
      Arrays.stream(signatures).forEach(this::withSignature);
      return this;
    }

    /**
     * Writes the graph, its variables, tables and assets, and the signatures, in place of a model
     * that is in the folder. The folder never holds half a model.
     *
     * @throws IllegalStateException if no signature has been added
     * @throws IOException if the model can't be written; the folder is then as it was
     */
    public void export() throws IOException {
      export.write();
    }
  }

  private final Session session;

  /** The binary {@code MetaGraphDef}, without its graph. */
  private final byte[] description;

  private final List<Signature> signatures;
  private final Map<String, SessionFunction> functions = new LinkedHashMap<>();
  private volatile @Nullable MetaGraphDef metaGraphDef;

  SavedModelBundle(Session session, byte[] description, List<Signature> signatures) {
    this.session = session;
    this.description = description;
    this.signatures = signatures;
    for (Signature signature : signatures) {
      functions.put(signature.key(), new SessionFunction(signature, session));
    }
    session.bundle = this;
  }

  /**
   * Loads the graph tagged {@code serve}. {@link #loader(String)} says what the location can be.
   */
  public static SavedModelBundle load(String exportDir) {
    return loader(exportDir).load();
  }

  /** Loads the graph that has exactly these tags. */
  public static SavedModelBundle load(String exportDir, String... tags) {
    return loader(exportDir).withTags(tags).load();
  }

  /** Loads the graph tagged {@code serve}, from any file system. */
  public static SavedModelBundle load(Path path) {
    return loader(path).load();
  }

  /** Loads the graph tagged {@code serve}, from what {@link #loader(URI)} takes. */
  public static SavedModelBundle load(URI uri) {
    return loader(uri).load();
  }

  /**
   * Starts a load from a SavedModel's folder, a folder of numbered versions of which the highest is
   * taken, or a zip of either. No source needs a writable disk.
   *
   * @param exportDir a path, or the text of a URI that {@link #loader(URI)} takes
   */
  public static Loader loader(String exportDir) {
    return new Loader(ModelSource.of(exportDir));
  }

  /** Like {@link #loader(String)}, on any file system. That may be closed after the load. */
  public static Loader loader(Path path) {
    return new Loader(ModelSource.of(path));
  }

  /**
   * Like {@link #loader(String)}, for a URI: {@code classpath:models/ner}, a {@code jar:} URL, or
   * one that an installed {@link java.nio.file.spi.FileSystemProvider} resolves.
   *
   * @throws UnsupportedOperationException if no provider is installed for its scheme
   */
  public static Loader loader(URI uri) {
    return new Loader(ModelSource.of(uri));
  }

  /** Like {@link #loader(String)}, for a folder or zip that a class loader has found. */
  public static Loader loader(URL resource) {
    return new Loader(ModelSource.of(resource));
  }

  /**
   * Starts a load from a zip. The load reads the stream to its end and leaves it open. Until the
   * load ends, the whole zip is held in native memory, and counts against the limit.
   */
  public static Loader loader(InputStream zip) {
    return new Loader(ModelSource.ofZip(zip));
  }

  /** Starts a load from a zip's bytes, which are not copied and not kept by the model. */
  public static Loader loader(byte[] zip) {
    return new Loader(ModelSource.ofZip(zip));
  }

  /** Starts an export of a session, built or loaded, as a SavedModel in a folder. */
  public static Exporter exporter(String exportDir) {
    return new Exporter(exportDir);
  }

  private static List<String> checkTags(String[] tags) {
    if (tags == null || Arrays.stream(tags).anyMatch(tag -> tag == null || tag.isEmpty())) {
      throw new IllegalArgumentException(
          "tags must not be null or empty, but are " + Arrays.toString(tags));
    }
    return List.of(tags);
  }

  byte[] description() {
    return description;
  }

  /** Returns the model's graph, which is closed with it. Nodes can be added. */
  public Graph graph() {
    return session.graph();
  }

  /** Returns the session that holds the model's variables and tables, which is closed with it. */
  public Session session() {
    return session;
  }

  /** Returns the signatures, sorted by key. */
  public List<Signature> signatures() {
    return new ArrayList<>(signatures);
  }

  /**
   * Returns the function of one signature.
   *
   * @throws IllegalArgumentException if there is none with that key; the message lists the keys
   */
  public SessionFunction function(String signatureKey) {
    SessionFunction function = functions.get(signatureKey);
    if (function == null) {
      throw new IllegalArgumentException(
          "the model has no signature '%s'; it has %s".formatted(signatureKey, functions.keySet()));
    }
    return function;
  }

  /** Returns a function for each signature, sorted by key. */
  public List<SessionFunction> functions() {
    return new ArrayList<>(functions.values());
  }

  /** Calls the model's only signature, or else {@code serving_default}. */
  public Result call(Map<String, Tensor> arguments) {
    String key = signatures.size() == 1 ? signatures.get(0).key() : Signature.DEFAULT_KEY;
    return function(key).call(arguments);
  }

  /**
   * Returns the model's description as a protocol buffer. The first call builds it, and copies the
   * graph with its constants to the heap; {@link #signatures} costs nothing. If the model has been
   * closed by then, the description has no graph.
   */
  public MetaGraphDef metaGraphDef() {
    MetaGraphDef definition = metaGraphDef;
    if (definition == null) {
      try {
        MetaGraphDef.Builder builder = MetaGraphDef.newBuilder().mergeFrom(description);
        if (!session.isClosed()) {
          builder.getGraphDefBuilder().mergeFrom(session.<byte[]>ask(Native::graphExport));
        }
        definition = builder.build();
      } catch (IOException e) {
        throw new TensorFlowException("the model's MetaGraphDef is damaged", e);
      }
      metaGraphDef = definition;
    }
    return definition;
  }

  /**
   * Returns the native memory that the model holds now.
   *
   * @throws IllegalStateException if it has been closed
   */
  public ModelMemory memory() {
    long[] bytes = session.ask(Native::modelMemory);
    return new ModelMemory(
        bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5], bytes[6], bytes[7]);
  }

  /**
   * Returns another bundle on this same copy of the model, variables included. Each is closed on
   * its own, and the model is freed with the last.
   *
   * @throws IllegalStateException if this one has been closed
   */
  public SavedModelBundle share() {
    return new SavedModelBundle(session.share(), description, signatures);
  }

  /**
   * Returns a model of its own with only what the serving signatures reach: no optimizer slots, and
   * no training graph or plans. A serving signature is {@code serving_default}, or one that writes
   * no variable.
   *
   * <p>The copy has the present values of those variables and tables, and this model's memory limit
   * and timeout. Later training doesn't change it, and it outlives this model. Each variable is
   * copied whole, but a training step on another thread may fall between two of them.
   *
   * @throws io.tare.exceptions.TFFailedPreconditionException if there is no serving signature; the
   *     message lists the signatures that there are
   * @throws IllegalStateException if this model has been closed
   */
  public SavedModelBundle forServing() {
    return forServing(new String[0]);
  }

  /**
   * Like {@link #forServing()}, with the signatures that have these keys, if any are given.
   *
   * @throws IllegalArgumentException if the model lacks one; the message lists the keys
   */
  public SavedModelBundle forServing(String... signatureKeys) {
    List<String> keys =
        Arrays.stream(signatureKeys).map(key -> function(key).signature().key()).toList();
    return ModelLoad.copyForServing(this, keys);
  }

  /**
   * Writes this model with all its signatures and its present state, under the tags that it was
   * loaded by. {@link Exporter#export} says the rest.
   */
  public void export(Path folder) throws IOException {
    ModelExport.writeWhole(this, FileNames.of(folder));
  }

  /** Returns whether this bundle, or its session, has been closed. */
  public boolean isClosed() {
    return session.isClosed();
  }

  /**
   * Frees the model's variables, tables, plans and graph, and gives their pages back to the
   * operating system. It doesn't wait: calls in progress finish, and the memory is freed after the
   * last of them. Results stay valid. Closing twice is harmless, and so is closing the session or
   * the graph first.
   */
  @Override
  public void close() {
    graph().close();
    session.close();
  }
}
