package io.tare;

import io.tare.exceptions.TensorFlowException;
import io.tare.internal.FileNames;
import io.tare.internal.Native;
import io.tare.internal.Words;
import io.tare.proto.MetaGraphDef;
import io.tare.proto.SignatureDef;
import io.tare.proto.TensorInfo;
import io.tare.proto.TensorShapeProto;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Collects what an export is to have, and tells the native library. */
final class ModelExport {
  private final String folder;
  private final Map<String, Signature> signatures = new LinkedHashMap<>();
  private @Nullable Session session;
  List<String> tags = List.of(SavedModelBundle.DEFAULT_TAG);

  ModelExport(String folder) {
    this.folder = folder;
  }

  /** Writes all of a model's signatures, under the tags that it was loaded by. */
  static void writeWhole(SavedModelBundle model, String folder) throws IOException {
    ModelExport export = new ModelExport(folder);
    export.tags = MetaGraphDef.parseFrom(model.description()).getMetaInfoDef().getTagsList();
    model.functions().forEach(export::add);
    export.write(model.session());
  }

  void setSession(Session chosen) {
    if (session != null && session != chosen) {
      throw new IllegalStateException("an export has one session, and another has been set");
    }
    session = chosen;
  }

  void add(Signature signature) {
    if (session == null) {
      throw new IllegalStateException("call withSession before withSignature");
    }
    add(session.function(signature));
  }

  void add(SessionFunction function) {
    String key = function.signature().key();
    if (signatures.containsKey(key)) {
      throw new IllegalArgumentException("the export already has a signature '" + key + "'");
    }
    if (session != null && session != function.session()) {
      throw new UnsupportedOperationException(
          "an export has one session, but function '" + key + "' is of another");
    }
    session = function.session();
    signatures.put(key, function.signature());
  }

  void write() throws IOException {
    if (session == null || signatures.isEmpty()) {
      throw new IllegalStateException("an export needs a function or a signature");
    }
    write(session);
  }

  private void write(Session session) throws IOException {
    SavedModelBundle bundle = session.bundle;
    MetaGraphDef loaded = MetaGraphDef.getDefaultInstance();
    if (bundle != null) {
      loaded = MetaGraphDef.parseFrom(bundle.description());
    }
    MetaGraphDef.Builder wanted = MetaGraphDef.newBuilder();
    wanted.getMetaInfoDefBuilder().addAllTags(tags);
    for (Signature signature : signatures.values()) {
      String key = signature.key();
      // The file's own form says more than a Signature does, of ragged tensors for one.
      boolean isOwn = bundle != null && bundle.signatures().contains(signature);
      wanted.putSignatureDef(key, isOwn ? loaded.getSignatureDefOrThrow(key) : define(signature));
    }
    byte[] encoded = wanted.build().toByteArray();
    session.requireInitialized();
    Words words = new Words().add(session.defaultTimeoutMillis()).add(FileNames.checked(folder));
    for (int id : session.graph().initializers().from(0)) {
      words.add(id);
    }
    try {
      session.tell(
          handle ->
              Native.sessionExport(
                  handle, session.description(), encoded, words.array(), words.size()));
    } catch (TensorFlowException e) {
      throw new IOException("can't export to " + folder + ": " + e.getMessage(), e);
    }
  }

  private static SignatureDef define(Signature signature) {
    SignatureDef.Builder definition = SignatureDef.newBuilder();
    definition.setMethodName(Objects.requireNonNullElse(signature.methodName(), ""));
    signature.getInputs().forEach((key, tensor) -> definition.putInputs(key, define(tensor)));
    signature.getOutputs().forEach((key, tensor) -> definition.putOutputs(key, define(tensor)));
    return definition.build();
  }

  private static TensorInfo define(Signature.TensorDescription tensor) {
    TensorInfo.Builder info = TensorInfo.newBuilder().setDtype(tensor.dataType);
    TensorShapeProto.Builder shape = info.getTensorShapeBuilder();
    shape.setUnknownRank(tensor.shape.isUnknown());
    for (int axis = 0; axis < tensor.shape.numDimensions(); axis++) {
      shape.addDimBuilder().setSize(tensor.shape.get(axis));
    }
    if (tensor.isSparse()) {
      info.getCooSparseBuilder()
          .setIndicesTensorName(tensor.parts.get(0))
          .setValuesTensorName(tensor.parts.get(1))
          .setDenseShapeTensorName(tensor.parts.get(2));
    } else {
      info.setName(tensor.name);
    }
    return info.build();
  }
}
