package leakhound.agent;

import static org.objectweb.asm.Opcodes.BIPUSH;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.I2L;
import static org.objectweb.asm.Opcodes.IADD;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.ICONST_5;
import static org.objectweb.asm.Opcodes.ICONST_M1;
import static org.objectweb.asm.Opcodes.IMUL;
import static org.objectweb.asm.Opcodes.ISUB;
import static org.objectweb.asm.Opcodes.L2I;
import static org.objectweb.asm.Opcodes.LADD;
import static org.objectweb.asm.Opcodes.LCONST_0;
import static org.objectweb.asm.Opcodes.LCONST_1;
import static org.objectweb.asm.Opcodes.LDC;
import static org.objectweb.asm.Opcodes.LMUL;
import static org.objectweb.asm.Opcodes.LSUB;
import static org.objectweb.asm.Opcodes.SIPUSH;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;

/** Tells the whole number or the truth value that a site always has. */
final class Constants {
  private static final int MOST_STEPS = 10;
  private static final Pattern BOXING =
      Pattern.compile("java/lang/(Integer|Long)\\.(valueOf|intValue|longValue)");

  private final Program program;
  private final LoadedClasses loaded;
  private final Map<Body, Site> makingCalls;

  Constants(Program program, LoadedClasses loaded, Map<Body, Site> makingCalls) {
    this.program = program;
    this.loaded = loaded;
    this.makingCalls = makingCalls;
  }

  /** The value that all the sites share, with 1 for true, or null. */
  Long of(Collection<Site> sites) {
    return shared(sites, MOST_STEPS);
  }

  private Long shared(Collection<Site> sites, int steps) {
    Long shared = null;
    for (Site site : sites) {
      Long value = site == null || steps == 0 ? null : valueOf(site, steps - 1);
      if (value == null || shared != null && !shared.equals(value)) {
        return null;
      }
      shared = value;
    }
    return shared;
  }

  private Long valueOf(Site site, int steps) {
    if (site.opcode() >= ICONST_M1 && site.opcode() <= ICONST_5) {
      return (long) site.opcode() - ICONST_0;
    } else if (site.is(LCONST_0, LCONST_1)) {
      return (long) site.opcode() - LCONST_0;
    } else if (site.is(BIPUSH, SIPUSH)) {
      return (long) ((IntInsnNode) site.instruction).operand;
    } else if (site.is(LDC)) {
      return number(((LdcInsnNode) site.instruction).cst);
    } else if (site.is(I2L, L2I) || site.calls(BOXING)) {
      return shared(site.operand(0), steps);
    } else if (site.is(IADD, LADD, ISUB, LSUB, IMUL, LMUL)) {
      Long left = shared(site.operand(0), steps);
      Long right = shared(site.operand(1), steps);
      if (left == null || right == null) {
        return null;
      }
      return site.is(IMUL, LMUL) ? left * right : site.is(IADD, LADD) ? left + right : left - right;
    } else if (site.is(GETFIELD, GETSTATIC)) {
      return fieldValue(site, steps);
    } else if (site.isParameter()) {
      Site making = makingCalls.get(site.body);
      List<Site> calls = making == null ? program.callers(site.body) : Arrays.asList(making);
      return shared(program.arguments(site, calls), steps);
    }
    List<Site> results = new ArrayList<>();
    program.targets(site.call()).forEach(target -> results.addAll(target.results()));
    return shared(results, steps);
  }

  private Long fieldValue(Site read, int steps) {
    FieldNode field = program.field(read.field());
    if (field == null) {
      return null;
    }
    List<Site> writes = program.writes(field);
    boolean isSetOnce = writes.stream().allMatch(write -> write.body.isInitializer());
    Long live = read.is(GETSTATIC) && isSetOnce ? number(loaded.valueOf(read.field())) : null;
    // A framework may set an annotated field, and one that no constructor sets starts as 0.
    if (live != null
        || field.visibleAnnotations != null
        || writes.stream().noneMatch(write -> write.body.isInitializer())) {
      return live;
    }
    List<Site> values = new ArrayList<>();
    writes.forEach(write -> values.addAll(write.lastOperand()));
    return shared(values, steps);
  }

  private static Long number(Object value) {
    if (value instanceof Boolean) {
      return (Boolean) value ? 1L : 0L;
    }
    boolean isWhole = value instanceof Integer || value instanceof Long || value instanceof Short;
    return isWhole ? Long.valueOf(((Number) value).longValue()) : null;
  }
}
