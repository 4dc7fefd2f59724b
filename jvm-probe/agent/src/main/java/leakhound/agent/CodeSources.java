package leakhound.agent;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;

/** Reads the class files in a folder, in a jar, or in a folder or jar within a jar. */
final class CodeSources {
  private static final int MOST_FILES = 100_000;

  private CodeSources() {}

  /** Where the class was loaded from, or null. */
  static String of(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source == null || source.getLocation() == null ? null : source.getLocation().toString();
  }

  /** The file or the folder, and then the places within it. */
  static String[] parts(String location) throws IOException {
    // Spring Boot writes jar:file:A!/B!/ or jar:nested:A/!B!/, and Tomcat war:file:A*/B.
    String path = location.replaceFirst("^(jar:|war:|file:|nested:)+", "").replace("+", "%2B");
    return URLDecoder.decode(path, "UTF-8").split("!/|/!|\\*/");
  }

  /** Gives {@code reader} each class whose internal name is {@code wanted}. */
  static void read(String location, Predicate<String> wanted, Consumer<byte[]> reader)
      throws IOException {
    String[] parts = parts(location);
    File file = new File(parts[0]);
    Predicate<String> isWanted = name -> name.endsWith(".class") && wanted.test(name);
    if (file.isDirectory()) {
      readFolder(file.toPath(), isWanted, reader);
      return;
    }
    String inner = parts.length > 1 ? parts[1].replaceFirst("/$", "") : "";
    try (ZipFile jar = new ZipFile(file)) {
      if (inner.endsWith(".jar")) {
        try (ZipInputStream nested = new ZipInputStream(jar.getInputStream(jar.getEntry(inner)))) {
          for (ZipEntry at = nested.getNextEntry(); at != null; at = nested.getNextEntry()) {
            if (isWanted.test(at.getName())) {
              reader.accept(bytes(nested));
            }
          }
        }
        return;
      }
      String folder = inner.isEmpty() ? "" : inner + "/";
      for (ZipEntry entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        if (name.startsWith(folder) && isWanted.test(name.substring(folder.length()))) {
          try (InputStream content = jar.getInputStream(entry)) {
            reader.accept(bytes(content));
          }
        }
      }
    }
  }

  private static void readFolder(Path folder, Predicate<String> wanted, Consumer<byte[]> reader)
      throws IOException {
    try (Stream<Path> walk = Files.walk(folder.toRealPath())) {
      Iterator<Path> files = walk.iterator();
      Path root = files.next();
      for (int seen = 0; files.hasNext(); seen++) {
        Path file = files.next();
        if (seen == MOST_FILES) {
          throw new IOException("too many files in " + folder);
        } else if (wanted.test(root.relativize(file).toString())) {
          reader.accept(Files.readAllBytes(file));
        }
      }
    }
  }

  private static byte[] bytes(InputStream content) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] buffer = new byte[4096];
    for (int length = content.read(buffer); length >= 0; length = content.read(buffer)) {
      all.write(buffer, 0, length);
    }
    return all.toByteArray();
  }
}
