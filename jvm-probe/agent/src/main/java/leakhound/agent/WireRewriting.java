package leakhound.agent;

import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.ICONST_1;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.RETURN;

import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Makes the methods that read from a connection, and that write to one, tell the {@link Wire}. */
final class WireRewriting {
  private static final String WIRE = Type.getInternalName(Wire.class);
  private static final String CONNECTION = "Ljava/lang/Object;";
  private static final String BUFFER = "Ljava/nio/ByteBuffer;";
  private static final String NETTY = "io.netty.channel.DefaultChannelPipeline$HeadContext";
  private static final List<String> SOCKETS =
      Arrays.asList("sun.nio.ch.SocketChannelImpl", "sun.nio.ch.NioSocketImpl");

  private WireRewriting() {}

  static boolean isWanted(String name) {
    return SOCKETS.contains(name) || NETTY.equals(name);
  }

  /** A class of the JDK's is rewritten only if it is loaded already. */
  static void loadSockets() {
    for (String name : SOCKETS) {
      try {
        Class.forName(name, false, null);
      } catch (ClassNotFoundException olderJava) {
        return;
      }
    }
  }

  static byte[] rewrite(byte[] original) {
    ClassReader reader = new ClassReader(original);
    ClassNode type = new ClassNode();
    reader.accept(type, 0);
    boolean isNetty = NETTY.equals(type.name.replace('/', '.'));
    type.methods.forEach(isNetty ? WireRewriting::changeNetty : WireRewriting::changeSocket);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }

  private static void changeSocket(MethodNode method) {
    String arguments = method.desc.substring(1, method.desc.indexOf(')'));
    switch (method.name + " " + arguments) {
      case "read " + BUFFER:
        beforeReturns(method, () -> afterRead(BUFFER));
        break;
      case "read [BII":
        beforeReturns(method, () -> afterRead("[BI"));
        break;
      case "write " + BUFFER:
      case "write [" + BUFFER + "II":
        beforeReturns(method, () -> callOf("retract", "", arguments));
        method.instructions.insert(callOf("offer", "", arguments));
        break;
      case "write [BII":
        method.instructions.insert(callOf("offer", "", arguments));
        break;
      default:
        break;
    }
  }

  private static void changeNetty(MethodNode method) {
    boolean isRead = "channelRead".equals(method.name);
    if (isRead || "write".equals(method.name)) {
      MethodNode code = new MethodNode();
      code.visitVarInsn(ALOAD, 1);
      code.visitVarInsn(ALOAD, 2);
      code.visitInsn(isRead ? ICONST_1 : ICONST_0);
      String descriptor = "(Ljava/lang/Object;Ljava/lang/Object;Z)V";
      code.visitMethodInsn(INVOKESTATIC, WIRE, "pass", descriptor, false);
      method.instructions.insert(code.instructions);
    }
  }

  private static void beforeReturns(MethodNode method, Supplier<InsnList> code) {
    for (AbstractInsnNode at : method.instructions.toArray()) {
      if (at.getOpcode() >= IRETURN && at.getOpcode() <= RETURN) {
        method.instructions.insertBefore(at, code.get());
      }
    }
  }

  private static InsnList afterRead(String arguments) {
    InsnList code = callOf("read", "I", arguments);
    code.insert(new InsnNode(DUP));
    return code;
  }

  /** Passes on what is on the stack, the connection, and the first of the method's arguments. */
  private static InsnList callOf(String name, String onStack, String arguments) {
    MethodNode code = new MethodNode();
    int slot = 0;
    for (Type argument : Type.getArgumentTypes("(" + CONNECTION + arguments + ")V")) {
      code.visitVarInsn(argument.getOpcode(ILOAD), slot++);
    }
    String descriptor = "(" + onStack + CONNECTION + arguments + ")V";
    code.visitMethodInsn(INVOKESTATIC, WIRE, name, descriptor, false);
    return code.instructions;
  }
}
