package leakhound.agent;

import java.util.ArrayList;
import java.util.List;

/** A site and calls that lead to it, innermost first, with what sets them off. */
final class CallPath {
  enum Trigger {
    /** A request or an event; also whatever lies beyond the calls that were followed. */
    DEMAND,
    TIMER,
    THREAD,
    /** A timer or a thread that may never be started. */
    UNCLEAR,
    /** Nothing calls it. */
    NOTHING
  }

  final List<Site> sites;
  final Trigger trigger;

  CallPath(List<Site> sites, Trigger trigger) {
    this.sites = sites;
    this.trigger = trigger;
  }

  Site site() {
    return sites.get(0);
  }

  Site outermost() {
    return sites.get(sites.size() - 1);
  }

  CallPath from(Site caller) {
    List<Site> longer = new ArrayList<>(sites);
    longer.add(caller);
    return new CallPath(longer, trigger);
  }

  CallPath withoutOutermost() {
    return new CallPath(sites.subList(0, Math.max(1, sites.size() - 1)), trigger);
  }

  CallPath setOffBy(Trigger cause) {
    return new CallPath(sites, cause);
  }

  /** The innermost places in this path and in the other that share a method, or null. */
  int[] meeting(CallPath other) {
    for (int here = 0; here < sites.size(); here++) {
      for (int there = 0; there < other.sites.size(); there++) {
        if (sites.get(here).body == other.sites.get(there).body) {
          return new int[] {here, there};
        }
      }
    }
    return null;
  }
}
