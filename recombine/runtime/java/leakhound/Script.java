package leakhound;

import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A user's script. Its classes are compiled and loaded apart, so their names may be any. */
final class Script {
  final String name;
  final int weight;
  final String login;
  final boolean signsOut;
  boolean hasPassed;
  boolean hasSharedSession;
  boolean needsNewSession;
  private final Map<String, Object> entry;
  private final Path folder;
  private final List<URL> classPath = new ArrayList<>();

  /** The script failed. The message says where. */
  @SuppressWarnings("serial")
  static final class Failure extends Exception {
    Failure(String message) {
      super(message);
    }
  }

  Script(Map<String, Object> entry, Path folder) {
    this.entry = entry;
    this.folder = folder;
    name = Plan.get(entry, "name");
    weight = Plan.<Number>get(entry, "weight").intValue();
    login = Plan.get(entry, "login");
    signsOut = Plan.<Boolean>get(entry, "signs_out");
  }

  private List<File> files(String key) {
    List<String> paths = Plan.get(entry, key);
    return paths.stream().map(path -> folder.resolve(path).toFile()).collect(Collectors.toList());
  }

  void compile(Path classes) throws IOException, Failure {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
    String roots =
        files("roots").stream().map(File::getPath).collect(Collectors.joining(File.pathSeparator));
    String target = Files.createDirectories(classes).toString();
    List<String> options = List.of("-g", "-parameters", "-sourcepath", roots, "-d", target);
    try (StandardJavaFileManager manager =
        compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
      Iterable<? extends JavaFileObject> sources =
          manager.getJavaFileObjectsFromFiles(files("sources"));
      compiler.getTask(new StringWriter(), manager, problems, options, null, sources).call();
    }
    for (Diagnostic<? extends JavaFileObject> problem : problems.getDiagnostics()) {
      if (problem.getKind() == Diagnostic.Kind.ERROR) {
        JavaFileObject source = problem.getSource();
        String file = source == null ? name : new File(source.getName()).getName();
        String message = problem.getMessage(null).replaceAll("\\s+", " ");
        if ("compiler.err.doesnt.exist".equals(problem.getCode())) {
          message += "; a pom.xml or --class-path names the libraries";
        }
        throw new Failure(
            file + ", line " + problem.getLineNumber() + " does not compile: " + message);
      }
    }
    classPath.add(classes.toUri().toURL());
    for (File resources : files("resources")) {
      classPath.add(resources.toURI().toURL());
    }
  }

  /** Loads its classes anew, so that static fields begin as they would in a new process. */
  void run() throws Failure {
    ClassLoader outer = Thread.currentThread().getContextClassLoader();
    String className = Plan.get(entry, "class");
    try (URLClassLoader loader = new URLClassLoader(classPath.toArray(new URL[0]), outer)) {
      Thread.currentThread().setContextClassLoader(loader);
      framework().run(loader.loadClass(className));
    } catch (Throwable thrown) {
      Throwable error = thrown;
      while (error instanceof InvocationTargetException
          || error instanceof ExceptionInInitializerError) {
        error = error.getCause();
      }
      if (!(error instanceof Run.Exit && ((Run.Exit) error).status == 0)) {
        throw new Failure(describe(error, className));
      }
    } finally {
      Thread.currentThread().setContextClassLoader(outer);
    }
  }

  /** Only the frameworks that are needed are compiled, so they are found by name. */
  private Framework framework() throws ReflectiveOperationException {
    String style = Plan.get(entry, "style");
    if (style.equals("plain")) {
      return test -> {
        java.lang.reflect.Method main = test.getDeclaredMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) new String[0]);
      };
    }
    String own = "leakhound." + Character.toUpperCase(style.charAt(0)) + style.substring(1);
    return (Framework) Class.forName(own).getDeclaredConstructor().newInstance();
  }

  private String describe(Throwable error, String className) {
    String place = name;
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getClassName().startsWith(className)) {
        place = name + ", line " + frame.getLineNumber();
        break;
      }
    }
    // Selenium appends the whole session to its messages.
    String message = String.valueOf(error.getMessage());
    message = message.split("\\s*(\\(Session info|For documentation|Build info)", -1)[0];
    return place + ": " + error.getClass().getSimpleName() + ": " + message.replaceAll("\\s+", " ");
  }
}
