package leakhound.agent;

import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.NOP;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.SourceInterpreter;
import org.objectweb.asm.tree.analysis.SourceValue;

/** One method, as a graph of its values and of the order of its instructions. */
final class Body {
  final ClassNode owner;
  final MethodNode method;

  /** With {@code this} first, so that they are numbered as a call's operands are. */
  final List<Site> parameters = new ArrayList<>();

  private final Map<AbstractInsnNode, Site> sites = new LinkedHashMap<>();

  Body(ClassNode owner, MethodNode method) {
    this.owner = owner;
    this.method = method;
    Analyzer<SourceValue> analyzer =
        new Analyzer<SourceValue>(new OperandRecorder()) {
          @Override
          protected void newControlFlowEdge(int from, int to) {
            Site first = site(method.instructions.get(from));
            Site second = site(method.instructions.get(to));
            first.next.add(second);
            second.previous.add(first);
          }
        };
    try {
      analyzer.analyze(owner.name, method);
    } catch (AnalyzerException invalid) {
      throw new IllegalStateException(invalid);
    }
  }

  Site site(AbstractInsnNode instruction) {
    return sites.computeIfAbsent(instruction, key -> new Site(this, key));
  }

  List<Site> sites(Predicate<Site> wanted) {
    return sites.values().stream().filter(wanted).collect(Collectors.toList());
  }

  Site entry() {
    return site(method.instructions.getFirst());
  }

  /** The sites that make the values that it returns. */
  Set<Site> results() {
    Set<Site> results = new LinkedHashSet<>();
    sites(Site::isReturn).forEach(site -> results.addAll(site.operand(0)));
    return results;
  }

  boolean isInitializer() {
    return method.name.startsWith("<");
  }

  /** Sees through locals and copies on the stack. */
  private final class OperandRecorder extends SourceInterpreter {
    OperandRecorder() {
      super(ASM9);
    }

    @Override
    public SourceValue newParameterValue(boolean isInstanceMethod, int local, Type type) {
      Site parameter = site(new InsnNode(NOP));
      parameters.add(parameter);
      return new SourceValue(type.getSize(), parameter.instruction);
    }

    @Override
    public SourceValue copyOperation(AbstractInsnNode at, SourceValue value) {
      return value;
    }

    @Override
    public SourceValue unaryOperation(AbstractInsnNode at, SourceValue value) {
      note(at, Arrays.asList(value));
      return super.unaryOperation(at, value);
    }

    @Override
    public SourceValue binaryOperation(AbstractInsnNode at, SourceValue left, SourceValue right) {
      note(at, Arrays.asList(left, right));
      return super.binaryOperation(at, left, right);
    }

    @Override
    public SourceValue ternaryOperation(
        AbstractInsnNode at, SourceValue array, SourceValue index, SourceValue value) {
      note(at, Arrays.asList(array, index, value));
      return super.ternaryOperation(at, array, index, value);
    }

    @Override
    public SourceValue naryOperation(AbstractInsnNode at, List<? extends SourceValue> values) {
      note(at, values);
      return super.naryOperation(at, values);
    }

    private void note(AbstractInsnNode at, List<? extends SourceValue> values) {
      Site user = site(at);
      for (int index = 0; index < values.size(); index++) {
        if (index == user.operands.size()) {
          user.operands.add(new LinkedHashSet<>());
        }
        for (AbstractInsnNode maker : values.get(index).insns) {
          user.operand(index).add(site(maker));
          site(maker).users.add(user);
        }
      }
    }
  }
}
