package io.tare.docs;

import static io.tare.junit.MemoryAssertions.assertNoLeaks;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** A block of Java, completed as a reader would complete it, and compiled into a folder. */
record JavaSample(Form form, String name, Path folder) {
  /** What a block is, with the pattern of a line that shows it. The first that matches counts. */
  enum Form {
    MODULE("module "),
    PROGRAM(" *public static void main"),
    TEST(" *@Test"),
    CLASS("class "),
    METHOD("@"),
    STATEMENTS("");

    private final String line;

    Form(String line) {
      this.line = line;
    }

    static Form of(String text) {
      return Stream.of(values())
          .filter(form -> Pattern.compile("(?m)^" + form.line).matcher(text).find())
          .findFirst()
          .orElseThrow();
    }
  }

  /** On one line, so that an error's line number is that in the block. */
  private static final String IMPORTS =
      """
      import static io.tare.junit.MemoryAssertions.*;
      import io.tare.*; import io.tare.junit.*; import io.tare.memory.*; import io.tare.model.*;
      import io.tare.op.*; import io.tare.op.core.Gradients; import io.tare.op.core.Variable;
      import io.tare.op.custom.*; import io.tare.proto.ConfigProto;
      import io.tare.proto.RunOptions; import io.tare.spark.*; import io.tare.spring.*;
      import io.tare.types.*;
      import java.nio.file.Path; import java.time.Duration; import java.util.*;
      import java.util.concurrent.*; import java.util.concurrent.atomic.*;
      import org.apache.spark.sql.*; import org.junit.jupiter.api.*;
      import org.springframework.context.annotation.Bean;
      import org.springframework.web.bind.annotation.*;
      """
          .replace('\n', ' ');

  private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

  /** Shared, because opening Spark's jars takes longer than compiling a sample. */
  private static final StandardJavaFileManager FILES =
      JAVAC.getStandardFileManager(null, null, UTF_8);

  static JavaSample compile(String text) throws IOException {
    Form form = Form.of(text);
    String source =
        switch (form) {
          case MODULE, PROGRAM -> text;
          case TEST, CLASS -> IMPORTS + text;
          case METHOD -> IMPORTS + "class Sample { " + text + "}";
          case STATEMENTS ->
              IMPORTS
                  + "public class Sample extends io.tare.docs.Surroundings {"
                  + (" protected void run() throws Exception { " + text + "}}");
        };
    String name = Repository.find("class (\\w+)", source).findFirst().orElse("module-info");
    Path folder = Files.createTempDirectory(Path.of("").toAbsolutePath(), "sample");
    Path file = Files.writeString(folder.resolve(name + ".java"), source);

    FILES.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(folder));
    FILES.setLocationFromPaths(StandardLocation.CLASS_PATH, paths("classPath"));
    FILES.setLocationFromPaths(
        StandardLocation.MODULE_PATH, form == Form.MODULE ? paths("modulePath") : List.of());
    StringWriter errors = new StringWriter();
    var task =
        JAVAC.getTask(
            errors, FILES, null, List.of("-proc:none"), null, FILES.getJavaFileObjects(file));
    assertTrue(task.call(), errors::toString);
    return new JavaSample(form, name, folder);
  }

  private static List<Path> paths(String list) {
    return Repository.list(list).stream().map(Path::of).toList();
  }

  /**
   * Returns what it prints. A module, a bean and a controller have nothing to run by themselves.
   */
  String run() throws Exception {
    PrintStream before = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    System.setOut(new PrintStream(printed, true, UTF_8));
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      switch (form) {
        case STATEMENTS -> runStatements(loader.loadClass(name).asSubclass(Surroundings.class));
        case PROGRAM ->
            loader
                .loadClass(name)
                .getMethod("main", String[].class)
                .invoke(null, (Object) new String[0]);
        case TEST -> runTests(loader.loadClass(name));
        case MODULE, CLASS, METHOD -> {}
      }
    } finally {
      System.setOut(before);
    }
    return printed.toString(UTF_8);
  }

  private static void runStatements(Class<? extends Surroundings> type) throws Exception {
    try (Surroundings sample = type.getConstructor().newInstance()) {
      assertNoLeaks(sample::run);
    }
  }

  private static void runTests(Class<?> type) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    var request = LauncherDiscoveryRequestBuilder.request().selectors(selectClass(type)).build();
    LauncherFactory.create().execute(request, listener);
    assertThat(listener.getSummary().getFailures()).map(it -> it.getException()).isEmpty();
    assertThat(listener.getSummary().getTestsSucceededCount()).isPositive();
  }
}
