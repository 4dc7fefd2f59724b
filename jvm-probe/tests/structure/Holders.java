package table;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Field;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.WeakHashMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Holders with the bound that each has. It prints them, and then obeys lines of input. */
public final class Holders {
  static final boolean LEAKY = !Boolean.getBoolean("mended");
  static final int CONFIGURED = Integer.getInteger("size", 700);

  @Retention(RetentionPolicy.RUNTIME)
  @interface Is {
    String value();

    int depth() default 0;
  }

  @Retention(RetentionPolicy.RUNTIME)
  @interface Route {}

  @Retention(RetentionPolicy.RUNTIME)
  @interface Scheduled {}

  public static void main(String[] arguments) throws Exception {
    for (Class<?> type : Holders.class.getDeclaredClasses()) {
      for (Field field : type.getDeclaredFields()) {
        Is is = field.getAnnotation(Is.class);
        if (is != null) {
          System.out.printf(
              "%s.%s %d %s%n", type.getName(), field.getName(), is.depth(), is.value());
        }
      }
    }
    System.out.println("ready");
    for (int key = System.in.read(); key >= 0; key = System.in.read()) {
      System.out.println(Till.answer(key));
    }
  }

  static final class Till {
    static String answer(int key) {
      if (key == 'k') {
        return new StringBuilder(key > 0 ? "o" : "").append('k').toString();
      }
      return "ok";
    }
  }

  static final class Kept {
    @Is("NeverRemoved")
    final List<String> shown = new ArrayList<>();

    @Is("NeverRemoved")
    final Map<String, Long> forgotten = new ConcurrentHashMap<>();

    @Is("NeverRemoved")
    final Set<String> helped = Collections.synchronizedSet(new HashSet<>());

    @Is("NeverRemoved")
    final StringBuilder log = new StringBuilder();

    @Is("NeverRemoved")
    String text = "";

    @Is("NeverRemoved")
    int[] copied = new int[0];

    @Is("NeverRemoved")
    Link newest;

    @Is("NeverRemoved")
    final List<String> referred = new ArrayList<>();

    @Is(value = "NeverRemoved", depth = 1)
    final Map<String, List<String>> nested = new HashMap<>();

    @Is(value = "NeverRemoved", depth = 1)
    final ThreadLocal<List<String>> local = ThreadLocal.withInitial(ArrayList::new);

    @Route
    void store(String key, List<String> keys) {
      shown().add(key);
      forgotten.put(key, System.currentTimeMillis());
      addTo(helped, key);
      log.append(key).append('\n');
      text += key;
      copied = Arrays.copyOf(copied, copied.length + 1);
      newest = new Link(newest);
      keys.forEach(referred::add);
      nested.computeIfAbsent(key, absent -> new ArrayList<>()).add(key);
      local.get().add(key);
    }

    @Route
    Object status(Consumer<Object> page) {
      page.accept(Collections.unmodifiableList(shown));
      page.accept(new ArrayList<>(helped));
      nested.forEach((key, values) -> page.accept(key + values.size()));
      Map<String, Object> model = new HashMap<>();
      model.put("shown", shown);
      return shown.size() > 10 ? "many" : model;
    }

    List<String> shown() {
      return shown;
    }

    void evictExpired() {
      forgotten.values().removeIf(time -> time < System.currentTimeMillis());
    }

    static void addTo(Collection<String> all, String key) {
      all.add(key);
    }
  }

  static final class Link {
    final Link older;

    Link(Link older) {
      this.older = older;
    }
  }

  static final class OnDemand {
    @Is("RemovedOnDemand")
    final List<String> flagged = new ArrayList<>();

    @Is("RemovedOnDemand")
    final Deque<String> undo = new ArrayDeque<>();

    @Is("RemovedOnDemand")
    final List<String> rows = new ArrayList<>();

    @Is("RemovedOnDemand")
    final Map<String, String> sessions = new HashMap<>();

    @Is("RemovedOnDemand")
    final Deque<String> limitOff = new ArrayDeque<>();

    @Is("RemovedOnDemand")
    List<String> replaced = new ArrayList<>();

    @Is("RemovedOnDemand")
    final List<String> behindLogin = new ArrayList<>();

    @Is(value = "RemovedOnDemand", depth = 1)
    final Map<String, List<String>> carts = new HashMap<>();

    @Route
    void store(String key, boolean keeps, Instant validUntil) {
      if (validUntil.isBefore(Instant.now())) {
        return;
      }
      behindLogin.add(key);
      flagged.add(key);
      if (!keeps) {
        flagged.clear();
        behindLogin.remove(key);
      }
      undo.push(key);
      rows.add(key);
      sessions.put(key, key);
      limitOff.add(key);
      if (!LEAKY && limitOff.size() > 100) {
        limitOff.poll();
      }
      replaced.add(key);
      List<String> cart = carts.get(key);
      if (cart == null) {
        cart = new ArrayList<>();
        carts.put(key, cart);
      }
      cart.add(key);
    }

    @Route
    void delete(String key, int index) {
      if (!undo.isEmpty()) {
        undo.pop();
      }
      if (index >= 0 && index < rows.size()) {
        rows.remove(index);
      }
      sessions.entrySet().removeIf(entry -> entry.getValue().equals(key));
      replaced = new ArrayList<>();
      carts.remove(key);
    }
  }

  static final class Recent extends LinkedHashMap<String, String> {
    private final int capacity;

    Recent(int capacity) {
      this.capacity = capacity;
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<String, String> eldest) {
      return size() > capacity;
    }
  }

  static final class Limited {
    @Is("Limit(10)")
    final Map<String, String> small = new Recent(10);

    @Is("Limit(20)")
    final Map<String, String> large = new Recent(20);

    @Is("Limit(30)")
    final Map<String, String> anonymous =
        Collections.synchronizedMap(
            new LinkedHashMap<String, String>() {
              @Override
              protected boolean removeEldestEntry(Map.Entry<String, String> eldest) {
                return size() > 30;
              }
            });

    @Is("Limit(40)")
    final Deque<String> after = new ArrayDeque<>();

    @Is("Limit(51)")
    final List<String> before = new ArrayList<>();

    @Is("Limit(60)")
    final List<String> refusing = new ArrayList<>();

    @Is("Limit(700)")
    final Deque<String> configured = new ArrayDeque<>();

    @Is("Limit(80)")
    final Map<String, String> byCallee = new HashMap<>();

    @Is("Limit(90)")
    final List<String> byCaller = new ArrayList<>();

    @Is("Limit(100)")
    final BlockingQueue<String> queue = new LinkedBlockingQueue<>(100);

    @Is("Limit(110)")
    final StringBuilder buffer = new StringBuilder();

    @Is(value = "Limit(120)", depth = 1)
    final Map<String, Deque<String>> nested = new HashMap<>();

    @Route
    void store(String key) {
      small.put(key, key);
      large.put(key, key);
      anonymous.put(key, key);
      after.add(key);
      if (after.size() > 40) {
        after.poll();
      }
      if (50 < before.size()) {
        before.remove(0);
      }
      before.add(key);
      if (refusing.size() < 60) {
        refusing.add(key);
      }
      configured.add(key);
      while (configured.size() > CONFIGURED) {
        configured.poll();
      }
      makeRoom();
      byCallee.put(key, key);
      if (!isFull()) {
        keep(key);
      }
      queue.offer(key);
      if (buffer.append(key).length() > 110) {
        buffer.delete(0, buffer.length() - 110);
      }
      Deque<String> last = nested.computeIfAbsent(key, absent -> new ArrayDeque<>());
      last.add(key);
      if (last.size() > 120) {
        last.removeFirst();
      }
    }

    void makeRoom() {
      if (byCallee.size() >= 80) {
        byCallee.remove(byCallee.keySet().iterator().next());
      }
    }

    boolean isFull() {
      return byCaller.size() >= 90;
    }

    void keep(String key) {
      byCaller.add(key);
    }
  }

  static final class Timed {
    @Is("Expires")
    final Map<String, Instant> swept = new HashMap<>();

    @Is("Expires")
    final Deque<Long> window = new ArrayDeque<>();

    @Is("Expires")
    final List<String> annotated = new ArrayList<>();

    @Is("Expires")
    final Map<String, Long> atFixedRate = new HashMap<>();

    @Is("Expires")
    final List<String> byTask = new ArrayList<>();

    @Is("Expires")
    final BlockingQueue<String> consumed = new LinkedBlockingQueue<>();

    volatile boolean isRunning = true;

    Timed(ScheduledExecutorService clock) {
      clock.scheduleAtFixedRate(this::sweep, 1, 1, TimeUnit.MINUTES);
      TimerTask task =
          new TimerTask() {
            @Override
            public void run() {
              byTask.clear();
            }
          };
      new Timer().schedule(task, 1, 1);
      new Thread(this::consume).start();
    }

    @Route
    void store(String key) {
      Instant oldest = Instant.now().minusSeconds(60);
      swept.values().removeIf(time -> time.isBefore(oldest));
      swept.put(key, Instant.now());
      long now = System.nanoTime();
      while (!window.isEmpty() && now - window.peek() > 1000) {
        window.poll();
      }
      window.add(now);
      annotated.add(key);
      atFixedRate.put(key, now);
      byTask.add(key);
      consumed.add(key);
    }

    @Scheduled
    void flush() {
      annotated.clear();
    }

    void sweep() {
      for (Iterator<Long> times = atFixedRate.values().iterator(); times.hasNext(); ) {
        if (times.next() < System.nanoTime()) {
          times.remove();
        }
      }
    }

    void consume() {
      while (isRunning) {
        System.out.println(consumed.poll());
      }
    }
  }

  static final class Uninitialised {
    static final int SIZE = Integer.getInteger("size", 9);
  }

  static final class Doubtful {
    @Is("Unknown")
    final List<String> throwing = new ArrayList<>();

    @Is("Unknown")
    final List<String> logging = new ArrayList<>();

    @Is("Unknown")
    final List<String> handedOn = new ArrayList<>();

    @Is("Unknown")
    final List<String> unreadable = new ArrayList<>();

    @Is("Unknown")
    final List<String> counted = new ArrayList<>();

    @Is("Unknown")
    final List<String> trimmedElsewhere = new ArrayList<>();

    @Is("Unknown")
    final List<String> halfLimited = new ArrayList<>();

    @Is("Unknown")
    final List<String> limitedOnDemand = new ArrayList<>();

    @Is("Unknown")
    final Map<String, Long> expiredOnLookup = new HashMap<>();

    @Is("Unknown")
    final Map<String, String> byKeyQueue = new HashMap<>();

    @Is("Unknown")
    final Map<String, String> wrongKey = new HashMap<>();

    @Is("Unknown")
    final Map<Long, String> sliding = new HashMap<>();

    @Is("Unknown")
    final Map<String, String> weak = new WeakHashMap<>();

    @Is("Unknown")
    final Set<Integer> fewKeys = new HashSet<>();

    @Is("Unknown")
    final String[] ring = new String[64];

    @Is("Unknown")
    final Map<String, String> injected;

    @Is("Unknown")
    ScheduledExecutorService executor;

    @Is("Unknown")
    final List<String> registered = new ArrayList<>();

    @Is("Unknown")
    final Set<String> running = new HashSet<>();

    @Is("Unknown")
    final List<Link> finished = new ArrayList<>();

    @Is("Unknown")
    final Map<String, Long> chosenByAge = new HashMap<>();

    final Deque<String> order = new ArrayDeque<>();
    int count;
    long serial;

    Doubtful(Map<String, String> injected) {
      this.injected = injected;
    }

    @Route
    void store(String key, Consumer<Object> other, boolean trims) {
      if (throwing.size() >= 100) {
        throw new IllegalStateException();
      }
      throwing.add(key);
      logging.add(key);
      if (logging.size() > 100) {
        System.out.println("many");
      }
      handedOn.add(key);
      other.accept(handedOn);
      unreadable.add(key);
      if (unreadable.size() > Uninitialised.SIZE) {
        unreadable.clear();
      }
      counted.add(key);
      if (++count % 100 == 0) {
        counted.clear();
      }
      trimmedElsewhere.add(key);
      if (halfLimited.size() < 100) {
        halfLimited.add(key);
      }
      limitedOnDemand.add(key);
      if (trims && limitedOnDemand.size() > 100) {
        limitedOnDemand.clear();
      }
      if (expiredOnLookup.get(key) < System.nanoTime()) {
        expiredOnLookup.remove(key);
      }
      expiredOnLookup.put(key, System.nanoTime());
      byKeyQueue.put(key, key);
      if (order.size() > 100) {
        byKeyQueue.remove(order.poll());
      }
      wrongKey.put(key, key);
      if (wrongKey.size() > 100) {
        wrongKey.remove("oldest");
      }
      sliding.put(++serial, key);
      sliding.remove(serial - 100);
      weak.put(key, key);
      fewKeys.add(key.hashCode() % 5000);
      ring[count % 64] = key;
      injected.put(key, key);
      executor.execute(() -> {});
    }

    @Route
    void register(List<Runnable> handlers, List<String> keys) {
      handlers.add(() -> registered.add(""));
      handlers.add(
          () -> {
            if (registered.size() > 100) {
              registered.clear();
            }
          });
      for (String key : keys) {
        running.add(key);
        new Thread(() -> running.remove(key)).start();
      }
      finished.add(new Link(null));
    }

    @Scheduled
    void dropFinished() {
      finished.removeIf(link -> link.older != null);
    }

    @Route
    void other(String key) {
      if (trimmedElsewhere.size() > 100) {
        trimmedElsewhere.clear();
      }
      halfLimited.add(key);
      chosenByAge.put(key, System.nanoTime());
      List<String> old = new ArrayList<>();
      for (String known : chosenByAge.keySet()) {
        if (chosenByAge.get(known) < System.nanoTime()) {
          old.add(known);
        }
      }
      old.forEach(chosenByAge::remove);
    }
  }

  static final class Job {
    final long touched = System.nanoTime();
    boolean isBusy;
    boolean isPinned;
    boolean isDone;

    void pin() {
      isPinned = true;
    }
  }

  static final class Jobs {
    @Is("Expires")
    final Map<String, Job> unlessBusy = new HashMap<>();

    @Is("Unknown")
    final List<Job> unlessPinned = new ArrayList<>();

    @Is("Unknown")
    final List<Job> onceDone = new ArrayList<>();

    @Route
    void store(String key) {
      unlessBusy.put(key, new Job());
      onceDone.add(new Job());
      Job pinned = new Job();
      pinned.pin();
      unlessPinned.add(pinned);
    }

    @Route
    void work(String key) {
      Job job = unlessBusy.get(key);
      job.isBusy = true;
      job.isDone = true;
      job.isBusy = false;
    }

    @Scheduled
    void sweep() {
      long now = System.nanoTime();
      for (String key : new ArrayList<>(unlessBusy.keySet())) {
        Job job = unlessBusy.get(key);
        if (job != null && !job.isBusy && now - job.touched > 1000) {
          unlessBusy.remove(key);
        }
      }
      unlessPinned.removeIf(job -> !job.isPinned && System.nanoTime() - job.touched > 1000);
      onceDone.removeIf(job -> job.isDone && System.nanoTime() - job.touched > 1000);
    }
  }
}
