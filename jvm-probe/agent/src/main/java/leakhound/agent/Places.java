package leakhound.agent;

import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.tree.ClassNode;

/** The methods and lines of a class's marks. They stay on the app's heap, so they are compact. */
final class Places {
  private final String type;
  private final String file;
  private final String[] methods;
  private final char[] lines;

  Places(ClassNode type, List<String> methods, char[] lines) {
    this.type = type.name;
    this.file = type.sourceFile;
    this.methods = methods.toArray(new String[0]);
    this.lines = lines;
  }

  int count() {
    return lines.length;
  }

  String describe(int index) {
    return Frames.line("place", type, methods[index], file, lines[index], true);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Places
        && type.equals(((Places) other).type)
        && Arrays.equals(methods, ((Places) other).methods)
        && Arrays.equals(lines, ((Places) other).lines);
  }

  @Override
  public int hashCode() {
    return type.hashCode();
  }
}
