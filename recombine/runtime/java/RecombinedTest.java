import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * Compiles and loops the scripts that leakhound_plan.json lists. Run it with {@code java
 * RecombinedTest.java}, on a JDK 11 or later.
 */
public final class RecombinedTest {
  private static final String MAVEN_GOAL =
      "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
  private static final String DEPENDENCY =
      "<dependency><groupId>org.junit.%s</groupId><artifactId>junit-%1$s-%s</artifactId>"
          + "<version>%s</version></dependency>";

  private final Path here;
  private final Path target;
  private final Properties settings = new Properties();

  private RecombinedTest() throws IOException {
    String source = System.getProperty("jdk.launcher.sourcefile", "RecombinedTest.java");
    here = Path.of(source).toAbsolutePath().getParent().toRealPath();
    target = Files.createDirectories(here.resolve("target"));
    try (Reader reader = Files.newBufferedReader(here.resolve("leakhound_build.properties"))) {
      settings.load(reader);
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    try {
      System.exit(new RecombinedTest().run());
    } catch (IOException error) {
      System.err.println(error.getMessage());
      System.exit(2);
    }
  }

  private List<String> setting(String key) {
    return settings.getProperty(key).lines().collect(Collectors.toList());
  }

  private int run() throws IOException, InterruptedException {
    String libraries = libraries();
    Path runtime = compileRuntime(libraries);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = runtime + File.pathSeparator + libraries;
    ProcessBuilder command =
        new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "leakhound.Loop", here.toString());
    command.inheritIO().environment().put("CLASSPATH", classPath);
    // Maven runs tests in their project's folder.
    setting("working_folder").forEach(folder -> command.directory(here.resolve(folder).toFile()));
    command.environment().put("LEAKHOUND_SHARED_SEED", UUID.randomUUID().toString());
    boolean isAlone = System.getenv("LEAKHOUND_CHECKPOINT") == null;
    List<Process> users = new ArrayList<>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> users.forEach(Process::destroy)));
    while (users.size() < (isAlone ? Integer.parseInt(settings.getProperty("users")) : 1)) {
      command.environment().put("LEAKHOUND_USER", String.valueOf(users.size()));
      users.add(command.start());
    }
    int status = 0;
    for (Process user : users) {
      status = Math.max(status, user.waitFor());
    }
    return status;
  }

  private String libraries() throws IOException, InterruptedException {
    Set<String> all = new LinkedHashSet<>();
    for (String entry : setting("class_path")) {
      if (entry.endsWith("*")) {
        try (Stream<Path> files = Files.list(here.resolve(entry.replace("*", "")))) {
          files.map(Path::toString).filter(name -> name.endsWith(".jar")).forEach(all::add);
        }
      } else {
        all.add(here.resolve(entry).toString());
      }
    }
    for (String pom : setting("poms")) {
      all.addAll(dependencies(here.resolve(pom)));
      // It may have classes that the build generates.
      all.add(here.resolve(pom).resolveSibling("target/classes").toString());
    }
    if (setting("frameworks").contains("junit5")) {
      all.addAll(jupiterLauncher(String.join(" ", all)));
    }
    return String.join(File.pathSeparator, all);
  }

  /** Surefire brings the launcher and the engine, so most projects do not name them. */
  private List<String> jupiterLauncher(String jars) throws IOException, InterruptedException {
    Matcher api = Pattern.compile("junit-jupiter-api-(\\d+)(\\.\\S+?)\\.jar").matcher(jars);
    boolean isComplete =
        jars.contains("junit-platform-launcher") && jars.contains("junit-jupiter-engine");
    if (isComplete || !api.find()) {
      return List.of();
    }
    String platform = (api.group(1).equals("5") ? "1" : api.group(1)) + api.group(2);
    String pom =
        "<project><modelVersion>4.0.0</modelVersion><groupId>leakhound</groupId>"
            + "<artifactId>launcher</artifactId><version>1</version><dependencies>"
            + String.format(DEPENDENCY, "platform", "launcher", platform)
            + String.format(DEPENDENCY, "jupiter", "engine", api.group(1) + api.group(2))
            + "</dependencies></project>";
    return dependencies(Files.writeString(target.resolve("launcher.xml"), pom));
  }

  /** Maven is asked once for each text of a pom. */
  private List<String> dependencies(Path pom) throws IOException, InterruptedException {
    String cache = System.getenv().getOrDefault("LEAKHOUND_CACHE", target.toString());
    Path list = Path.of(cache, "class-path-" + UUID.nameUUIDFromBytes(Files.readAllBytes(pom)));
    if (!Files.exists(list)) {
      String maven = File.separator.equals("/") ? "mvn" : "mvn.cmd";
      String output = "-Dmdep.outputFile=" + list;
      ProcessBuilder command =
          new ProcessBuilder(maven, "-B", "-q", "-f", pom.toString(), MAVEN_GOAL, output);
      Process process = command.redirectErrorStream(true).start();
      String log = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (process.waitFor() != 0) {
        throw new IOException(
            log.lines().filter(line -> line.contains("ERROR")).findFirst().orElse(log)
                + "\nMaven cannot list the libraries of "
                + pom.normalize()
                + "; --class-path can name them");
      }
    }
    return List.of(Files.readString(list).split(File.pathSeparator));
  }

  private Path compileRuntime(String libraries) throws IOException {
    Path classes = target.resolve("runtime");
    List<String> arguments = new ArrayList<>(List.of("-nowarn", "-proc:none", "-Xprefer:source"));
    arguments.addAll(List.of("-cp", libraries, "-sourcepath", here.toString()));
    arguments.addAll(List.of("-d", classes.toString()));
    List<String> names = new ArrayList<>(List.of("Loop", "SharedDriver"));
    for (String framework : setting("frameworks")) {
      if (!framework.equals("plain")) {
        names.add(Character.toUpperCase(framework.charAt(0)) + framework.substring(1));
      }
    }
    names.forEach(name -> arguments.add(here.resolve("leakhound/" + name + ".java").toString()));
    String[] all = arguments.toArray(new String[0]);
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, all) != 0) {
      throw new IOException("the class path lacks Selenium 3.141 or later, or the test framework");
    }
    return classes;
  }
}
