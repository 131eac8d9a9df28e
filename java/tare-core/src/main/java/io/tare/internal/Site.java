package io.tare.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a program called Tare: its line, and the few that led there. A site holds only text, so it
 * keeps no class loaded.
 */
public final class Site {
  private static final int FRAMES = 4;
  private static final int MOST_SHARED = 4096;

  /** A stack walker stops early on a deep stack, but is slow until the JVM has compiled it. */
  private static final int DEEP_CAPTURES_BEFORE_WALKING = 200;

  private static final int DEEP_FRAMES = 32;

  /** {@code io.tare.}, unless the classes have been relocated. */
  private static final String ROOT =
      Site.class.getName().substring(0, Site.class.getName().lastIndexOf("internal."));

  private static final String[] PLATFORM = {
    "java.", "jdk.", "sun.", "org.junit.", "org.tensorflow.ndarray."
  };
  private static final Map<String, Boolean> IS_TARE = new ConcurrentHashMap<>();
  private static final Map<List<StackTraceElement>, Site> SHARED = new ConcurrentHashMap<>();

  /** Threads may lose counts, which only delays the change to walking. */
  private static int deepCaptures;

  private static volatile boolean isWalkerLoaded;

  private final List<StackTraceElement> frames;
  private final String line;

  private Site(List<StackTraceElement> frames) {
    this.frames = frames;
    this.line = describe(frames.get(0));
  }

  /** The calling thread's site, or its {@link Caller}'s if it runs only Tare and the platform. */
  static @Nullable Site here() {
    List<StackTraceElement> frames;
    if (deepCaptures < DEEP_CAPTURES_BEFORE_WALKING || !isWalkerLoaded) {
      StackTraceElement[] stack = new Throwable().getStackTrace();
      if (stack.length > DEEP_FRAMES) {
        deepCaptures++;
      }
      frames = programFrames(Arrays.asList(stack).iterator());
    } else {
      frames = Walker.programFrames();
    }
    if (frames.isEmpty()) {
      return Caller.site();
    }
    Site site = SHARED.get(frames);
    if (site == null) {
      site = new Site(frames);
      if (SHARED.size() < MOST_SHARED) {
        SHARED.put(frames, site);
      }
    }
    return site;
  }

  /**
   * Called on a thread with a whole stack. A program's thread may be near its stack's end when
   * walking begins, and a class whose initializer overflows is lost to the program too.
   */
  static void loadWalker() {
    Walker.programFrames();
    isWalkerLoaded = true;
  }

  /** {@code com.example.Tagger.tag(Tagger.java:42)}, which IDEs make a link of. */
  public String line() {
    return line;
  }

  /** {@code Tagger.java:42}. */
  String place() {
    return place(frames.get(0));
  }

  /** The lines that led here, each after a line break and {@code indent}. */
  public String callers(String indent) {
    StringBuilder text = new StringBuilder();
    for (StackTraceElement frame : frames.subList(1, frames.size())) {
      text.append('\n').append(indent).append("from ").append(describe(frame));
    }
    return text.toString();
  }

  // These run before a program's first answer, and the first use of `+` on strings is slow.
  private static String describe(StackTraceElement frame) {
    return String.join(
        "", frame.getClassName(), ".", frame.getMethodName(), "(", place(frame), ")");
  }

  private static String place(StackTraceElement frame) {
    String file = Objects.requireNonNullElse(frame.getFileName(), "Unknown Source");
    int number = frame.getLineNumber();
    return number < 0 ? file : String.join(":", file, Integer.toString(number));
  }

  private static List<StackTraceElement> programFrames(Iterator<StackTraceElement> stack) {
    List<StackTraceElement> frames = new ArrayList<>(FRAMES);
    while (frames.size() < FRAMES && stack.hasNext()) {
      StackTraceElement frame = stack.next();
      if (isTestRunner(frame.getClassName())) {
        break;
      }
      if (isProgram(frame.getClassName())) {
        frames.add(frame);
      }
    }
    return frames;
  }

  private static boolean isTestRunner(String className) {
    return className.startsWith("org.junit.platform.");
  }

  private static boolean isProgram(String className) {
    for (String prefix : PLATFORM) {
      if (className.startsWith(prefix)) {
        return false;
      }
    }
    if (!className.startsWith(ROOT)) {
      return true;
    }
    Boolean isTare = IS_TARE.get(className);
    if (isTare == null) {
      isTare = sharesOurJar(className);
      IS_TARE.put(className, isTare);
    }
    return !isTare;
  }

  /** The examples and tests have packages under Tare's, and their lines count. */
  private static boolean sharesOurJar(String className) {
    try {
      Class<?> type = Class.forName(className, false, Site.class.getClassLoader());
      return Objects.equals(type.getProtectionDomain(), Site.class.getProtectionDomain());
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }

  private static final class Walker {
    private static final StackWalker WALKER = StackWalker.getInstance();

    static List<StackTraceElement> programFrames() {
      return WALKER.walk(
          stack ->
              stack
                  .takeWhile(frame -> !isTestRunner(frame.getClassName()))
                  .filter(frame -> isProgram(frame.getClassName()))
                  .limit(FRAMES)
                  .map(StackWalker.StackFrame::toStackTraceElement)
                  .toList());
    }
  }
}
