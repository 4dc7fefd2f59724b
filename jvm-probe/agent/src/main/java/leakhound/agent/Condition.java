package leakhound.agent;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** What must be so for a site to run. */
final class Condition {
  enum Kind {
    /** Only that the holder has an element, or that a loop goes on. */
    TRIVIAL,
    /** A switch that is known to be off. */
    NEVER,
    /** Something that has to do with neither an amount nor the time. */
    DEMAND,
    CLOCK,
    /** That the holder's size has reached {@link #size}. */
    AT_LEAST,
    /** That the holder's size has not reached {@link #size}. */
    BELOW,
    /** Another test of a size, a count or a time. */
    AMOUNT
  }

  /** That an element's flag, such as "is busy", is off, as it is in a new element. */
  static final Condition FLAG_IS_OFF = new Condition(Kind.DEMAND, 0);

  final Kind kind;
  final long size;

  Condition(Kind kind, long size) {
    this.kind = kind;
    this.size = size;
  }

  static List<Condition> only(Kind kind) {
    return Collections.singletonList(new Condition(kind, 0));
  }

  static boolean any(List<Condition> conditions, Kind... kinds) {
    return conditions.stream().anyMatch(one -> Arrays.asList(kinds).contains(one.kind));
  }

  static boolean anyAmount(List<Condition> conditions) {
    return any(conditions, Kind.AT_LEAST, Kind.BELOW, Kind.AMOUNT);
  }

  /** The smallest size that a condition of this kind names, or null. */
  static Long size(List<Condition> conditions, Kind kind) {
    return conditions.stream()
        .filter(one -> one.kind == kind)
        .map(one -> one.size)
        .min(Long::compare)
        .orElse(null);
  }
}
