import java.io.File;
import java.util.List;
import java.util.Set;
import shark.HeapAnalysis;
import shark.HeapAnalysisSuccess;
import shark.HeapAnalyzer;
import shark.HeapObject;
import shark.LeakingObjectFinder;
import shark.MetadataExtractor;
import shark.OnAnalysisProgressListener;

/** Has Shark find the path to one of the filler's objects, and its retained size. */
public final class SharkPaths {
  @SuppressWarnings("deprecation")
  public static void main(String[] args) {
    LeakingObjectFinder finder =
        graph -> {
          HeapObject.HeapClass type = graph.findClassByName("Filler$Line");
          return Set.of(type.getDirectInstances().iterator().next().getObjectId());
        };
    HeapAnalysis analysis =
        new HeapAnalyzer(OnAnalysisProgressListener.Companion.getNO_OP())
            .analyze(
                new File(args[0]),
                finder,
                List.of(),
                true,
                List.of(),
                MetadataExtractor.Companion.getNO_OP(),
                null);
    if (!(analysis instanceof HeapAnalysisSuccess)) {
      throw new IllegalStateException(analysis.toString());
    }
  }
}
