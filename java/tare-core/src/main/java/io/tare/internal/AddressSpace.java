package io.tare.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Reads and writes native memory by address, at any size and without {@code sun.misc.Unsafe}.
 *
 * <p>A direct buffer takes a slow native call to make, and reaches only 2 GiB. So tensors have none
 * of their own: each GiB of the address space that is in use gets one shared window. A window
 * protects nothing; callers check their bounds, and hold a pin.
 */
final class AddressSpace {
  /** How many bytes can be reached from any address through its window. */
  static final int REACH = 1 << 29;

  private static final int STRIDE_BITS = 30;
  private static final long STRIDE_MASK = (1L << STRIDE_BITS) - 1;

  /** Windows start this far into their stride, because none may start at address 0. */
  private static final long SKEW = 8;

  /** Its fields are final, so it can be published through a plain array. */
  private record Window(long stride, ByteBuffer bytes) {}

  private static final Window[] RECENT = new Window[1024];

  private AddressSpace() {}

  /** The window that holds {@code address}. It is shared: use only its absolute methods. */
  static ByteBuffer window(long address) {
    long stride = (address - SKEW) >>> STRIDE_BITS;
    int slot = (int) stride & (RECENT.length - 1);
    Window window = RECENT[slot];
    if (window == null || window.stride != stride) {
      ByteBuffer bytes = Native.window((stride << STRIDE_BITS) + SKEW, (1 << STRIDE_BITS) + REACH);
      window = new Window(stride, bytes.order(ByteOrder.nativeOrder()));
      RECENT[slot] = window;
    }
    return window.bytes;
  }

  /** Where {@code address} is in its window. */
  static int offset(long address) {
    return (int) ((address - SKEW) & STRIDE_MASK);
  }

  /** A buffer of the caller's own, over at most {@link #REACH} bytes. */
  static ByteBuffer range(long address, int bytes) {
    return window(address).slice(offset(address), bytes).order(ByteOrder.nativeOrder());
  }
}
