package io.tare.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Applies a signature of a SavedModel to columns, in batches, and adds its outputs as columns.
 *
 * <pre>{@code
 * Dataset<Row> scored =
 *     new TareTransformer()
 *         .setModel("hdfs:/models/sentiment")
 *         .setInputCol("text", "review")
 *         .setOutputCol("probabilities", "sentiment")
 *         .transform(reviews);
 * }</pre>
 *
 * <p>Each executor loads the model once, for all its tasks, and frees it when it has been idle. A
 * saved transformer has the model inside it. Column names are taken literally, with their case,
 * dots and spaces.
 */
public final class TareTransformer extends Transformer implements MLWritable {
  private static final long serialVersionUID = 1L;

  private final String uid;
  private final Param<String> model;
  private final StringArrayParam tags;
  private final Param<String> signature;
  private final StringArrayParam inputKeys;
  private final StringArrayParam inputCols;
  private final StringArrayParam outputKeys;
  private final StringArrayParam outputCols;
  private final StringArrayParam vectorCols;
  private final StringArrayParam binaryCols;
  private final IntParam batchSize;
  private final BooleanParam batched;
  private final Param<String> handleInvalid;
  private final Param<String> errorCol;
  private final IntParam idleSeconds;

  private transient volatile @Nullable ModelArchive archive;

  /** Makes a transformer that still needs {@link #setModel}. */
  public TareTransformer() {
    this("tare_" + UUID.randomUUID().toString().substring(24));
  }

  /** Like {@link #TareTransformer()}, with the identifier that Spark knows it by. */
  public TareTransformer(String uid) {
    this.uid = uid;
    model = new Param<>(uid, "model", "where the SavedModel is");
    tags = names("tags", "the tags of the graph to load", "serve");
    signature = new Param<>(uid, "signature", "the signature's key, or empty for the default");
    inputKeys = names("inputKeys", "the inputs that inputCols feed");
    inputCols = names("inputCols", "the column for each of inputKeys");
    outputKeys = names("outputKeys", "the outputs that outputCols get, or none for all");
    outputCols = names("outputCols", "the column for each of outputKeys");
    vectorCols = names("vectorCols", "the output columns that are ML vectors");
    binaryCols = names("binaryCols", "the output columns whose strings stay bytes");
    batchSize = new IntParam(uid, "batchSize", "the most rows a call", ParamValidators.gtEq(1));
    batched = new BooleanParam(uid, "batched", "whether a tensor's first axis is the rows");
    handleInvalid =
        new Param<>(
            uid,
            "handleInvalid",
            "what a bad row gives: error, null or skip",
            ParamValidators.inArray(List.of("error", "null", "skip")));
    errorCol = new Param<>(uid, "errorCol", "the column that says why a row got nulls");
    idleSeconds =
        new IntParam(uid, "idleSeconds", "how long an idle model stays", ParamValidators.gtEq(0));
    setDefault(signature, "");
    setDefault(batchSize, 128);
    setDefault(batched, true);
    setDefault(handleInvalid, "error");
    setDefault(errorCol, "");
    setDefault(idleSeconds, 60);
  }

  private StringArrayParam names(String name, String doc, String... byDefault) {
    StringArrayParam param = new StringArrayParam(this, name, doc);
    setDefault(param, byDefault);
    return param;
  }

  /**
   * Copies a model to the driver's temporary folder, so later changes to its files have no effect.
   *
   * @param location a SavedModel's folder, a folder of numbered versions of which the highest is
   *     taken, or a zip of either. It is a Hadoop path, and {@code file:} is the driver's disk.
   * @throws java.io.UncheckedIOException if it can't be read
   */
  public TareTransformer setModel(String location) {
    adopt(ModelArchive.read(location, null, hadoopConfiguration()));
    return this;
  }

  /** Asks for the graph that has exactly these tags, in place of {@code serve}. */
  public TareTransformer setTags(String... values) {
    return with(tags, values.length == 0 ? new String[] {"serve"} : values.clone());
  }

  /** Chooses the signature. By default it is the only one, or else {@code serving_default}. */
  public TareTransformer setSignature(String key) {
    return with(signature, key);
  }

  /** Feeds the signature's only input from a column. */
  public TareTransformer setInputCol(String column) {
    return with(inputKeys, new String[] {""}).with(inputCols, new String[] {column});
  }

  /** Feeds one input from a column. An input that has none takes the column of its own name. */
  public TareTransformer setInputCol(String input, String column) {
    return pair(inputKeys, input, inputCols, column);
  }

  /** Names the column of the signature's only output. */
  public TareTransformer setOutputCol(String column) {
    return with(outputKeys, new String[] {""}).with(outputCols, new String[] {column});
  }

  /** Adds one output as a column. If none is added, all are, under their own names. */
  public TareTransformer setOutputCol(String output, String column) {
    return pair(outputKeys, output, outputCols, column);
  }

  /** Makes these output columns flat ML vectors, as later stages of a Pipeline want them. */
  public TareTransformer setVectorCols(String... columns) {
    return with(vectorCols, columns.clone());
  }

  /** Keeps the strings of these output columns as bytes, instead of decoding them as UTF-8. */
  public TareTransformer setBinaryCols(String... columns) {
    return with(binaryCols, columns.clone());
  }

  /** Sets the most rows of one call, which is 128 by default. */
  public TareTransformer setBatchSize(int rows) {
    return with(batchSize, rows);
  }

  /**
   * With false, calls the model once a row and takes each cell as a whole tensor. That suits a
   * signature whose first axis is open, but is not the rows: the words of one sentence, say.
   */
  public TareTransformer setBatched(boolean value) {
    return with(batched, value);
  }

  /**
   * Says what becomes of a row that is null, has the wrong shape, or makes the model fail: with
   * {@code error}, the default, the job fails with a {@link BadRowException}; with {@code null} the
   * row's outputs are null; and with {@code skip} it is dropped.
   */
  public TareTransformer setHandleInvalid(String value) {
    return with(handleInvalid, value);
  }

  /** Adds a column that says why a row got nulls, and is null for the others. */
  public TareTransformer setErrorCol(String column) {
    return with(errorCol, column);
  }

  /** Sets how long an executor keeps the model after its last task, which is 60 by default. */
  public TareTransformer setIdleSeconds(int seconds) {
    return with(idleSeconds, seconds);
  }

  private <T> TareTransformer with(Param<T> param, T value) {
    set(param, Objects.requireNonNull(value, param.name()));
    return this;
  }

  private TareTransformer pair(
      StringArrayParam keys, String key, StringArrayParam columns, String column) {
    int known = List.of(getOrDefault(keys)).indexOf(key);
    int at = known < 0 ? getOrDefault(keys).length : known;
    String[] newKeys = put(getOrDefault(keys), at, key);
    String[] newColumns = put(getOrDefault(columns), at, column);
    return with(keys, newKeys).with(columns, newColumns);
  }

  private static String[] put(String[] names, int at, String name) {
    String[] copy = Arrays.copyOf(names, Math.max(names.length, at + 1));
    copy[at] = Objects.requireNonNull(name);
    return copy;
  }

  /**
   * Returns the schema with the outputs added. It runs no task, and reads no weight.
   *
   * @throws IllegalArgumentException if the columns don't fit the signature
   */
  @Override
  public StructType transformSchema(StructType schema) {
    return Binding.of(this, archive().describe(getTags()), schema).schema();
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    ModelArchive current = archive();
    Binding binding = Binding.of(this, current.describe(getTags()), dataset.schema());
    Shipment shipment = current.ship(dataset.sparkSession().sparkContext());
    Scoring scoring =
        new Scoring(
            new LoadedModels.Request(shipment, current.name, List.of(getTags()), getIdleSeconds()),
            binding,
            Scoring.OnBadRow.valueOf(getHandleInvalid().toUpperCase(Locale.ROOT)));
    StructType schema = binding.schema();
    return withMetadata(dataset.toDF().mapPartitions(scoring, Encoders.row(schema)), schema);
  }

  /** An encoder drops columns' metadata, where Spark ML keeps labels and the sizes of vectors. */
  private static Dataset<Row> withMetadata(Dataset<Row> rows, StructType schema) {
    StructField[] fields = schema.fields();
    // By position, since names may repeat or need quoting.
    String[] positions = new String[fields.length];
    Arrays.setAll(positions, i -> "c" + i);
    Column[] columns = new Column[fields.length];
    Arrays.setAll(
        columns, i -> new Column(positions[i]).as(fields[i].name(), fields[i].metadata()));
    return rows.toDF(positions).select(columns);
  }

  @Override
  public TareTransformer copy(ParamMap extra) {
    TareTransformer copy = defaultCopy(extra);
    copy.archive = archive;
    return copy;
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public MLWriter write() {
    return new SavedTransformer.Writer(this);
  }

  /** Returns the reader of saved transformers, which a Pipeline finds by this name. */
  public static MLReader<TareTransformer> read() {
    return new SavedTransformer.Reader();
  }

  /** Loads what {@link #save} wrote, with its model. */
  public static TareTransformer load(String path) {
    return read().load(path);
  }

  void adopt(ModelArchive adopted) {
    set(model, adopted.location);
    archive = adopted;
  }

  /** A {@link ParamMap} can set the location, and serializing this leaves the copy behind. */
  ModelArchive archive() {
    if (!isSet(model)) {
      throw new IllegalStateException("the transformer has no model; call setModel");
    }
    ModelArchive current = archive;
    if (current == null || !current.location.equals(getModel())) {
      current = ModelArchive.read(getModel(), null, hadoopConfiguration());
      archive = current;
    }
    return current;
  }

  private static Configuration hadoopConfiguration() {
    Option<SparkSession> active = SparkSession.getActiveSession();
    Option<SparkSession> session = active.isDefined() ? active : SparkSession.getDefaultSession();
    return session.isDefined()
        ? session.get().sparkContext().hadoopConfiguration()
        : new Configuration();
  }

  // Spark finds each Param by its public method. The setters above say what they mean.

  public Param<String> model() {
    return model;
  }

  public String getModel() {
    return getOrDefault(model);
  }

  public StringArrayParam tags() {
    return tags;
  }

  public String[] getTags() {
    return getOrDefault(tags).clone();
  }

  public Param<String> signature() {
    return signature;
  }

  public String getSignature() {
    return getOrDefault(signature);
  }

  public StringArrayParam inputKeys() {
    return inputKeys;
  }

  public String[] getInputKeys() {
    return getOrDefault(inputKeys).clone();
  }

  public StringArrayParam inputCols() {
    return inputCols;
  }

  public String[] getInputCols() {
    return getOrDefault(inputCols).clone();
  }

  public StringArrayParam outputKeys() {
    return outputKeys;
  }

  public String[] getOutputKeys() {
    return getOrDefault(outputKeys).clone();
  }

  public StringArrayParam outputCols() {
    return outputCols;
  }

  public String[] getOutputCols() {
    return getOrDefault(outputCols).clone();
  }

  public StringArrayParam vectorCols() {
    return vectorCols;
  }

  public String[] getVectorCols() {
    return getOrDefault(vectorCols).clone();
  }

  public StringArrayParam binaryCols() {
    return binaryCols;
  }

  public String[] getBinaryCols() {
    return getOrDefault(binaryCols).clone();
  }

  public IntParam batchSize() {
    return batchSize;
  }

  public int getBatchSize() {
    return (Integer) getOrDefault(batchSize);
  }

  public BooleanParam batched() {
    return batched;
  }

  public boolean getBatched() {
    return (Boolean) getOrDefault(batched);
  }

  public Param<String> handleInvalid() {
    return handleInvalid;
  }

  public String getHandleInvalid() {
    return getOrDefault(handleInvalid);
  }

  public Param<String> errorCol() {
    return errorCol;
  }

  public String getErrorCol() {
    return getOrDefault(errorCol);
  }

  public IntParam idleSeconds() {
    return idleSeconds;
  }

  public int getIdleSeconds() {
    return (Integer) getOrDefault(idleSeconds);
  }
}
