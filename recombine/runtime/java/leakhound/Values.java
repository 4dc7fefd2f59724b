package leakhound;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The named constants, and what stands for them now. */
final class Values {
  final Map<String, String> current = new HashMap<>();

  /** The originals of the values that the pool has no column for. */
  final Map<String, String> generated = new HashMap<>();

  private final Map<String, String> originals = new HashMap<>();
  private final List<Map<String, Object>> entries;
  private final long[] firstSerials;

  Values(List<Map<String, Object>> entries, String seed) {
    this.entries = entries;
    firstSerials = new Random(seed.hashCode()).longs(entries.size(), 0, 1L << 48).toArray();
    for (Map<String, Object> entry : entries) {
      originals.put(Plan.get(entry, "name"), Plan.get(entry, "original"));
      if (entry.get("shape") != null) {
        generated.put(Plan.get(entry, "name"), Plan.get(entry, "original"));
      }
    }
    current.putAll(originals);
  }

  /** Takes the values that are given, and for the others those of this turn. */
  void choose(long turn, Map<String, String> given) {
    for (int at = 0; at < entries.size(); at++) {
      String name = Plan.get(entries.get(at), "name");
      List<String> pool = Plan.get(entries.get(at), "pool");
      String value =
          pool == null
              ? fill(Plan.get(entries.get(at), "shape"), firstSerials[at] + turn)
              : pool.get((int) (turn % pool.size()));
      current.put(name, given.getOrDefault(name, value == null ? originals.get(name) : value));
    }
  }

  private static String fill(List<List<String>> shape, long serial) {
    StringBuilder text = new StringBuilder();
    for (int at = shape.size() - 1; at >= 0; at--) {
      text.insert(0, shape.get(at).get((int) (serial % shape.get(at).size())));
      serial /= shape.get(at).size();
    }
    return text.toString();
  }

  String replace(String text, String[] names, UnaryOperator<String> spell) {
    Map<String, String> values = new HashMap<>();
    // A text may have been through here already.
    for (Map<String, String> source : List.of(current, originals)) {
      for (String name : names) {
        values.put(source.get(name), current.get(name));
      }
    }
    values.remove("");
    String constants =
        values.keySet().stream()
            .sorted(Comparator.comparing(String::length).reversed())
            .map(Pattern::quote)
            .collect(Collectors.joining("|"));
    return Pattern.compile("(?U)(?<!\\w)(?:" + constants + ")(?!\\w)")
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(spell.apply(values.get(found.group()))));
  }
}
