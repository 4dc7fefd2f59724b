package leakhound.agent;

import static org.objectweb.asm.Opcodes.AALOAD;
import static org.objectweb.asm.Opcodes.AASTORE;
import static org.objectweb.asm.Opcodes.ACC_ABSTRACT;
import static org.objectweb.asm.Opcodes.ACC_NATIVE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.ANEWARRAY;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.ARRAYLENGTH;
import static org.objectweb.asm.Opcodes.CHECKCAST;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.PUTSTATIC;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/**
 * Follows a holder's value through the code, and notes what is done with it.
 *
 * <p>A value's level says how deep it is nested: 0 for the field's own, 1 for its elements.
 */
final class Uses {
  final Set<Site> stores = new LinkedHashSet<>();
  final Set<Site> removals = new LinkedHashSet<>();

  /** The removals that take collections out, and not elements of the one that grows. */
  final Set<Site> outerRemovals = new HashSet<>();

  final Set<Site> sizes = new HashSet<>();

  /** Where the collections that grow are made. */
  final Set<Site> origins = new LinkedHashSet<>();

  /** For constructors and factories, the call that makes this holder and not another. */
  final Map<Body, Site> makingCalls = new HashMap<>();

  /** Whether code that is not followed gets it. */
  boolean escapes;

  /** Whether it may be of a class that drops elements by itself. */
  boolean hasUnknownOrigin;

  private final Program program;
  private final int depth;
  private final Map<Site, Integer> levels = new HashMap<>();
  private final Set<Site> unmodifiable = new HashSet<>();
  private final Set<Site> traced = new HashSet<>();
  private final Set<FieldNode> fields = new HashSet<>();

  Uses(Program program, int depth) {
    this.program = program;
    this.depth = depth;
  }

  /** Whether the value is the holder's, a view of it, or the answer of one of their methods. */
  boolean comesFromHolder(Site value) {
    return Site.closure(Collections.singleton(value), site -> site.operand(0)).stream()
        .anyMatch(levels::containsKey);
  }

  /** Whether the value is what a method of the holder, or of a view of it, returns. */
  boolean isAnswerOfHolder(Site value) {
    return value.is(CHECKCAST)
        ? value.operand(0).stream().allMatch(this::isAnswerOfHolder)
        : value.call() != null && value.operand(0).stream().anyMatch(levels::containsKey);
  }

  boolean isHolder(Site value) {
    return levels.containsKey(value);
  }

  void followHolder(FieldNode holder) {
    followField(holder, 0);
    for (Site write : program.writes(holder)) {
      write.lastOperand().forEach(value -> traceOrigin(value, 0, !write.body.isInitializer()));
      if (!write.body.isInitializer()) {
        noteRemoval(write, 0);
      }
    }
    hasUnknownOrigin |= origins.isEmpty();
  }

  void followField(FieldNode field, int level) {
    if (field == null) {
      escapes = true;
    } else if (fields.add(field)) {
      program.accesses(field).stream()
          .filter(access -> access.is(GETFIELD, GETSTATIC))
          .forEach(read -> follow(read, level));
    }
  }

  private void follow(Site value, int level) {
    if (level > depth || levels.putIfAbsent(value, level) != null) {
      return;
    }
    for (Site user : value.users) {
      for (int index = 0; index < user.operands.size(); index++) {
        if (user.operand(index).contains(value)) {
          use(user, index, level, unmodifiable.contains(value));
        }
      }
    }
  }

  private void use(Site user, int operand, int level, boolean isReadOnly) {
    if (user.call() != null) {
      passTo(user, operand, level, isReadOnly);
    } else if (user.is(CHECKCAST)) {
      if (level == 0 || mayBeContainer(((TypeInsnNode) user.instruction).desc)) {
        follow(user, level);
      }
    } else if (user.is(ARETURN)) {
      escapes |=
          !isReadOnly && program.isOpenToOthers(user.body.owner.name, user.body.method.access);
      for (Site call : program.callers(user.body)) {
        if (isReadOnly) {
          unmodifiable.add(call);
        }
        if (!call.isLambda()) {
          follow(call, level);
        }
      }
    } else if (user.is(ARRAYLENGTH) && level == depth) {
      sizes.add(user);
    } else if (user.is(AALOAD)) {
      follow(user, level + 1);
    } else if (user.is(AASTORE) && operand == 0) {
      user.lastOperand().forEach(value -> traceOrigin(value, level + 1, true));
    } else if (user.is(AASTORE) && !isReadOnly) {
      escapes |= !user.operand(0).stream().allMatch(at -> at.is(ANEWARRAY) || comesFromHolder(at));
    } else if (user.is(PUTFIELD, PUTSTATIC) && operand == user.operands.size() - 1 && !isReadOnly) {
      followField(program.field(user.field()), level);
    }
  }

  private void passTo(Site call, int operand, int level, boolean isReadOnly) {
    List<Body> targets = program.targets(call.call());
    boolean isReceiver = operand == 0 && call.call().getOpcode() != INVOKESTATIC;
    if (!targets.isEmpty()) {
      if (!isReadOnly) {
        targets.forEach(target -> follow(target.parameters.get(operand), level));
      }
    } else if (isReceiver) {
      callOn(call, level);
    } else if (call.calls(KnownMethods.UNMODIFIABLE)) {
      unmodifiable.add(call);
      follow(call, level);
    } else if (call.calls(KnownMethods.WRAPS)) {
      follow(call, level);
    } else if (call.calls(KnownMethods.ADDS_TO_ARGUMENT) && operand == 0 && level == depth) {
      stores.add(call);
    } else if (!isReadOnly && !call.calls(KnownMethods.READS_ARGUMENT)) {
      // A collection that the method makes itself is a page's model, as a rule.
      boolean isKept = call.calls(KnownMethods.ADDS) || call.calls(KnownMethods.SETS_VALUE);
      escapes |=
          !isKept
              || call.is(INVOKESTATIC)
              || !call.operand(0).stream().allMatch(at -> at.is(NEW) || comesFromHolder(at));
    }
  }

  private void callOn(Site call, int level) {
    if (call.calls(KnownMethods.REMOVES)
        || call.calls(KnownMethods.SETS_VALUE)
        || call.calls(KnownMethods.REMAPS) && mayMapToNull(call)) {
      noteRemoval(call, level);
    }
    if (level == depth && call.calls(KnownMethods.ADDS)) {
      stores.add(call);
    } else if (level == depth && call.calls(KnownMethods.SIZES)) {
      sizes.add(call);
    } else if (call.calls(KnownMethods.ADDS) || call.calls(KnownMethods.SETS_VALUE)) {
      call.lastOperand().forEach(value -> traceOrigin(value, level + 1, true));
    }
    if (call.isLambda()) {
      return;
    } else if (call.calls(KnownMethods.VIEWS) || call.calls(KnownMethods.ENTRY_VALUE)) {
      follow(call, level);
    } else if (call.calls(KnownMethods.ELEMENTS) && !"getKey".equals(call.call().name)) {
      follow(call, level + 1);
    }
    if (level < depth) {
      call.operandsFrom(1).stream().filter(Site::isLambda).forEach(at -> giveElements(at, level));
    }
  }

  private boolean mayMapToNull(Site call) {
    return call.lastOperand().stream()
        .flatMap(function -> program.targets(function.call()).stream())
        .anyMatch(body -> !body.sites(site -> site.is(ACONST_NULL)).isEmpty());
  }

  private void giveElements(Site lambda, int level) {
    List<Body> targets = program.targets(lambda.call());
    if (targets.isEmpty() && lambda.operands.isEmpty()) {
      callOn(lambda, level + 1);
    }
    for (Body target : targets) {
      Type[] types = Type.getArgumentTypes(target.method.desc);
      int first = target.parameters.size() - types.length;
      for (int index = Math.max(0, lambda.operands.size() - first); index < types.length; index++) {
        if (mayBeContainer(types[index].getInternalName())) {
          follow(target.parameters.get(first + index), level + 1);
        }
      }
    }
  }

  private boolean mayBeContainer(String type) {
    return program.supertypes(type).stream()
        .filter(name -> name.equals(type) || !name.startsWith("java/lang/"))
        .anyMatch(KnownMethods.CONTAINER_TYPES.asPredicate());
  }

  private void noteRemoval(Site removal, int level) {
    removals.add(removal);
    if (level < depth) {
      outerRemovals.add(removal);
    }
  }

  /** Goes back to where a value is made. One that {@code isShared} may be used there too. */
  private void traceOrigin(Site value, int level, boolean isShared) {
    if (value == null) {
      hasUnknownOrigin = true;
      return;
    } else if (level > depth || value.is(ACONST_NULL) || !traced.add(value)) {
      return;
    }
    if (isShared && !value.isLambda()) {
      follow(value, level);
    }
    List<Body> factories = program.targets(value.call());
    if (value.is(NEW)) {
      noteMade(value, ((TypeInsnNode) value.instruction).desc, level);
    } else if (value.isLambda() && "<init>".equals(value.call().name)) {
      noteMade(value, value.call().owner, level);
    } else if (value.is(CHECKCAST) || value.calls(KnownMethods.WRAPS)) {
      value.operand(0).forEach(inner -> traceOrigin(inner, level, true));
    } else if (value.is(ANEWARRAY) || value.calls(KnownMethods.MAKES_PLAIN)) {
      noteMade(value, null, level);
    } else if (!factories.isEmpty()) {
      for (Body factory : factories) {
        makingCalls.put(factory, value);
        factory.results().forEach(result -> traceOrigin(result, level, false));
      }
    } else if (value.isParameter() && !isGivenElement(value)) {
      traceArguments(value, level);
    } else if (value.field() != null && program.field(value.field()) != null) {
      followField(program.field(value.field()), level);
      program
          .writes(program.field(value.field()))
          .forEach(write -> write.lastOperand().forEach(at -> traceOrigin(at, level, false)));
    } else if (!value.isParameter() && value.operand(0).stream().noneMatch(this::comesFromHolder)) {
      hasUnknownOrigin = true;
    }
  }

  private boolean isGivenElement(Site parameter) {
    return isHolder(parameter) && parameter.body.method.name.startsWith("lambda$");
  }

  private void traceArguments(Site parameter, int level) {
    Body body = parameter.body;
    Site making = makingCalls.get(body);
    List<Site> calls = making == null ? program.callers(body) : Arrays.asList(making);
    // What nothing calls is dead, unless a framework injects the value.
    hasUnknownOrigin |=
        calls.isEmpty() && (body.isInitializer() || body.method.visibleAnnotations != null);
    program.arguments(parameter, calls).forEach(argument -> traceOrigin(argument, level, true));
  }

  private void noteMade(Site made, String type, int level) {
    if (level == depth) {
      origins.add(made);
    }
    Site construction = made.is(NEW) ? made.construction() : made;
    program.targets(construction.call()).forEach(body -> makingCalls.put(body, construction));
    if (made.calls(KnownMethods.MAKES_PLAIN)) {
      made.lastOperand().stream()
          .filter(Site::isLambda)
          .forEach(supplier -> traceOrigin(supplier, level + 1, false));
    }
    String base = type;
    for (; program.contains(base); base = program.type(base).superName) {
      for (MethodNode method : program.type(base).methods) {
        if ((method.access & (ACC_STATIC | ACC_ABSTRACT | ACC_NATIVE)) == 0) {
          Body body = program.body(program.type(base), method);
          follow(body.parameters.get(0), level);
          if ("initialValue".equals(method.name)) {
            body.results().forEach(result -> traceOrigin(result, level + 1, false));
          }
          hasUnknownOrigin |= level < depth && "removeEldestEntry".equals(method.name);
        }
      }
    }
    hasUnknownOrigin |=
        base != null
            && !KnownMethods.PLAIN_TYPES.matcher(base).matches()
            && !construction.calls(KnownMethods.TAKES_CAPACITY);
  }
}
