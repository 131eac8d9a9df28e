package io.tare.internal;

import java.nio.ByteBuffer;

/**
 * Every entry point of the native library, which {@link NativeLibrary#require} must have loaded.
 *
 * <p>A handle is an index and a generation; a stale one throws {@link IllegalStateException}. Text
 * crosses as UTF-8 bytes, and requests as {@link Words}. An endpoint is a node's id in the high
 * half of a {@code long} and an output's index in the low half. Queries about a graph take its
 * handle or that of a session on it. A tensor's record is what {@link TensorMemory} decodes.
 */
public final class Native {
  private Native() {}

  static native void start(Class<?> collector, long memoryLimit, int threads);

  /** Live, cached, peak and limit bytes; tensors; the allocator's allocated and resident bytes. */
  public static native long[] memoryStats();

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
  static native void release(long handle);

  static native void releaseAll(long[] handles, int count);

  static native long[] tensorCreate(int dataType, long[] dimensions, boolean zeroed);

  static native long[] tensorOfStrings(long[] dimensions, byte[][] strings);

  static native long tensorOfScalar(int dataType, long bits);

  static native long tensorOfArray(int dataType, Object array, int length);

  static native long tensorCopy(long tensor);

  /** Makes an eager value writable in place, and returns the record of a new handle to it. */
  static native long[] tensorLend(long tensor);

  /** What {@link ValueType} decodes. */
  public static native long[] tensorType(long tensor);

  static native byte[] tensorString(long tensor, long index);

  static native int opFind(byte[] name);

  /** Lines of names: flags, attributes, inputs, outputs. A list's name ends in {@code *}. */
  static native byte[] opDescribe(int op);

  public static native long eagerCreate();

  /** The words are the inputs' handles, counted, and then the attributes. */
  public static native long[] eagerRun(long session, int op, long[] words, int count);

  public static native long eagerRunOne(long session, int op, long[] words, int count);

  public static native long graphCreate();

  public static native void graphImport(long graph, byte[] graphDef, byte[] prefix);

  public static native byte[] graphExport(long graph);

  public static native int graphSize(long graph);

  /** The node's id, or -1 if there is none and it is not required. */
  public static native int graphFind(long graph, byte[] name, boolean required);

  /** The words are the name, the device, the inputs, the control inputs and the attributes. */
  public static native int graphAdd(long graph, int op, long[] words, int count);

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

  public static native long sessionCreate(long graph);

  /**
   * The words are four counted lists: fed endpoints, their tensors, fetched endpoints and target
   * nodes. Returns the records of the fetched tensors.
   */
  public static native long[] sessionRun(long session, long[] words, int count, long timeoutMillis);
}
