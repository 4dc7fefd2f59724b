package leakhound.junit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** One {@code leakhound soak}, which says after each round whether it wants another. */
final class Soak {
  /** The exit status, and what was printed. */
  static final class Result {
    int status;
    String findings;
    String log;
  }

  private Soak() {}

  static Result run(List<String> start, Runnable round) throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("leakhound-");
    Path address = folder.resolve("address");
    Path findings = folder.resolve("findings");
    Path log = folder.resolve("log");
    List<String> command = new ArrayList<>(start);
    command.add("--checkpoint-file=" + address);
    try {
      ProcessBuilder builder = new ProcessBuilder(command).redirectOutput(findings.toFile());
      Result result = new Result();
      result.status = loop(builder.redirectError(log.toFile()).start(), address, round);
      result.findings = Files.readString(findings);
      result.log = Files.readString(log);
      return result;
    } finally {
      for (Path file : List.of(address, findings, log, folder)) {
        Files.deleteIfExists(file);
      }
    }
  }

  private static int loop(Process process, Path address, Runnable round)
      throws IOException, InterruptedException {
    try {
      while (!Files.exists(address)) {
        if (process.waitFor(50, TimeUnit.MILLISECONDS)) {
          return process.exitValue();
        }
      }
      URI checkpoint = URI.create(Files.readString(address));
      for (String status = "ready"; goesOn(checkpoint, status); status = "passed") {
        round.run();
      }
      return process.waitFor();
    } finally {
      process.destroy();
      process.waitFor();
    }
  }

  private static boolean goesOn(URI checkpoint, String status) {
    try {
      URLConnection connection = checkpoint.toURL().openConnection(Proxy.NO_PROXY);
      connection.setRequestProperty("Content-Type", "application/json");
      connection.setDoOutput(true);
      try (OutputStream body = connection.getOutputStream()) {
        String report = "{\"protocol\": 1, \"status\": \"" + status + "\"}";
        body.write(report.getBytes(StandardCharsets.UTF_8));
      }
      try (InputStream answer = connection.getInputStream()) {
        return new String(answer.readAllBytes(), StandardCharsets.UTF_8).contains("\"continue\"");
      }
    } catch (IOException ended) {
      // Its exit status says why.
      return false;
    }
  }
}
