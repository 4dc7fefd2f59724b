package leakhound.agent;

import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Answers what leakhound asks about the app's classes.
 *
 * <ul>
 *   <li>{@code list}: their names.
 *   <li>{@code map CLASS}: its source map.
 *   <li>{@code structure CLASS.FIELD DEPTH}: what the code does with a holder.
 *   <li>{@code follow}: from now on, notes when the lines of the last such answer run.
 *   <li>{@code runs}: those of them that have run since this was last asked.
 *   <li>{@code registries}: the class to which the sampler is to hand them, if there are any.
 *   <li>{@code routes PATH}: a spec of the app under this path.
 *   <li>{@code release}: what tells this build of the app from another.
 *   <li>{@code requests MILLISECONDS CLASS:METHOD:LINE...}: the requests that run this stack.
 * </ul>
 */
final class Questions implements AutoCloseable {
  private final Instrumentation instrumentation;
  private final AppClasses app;
  private final Follower follower;
  private List<Follower.Followed> lastSites = Collections.emptyList();

  Questions(Instrumentation instrumentation, AppClasses app) {
    this.instrumentation = instrumentation;
    this.app = app;
    this.follower = new Follower(instrumentation, app);
  }

  @Override
  public void close() {
    follower.end();
  }

  String answer(String[] words) {
    switch (words[0]) {
      case "structure":
        Structure structure = new Structure(instrumentation, app);
        lastSites = structure.sites();
        return structure.of(words[1], Integer.parseInt(words[2]));
      case "follow":
        return follower.follow(lastSites);
      case "runs":
        return follower.runs();
      case "registries":
        boolean hasAny = Instances.want(Routes.REGISTRIES, instrumentation);
        return lines("class", Stream.of(Instances.class.getName()).filter(any -> hasAny));
      case "routes":
        return lines("spec", Stream.of(routes(words[1])));
      case "release":
        return Release.describe(instrumentation, app);
      case "requests":
        return lines("request", requests(words).stream());
      case "map":
        Stream<Class<?>> named =
            app.loaded(instrumentation).stream().filter(type -> type.getName().equals(words[1]));
        return lines(
            "line", named.flatMap(type -> Arrays.stream(ClassFiles.sourceMap(type).split("\n"))));
      default:
        return lines("class", app.loaded(instrumentation).stream().map(Class::getName));
    }
  }

  private String routes(String path) {
    try {
      return new Routes(instrumentation, app).spec(path, Instances.take());
    } catch (RuntimeException | LinkageError unknownRegistry) {
      // The annotations alone still give most routes.
      return new Routes(instrumentation, app).spec(path, Collections.emptyList());
    }
  }

  private List<String> requests(String[] words) {
    List<StackTraceElement> frames =
        Arrays.stream(words, 2, words.length)
            .map(frame -> frame.split(":"))
            .map(own -> new StackTraceElement(own[0], own[1], null, Integer.parseInt(own[2])))
            .collect(Collectors.toList());
    return RequestProbe.run(frames, Long.parseLong(words[1]), instrumentation);
  }

  private static String lines(String key, Stream<String> values) {
    return values.map(own -> key + "\t" + own + "\n").collect(Collectors.joining());
  }
}
