package io.tare.spark;

import static io.tare.internal.ModelSource.withoutPassword;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tare.internal.Wording;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;

/**
 * The stored form of a transformer: {@code model.zip}, and the one line of JSON in {@code
 * metadata/part-00000} by which a Pipeline finds a stage's class. The model's first location is not
 * kept, since it means nothing on another machine.
 */
final class SavedTransformer {
  /** Raise it when an older release would misread what is written. */
  private static final int FORMAT = 1;

  private static final String MODEL = "model.zip";
  private static final String METADATA = "metadata/part-00000";
  private static final ObjectMapper JSON = new ObjectMapper();

  private SavedTransformer() {}

  static final class Writer extends MLWriter {
    private final TareTransformer transformer;
    private final ModelArchive archive;

    Writer(TareTransformer transformer) {
      this.transformer = transformer;
      this.archive = transformer.archive();
    }

    @Override
    public void saveImpl(String path) {
      try {
        Path folder = new Path(path);
        FileSystem files = folder.getFileSystem(sc().hadoopConfiguration());
        try (OutputStream out = files.create(new Path(folder, MODEL))) {
          archive.writeTo(out);
        }
        // Last, so that a save which is cut short can't be loaded.
        try (OutputStream out = files.create(new Path(folder, METADATA))) {
          out.write((metadata() + "\n").getBytes(UTF_8));
        }
      } catch (IOException e) {
        throw new UncheckedIOException("can't save the transformer to " + withoutPassword(path), e);
      }
    }

    private ObjectNode metadata() throws IOException {
      ObjectNode metadata =
          JSON.createObjectNode()
              .put("class", TareTransformer.class.getName())
              .put("timestamp", System.currentTimeMillis())
              .put("sparkVersion", sc().version())
              .put("uid", transformer.uid())
              .put("tareFormat", FORMAT)
              .put("modelName", archive.name)
              .put("modelSha256", archive.sha256);
      ObjectNode set = metadata.putObject("paramMap");
      ObjectNode defaults = metadata.putObject("defaultParamMap");
      for (Param<?> param : transformer.params()) {
        if (!param.equals(transformer.model())) {
          (transformer.isSet(param) ? set : defaults).set(param.name(), encode(param));
        }
      }
      return metadata;
    }

    private <T> JsonNode encode(Param<T> param) throws IOException {
      return JSON.readTree(param.jsonEncode(transformer.getOrDefault(param)));
    }
  }

  static final class Reader extends MLReader<TareTransformer> {
    @Override
    public TareTransformer load(String path) {
      Configuration hadoop = sc().hadoopConfiguration();
      Path folder = new Path(path);
      String shown = withoutPassword(path);
      JsonNode metadata;
      try (InputStream in = folder.getFileSystem(hadoop).open(new Path(folder, METADATA))) {
        metadata = JSON.readTree(in);
      } catch (IOException e) {
        throw new UncheckedIOException(
            "can't read a transformer from %s: %s"
                .formatted(shown, withoutPassword(String.valueOf(e.getMessage()))),
            e);
      }
      String savedClass = metadata.path("class").asText();
      if (!savedClass.equals(TareTransformer.class.getName())) {
        throw new IllegalArgumentException(
            "%s holds '%s', not a TareTransformer".formatted(shown, Wording.plain(savedClass)));
      }
      int format = metadata.path("tareFormat").asInt();
      if (format != FORMAT) {
        throw new IllegalArgumentException(
            "%s is in format %d, but this release of tare-spark reads format %d. Use a later one"
                .formatted(shown, format, FORMAT));
      }
      String location = new Path(folder, MODEL).toString();
      ModelArchive archive =
          ModelArchive.read(location, metadata.path("modelName").asText(null), hadoop);
      if (!archive.sha256.equals(metadata.path("modelSha256").asText())) {
        throw new IllegalArgumentException(
            withoutPassword(location)
                + " is damaged: its SHA-256 is not the one that was saved. Copy it again");
      }
      TareTransformer transformer = new TareTransformer(metadata.path("uid").asText());
      transformer.adopt(archive);
      restore(transformer, metadata.path("defaultParamMap"), true);
      restore(transformer, metadata.path("paramMap"), false);
      return transformer;
    }

    /** A default that a later release has changed keeps the value that it was saved with. */
    private static void restore(TareTransformer transformer, JsonNode params, boolean areDefaults) {
      for (Iterator<String> names = params.fieldNames(); names.hasNext(); ) {
        String name = names.next();
        if (!transformer.hasParam(name)) {
          if (areDefaults) {
            continue;
          }
          throw new IllegalArgumentException(
              "the transformer sets '%s', which this release of tare-spark lacks"
                  .formatted(Wording.plain(name)));
        }
        Param<Object> param = transformer.getParam(name);
        Object value = param.jsonDecode(params.get(name).toString());
        if (!areDefaults || !Objects.deepEquals(value, transformer.getOrDefault(param))) {
          transformer.set(param, value);
        }
      }
    }
  }
}
