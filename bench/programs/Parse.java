import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Prints those of the files that javac cannot parse. */
final class Parse {
  public static void main(String[] files) throws IOException {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    for (String file : files) {
      DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
      var manager = javac.getStandardFileManager(problems, null, StandardCharsets.UTF_8);
      var sources = manager.getJavaFileObjects(file);
      ((JavacTask) javac.getTask(null, manager, problems, null, null, sources)).parse();
      if (problems.getDiagnostics().stream().anyMatch(p -> p.getKind() == Diagnostic.Kind.ERROR)) {
        System.out.println(file);
      }
    }
  }
}
