package leakhound.agent;

import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.GOTO;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;

/** A branch that decides whether a site runs, with the side of it that leads there. */
final class Guard {
  final Site branch;
  final Site side;

  Guard(Site branch, Site side) {
    this.branch = branch;
    this.side = side;
  }

  /** The guards of a site within its method, and theirs in turn. Exceptions are not followed. */
  static Set<Guard> of(Site guarded) {
    List<Site> forks = guarded.body.sites(site -> site.next.size() > 1);
    // A loop that never ends has no exit but its jump back.
    List<Site> exits =
        guarded.body.sites(
            site -> site.isReturn() || site.is(ATHROW) || site.is(GOTO) && isEndless(site));
    Set<Guard> guards = new LinkedHashSet<>();
    Site.closure(
        Collections.singleton(guarded),
        site -> {
          Set<Site> avoiding =
              Site.closure(exits, at -> at == site ? Collections.emptySet() : at.previous);
          avoiding.remove(site);
          List<Site> branches = new ArrayList<>();
          for (Site branch : forks) {
            for (Site side : branch.next) {
              if (!avoiding.contains(side) && !Collections.disjoint(avoiding, branch.next)) {
                guards.add(new Guard(branch, side));
                branches.add(branch);
              }
            }
          }
          return branches;
        });
    return guards;
  }

  private static boolean isEndless(Site jump) {
    InsnList code = jump.body.method.instructions;
    return code.indexOf(((JumpInsnNode) jump.instruction).label) < code.indexOf(jump.instruction)
        && Site.closure(jump.next, at -> at.next).stream().noneMatch(at -> at.next.isEmpty());
  }

  boolean isJump() {
    return side.instruction != branch.instruction.getNext();
  }

  /** Whether every way to the site takes this side, which is not so for one half of an "or". */
  boolean isNeededFor(Site site) {
    Set<Site> entry = Collections.singleton(site.body.entry());
    return !Site.closure(entry, at -> at == branch ? otherSides() : at.next).contains(site);
  }

  boolean endsLoopAround(Site site) {
    return site.leadsTo(branch) && otherSides().stream().noneMatch(other -> other.leadsTo(site));
  }

  boolean throwsOtherwise() {
    return otherSides().stream().allMatch(Site::alwaysThrows);
  }

  private List<Site> otherSides() {
    return branch.next.stream().filter(other -> other != side).collect(Collectors.toList());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Guard
        && ((Guard) other).branch == branch
        && ((Guard) other).side == side;
  }

  @Override
  public int hashCode() {
    return Objects.hash(branch, side);
  }
}
