package leakhound.agent;

import static org.objectweb.asm.Opcodes.IAND;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.IREM;
import static org.objectweb.asm.Opcodes.ISUB;
import static org.objectweb.asm.Opcodes.LREM;
import static org.objectweb.asm.Opcodes.LSUB;
import static org.objectweb.asm.Opcodes.NEW;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import leakhound.agent.CallPath.Trigger;
import leakhound.agent.Condition.Kind;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Decides from a holder's uses what bounds it. A doubt makes the answer unknown. */
final class Bounds {
  enum Bound {
    UNKNOWN,
    NEVER_REMOVED,
    REMOVED_ON_DEMAND,
    EXPIRES
  }

  private static final int STORE_PATH_LENGTH = 3;
  private static final int REMOVAL_PATH_LENGTH = 7;

  /** A thread that gets to a removal through more calls, and a choice, is serving a request. */
  private static final int BACKGROUND_PATH_LENGTH = 4;

  final List<CallPath> removals = new ArrayList<>();
  private final List<CallPath> stores = new ArrayList<>();
  private final Map<Body, Boolean> readsAges = new HashMap<>();
  private final Program program;
  private final Uses uses;
  private final Constants constants;
  private final Conditions conditions;

  Bounds(Program program, Uses uses, Constants constants, CallPaths paths) {
    this.program = program;
    this.uses = uses;
    this.constants = constants;
    this.conditions = new Conditions(program, uses, constants);
    uses.removals.forEach(site -> removals.addAll(paths.to(site, REMOVAL_PATH_LENGTH)));
    removals.removeIf(path -> path.trigger == Trigger.NOTHING);
    uses.stores.stream()
        .filter(site -> !"<clinit>".equals(site.body.method.name))
        .forEach(site -> stores.addAll(paths.to(site, STORE_PATH_LENGTH)));
    // The holder was seen to grow, so if no store seems to be called, reflection calls one.
    if (!stores.stream().allMatch(this::isDead)) {
      stores.removeIf(this::isDead);
    }
  }

  private boolean isDead(CallPath path) {
    return path.trigger == Trigger.NOTHING || Condition.any(along(path), Kind.NEVER);
  }

  /** The largest size that it reaches, or null. */
  Long limit() {
    Long capacity = uses.hasUnknownOrigin ? null : largest(uses.origins, this::capacityOf);
    return capacity != null ? capacity : largest(stores, this::limitOn);
  }

  /** What bounds a holder that has no {@link #limit}. */
  Bound bound() {
    Set<Bound> found = EnumSet.noneOf(Bound.class);
    removals.forEach(removal -> found.add(effectOf(removal)));
    for (Site origin : uses.origins) {
      List<Condition> evicts = evictionOf(origin);
      if (isQueueWithCapacity(origin) || !Condition.any(evicts, Kind.NEVER)) {
        boolean expires = uses.origins.size() == 1 && isOnlyTimed(evicts);
        found.add(expires ? Bound.EXPIRES : Bound.UNKNOWN);
      }
    }
    if (found.contains(Bound.EXPIRES) && !stores.isEmpty()) {
      return Bound.EXPIRES;
    } else if (found.contains(Bound.UNKNOWN)
        || uses.escapes
        || uses.hasUnknownOrigin
        || stores.isEmpty()
        || stores.stream().anyMatch(this::isSteered)
        || stores.stream().allMatch(store -> hasFewKeys(store.site()))) {
      return Bound.UNKNOWN;
    }
    return found.isEmpty() ? Bound.NEVER_REMOVED : Bound.REMOVED_ON_DEMAND;
  }

  private static <T> Long largest(Collection<T> all, Function<T, Long> limitOf) {
    List<Long> limits = all.stream().map(limitOf).collect(Collectors.toList());
    return limits.isEmpty() || limits.contains(null) ? null : Collections.max(limits);
  }

  private Long capacityOf(Site origin) {
    if (isQueueWithCapacity(origin)) {
      Long capacity = constants.of(origin.construction().operand(1));
      return capacity == null || capacity == Integer.MAX_VALUE ? null : capacity;
    }
    Long reached = sizeThatSetsOff(evictionOf(origin));
    return reached == null ? null : Long.valueOf(reached - 1);
  }

  private static boolean isQueueWithCapacity(Site origin) {
    Site call = origin.construction();
    return call != null
        && call.calls(KnownMethods.TAKES_CAPACITY)
        && call.call().desc.startsWith("(I");
  }

  /** When a map drops its eldest entry. */
  private List<Condition> evictionOf(Site origin) {
    String type =
        origin.is(NEW)
            ? ((TypeInsnNode) origin.instruction).desc
            : origin.isLambda() ? origin.call().owner : "";
    List<Body> overrides =
        program.targets(
            new MethodInsnNode(
                INVOKESPECIAL, type, "removeEldestEntry", "(Ljava/util/Map$Entry;)Z"));
    return overrides.isEmpty() ? Condition.only(Kind.NEVER) : conditions.ofTrue(overrides);
  }

  private static Long sizeThatSetsOff(List<Condition> needed) {
    boolean needsMore =
        Condition.any(needed, Kind.NEVER, Kind.DEMAND, Kind.BELOW, Kind.AMOUNT, Kind.CLOCK);
    return needsMore ? null : Condition.size(needed, Kind.AT_LEAST);
  }

  private static boolean isOnlyTimed(List<Condition> needed) {
    return Condition.any(needed, Kind.CLOCK)
        && !Condition.any(needed, Kind.NEVER, Kind.DEMAND, Kind.BELOW, Kind.AMOUNT);
  }

  private Long limitOn(CallPath store) {
    Long refused = Condition.size(along(store), Kind.BELOW);
    if (refused != null) {
      return refused;
    }
    for (CallPath removal : removals) {
      List<Condition> needed = beside(removal, store);
      Long reached = needed == null ? null : sizeThatSetsOff(needed);
      if (reached == null || uses.outerRemovals.contains(removal.site())) {
        continue;
      }
      int[] meeting = removal.meeting(store);
      Site removing = removal.sites.get(meeting[0]);
      Site storing = store.sites.get(meeting[1]);
      boolean storesMany =
          store.site().calls(KnownMethods.ADDS_MANY)
              || storing.leadsTo(storing) && !removing.leadsTo(storing);
      if (removesMany(removal) || !storesMany && findsAnElement(removal.site())) {
        return storing.leadsTo(removing) ? reached - 1 : reached;
      }
    }
    return null;
  }

  private static boolean removesMany(CallPath removal) {
    Site site = removal.site();
    return site.call() == null
        || site.calls(KnownMethods.REMOVES_MANY)
        || removal.sites.stream().anyMatch(at -> at.leadsTo(at) || at != site && at.isLambda());
  }

  /** A removal by a key that comes from elsewhere may find nothing. */
  private static boolean findsAnElement(Site removal) {
    return !removal.call().desc.startsWith("(Ljava/lang/Object;")
        || Site.closure(removal.operand(1), at -> at.operand(0)).stream()
            .anyMatch(at -> at.calls(KnownMethods.ELEMENTS));
  }

  private Bound effectOf(CallPath removal) {
    List<Condition> needed = along(removal);
    needed.addAll(choiceOf(removal.site()));
    if (Condition.any(needed, Kind.NEVER)) {
      return Bound.REMOVED_ON_DEMAND;
    }
    // A timer that drops what is old often spares what is in use just then.
    if (removal.trigger == Trigger.TIMER && Condition.any(needed, Kind.CLOCK)) {
      needed.removeIf(one -> one == Condition.FLAG_IS_OFF);
    }
    boolean isDemanded = Condition.any(needed, Kind.DEMAND);
    boolean servesRequest =
        removal.trigger != Trigger.TIMER
            && isDemanded
            && removal.sites.size() > BACKGROUND_PATH_LENGTH;
    Site site = removal.site();
    boolean isOuter = uses.outerRemovals.contains(site);
    if (removal.trigger != Trigger.DEMAND && !servesRequest) {

      // The entry of a key that stays in use may never be old enough.
      boolean isSure =
          removal.trigger != Trigger.UNCLEAR
              && !isDemanded
              && !Condition.anyAmount(needed)
              && !(isOuter && Condition.any(needed, Kind.CLOCK));
      return isSure && drains(removal, needed) ? Bound.EXPIRES : Bound.UNKNOWN;
    }
    Set<Bound> effects = EnumSet.noneOf(Bound.class);
    for (CallPath store : stores) {
      List<Condition> own = beside(removal, store);
      if (own != null) {
        // An entry that is checked only when it is looked up again may stay for ever.
        boolean sweeps = !isOuter && (removesMany(removal) || findsAnElement(site));
        effects.add(sweeps && isOnlyTimed(own) ? Bound.EXPIRES : withoutExpiry(own, removal));
      }
    }
    if (effects.contains(Bound.EXPIRES)) {
      return Bound.EXPIRES;
    }
    return effects.isEmpty() ? withoutExpiry(needed, removal) : effects.iterator().next();
  }

  /** Whether a timer or a thread gets to every element in the end. */
  private boolean drains(CallPath removal, List<Condition> needed) {
    Site site = removal.site();
    boolean takesAny =
        site.call() == null
            || site.calls(KnownMethods.REMOVES_MANY)
            || findsAnElement(site)
            || Condition.any(needed, Kind.CLOCK);
    if (removal.trigger == Trigger.THREAD) {
      return takesAny && removal.sites.stream().anyMatch(at -> at.leadsTo(at));
    }
    // A store may set a timer for its own element.
    return takesAny || stores.stream().anyMatch(store -> removal.meeting(store) != null);
  }

  private Bound withoutExpiry(List<Condition> needed, CallPath removal) {
    // A loop may remove what an earlier one chose by age.
    boolean mayBeChosen =
        removal.sites.stream().limit(2).anyMatch(at -> isRepeated(at) && readsAges(at.body));
    boolean depends =
        mayBeChosen || Condition.anyAmount(needed) || Condition.any(needed, Kind.CLOCK);
    return depends ? Bound.UNKNOWN : Bound.REMOVED_ON_DEMAND;
  }

  private static boolean isRepeated(Site site) {
    boolean takesChoice = site.calls(KnownMethods.REMOVES_MANY) && site.operands.size() > 1;
    return takesChoice || site.isLambda() || site.leadsTo(site);
  }

  private boolean readsAges(Body body) {
    return readsAges.computeIfAbsent(body, key -> !body.sites(this::choosesByAge).isEmpty());
  }

  private boolean choosesByAge(Site site) {
    return site.isLambda() && site.call().desc.endsWith(")Z")
        ? Condition.any(conditions.ofTrue(program.targets(site.call())), Kind.CLOCK)
        : site.next.size() > 1 && conditions.sourceOf(site.operandsFrom(0)) == Kind.CLOCK;
  }

  /** The conditions by which a removal itself picks elements: its predicate, range or key. */
  private List<Condition> choiceOf(Site removal) {
    List<Condition> choice = new ArrayList<>();
    if (removal.call() == null) {
      return choice;
    }
    Set<Site> amounts = new HashSet<>();
    for (Site view : Site.closure(removal.operand(0), at -> at.operand(0))) {
      if (view.calls(KnownMethods.RANGES)) {
        amounts.addAll(view.operandsFrom(1));
      }
    }
    boolean isByIndex =
        removal.call().desc.startsWith("(I)") && !removal.calls(KnownMethods.REMOVES_MANY);
    for (Site argument : removal.operandsFrom(1)) {
      if (argument.isLambda() && argument.call().desc.endsWith(")Z")) {
        choice.addAll(conditions.ofTrue(program.targets(argument.call())));
      } else if (argument.isLambda() || "removeIf".equals(removal.call().name)) {
        choice.addAll(Condition.only(Kind.DEMAND));
      } else if (!isByIndex && keyParts(argument).stream().anyMatch(at -> at.is(ISUB, LSUB))) {
        amounts.add(argument);
      }
    }
    Kind source = conditions.sourceOf(amounts);
    if (source != Kind.DEMAND) {
      choice.addAll(Condition.only(source));
    }
    return choice;
  }

  private boolean isSteered(CallPath store) {
    return Condition.anyAmount(along(store)) || store.sites.stream().anyMatch(this::isNearSizeTest);
  }

  private boolean isNearSizeTest(Site site) {
    return site.body.sites(at -> at.next.size() == 2).stream()
        .filter(branch -> branch.leadsTo(site) || site.leadsTo(branch))
        .anyMatch(branch -> conditions.testsSize(branch) && !isSwitchedOff(branch));
  }

  private boolean isSwitchedOff(Site site) {
    return Condition.any(conditions.of(site, null), Kind.NEVER);
  }

  /** A remainder or a drawn number runs out of new values. */
  private static boolean hasFewKeys(Site store) {
    return store.calls(KnownMethods.KEYED)
        && store.operand(1).stream()
            .flatMap(key -> keyParts(key).stream())
            .anyMatch(
                at ->
                    at.is(IREM, LREM, IAND)
                        || at.calls(KnownMethods.FEW_VALUES) && !at.call().desc.startsWith("()"));
  }

  private static Set<Site> keyParts(Site key) {
    return Site.closure(
        Collections.singleton(key),
        at ->
            at.call() == null && at.field() == null || at.calls(KnownMethods.ARITHMETIC)
                ? at.operandsFrom(0)
                : Collections.emptySet());
  }

  private List<Condition> along(CallPath path) {
    List<Condition> all = new ArrayList<>();
    path.sites.forEach(site -> all.addAll(conditions.of(site, null)));
    return all;
  }

  /** What a removal needs beyond what the store does; null if it is not on the store's path. */
  private List<Condition> beside(CallPath removal, CallPath store) {
    int[] meeting = removal.meeting(store);
    if (meeting == null) {
      return null;
    }
    List<Condition> needed =
        along(new CallPath(removal.sites.subList(0, meeting[0]), removal.trigger));
    needed.addAll(conditions.of(removal.sites.get(meeting[0]), store.sites.get(meeting[1])));
    List<Condition> choice = choiceOf(removal.site());
    // Behind a check of the size, an amount only says how much to cut off.
    boolean isChecked = Condition.any(needed, Kind.AT_LEAST);
    choice.removeIf(one -> isChecked && one.kind == Kind.AMOUNT);
    needed.addAll(choice);
    return needed;
  }
}
