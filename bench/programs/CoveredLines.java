import java.io.File;
import java.io.IOException;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.tools.ExecFileLoader;

/** Prints the lines that each of JaCoCo's dumps covers: {@code CoveredLines CLASSES DUMP...}. */
final class CoveredLines {
  private CoveredLines() {}

  public static void main(String[] arguments) throws IOException {
    for (int at = 1; at < arguments.length; at++) {
      ExecFileLoader dump = new ExecFileLoader();
      dump.load(new File(arguments[at]));
      int[] lines = {0};
      new Analyzer(
              dump.getExecutionDataStore(),
              coverage -> lines[0] += coverage.getLineCounter().getCoveredCount())
          .analyzeAll(new File(arguments[0]));
      System.out.println(lines[0]);
    }
  }
}
