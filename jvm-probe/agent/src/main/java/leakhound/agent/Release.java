package leakhound.agent;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Tells which build of the app runs, and with which arguments. */
final class Release {
  private static final int MOST_FILES = 100_000;
  /** These say when a build was made, which changes nothing in the app. */
  private static final Pattern STAMPS =
      Pattern.compile("(MANIFEST\\.MF|(pom|git|build-info)\\.properties|sbom/.*)$");

  private final List<String> checksums = new ArrayList<>();
  private final byte[] buffer = new byte[1 << 16];

  private Release() {}

  /** Lines with its arguments and a checksum of its files; none if those cannot be read. */
  static String describe(Instrumentation instrumentation, AppClasses app) {
    Set<File> places = new TreeSet<>();
    Release release = new Release();
    try {
      for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator)) {
        if (!entry.isEmpty() && new File(entry).exists()) {
          places.add(new File(entry).getCanonicalFile());
        }
      }
      for (Class<?> type : app.loaded(instrumentation)) {
        String location = CodeSources.of(type);
        if (location != null) {
          // The pages of an unpacked WAR stand beside its classes.
          String path = CodeSources.parts(location)[0].replaceFirst("/WEB-INF/.*", "");
          places.add(new File(path).getCanonicalFile());
        }
      }
      for (File place : places) {
        release.add(place);
      }
      List<String> arguments =
          new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
      arguments.add(System.getProperty("sun.java.command", ""));
      String words = String.join(" ", arguments).replaceAll("\\s+", " ");
      return "files\t" + release.checksum() + "\narguments\t" + words + "\n";
    } catch (IOException | RuntimeException | LinkageError unreadable) {
      return "";
    }
  }

  private void add(File place) throws IOException {
    if (!place.isDirectory()) {
      try (ZipFile jar = new ZipFile(place)) {
        for (ZipEntry entry : Collections.list(jar.entries())) {
          add(entry.getName(), entry.getCrc());
        }
      }
      return;
    }
    try (Stream<Path> walk = Files.walk(place.toPath())) {
      Iterator<Path> files = walk.filter(Files::isRegularFile).iterator();
      for (int seen = 0; files.hasNext(); seen++) {
        if (seen == MOST_FILES) {
          throw new IOException("too many files in " + place);
        }
        Path file = files.next();
        add(place.toPath().relativize(file).toString(), checksumOf(file));
      }
    }
  }

  private void add(String name, long checksum) {
    if (!STAMPS.matcher(name).find()) {
      checksums.add(name + " " + checksum);
    }
  }

  private long checksumOf(Path file) throws IOException {
    CRC32 sum = new CRC32();
    try (InputStream content = Files.newInputStream(file)) {
      for (int length = content.read(buffer); length >= 0; length = content.read(buffer)) {
        sum.update(buffer, 0, length);
      }
    }
    return sum.getValue();
  }

  private String checksum() {
    Collections.sort(checksums);
    return checksums.size() + " " + checksums.hashCode();
  }
}
