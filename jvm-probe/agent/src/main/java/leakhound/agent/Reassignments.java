package leakhound.agent;

import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.IADD;
import static org.objectweb.asm.Opcodes.ISUB;
import static org.objectweb.asm.Opcodes.NEW;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;

/** Finds the stores and removals of a holder that grows by assignment: a text, array or chain. */
final class Reassignments {
  private static final Pattern SHORTENS =
      Pattern.compile(".*\\.(substring|subSequence|replace\\w*|copyOfRange|remove\\w*)");

  private final Program program;
  private final FieldNode holder;
  private final List<FieldNode> links = new ArrayList<>();

  Reassignments(Program program, FieldNode holder) {
    this.program = program;
    this.holder = holder;
    ClassNode node = program.type(Type.getType(holder.desc).getInternalName());
    if (node != null) {
      node.fields.stream()
          .filter(field -> field.desc.equals(holder.desc) && (field.access & ACC_STATIC) == 0)
          .forEach(links::add);
    }
  }

  /** A link of a chain does not count, since whoever holds the chain's head can drop it. */
  boolean apply() {
    return !links.isEmpty() && !links.contains(holder)
        || holder.desc.startsWith("[")
        || "Ljava/lang/String;".equals(holder.desc);
  }

  void addTo(Uses uses) {
    uses.followField(holder, 0);
    // Other code cannot shorten a text or an array, and the writes to links are all read here.
    uses.escapes = false;
    uses.stores.clear();
    uses.removals.clear();
    for (Site write : program.writes(holder)) {
      if (!write.body.isInitializer()) {
        (extendsHolder(write, uses) ? uses.stores : uses.removals).add(write);
      }
    }
    for (FieldNode link : links) {
      for (Site write : program.writes(link)) {
        if (!write.body.isInitializer()) {
          boolean cuts =
              write.lastOperand().stream().anyMatch(at -> at.is(ACONST_NULL) || isLink(at));
          (cuts ? uses.removals : uses.stores).add(write);
        }
      }
    }
  }

  private boolean extendsHolder(Site write, Uses uses) {
    Set<Site> parts = Site.closure(write.lastOperand(), this::partsOf);
    boolean isShortened =
        parts.stream().anyMatch(at -> at.calls(SHORTENS) && uses.comesFromHolder(at) || isLink(at));
    if (holder.desc.startsWith("[")) {
      return !isShortened
          && parts.stream().noneMatch(at -> at.is(ISUB))
          && parts.stream().anyMatch(at -> at.is(IADD))
          && !Collections.disjoint(parts, uses.sizes);
    }
    return !isShortened
        && parts.stream().anyMatch(at -> at.field() != null && program.field(at.field()) == holder);
  }

  /** What a value is made of, with what a new object is given. */
  private Set<Site> partsOf(Site value) {
    Set<Site> parts = value.operandsFrom(0);
    if (value.is(NEW)) {
      value.users.stream()
          .filter(user -> user.operand(0).contains(value))
          .forEach(user -> parts.addAll(user.operandsFrom(1)));
    }
    return parts;
  }

  private boolean isLink(Site value) {
    return value.is(GETFIELD) && links.contains(program.field(value.field()));
  }
}
