package leakhound.agent;

import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Tells the app's own frames in a stack, which has only the names of their classes. */
final class AppFrames {
  private static final String AGENT = AppFrames.class.getPackage().getName() + ".";

  private final Instrumentation instrumentation;
  private final AppClasses app;
  private final Map<String, Boolean> known = new HashMap<>();

  AppFrames(Instrumentation instrumentation, AppClasses app) {
    this.instrumentation = instrumentation;
    this.app = app;
  }

  /** The frames without the agent's own, and without those of lambdas' classes. */
  List<StackTraceElement> of(StackTraceElement[] stack) {
    List<StackTraceElement> frames =
        Arrays.stream(stack)
            .filter(own -> !own.getClassName().startsWith(AGENT))
            .filter(own -> !own.getClassName().contains("$$Lambda"))
            .collect(Collectors.toList());
    Map<String, Boolean> fresh = new HashMap<>();
    frames.stream()
        .filter(own -> !known.containsKey(own.getClassName()))
        .forEach(own -> fresh.put(own.getClassName(), false));
    if (!fresh.isEmpty()) {
      for (Class<?> type : instrumentation.getAllLoadedClasses()) {
        if (fresh.containsKey(type.getName()) && app.contains(type)) {
          // A generated class has no file, and no line to show.
          fresh.put(type.getName(), ClassFiles.find(type) != null);
        }
      }
      known.putAll(fresh);
    }
    return frames;
  }

  /** The innermost frame of the app's among these, or null. */
  StackTraceElement first(List<StackTraceElement> frames) {
    return frames.stream().filter(this::isApp).findFirst().orElse(null);
  }

  /** What stacks have in common that run the same lines of the app's. */
  String ownLines(List<StackTraceElement> frames) {
    return frames.stream().filter(this::isApp).map(this::line).collect(Collectors.joining());
  }

  String lines(List<StackTraceElement> frames) {
    return frames.stream().map(this::line).collect(Collectors.joining());
  }

  private boolean isApp(StackTraceElement frame) {
    return known.get(frame.getClassName());
  }

  private String line(StackTraceElement frame) {
    return Frames.line(
        "frame",
        frame.getClassName(),
        frame.getMethodName(),
        frame.getFileName(),
        frame.getLineNumber(),
        isApp(frame));
  }
}
