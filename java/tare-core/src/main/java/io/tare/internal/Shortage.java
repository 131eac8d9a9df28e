package io.tare.internal;

import io.tare.exceptions.TFResourceExhaustedException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a refusal of memory says, to within the rounding of its message.
 *
 * @param holder the owner whose limit refused, such as {@code model 'ner'}
 */
public record Shortage(long wanted, String holder, long limit) {
  private static final String SIZE = "([0-9.]+ [KMGTPE]?i?B)";

  /** Only a name in quotes may have a semicolon, so one in a file's path starts no holder. */
  private static final String HOLDER = "([a-z ]+ '.*?'[^;']*?|[^;']+?)";

  private static final Pattern MESSAGE =
      Pattern.compile(
          "needs %s for .*?(?:; %s may use %s and holds|, which no machine has)"
              .formatted(SIZE, HOLDER, SIZE),
          Pattern.DOTALL);

  /** A size in a message is at most this far off. */
  private static final double ROUNDING = 1.05;

  /** Empty for a full disk, which TensorFlow gives the same code. */
  public static Optional<Shortage> of(TFResourceExhaustedException refusal) {
    String message = String.valueOf(refusal.getMessage());
    Matcher parts = MESSAGE.matcher(message);
    if (!parts.find()) {
      boolean isOfDisk = message.contains("can't write ");
      return isOfDisk ? Optional.empty() : Optional.of(new Shortage(0, "", Long.MAX_VALUE));
    }
    long wanted = (long) Wording.bytes(parts.group(1));
    return Optional.of(
        parts.group(2) == null
            ? new Shortage(wanted, "", 0)
            : new Shortage(wanted, parts.group(2), (long) Wording.bytes(parts.group(3))));
  }

  /** Whether only the model's own runs compete for the limit. */
  public boolean isOfModel() {
    return holder.startsWith("model '");
  }

  public boolean isOfProcess() {
    return holder.equals("the process");
  }

  /** Whether no waiting can help, while {@code heldForGood} bytes stay under the limit. */
  public boolean isHopeless(long heldForGood) {
    boolean isCallersOwn = holder.startsWith("scope '") || holder.equals("the run");
    return isCallersOwn || wanted > limit || wanted / ROUNDING + heldForGood > limit * ROUNDING;
  }
}
