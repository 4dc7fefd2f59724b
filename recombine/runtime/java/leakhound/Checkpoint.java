package leakhound;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.openqa.selenium.json.Json;

/** The test's side of leakhound's checkpoint protocol, version 1. */
final class Checkpoint {
  private Checkpoint() {}

  /** Reports a round and waits. Gives the next round's values, or null to stop. */
  static Map<String, String> post(String url, Map<String, Object> report) {
    report.put("protocol", 1);
    try {
      URLConnection connection = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
      connection.setDoOutput(true);
      connection.setRequestProperty("Content-Type", "application/json");
      try (OutputStream body = connection.getOutputStream()) {
        body.write(new Json().toJson(report).getBytes(StandardCharsets.UTF_8));
      }
      try (InputStream body = connection.getInputStream()) {
        String text = new String(body.readAllBytes(), StandardCharsets.UTF_8);
        Map<String, Object> answer = Plan.parse(text);
        return answer.get("action").equals("continue") ? Plan.get(answer, "values") : null;
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
