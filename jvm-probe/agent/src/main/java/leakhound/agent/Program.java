package leakhound.agent;

import static org.objectweb.asm.Opcodes.ACC_PROTECTED;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.INVOKEINTERFACE;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.PUTSTATIC;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The code that may use a holder: that of its own code source and of the app's.
 *
 * <p>It lives for one request. It throws when it would take too much of the app's heap.
 */
final class Program {
  private static final int NAME_AND_TYPE_TAG = 12;

  /** A guess at what a parsed class takes for each byte of its constant pool. */
  private static final int PARSED_BYTES_PER_BYTE = 16;

  private static final int BYTES_PER_SITE = 600;

  private final Map<String, ClassReader> files = new LinkedHashMap<>();

  /** For each class, the sorted hashes of the members that its constant pool names. */
  private final Map<String, int[]> members = new HashMap<>();

  private final Map<String, ClassNode> parsed = new HashMap<>();
  private final Map<MethodNode, Body> bodies = new HashMap<>();
  private final Map<String, Set<String>> supertypes = new HashMap<>();
  private final Map<Body, List<Site>> callers = new HashMap<>();
  private final Map<String, List<Body>> targets = new HashMap<>();
  private final Map<FieldNode, List<Site>> accesses = new HashMap<>();
  private final Predicate<String> isApp;
  private long bytesLeft;

  Program(Predicate<String> isApp) {
    this.isApp = isApp;
    Runtime heap = Runtime.getRuntime();
    bytesLeft = (heap.maxMemory() - heap.totalMemory() + heap.freeMemory()) / 2;
  }

  void add(byte[] file) {
    ClassReader reader = new ClassReader(file);
    if (files.putIfAbsent(reader.getClassName(), reader) != null) {
      return;
    }
    spend(2L * file.length);
    char[] buffer = new char[reader.getMaxStringLength()];
    members.put(
        reader.getClassName(),
        IntStream.range(1, reader.getItemCount())
            .map(reader::getItem)
            .filter(at -> at > 0 && reader.readByte(at - 1) == NAME_AND_TYPE_TAG)
            .map(at -> Objects.hash(reader.readUTF8(at, buffer), reader.readUTF8(at + 2, buffer)))
            .sorted()
            .toArray());
  }

  /** The class of this internal name, or null if it is outside. */
  ClassNode type(String name) {
    ClassReader file = files.get(name);
    if (file != null && !parsed.containsKey(name)) {
      spend((long) PARSED_BYTES_PER_BYTE * file.header);
      ClassNode type = new ClassNode();
      file.accept(type, ClassReader.SKIP_FRAMES);
      parsed.put(name, type);
    }
    return parsed.get(name);
  }

  Body body(ClassNode owner, MethodNode method) {
    if (!bodies.containsKey(method)) {
      spend((long) BYTES_PER_SITE * method.instructions.size());
      bodies.put(method, new Body(owner, method));
    }
    return bodies.get(method);
  }

  /** The type itself and those above it, up to the first that are outside. */
  Set<String> supertypes(String name) {
    if (!supertypes.containsKey(name)) {
      Set<String> all = new LinkedHashSet<>(Collections.singleton(name));
      supertypes.put(name, all);
      ClassReader file = files.get(name);
      if (file != null && file.getSuperName() != null) {
        all.addAll(supertypes(file.getSuperName()));
        Arrays.stream(file.getInterfaces()).forEach(type -> all.addAll(supertypes(type)));
      }
    }
    return supertypes.get(name);
  }

  boolean contains(String name) {
    return files.containsKey(name);
  }

  /** Whether a member is a library's, and other libraries, which are not read, may use it. */
  boolean isOpenToOthers(String owner, int access) {
    return (access & (ACC_PUBLIC | ACC_PROTECTED)) != 0 && !isApp.test(owner);
  }

  /** The field that an instruction names, or null if it is outside. */
  FieldNode field(FieldInsnNode access) {
    return field(access.owner, access.name);
  }

  FieldNode field(String owner, String name) {
    return supertypes(owner).stream()
        .filter(this::contains)
        .flatMap(type -> type(type).fields.stream())
        .filter(field -> field.name.equals(name))
        .findFirst()
        .orElse(null);
  }

  /** The sites that read or write the field. */
  List<Site> accesses(FieldNode field) {
    return accesses.computeIfAbsent(field, this::findAccesses);
  }

  private List<Site> findAccesses(FieldNode field) {
    return find(
        field.name,
        field.desc,
        at ->
            at instanceof FieldInsnNode
                && ((FieldInsnNode) at).name.equals(field.name)
                && field((FieldInsnNode) at) == field);
  }

  List<Site> writes(FieldNode field) {
    List<Site> writes = new ArrayList<>(accesses(field));
    writes.removeIf(access -> !access.is(PUTFIELD, PUTSTATIC));
    return writes;
  }

  /** The sites that may call the method, or make a lambda of it. */
  List<Site> callers(Body body) {
    if (!callers.containsKey(body)) {
      MethodNode method = body.method;
      Predicate<AbstractInsnNode> calls =
          at -> {
            MethodInsnNode call = Site.callOf(at);
            return call != null
                && call.name.equals(method.name)
                && call.desc.equals(method.desc)
                && targets(call).contains(body);
          };
      callers.put(body, find(method.name, method.desc, calls));
    }
    return callers.get(body);
  }

  /** The methods here that a call may run. */
  List<Body> targets(MethodInsnNode call) {
    if (call == null || !contains(call.owner)) {
      return Collections.emptyList();
    }
    String key = call.getOpcode() + call.owner + "." + call.name + call.desc;
    return targets.computeIfAbsent(key, absent -> findTargets(call));
  }

  private List<Body> findTargets(MethodInsnNode call) {
    List<Body> targets = new ArrayList<>();
    for (String type : supertypes(call.owner)) {
      if (targets.isEmpty()) {
        addDeclared(type, call, targets);
      }
    }
    boolean isVirtual = call.getOpcode() == INVOKEVIRTUAL || call.getOpcode() == INVOKEINTERFACE;
    if (isVirtual && !call.name.startsWith("<") && !call.name.startsWith("lambda$")) {
      for (String type : files.keySet()) {
        if (!type.equals(call.owner) && supertypes(type).contains(call.owner)) {
          addDeclared(type, call, targets);
        }
      }
    }
    return targets;
  }

  /** How many classes name a method, which is far cheaper to tell than who calls it. */
  long classesThatName(MethodNode method) {
    int member = Objects.hash(method.name, method.desc);
    return members.values().stream()
        .filter(named -> Arrays.binarySearch(named, member) >= 0)
        .count();
  }

  /** What the callers pass for a parameter; a null for each whose argument is not known. */
  List<Site> arguments(Site parameter, Collection<Site> calls) {
    List<Site> arguments = new ArrayList<>();
    for (Site call : calls) {
      Set<Site> passed = call.operand(parameter.body.parameters.indexOf(parameter));
      arguments.addAll(passed.isEmpty() ? Collections.singleton(null) : passed);
    }
    return arguments;
  }

  private void addDeclared(String type, MethodInsnNode call, List<Body> targets) {
    for (MethodNode method : contains(type) ? type(type).methods : new ArrayList<MethodNode>()) {
      if (method.name.equals(call.name)
          && method.desc.equals(call.desc)
          && method.instructions.size() > 0) {
        targets.add(body(type(type), method));
      }
    }
  }

  private List<Site> find(String name, String descriptor, Predicate<AbstractInsnNode> wanted) {
    int member = Objects.hash(name, descriptor);
    List<Site> found = new ArrayList<>();
    for (String type : files.keySet()) {
      if (Arrays.binarySearch(members.get(type), member) < 0) {
        continue;
      }
      for (MethodNode method : type(type).methods) {
        for (AbstractInsnNode at : method.instructions) {
          if (wanted.test(at)) {
            found.add(body(type(type), method).site(at));
          }
        }
      }
    }
    return found;
  }

  private void spend(long bytes) {
    bytesLeft -= bytes;
    if (bytesLeft < 0) {
      throw new IllegalStateException("the code does not fit the free heap");
    }
  }
}
