package io.tare.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Every entry point of the native library, which {@link NativeLibrary#require} must have loaded.
 *
 * <p>A handle is an index and a generation; a stale one throws {@link IllegalStateException}. All
 * but the simplest calls throw {@link StackOverflowError} if little stack is left. Text crosses as
 * UTF-8 bytes, and requests as {@link Words}. An endpoint is a node's id in the high half of a
 * {@code long} and an output's index in the low half. Queries about a graph take its handle or that
 * of a session on it. A tensor's record is what {@link TensorMemory} decodes.
 */
public final class Native {
  private Native() {}

  static native void start(Class<?> collector, long memoryLimit, int threads);

  public static native void setProcessLimit(long limit);

  public static native void setDeviceLimit(long limit);

  /** Live, cached, peak and limit bytes; tensors; the allocator's allocated and resident bytes. */
  public static native long[] memoryStats();

  /** The free pages that the allocator keeps for reuse. */
  static native long idleBytes();

  static native void purge();

  static native void setHeapProfiling(boolean active);

  static native void dumpHeapProfile(byte[] file);

  /** What objects hold, forgotten or not: all but the runs in progress. */
  static native long heldBytes();

  static native boolean isCollectionDue();

  /**
   * Takes what is held now as having survived, but only lowers the mark unless told to raise it.
   */
  static native void markSurvivors(boolean mayRise);

  /** A buffer over a range of addresses, which need not be mapped. */
  static native ByteBuffer window(long address, int capacity);

  /** Does nothing if the handle is stale. */
  public static native void release(long handle);

  public static native void releaseAll(long[] handles, int count);

  /** For tests: this thread's native call after so many more panics. A negative count is never. */
  static native void panicAfter(int calls);

  /** For tests: numbers the process's charges from zero, and refuses those in this range. */
  static native void refuseCharges(int first, int end);

  /** Ends that, and says how many charges were numbered. */
  static native int stopRefusing();

  /** This and the next are what {@link Census} reads. */
  static native byte[] owners();

  static native byte[] deviceOwners();

  static native byte[] largestTensors(int most);

  static native byte[] ownerName(long owner);

  /** Wherever a scope is asked for, 0 is none. A negative limit is none. */
  static native long scopeCreate(long parent, byte @Nullable [] name, long limit, boolean metered);

  /** Charges a tensor that has left its last scope to the process. */
  static native void scopeLetOut(long tensor);

  public static native void setLimit(long owner, long limit);

  /** Live and peak bytes, or zeros if the handle is stale. */
  static native long[] figures(long owner);

  static native long[] tensorCreate(long scope, int dataType, long[] dimensions, boolean zeroed);

  static native long[] tensorOfStrings(long scope, long[] dimensions, byte[][] strings);

  static native long tensorOfScalar(int dataType, long bits);

  static native long tensorOfArray(long eager, int dataType, Object array, int length);

  /** The eager session pays for the copy, or the process if that is 0. */
  static native long tensorCopy(long eager, long tensor);

  /** Makes an eager value writable in place, and returns the record of a new handle to it. */
  static native long[] tensorLend(long tensor);

  /** The record of a new handle to the same memory. */
  static native long[] tensorShare(long tensor);

  /** Ends an eager value's handle, and returns the record of a tensor that the scope pays for. */
  static native long[] tensorTake(long scope, long tensor);

  /** What {@link ValueType} decodes. */
  public static native long[] tensorType(long tensor);

  static native byte[] tensorString(long tensor, long index);

  static native int opFind(byte[] name);

  /** Lines of names: flags, attributes, inputs, outputs. A list's name ends in {@code *}. */
  static native byte[] opDescribe(int op);

  /** With no words for the device, it is the CPU. */
  public static native long eagerCreate(long scope, long @Nullable [] device);

  /** The words are the inputs' handles, counted, and then the attributes. */
  public static native long[] eagerRun(long session, int op, long[] words, int count);

  public static native long eagerRunOne(long session, int op, long[] words, int count);

  public static native long graphCreate(long scope, byte[] name);

  public static native void graphImport(long graph, byte[] graphDef, byte[] prefix);

  public static native byte[] graphExport(long graph);

  public static native int graphSize(long graph);

  /** The node's id, or -1 if there is none and it is not required. */
  public static native int graphFind(long graph, byte[] name, boolean required);

  /** The words are the name, the device, the inputs, the control inputs and the attributes. */
  public static native int graphAdd(long graph, int op, long[] words, int count);

  /** The words are the prefix, or an empty one, and the endpoints of y, x and dx. */
  public static native long[] graphAddGradients(long graph, long[] words, int count);

  /** The words are a name, and the endpoints of the inputs and outputs. Returns a FunctionDef. */
  public static native byte[] functionExtract(long graph, long[] words, int count);

  /** An {@link Answer} with the names in a graph's library, sorted. */
  public static native byte[] functionNames(long graph);

  /** A serialized {@code FunctionDef}, or no bytes if there is none. */
  public static native byte[] functionDefinition(long graph, byte[] name);

  /**
   * Readies an eager op that calls the functions of a {@code GraphDef}. The words are the inputs'
   * data types, counted, and then the attributes.
   */
  public static native long functionPrepare(
      long session, int op, byte[] library, long[] words, int count);

  /** The words are the inputs' handles. Returns those of the outputs. */
  public static native long[] functionCall(long prepared, long[] words, int count);

  public static native byte[] nodeName(long graph, int node);

  public static native byte[] nodeType(long graph, int node);

  public static native byte[] nodeDevice(long graph, int node);

  /** The count, or -1 if Tare lacks the op. */
  public static native int nodeOutputCount(long graph, int node);

  /** What {@link ValueType} decodes. */
  public static native long[] nodeOutputType(long graph, long endpoint);

  /** The endpoints that the node reads, then its control inputs with index -1. */
  public static native long[] nodeInputs(long graph, int node);

  /** For each edge that leaves the node: the consumer's id, and the output's index or -1. */
  public static native long[] nodeConsumers(long graph, int node);

  public static native int nodeArgLength(long graph, int node, byte[] name, boolean input);

  /** Whether the node is a placeholder, or depends on one. */
  public static native boolean nodeNeedsFeed(long graph, int node);

  /** A serialized {@code AttrValue}. */
  public static native byte[] nodeAttr(long graph, int node, byte[] name);

  /** The records of copies of an attribute's tensors. */
  public static native long[] nodeTensors(long graph, int node, byte[] name, boolean list);

  public static native long sessionCreate(long graph, long scope, byte[] name, long[] device);

  /**
   * The words are the scope, the limit, and four counted lists: fed endpoints, their tensors,
   * fetched endpoints and target nodes. Returns the records of the fetched tensors. If there is an
   * array for a profile, its first element gets what {@link Profiles} decodes. A {@link
   * Cancellation}, unless it is 0, takes the timeout's place.
   */
  public static native long[] sessionRun(
      long session,
      long[] words,
      int count,
      long timeoutMillis,
      byte @Nullable [][] profile,
      long cancellation);

  /** Whether a run may change variables, tables or files. The words are its feeds and fetches. */
  public static native boolean sessionWrites(long session, long[] words, int count);

  static native long cancelCreate();

  static native void cancelThrow(long cancellation);

  public static native void sessionAllow(long session, byte[] path, boolean mayWrite);

  public static native void sessionTrustFeeds(long session, boolean trusts);

  /** {@code loaded} is the description of the model that the session came from, if it did. */
  public static native void sessionCheckpoint(
      long session, byte @Nullable [] loaded, byte[] prefix, boolean restores, long timeoutMillis);

  /**
   * {@code wanted} is a {@code MetaGraphDef} of the tags and signatures. The words are the timeout,
   * the folder, and the ids of the graph's initializers.
   */
  public static native void sessionExport(
      long session, byte @Nullable [] loaded, byte[] wanted, long[] words, int count);

  static native void startCallbacks(Class<?> callbacks);

  static native void customOpRegister(byte[] name);

  static native boolean customOpRemove(byte[] name);

  /** {@link ModelSource} gives the arguments, and the result is an {@link Answer}. */
  static native byte[] modelLoad(@Nullable Object supplier, long[] words, int count, long timeout)
      throws IOException;

  static native byte[] modelInfo(@Nullable Object supplier, long[] words, int count)
      throws IOException;

  static native byte[] modelFile(@Nullable Object supplier, long[] words, int count)
      throws IOException;

  /**
   * Answers as {@link #modelLoad} does. {@code loaded} is the model's description, and the words
   * are the scope, the copy's name, the timeout, and a counted list of signatures' keys.
   */
  public static native byte[] modelForServing(long session, byte[] loaded, long[] words, int count);

  /** A new handle to a session's graph. */
  public static native long modelGraph(long session);

  /** A new handle to the same session. */
  public static native long modelShare(long session);

  /** Weights, derived weights, tables, graph and activations; then total, peak and slots. */
  public static native long[] modelMemory(long session);
}
