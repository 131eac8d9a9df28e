package io.tare.packaging;

import example.Example;
import io.tare.EagerSession;
import io.tare.Operand;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

final class ClassLoadersTest {
  @Test
  void twoClassLoadersRunModelsTogether(@TempDir Path folder) throws Exception {
    server().succeeds(Jvm.ANSWER);
    server("-Dtare.library=" + Jvm.extractLibrary(folder)).succeeds(Jvm.ANSWER);
  }

  @Test
  @Tag("slow")
  @EnabledOnOs(OS.LINUX)
  void aDiscardedLoaderIsCollectedItsThreadsEndAndOthersGoOn() throws Exception {
    server("-Dredeploy=true", "-Dtare.threads=2").succeeds("redeployed");
  }

  private static Command server(String... more) {
    List<Path> application = new ArrayList<>(Jvm.jars());
    application.addAll(List.of(Jvm.home(Example.class), Jvm.home(Application.class)));
    List<String> flags = new ArrayList<>(List.of(more));
    flags.add("-Dapplication=" + Jvm.join(application));
    return Jvm.main(Jvm.JDK, Server.class, List.of(), flags.toArray(String[]::new));
  }

  /** Runs the model, and then enough work to start the compute pool. */
  public static final class Application {
    public static void main(String[] args) throws Exception {
      Example.main(args);
      try (EagerSession session = EagerSession.create()) {
        Ops tf = Ops.create(session);
        Operand<TFloat32> ones = tf.fill(tf.array(256, 256), tf.constant(1f));
        if (tf.linalg.matMul(ones, ones).asTensor().getFloat(0, 0) != 256) {
          throw new AssertionError("the product is wrong");
        }
      }
    }
  }

  /** An application server, with no Tare on its own class path. */
  static final class Server {
    public static void main(String[] args) throws Exception {
      ClassLoader second = deploy();
      WeakReference<?> first = runBeside(second, args);
      if (Boolean.getBoolean("redeploy")) {
        redeploy(first, second, args);
      }
    }

    private static WeakReference<?> runBeside(ClassLoader second, String[] args) throws Exception {
      try (URLClassLoader first = deploy()) {
        run(first, args);
        FutureTask<?> meanwhile = new FutureTask<>(() -> run(second, args));
        new Thread(meanwhile).start();
        run(first, args);
        meanwhile.get();
        return new WeakReference<>(first);
      }
    }

    /** The third loader finds the file that the first has used free again. */
    private static void redeploy(WeakReference<?> first, ClassLoader second, String[] args)
        throws Exception {
      await("both loaders' threads", () -> hasThreadsOf(2));
      await("the first loader's collection", () -> first.refersTo(null));
      await("the end of its threads", () -> hasThreadsOf(1));
      run(second, args);
      run(deploy(), args);
      await("the third loader's own threads", () -> hasThreadsOf(2));
      run(second, args);
      System.out.println("redeployed");
    }

    private static URLClassLoader deploy() throws Exception {
      List<URL> urls = new ArrayList<>();
      for (String path : System.getProperty("application").split(File.pathSeparator, -1)) {
        urls.add(Path.of(path).toUri().toURL());
      }
      return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }

    private static Object run(ClassLoader loader, String[] args) throws Exception {
      Class<?> example = loader.loadClass("io.tare.packaging.ClassLoadersTest$Application");
      return example.getMethod("main", String[].class).invoke(null, (Object) args);
    }

    private static void await(String what, Callable<Boolean> done) throws Exception {
      for (int tries = 0; !done.call(); tries++) {
        if (tries == 400) {
          throw new AssertionError("waited in vain for " + what);
        }
        System.gc();
        Thread.sleep(500);
      }
    }

    /** Each loader has one thread for its allocator, and one that computes. */
    private static boolean hasThreadsOf(int loaders) {
      return threads("jemalloc") == loaders && threads("tare-cpu") == loaders;
    }

    private static int threads(String name) {
      int count = 0;
      for (File thread : new File("/proc/self/task").listFiles()) {
        try {
          count += Files.readString(thread.toPath().resolve("comm")).startsWith(name) ? 1 : 0;
        } catch (IOException ended) {
          // It is not to be counted.
        }
      }
      return count;
    }
  }
}
