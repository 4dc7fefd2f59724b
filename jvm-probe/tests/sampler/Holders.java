import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/** Holders of every shape. It carries out each line of its input, and then answers "done". */
final class Holders {
  private static final int STEP = 20;
  private static final ThreadLocal<List<Object>> perThread =
      ThreadLocal.withInitial(ArrayList::new);
  private static final List<Basket> baskets = new ArrayList<>(List.of(new Basket(), new Gift()));
  private static final Holders INSTANCE = new Holders();
  private static Link chain = new Link(new Link(null));
  private static int serial;
  private static Object garbage;

  private final Map<Object, Object> wrapped = Collections.synchronizedMap(new HashMap<>());
  private final Map<Object, Object> concurrent = new ConcurrentHashMap<>();
  private final Map<Object, Object> sorted = new ConcurrentSkipListMap<>();
  private final Map<Object, Object> identity = new IdentityHashMap<>();
  private final Map<Object, Object> properties = new Properties();
  private final Map<Object, Object> recent = new LinkedHashMap<>() {};
  private final Map<Object, Object> pinned = new WeakHashMap<>();
  private final Map<Object, List<Object>> nested = new HashMap<>();
  private final Map<Object, List<Object>> crowded = new HashMap<>();
  private final Collection<Object> set = new TreeSet<>();
  private final Collection<Object> linked = new LinkedList<>();
  private final Collection<Object> ring = new ArrayDeque<>();
  private final Collection<Object> queue = new ConcurrentLinkedQueue<>();
  private final Collection<Object> bounded = new LinkedBlockingQueue<>(1000);
  private final Collection<Object> copied = new CopyOnWriteArrayList<>();
  private final AtomicReference<List<Object>> replaced = new AtomicReference<>(List.of());
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final StringBuilder log = new StringBuilder("log");
  private final Folder tree = new Folder();
  private Consumer<Object> listeners = value -> {};
  private Object[] array = {};
  private short[] numbers = {};
  private String text = "";

  private static class Basket {
    final List<Object> items = new ArrayList<>();
  }

  private static final class Gift extends Basket {}

  private static final class Folder {
    final List<Folder> children = new ArrayList<>();
  }

  private static final class Link {
    final Link older;

    Link(Link older) {
      this.older = older;
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int key = 0; key < 8000; key++) {
      INSTANCE.crowded.put(key, new ArrayList<>());
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      if (line.equals("drop")) {
        baskets.remove(0);
      } else if (line.equals("churn")) {
        // Outlasts the countdown that the thread began with, of 512 kB on average.
        for (int count = 0; count < 20_000; count++) {
          garbage = new byte[1000];
        }
      } else {
        for (int count = 0; count < STEP; count++) {
          INSTANCE.grow(String.valueOf(1_000_000 + serial++));
        }
      }
      System.out.println("done");
    }
    System.exit(0);
  }

  private void grow(String key) {
    for (var map : List.of(wrapped, concurrent, sorted, identity, properties, recent)) {
      map.put(key, key);
    }
    for (var collection : List.of(set, linked, ring, queue, bounded, copied, perThread.get())) {
      collection.add(key);
    }
    Object weakKey = new Object();
    pinned.put(weakKey, new Object[] {weakKey});
    nested.computeIfAbsent("one", name -> new ArrayList<>()).add(key);
    crowded.get(7).add(key);
    baskets.forEach(basket -> basket.items.add(key));
    List<Object> longer = new ArrayList<>(replaced.get());
    longer.add(key);
    replaced.set(List.copyOf(longer));
    timer.schedule(() -> {}, 1, TimeUnit.DAYS);
    log.append(key);
    tree.children.add(new Folder());
    listeners = listeners.andThen(value -> {});
    array = Arrays.copyOf(array, array.length + 1);
    array[array.length - 1] = key;
    numbers = Arrays.copyOf(numbers, numbers.length + 1);
    text += key;
    chain = new Link(chain);
  }
}
