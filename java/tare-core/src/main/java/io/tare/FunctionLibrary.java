package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import io.tare.internal.Native;
import io.tare.proto.AttrValue;
import io.tare.proto.FunctionDef;
import io.tare.proto.FunctionDefLibrary;
import io.tare.proto.GraphDef;
import io.tare.proto.NameAttrList;
import io.tare.proto.NodeDef;
import io.tare.proto.OpDef;
import io.tare.proto.VersionDef;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function's definition, followed by those of all the functions that it can reach. */
final class FunctionLibrary {
  /** The GraphDef version of TensorFlow 2.18. Definitions from a graph are never older. */
  private static final int PRODUCER = 1994;

  private final List<FunctionDef> definitions = new ArrayList<>();

  private FunctionLibrary(FunctionDef main, Function<String, @Nullable FunctionDef> source) {
    Set<String> seen = new HashSet<>(Set.of(main.getSignature().getName()));
    definitions.add(main);
    for (int next = 0; next < definitions.size(); next++) {
      definitions.get(next).getNodeDefList().stream()
          .flatMap(FunctionLibrary::callees)
          .filter(seen::add)
          .map(source)
          .filter(Objects::nonNull)
          .forEach(definitions::add);
    }
  }

  /** The graph's function of that name, if it has one. */
  static @Nullable FunctionLibrary find(String name, Graph graph) {
    FunctionDef main = read(name, graph);
    return main == null ? null : new FunctionLibrary(main, callee -> read(callee, graph));
  }

  /** Names a new function after its content, so that different ones never clash in a graph. */
  static FunctionLibrary extracted(byte[] encoded, Signature signature, Graph graph) {
    String description =
        Objects.requireNonNullElse(signature.methodName(), "Method " + signature.key());
    FunctionDef.Builder main = parse(encoded).toBuilder();
    OpDef.Builder head = main.getSignatureBuilder().setDescription(description);
    head.setName(signature.key() + "_" + digest(encoded));
    return new FunctionLibrary(main.build(), callee -> read(callee, graph));
  }

  /** A serialized graph with these functions and no nodes. */
  static byte[] encode(Collection<ConcreteFunction> functions) {
    FunctionDefLibrary.Builder library = FunctionDefLibrary.newBuilder();
    functions.forEach(function -> library.addAllFunction(function.library().definitions));
    return GraphDef.newBuilder()
        .setLibrary(library)
        .setVersions(VersionDef.newBuilder().setProducer(PRODUCER))
        .build()
        .toByteArray();
  }

  /** The attribute that refers to a function. */
  static AttrValue reference(ConcreteFunction function) {
    return AttrValue.newBuilder().setFunc(named(function)).build();
  }

  static AttrValue references(ConcreteFunction[] functions) {
    AttrValue.ListValue.Builder list = AttrValue.ListValue.newBuilder();
    for (ConcreteFunction function : functions) {
      list.addFunc(named(function));
    }
    return AttrValue.newBuilder().setList(list).build();
  }

  /** The names of the functions that an attribute refers to. */
  static Stream<String> namesIn(AttrValue value) {
    Stream<NameAttrList> functions =
        value.hasFunc() ? Stream.of(value.getFunc()) : value.getList().getFuncList().stream();
    return functions.map(NameAttrList::getName);
  }

  FunctionDef main() {
    return definitions.get(0);
  }

  private static NameAttrList named(ConcreteFunction function) {
    return NameAttrList.newBuilder().setName(function.getDefinedName()).build();
  }

  /** Old graphs call a function by using its name as an op. */
  private static Stream<String> callees(NodeDef node) {
    Stream<String> named = node.getAttrMap().values().stream().flatMap(FunctionLibrary::namesIn);
    return Stream.concat(Stream.of(node.getOp()), named);
  }

  private static @Nullable FunctionDef read(String name, Graph graph) {
    byte[] encoded = graph.ask(handle -> Native.functionDefinition(handle, name.getBytes(UTF_8)));
    return encoded.length == 0 ? null : parse(encoded);
  }

  private static FunctionDef parse(byte[] encoded) {
    try {
      return FunctionDef.parseFrom(encoded);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("the function can't be held in a FunctionDef", e);
    }
  }

  private static String digest(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes), 0, 8);
    } catch (NoSuchAlgorithmException e) {
      throw new LinkageError("every JVM has SHA-256", e);
    }
  }
}
