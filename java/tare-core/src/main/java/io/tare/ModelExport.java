package io.tare;

import io.tare.exceptions.TensorFlowException;
import io.tare.internal.Native;
import io.tare.internal.Words;
import io.tare.proto.MetaGraphDef;
import io.tare.proto.SignatureDef;
import io.tare.proto.TensorInfo;
import io.tare.proto.TensorShapeProto;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/** Tells the native library what an export is to have. */
final class ModelExport {
  private ModelExport() {}

  static void write(
      Session session, String folder, List<String> tags, Collection<Signature> signatures)
      throws IOException {
    SavedModelBundle bundle = session.bundle;
    MetaGraphDef loaded = MetaGraphDef.getDefaultInstance();
    if (bundle != null) {
      loaded = MetaGraphDef.parseFrom(bundle.description());
    }
    MetaGraphDef.Builder wanted = MetaGraphDef.newBuilder();
    wanted.getMetaInfoDefBuilder().addAllTags(tags);
    for (Signature signature : signatures) {
      String key = signature.key();
      // The file's own form says more than a Signature does, of ragged tensors for one.
      boolean isOwn = bundle != null && bundle.signatures().contains(signature);
      wanted.putSignatureDef(key, isOwn ? loaded.getSignatureDefOrThrow(key) : define(signature));
    }
    byte[] encoded = wanted.build().toByteArray();
    session.requireInitialized();
    Words words = new Words().add(folder);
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
