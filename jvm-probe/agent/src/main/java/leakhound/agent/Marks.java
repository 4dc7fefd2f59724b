package leakhound.agent;

import java.util.HashMap;
import java.util.Map;

/** A byte for each place in the app's code, which instrumented code sets when it gets there. */
public final class Marks {
  static final int PAGE_SIZE = 1 << 14;

  /** Pages are made as classes need them, and stay, since a running method keeps its marks. */
  private static final byte[][] PAGES = new byte[1 << 10][];

  private static final Map<Places, Integer> FIRST_IDS = new HashMap<>();
  private static int used;

  private Marks() {}

  /** Notes that a place was run. */
  public static void mark(int page, int index) {
    PAGES[page][index] = 1;
  }

  /** The id of the first of these places. A class that is rewritten again keeps its ids. */
  static synchronized int reserve(Places places) {
    if (!FIRST_IDS.containsKey(places)) {
      for (int page = used / PAGE_SIZE; page <= (used + places.count()) / PAGE_SIZE; page++) {
        if (PAGES[page] == null) {
          PAGES[page] = new byte[PAGE_SIZE];
        }
      }
      FIRST_IDS.put(places, used);
      used += places.count();
    }
    return FIRST_IDS.get(places);
  }

  /** Clears the marks, and returns the ids of those that were set. */
  static synchronized String take() {
    StringBuilder ids = new StringBuilder("ran\t");
    for (int id = 0; id < used; id++) {
      byte[] page = PAGES[id / PAGE_SIZE];
      if (page[id % PAGE_SIZE] != 0) {
        page[id % PAGE_SIZE] = 0;
        ids.append(id).append(' ');
      }
    }
    return ids.append('\n').toString();
  }

  static synchronized String describe(long id) {
    for (Map.Entry<Places, Integer> first : FIRST_IDS.entrySet()) {
      long index = id - first.getValue();
      if (index >= 0 && index < first.getKey().count()) {
        return first.getKey().describe((int) index);
      }
    }
    return "";
  }
}
