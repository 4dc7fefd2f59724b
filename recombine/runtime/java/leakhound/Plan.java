package leakhound;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.openqa.selenium.json.Json;

/** The file leakhound_plan.json, and what the environment adds to it. */
final class Plan {
  final List<Script> scripts = new ArrayList<>();
  final List<Map<String, Object>> values;
  final Number rounds;
  final Number seconds;
  final List<Number> thinkSeconds;
  final String onFailure;
  final int users;
  final String baseUrl;
  final String webdriver;
  final String seed;
  final int user = Integer.parseInt(System.getenv("LEAKHOUND_USER"));
  final String checkpoint = System.getenv("LEAKHOUND_CHECKPOINT");

  Plan(Path folder) throws IOException {
    Map<String, Object> plan = parse(Files.readString(folder.resolve("leakhound_plan.json")));
    for (Map<String, Object> entry : Plan.<List<Map<String, Object>>>get(plan, "scripts")) {
      scripts.add(new Script(entry, folder));
    }
    values = get(plan, "values");
    rounds = get(plan, "rounds");
    seconds = get(plan, "seconds");
    thinkSeconds = get(plan, "think_seconds");
    onFailure = get(plan, "on_failure");
    users = Plan.<Number>get(plan, "users").intValue();
    baseUrl = get(plan, "base_url");
    webdriver = System.getenv().getOrDefault("LEAKHOUND_WEBDRIVER", get(plan, "webdriver"));
    String planned = get(plan, "seed");
    seed =
        Stream.of(System.getenv("LEAKHOUND_SEED"), planned, System.getenv("LEAKHOUND_SHARED_SEED"))
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow();
  }

  static Map<String, Object> parse(String json) {
    return new Json().toType(json.substring(json.indexOf('{')), Json.MAP_TYPE);
  }

  @SuppressWarnings("unchecked")
  static <T> T get(Map<String, Object> object, String key) {
    return (T) object.get(key);
  }
}
