package leakhound.agent;

import java.io.PrintWriter;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** The counts that instrumented code adds to. */
public final class Counters {
  static final int ARRAYS = 0;
  static final int OPENS = 1;
  static final int CLOSES = 2;
  /** Takes the classes for which no slot is left. */
  private static final int OTHER_CLASSES = 3;

  /** As many as a {@code sipush} instruction can name. */
  private static final AtomicLongArray COUNTS = new AtomicLongArray(Short.MAX_VALUE);

  private static final Map<String, Integer> CLASS_SLOTS = new HashMap<>();

  private Counters() {}

  /** Adds one to a count. */
  public static void count(int slot) {
    COUNTS.incrementAndGet(slot);
  }

  static synchronized int slotOf(String internalName) {
    int next = OTHER_CLASSES + 1 + CLASS_SLOTS.size();
    if (next < COUNTS.length()) {
      CLASS_SLOTS.putIfAbsent(internalName, next);
    }
    return CLASS_SLOTS.getOrDefault(internalName, OTHER_CLASSES);
  }

  static void report(PrintWriter out) {
    Map<String, Integer> slots;
    // Writing can block, and class loading must not wait for that.
    synchronized (Counters.class) {
      slots = new HashMap<>(CLASS_SLOTS);
    }
    slots.put("?", OTHER_CLASSES);
    out.print("newarray\t" + COUNTS.get(ARRAYS) + "\n");
    out.print("open\t" + COUNTS.get(OPENS) + "\n");
    out.print("close\t" + COUNTS.get(CLOSES) + "\n");
    for (Map.Entry<String, Integer> slot : slots.entrySet()) {
      out.print("new " + slot.getKey().replace('/', '.') + "\t");
      out.print(COUNTS.get(slot.getValue()) + "\n");
    }
  }
}
