package leakhound.agent;

import java.lang.instrument.Instrumentation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Notes how often, and from where, the instructions run that add to a holder or remove from it. */
public final class Follower {
  private static final int MOST_SAMPLES = 96;
  /** Of all followers. Changed code may still be running when its follower has ended. */
  private static final List<Followed> ALL = new CopyOnWriteArrayList<>();

  private final List<Followed> own = new CopyOnWriteArrayList<>();
  private final AppFrames frames;
  private final Instrumenter instrumenter;

  /** An instruction, told by its line since another agent may have moved it. */
  static final class Followed {
    private final String type;
    private final String method;
    private final int line;
    private final int opcode;
    private final String callee;
    private final String frame;
    private final AtomicLong runs = new AtomicLong();
    private volatile boolean isFollowed;
    private final AtomicReferenceArray<Run> samples = new AtomicReferenceArray<>(MOST_SAMPLES);
    private int id;

    Followed(Site site, String frame) {
      this.type = site.body.owner.name.replace('/', '.');
      this.method = site.body.method.name;
      this.line = site.line();
      this.opcode = site.opcode();
      this.callee = calleeOf(site.instruction);
      this.frame = frame;
    }
  }

  /** The stack and the request of one run of an instruction. */
  private static final class Run {
    private final Throwable stack = new Throwable();
    private final String request = Wire.currentRequest();
  }

  Follower(Instrumentation instrumentation, AppClasses app) {
    this.frames = new AppFrames(instrumentation, app);
    this.instrumenter =
        new Instrumenter(
            instrumentation,
            (name, domain) -> own.stream().anyMatch(one -> one.type.equals(name)),
            this::rewrite);
  }

  /** Notes that the instruction is about to run. */
  public static void run(int id) {
    Followed followed = ALL.get(id);
    if (followed.isFollowed) {
      // Each run has the same chance to be kept, and ever fewer of them pay for a stack.
      long count = followed.runs.getAndIncrement();
      long slot = count < MOST_SAMPLES ? count : ThreadLocalRandom.current().nextLong(count + 1);
      if (slot < MOST_SAMPLES) {
        followed.samples.set((int) slot, new Run());
      }
    }
  }

  /** Gives the frames of those that can be followed. */
  String follow(Collection<Followed> wanted) {
    synchronized (ALL) {
      for (Followed followed : wanted) {
        followed.id = ALL.size();
        ALL.add(followed);
      }
    }
    own.addAll(wanted);
    Set<String> classes = wanted.stream().map(one -> one.type).collect(Collectors.toSet());
    instrumenter.extendTo(classes);
    return wanted.stream()
        .filter(one -> one.isFollowed)
        .map(one -> "followed" + one.frame)
        .collect(Collectors.joining());
  }

  /** Each one that has run since the last call: each of its stacks, and about how often. */
  String runs() {
    StringBuilder answer = new StringBuilder();
    for (Followed followed : own) {
      List<Run> samples = takeSamples(followed);
      double runsOfEach = followed.runs.getAndSet(0) / (double) samples.size();
      Map<String, List<Run>> alike =
          samples.stream()
              .collect(
                  Collectors.groupingBy(
                      run -> frames.ownLines(stackOf(run)), TreeMap::new, Collectors.toList()));
      for (List<Run> group : alike.values()) {
        answer.append("ran").append(followed.frame);
        answer.append("times\t").append(Math.round(runsOfEach * group.size())).append('\n');
        answer.append("request\t").append(group.get(0).request).append('\n');
        answer.append(frames.lines(stackOf(group.get(0))));
      }
    }
    return answer.toString();
  }

  private List<StackTraceElement> stackOf(Run run) {
    return frames.of(run.stack.getStackTrace());
  }

  private static List<Run> takeSamples(Followed followed) {
    return IntStream.range(0, MOST_SAMPLES)
        .mapToObj(slot -> followed.samples.getAndSet(slot, null))
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  void end() {
    if (!own.isEmpty()) {
      instrumenter.restore();
    }
    for (Followed followed : own) {
      followed.isFollowed = false;
      takeSamples(followed);
    }
  }

  private byte[] rewrite(byte[] original) {
    ClassReader reader = new ClassReader(original);
    ClassNode type = new ClassNode();
    reader.accept(type, 0);
    for (Followed followed : own) {
      for (MethodNode method : type.methods) {
        if (followed.type.equals(type.name.replace('/', '.'))
            && followed.method.equals(method.name)) {
          add(followed, method.instructions);
        }
      }
    }
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }

  private static void add(Followed followed, InsnList code) {
    int line = 0;
    for (AbstractInsnNode at : code.toArray()) {
      line = at instanceof LineNumberNode ? ((LineNumberNode) at).line : line;
      // A method reference is made long before it is called, if it ever is.
      if (line == followed.line
          && at.getOpcode() == followed.opcode
          && at.getOpcode() > 0
          && at.getOpcode() != Opcodes.INVOKEDYNAMIC
          && Objects.equals(calleeOf(at), followed.callee)) {
        InsnList call = new InsnList();
        call.add(new LdcInsnNode(followed.id));
        String owner = Type.getInternalName(Follower.class);
        call.add(new MethodInsnNode(Opcodes.INVOKESTATIC, owner, "run", "(I)V"));
        Marker.insert(code, at, call);
        followed.isFollowed = true;
      }
    }
  }

  private static String calleeOf(AbstractInsnNode instruction) {
    return instruction instanceof MethodInsnNode ? ((MethodInsnNode) instruction).name : null;
  }
}
