package leakhound.agent;

import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.I2L;
import static org.objectweb.asm.Opcodes.IADD;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.ICONST_1;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.IFNE;
import static org.objectweb.asm.Opcodes.IFNONNULL;
import static org.objectweb.asm.Opcodes.IFNULL;
import static org.objectweb.asm.Opcodes.IF_ICMPLE;
import static org.objectweb.asm.Opcodes.IINC;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.LADD;
import static org.objectweb.asm.Opcodes.LCMP;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.PUTSTATIC;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import leakhound.agent.Condition.Kind;
import org.objectweb.asm.tree.FieldNode;

/** Says what the guards of a site test. */
final class Conditions {
  private static final int MOST_CALLS = 4;
  private static final int MOST_INGREDIENTS = 100;

  /** The arguments of a method that many classes call say nothing about one holder. */
  private static final int MOST_CALLING_CLASSES = 5;

  /** For the tests in the order of their opcodes: ==, !=, <, >=, >, <=. */
  private static final int[] WITH_SIDES_SWAPPED = {0, 1, 4, 5, 2, 3};

  private static final Pattern COUNT_TYPES = Pattern.compile("[IJ]|.*/atomic/.*");
  private static final Pattern RETURNS_NUMBER_OR_TIME =
      Pattern.compile("\\)([IJZD]|.*/(time/|Date;))");

  private final Program program;
  private final Uses uses;
  private final Constants constants;
  private final Map<Site, Collection<Site>> parts = new HashMap<>();
  private final Map<Site, Set<Guard>> guards = new HashMap<>();
  private final Map<List<Object>, List<Condition>> known = new HashMap<>();

  Conditions(Program program, Uses uses, Constants constants) {
    this.program = program;
    this.uses = uses;
    this.constants = constants;
  }

  /** Those of {@code site}, but not those that it shares with {@code other}, which may be null. */
  List<Condition> of(Site site, Site other) {
    return known.computeIfAbsent(Arrays.asList(site, other), key -> own(site, other, MOST_CALLS));
  }

  /** Those under which one of the methods returns true. */
  List<Condition> ofTrue(List<Body> predicates) {
    return ofResult(predicates, true, MOST_CALLS);
  }

  boolean testsSize(Site branch) {
    return branch.next.size() == 2
        && !Collections.disjoint(ingredients(branch.operandsFrom(0)), uses.sizes)
        && Condition.anyAmount(tested(new Guard(branch, branch.next.iterator().next()), branch, 1));
  }

  /** Whether the values are computed from the clock, an amount, or neither. */
  Kind sourceOf(Collection<Site> values) {
    Set<Site> parts = ingredients(values);
    if (parts.stream().anyMatch(at -> uses.sizes.contains(at) || isCount(at) || isKeptSize(at))) {
      return Kind.AMOUNT;
    } else if (parts.stream().anyMatch(Conditions::isClock)) {
      return Kind.CLOCK;
    }
    boolean comparesTimes = parts.stream().anyMatch(at -> at.calls(KnownMethods.COMPARES_TIMES));
    return comparesTimes ? Kind.AMOUNT : Kind.DEMAND;
  }

  private Set<Guard> guardsOf(Site site) {
    return site == null ? Collections.emptySet() : guards.computeIfAbsent(site, Guard::of);
  }

  private List<Condition> own(Site site, Site other, int calls) {
    List<Condition> all = new ArrayList<>();
    for (Guard guard : guardsOf(site)) {
      if (guardsOf(other).contains(guard)) {
        continue;
      }
      for (Condition condition : tested(guard, site, calls)) {
        all.addAll(inPlace(condition, guard, site));
      }
    }
    return all;
  }

  private static List<Condition> inPlace(Condition condition, Guard guard, Site site) {
    switch (condition.kind) {
      case NEVER:
        return Condition.only(guard.isNeededFor(site) ? Kind.NEVER : Kind.TRIVIAL);
      case BELOW:
        boolean refuses = guard.isNeededFor(site) && !guard.throwsOtherwise();
        return refuses ? Collections.singletonList(condition) : Condition.only(Kind.AMOUNT);
      case CLOCK:
        return Condition.only(guard.throwsOtherwise() ? Kind.TRIVIAL : Kind.CLOCK);
      case DEMAND:
        boolean isTrivial = guard.throwsOtherwise() || guard.endsLoopAround(site);
        return isTrivial ? Condition.only(Kind.TRIVIAL) : Collections.singletonList(condition);
      default:
        return Collections.singletonList(condition);
    }
  }

  private List<Condition> tested(Guard guard, Site site, int calls) {
    Site branch = guard.branch;
    Set<Site> left = branch.operand(0);
    if (branch.is(IFNULL, IFNONNULL)) {
      return Condition.only(
          left.stream().allMatch(at -> uses.isHolder(at) || uses.isAnswerOfHolder(at))
              ? Kind.TRIVIAL
              : Kind.DEMAND);
    } else if (branch.opcode() < IFEQ || branch.opcode() > IF_ICMPLE || left.isEmpty()) {
      return Condition.only(Kind.DEMAND);
    }
    // The opcodes come in pairs of a test and its opposite.
    int test = (branch.opcode() - IFEQ) % 6 ^ (guard.isJump() ? 0 : 1);
    Site first = left.iterator().next();
    if (branch.is(IFEQ, IFNE) && left.stream().allMatch(Conditions::mayBeBoolean)) {
      return ofValues(left, test == 1, branch, calls);
    }
    Site comparison = left.size() == 1 && first.is(LCMP) ? first : branch;
    for (int side = 0; side < 2; side++) {
      if (isSize(comparison.operand(side), MOST_CALLS)) {
        return ofSize(
            side == 0 ? test : WITH_SIDES_SWAPPED[test], comparison.operand(1 - side), site);
      }
    }
    boolean isLoopIndex = comparison.operandsFrom(0).stream().anyMatch(at -> at.is(IINC));
    Kind source = sourceOf(comparison.operandsFrom(0));
    return Condition.only(
        isLoopIndex && source == Kind.DEMAND && site.leadsTo(branch) ? Kind.TRIVIAL : source);
  }

  private List<Condition> ofSize(int test, Set<Site> other, Site site) {
    Long limit = other.isEmpty() ? Long.valueOf(0) : constants.of(other);
    if (limit == null) {
      boolean isIndex =
          other.stream().anyMatch(at -> at.is(IINC))
              || site.next.size() == 1 && !Collections.disjoint(other, site.operand(1));
      return Condition.only(isIndex ? Kind.TRIVIAL : Kind.AMOUNT);
    }
    long size = test >= 4 ? limit + 1 : limit;
    if (size <= 1) {
      return Condition.only(Kind.TRIVIAL);
    } else if (limit >= Integer.MAX_VALUE) {
      return Condition.only(Kind.AMOUNT);
    }
    boolean isReached = test == 0 || test == 3 || test == 4;
    return Collections.singletonList(new Condition(isReached ? Kind.AT_LEAST : Kind.BELOW, size));
  }

  private List<Condition> ofResult(List<Body> predicates, boolean wanted, int calls) {
    if (predicates.size() == 1 && calls > 0) {
      return ofValues(predicates.get(0).results(), wanted, null, calls - 1);
    }
    Set<Site> parts = new HashSet<>();
    predicates.forEach(predicate -> parts.addAll(decidersOf(predicate)));
    Kind source = sourceOf(parts);
    return Condition.only(source == Kind.DEMAND ? source : Kind.AMOUNT);
  }

  /** The conditions for a boolean, which one of {@code values} makes, to be as wanted. */
  private List<Condition> ofValues(Set<Site> values, boolean wanted, Site user, int calls) {
    List<List<Condition>> ways = new ArrayList<>();
    for (Site value : values) {
      Long constant = value.call() == null ? constants.of(Collections.singleton(value)) : null;
      if (constant != null && constant != 0 != wanted) {
        continue;
      }
      List<Condition> way = new ArrayList<>();
      if (values.size() > 1) {
        way.addAll(calls > 0 ? own(value, user, calls - 1) : Condition.only(Kind.DEMAND));
      }
      List<Body> targets = program.targets(value.call());
      if (!targets.isEmpty()) {
        way.addAll(ofResult(targets, wanted, calls));
      } else if (constant == null && !wanted && isOffInNewElements(value)) {
        way.add(Condition.FLAG_IS_OFF);
      } else if (constant == null && (value.call() == null || !isAboutHolder(value))) {
        way.addAll(Condition.only(sourceOf(Collections.singleton(value))));
      }
      if (!Condition.any(way, Kind.NEVER)) {
        ways.add(way);
      }
    }
    if (ways.size() <= 1) {
      return ways.isEmpty() ? Condition.only(Kind.NEVER) : ways.get(0);
    }
    // With several ways, staying below a size is needed for none.
    List<Condition> all = new ArrayList<>();
    ways.forEach(all::addAll);
    all.replaceAll(one -> one.kind == Kind.BELOW ? new Condition(Kind.AMOUNT, 0) : one);
    return all;
  }

  /** Whether it reads a flag of another class, which nothing near a store sets. */
  private boolean isOffInNewElements(Site value) {
    FieldNode flag = value.is(GETFIELD) ? program.field(value.field()) : null;
    if (flag == null
        || uses.stores.stream().anyMatch(at -> at.body.owner.name.equals(value.field().owner))) {
      return false;
    }
    Set<Body> storing = new HashSet<>();
    for (Site store : uses.stores) {
      storing.add(store.body);
      program.callers(store.body).forEach(call -> storing.add(call.body));
    }
    return program.writes(flag).stream()
        .filter(write -> !write.lastOperand().stream().allMatch(at -> at.is(ICONST_0)))
        .map(write -> write.body)
        .noneMatch(
            setter ->
                setter.isInitializer()
                    || storing.contains(setter)
                    || program.callers(setter).stream().anyMatch(at -> storing.contains(at.body)));
  }

  private boolean isAboutHolder(Site call) {
    return call.call().name.matches("isEmpty|hasNext|hasMoreElements|contains\\w*|add|offer")
        && uses.isAnswerOfHolder(call);
  }

  private static boolean mayBeBoolean(Site value) {
    return value.is(ICONST_0, ICONST_1)
        || value.isParameter()
        || value.field() != null && "Z".equals(value.field().desc)
        || value.call() != null && value.call().desc.endsWith(")Z");
  }

  private boolean isSize(Set<Site> values, int calls) {
    for (Site value : values) {
      List<Body> targets = calls == 0 ? Collections.emptyList() : program.targets(value.call());
      boolean isSize =
          uses.sizes.contains(value) && !value.calls(KnownMethods.ROOM)
              || value.is(I2L) && isSize(value.operand(0), calls)
              || targets.size() == 1 && isSize(targets.get(0).results(), calls - 1);
      if (!isSize) {
        return false;
      }
    }
    return !values.isEmpty();
  }

  /** The numbers and times that the values are computed from, also in other methods. */
  private Set<Site> ingredients(Collection<Site> values) {
    int[] left = {MOST_INGREDIENTS};
    return Site.closure(
        values,
        at -> left[0]-- > 0 ? parts.computeIfAbsent(at, this::partsOf) : Collections.emptySet());
  }

  private Collection<Site> partsOf(Site value) {
    List<Site> parts = new ArrayList<>();
    if (value.isParameter() && program.classesThatName(value.body.method) <= MOST_CALLING_CLASSES) {
      parts.addAll(program.arguments(value, program.callers(value.body)));
      parts.removeIf(Objects::isNull);
    } else if (value.calls(KnownMethods.ARITHMETIC)
        || value.call() == null && value.field() == null) {
      parts.addAll(value.operandsFrom(0));
    } else if (value.call() != null && RETURNS_NUMBER_OR_TIME.matcher(value.call().desc).find()) {
      program.targets(value.call()).forEach(target -> parts.addAll(decidersOf(target)));
    }
    if (value.is(NEW)
        && value.construction() != null
        && value.construction().calls(KnownMethods.ARITHMETIC)) {
      parts.add(value.construction());
    }
    return parts;
  }

  private static Set<Site> decidersOf(Body body) {
    Set<Site> deciders = body.results();
    deciders.addAll(body.sites(site -> site.next.size() > 1 && !site.is(IFNULL, IFNONNULL)));
    return deciders;
  }

  private static boolean isClock(Site value) {
    return value.calls(KnownMethods.CLOCKS)
        || value.is(INVOKESPECIAL)
            && "java/util/Date".equals(value.call().owner)
            && "()V".equals(value.call().desc);
  }

  /** The size of another collection in a field, such as a queue of the holder's keys. */
  private static boolean isKeptSize(Site value) {
    return value.calls(KnownMethods.SIZES)
        && value.call().owner.startsWith("java/util/")
        && value.operand(0).stream().anyMatch(Conditions::isOwnField);
  }

  private static boolean isOwnField(Site value) {
    return value.field() != null && value.field().owner.equals(value.body.owner.name);
  }

  /** Whether it reads a field that the code counts up, of a class that adds to the holder. */
  private boolean isCount(Site value) {
    if (!value.is(GETFIELD, GETSTATIC)
        || !COUNT_TYPES.matcher(value.field().desc).matches()
        || uses.stores.stream().noneMatch(store -> isInNestOf(store, value.field().owner))) {
      return false;
    }
    FieldNode field = program.field(value.field());
    for (Site access : field == null ? Collections.<Site>emptyList() : program.accesses(field)) {
      boolean countsUp =
          access.is(PUTFIELD, PUTSTATIC)
              ? access.lastOperand().stream().anyMatch(at -> at.is(IADD, LADD))
              : access.users.stream().anyMatch(at -> at.calls(KnownMethods.INCREMENTS));
      if (countsUp && !access.body.isInitializer()) {
        return true;
      }
    }
    return false;
  }

  private static boolean isInNestOf(Site site, String type) {
    return site.body.owner.name.split("[$]")[0].equals(type.split("[$]")[0]);
  }
}
