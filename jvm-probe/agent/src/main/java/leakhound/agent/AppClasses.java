package leakhound.agent;

import java.io.IOException;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;

/** Tells the app's own classes from those of its libraries and its server. */
final class AppClasses {
  /** Main classes that start somebody else's code. */
  private static final List<String> LAUNCHERS =
      Arrays.asList(
          "org.apache.", "org.springframework.", "org.eclipse.", "org.jboss.", "org.codehaus.",
          "org.gradle.", "io.quarkus.", "com.sun.", "jdk.");

  /** Where Maven, Gradle and IDEs put tests, which may run in the app's own JVM. */
  private static final Pattern TEST_FOLDERS =
      Pattern.compile("/(test-classes|classes/\\w+/test|out/test/[^/]+|bin/test)/$");

  private final List<String> packages;
  private final String mainPackage;

  /** With no {@code packages}, a class is judged by where it was loaded from. */
  AppClasses(List<String> packages) {
    this.packages = packages;
    this.mainPackage = mainPackage();
  }

  boolean contains(String name, ProtectionDomain domain) {
    if (!packages.isEmpty()) {
      for (String wanted : packages) {
        if (name.startsWith(wanted + ".")) {
          return true;
        }
      }
      return false;
    }
    CodeSource source = domain == null ? null : domain.getCodeSource();
    if (source == null || source.getLocation() == null) {
      return false;
    }
    String location = source.getLocation().toString();
    if (TEST_FOLDERS.matcher(location).find()) {
      return false;
    }
    return location.startsWith("file:") && location.endsWith("/")
        || location.contains("-INF/classes")
        || mainPackage != null && name.startsWith(mainPackage);
  }

  /** The first two parts of the main class's package, which an app in one jar shares. */
  private static String mainPackage() {
    String main = mainClass(System.getProperty("sun.java.command", ""));
    for (String launcher : LAUNCHERS) {
      if (main.startsWith(launcher)) {
        return null;
      }
    }
    int first = main.indexOf('.');
    int end = Math.max(first, main.indexOf('.', first + 1));
    return main.isEmpty() ? null : end < 0 ? main : main.substring(0, end + 1);
  }

  private static String mainClass(String command) {
    String first = command.split(" ")[0];
    if (!first.endsWith(".jar") && !first.endsWith(".war")) {
      return first.substring(first.indexOf('/') + 1);
    }
    try (JarFile jar = new JarFile(first)) {
      Manifest manifest = jar.getManifest();
      String main = manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
      return main == null ? "" : main;
    } catch (IOException e) {
      return "";
    }
  }
}
