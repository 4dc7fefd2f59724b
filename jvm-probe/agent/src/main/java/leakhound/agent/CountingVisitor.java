package leakhound.agent;

import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;

/** Adds a count to each allocation, and to each call of a method named open* or close*. */
final class CountingVisitor extends MethodVisitor {
  private static final String COUNTERS = Type.getInternalName(Counters.class);

  private CountingVisitor(MethodVisitor next) {
    super(Opcodes.ASM9, next);
  }

  /** Adds the counts and the marks. A method that has no room for marks gets none. */
  static byte[] rewrite(byte[] original) {
    Set<String> unmarked = new HashSet<>();
    while (true) {
      try {
        return rewrite(new ClassReader(original), unmarked);
      } catch (MethodTooLargeException full) {
        if (!unmarked.add(full.getMethodName() + full.getDescriptor())) {
          throw full;
        }
      }
    }
  }

  private static byte[] rewrite(ClassReader reader, Set<String> unmarked) {
    ClassNode type = new ClassNode();
    reader.accept(type, 0);
    Marker.mark(type, unmarked);
    // The added code has no branch and leaves the stack as it was, so the frames stay valid.
    ClassWriter writer = new ClassWriter(reader, 0);
    type.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] thrown) {
            return new CountingVisitor(
                super.visitMethod(access, name, descriptor, signature, thrown));
          }
        });
    return writer.toByteArray();
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    // The count comes second, since frames name an unfinished object by the offset of its `new`.
    super.visitTypeInsn(opcode, type);
    if (opcode == Opcodes.NEW) {
      count(Counters.slotOf(type));
    } else if (opcode == Opcodes.ANEWARRAY) {
      count(Counters.ARRAYS);
    }
  }

  @Override
  public void visitIntInsn(int opcode, int operand) {
    super.visitIntInsn(opcode, operand);
    if (opcode == Opcodes.NEWARRAY) {
      count(Counters.ARRAYS);
    }
  }

  @Override
  public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
    super.visitMultiANewArrayInsn(descriptor, dimensions);
    count(Counters.ARRAYS);
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    if (name.startsWith("open")) {
      count(Counters.OPENS);
    } else if (name.startsWith("close")) {
      count(Counters.CLOSES);
    }
    super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
  }

  @Override
  public void visitMaxs(int maxStack, int maxLocals) {
    super.visitMaxs(maxStack + 1, maxLocals);
  }

  private void count(int slot) {
    super.visitIntInsn(Opcodes.SIPUSH, slot);
    super.visitMethodInsn(Opcodes.INVOKESTATIC, COUNTERS, "count", "(I)V", false);
  }
}
