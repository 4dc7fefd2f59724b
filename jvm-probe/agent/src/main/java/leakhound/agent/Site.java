package leakhound.agent;

import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.H_INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.RETURN;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.objectweb.asm.Handle;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;

/** An instruction or a parameter, with where its operands come from and where its value goes. */
final class Site {
  final Body body;
  final AbstractInsnNode instruction;
  final Set<Site> users = new LinkedHashSet<>();
  final Set<Site> next = new LinkedHashSet<>();
  final Set<Site> previous = new LinkedHashSet<>();

  /** For each operand, the sites that may have made it. A call's receiver is the first. */
  final List<Set<Site>> operands = new ArrayList<>();

  Site(Body body, AbstractInsnNode instruction) {
    this.body = body;
    this.instruction = instruction;
  }

  int opcode() {
    return instruction.getOpcode();
  }

  boolean is(int... opcodes) {
    for (int opcode : opcodes) {
      if (opcode == opcode()) {
        return true;
      }
    }
    return false;
  }

  boolean isParameter() {
    return body.parameters.contains(this);
  }

  Set<Site> operand(int index) {
    return index >= 0 && index < operands.size() ? operands.get(index) : Collections.emptySet();
  }

  Set<Site> lastOperand() {
    return operand(operands.size() - 1);
  }

  Set<Site> operandsFrom(int first) {
    Set<Site> all = new LinkedHashSet<>();
    operands.stream().skip(first).forEach(all::addAll);
    return all;
  }

  /** The field that it reads or writes, or null. */
  FieldInsnNode field() {
    return instruction instanceof FieldInsnNode ? (FieldInsnNode) instruction : null;
  }

  boolean isLambda() {
    return instruction instanceof InvokeDynamicInsnNode && call() != null;
  }

  /** The method that it calls or makes a lambda of, or null. */
  MethodInsnNode call() {
    return callOf(instruction);
  }

  static MethodInsnNode callOf(AbstractInsnNode instruction) {
    if (instruction instanceof InvokeDynamicInsnNode) {
      InvokeDynamicInsnNode dynamic = (InvokeDynamicInsnNode) instruction;
      if (!dynamic.bsm.getOwner().endsWith("/LambdaMetafactory")) {
        return null;
      }
      Handle target = (Handle) dynamic.bsmArgs[1];
      int opcode = target.getTag() == H_INVOKESTATIC ? INVOKESTATIC : INVOKEVIRTUAL;
      return new MethodInsnNode(opcode, target.getOwner(), target.getName(), target.getDesc());
    }
    return instruction instanceof MethodInsnNode ? (MethodInsnNode) instruction : null;
  }

  /** Whether it calls a method whose {@code owner.name} matches. */
  boolean calls(Pattern methods) {
    MethodInsnNode call = call();
    return call != null && methods.matcher(call.owner + "." + call.name).matches();
  }

  /** The call of the constructor for this {@code new}, or null. */
  Site construction() {
    for (Site user : users) {
      if (user.is(INVOKESPECIAL)
          && "<init>".equals(user.call().name)
          && user.operand(0).contains(this)) {
        return user;
      }
    }
    return null;
  }

  /** Whether {@code other} can run after this, in one call of the method. */
  boolean leadsTo(Site other) {
    return closure(next, site -> site.next).contains(other);
  }

  boolean alwaysThrows() {
    Set<Site> later = closure(Collections.singleton(this), site -> site.next);
    return later.stream().noneMatch(Site::isReturn) && later.stream().anyMatch(s -> s.is(ATHROW));
  }

  boolean isReturn() {
    return opcode() >= IRETURN && opcode() <= RETURN;
  }

  int line() {
    for (AbstractInsnNode at = instruction; at != null; at = at.getPrevious()) {
      if (at instanceof LineNumberNode) {
        return ((LineNumberNode) at).line;
      }
    }
    return 0;
  }

  /** The {@code first} sites and all that repeated steps lead to. */
  static Set<Site> closure(Collection<Site> first, Function<Site, Collection<Site>> step) {
    Set<Site> found = new LinkedHashSet<>(first);
    Deque<Site> open = new ArrayDeque<>(first);
    while (!open.isEmpty()) {
      for (Site site : step.apply(open.pop())) {
        if (found.add(site)) {
          open.push(site);
        }
      }
    }
    return found;
  }
}
