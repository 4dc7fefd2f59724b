package leakhound.agent;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Puts the counters into the app's classes, and takes them out again. */
final class Instrumenter implements ClassFileTransformer {
  private final Instrumentation instrumentation;
  private final AppClasses app;
  private final Set<String> counted = ConcurrentHashMap.newKeySet();
  private final Set<String> failed = ConcurrentHashMap.newKeySet();
  private volatile boolean isCounting = true;

  Instrumenter(Instrumentation instrumentation, AppClasses app) {
    this.instrumentation = instrumentation;
    this.app = app;
  }

  void start() {
    List<Class<?>> loaded = loadedAppClasses();
    instrumentation.addTransformer(this, true);
    retransform(loaded);
  }

  void restore() {
    isCounting = false;
    retransform(loadedAppClasses());
    instrumentation.removeTransformer(this);
  }

  void report(PrintWriter out) {
    out.print("classes\t" + counted.size() + "\n");
    out.print("failed\t" + failed.size() + "\n");
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (name == null || loader == null || !app.contains(name.replace('/', '.'), domain)) {
      return null;
    }
    byte[] whole = null;
    try {
      URL file = ClassFiles.find(loader, name);
      if (file == null) {
        return null;
      }
      whole = old == null ? bytes : ClassFiles.mend(bytes, file);
      if (!isCounting) {
        return whole;
      }
      // A loader that hides the counters, as OSGi's do, would break the app at the first count.
      Class.forName(Counters.class.getName(), false, loader);
      byte[] rewritten = CountingVisitor.rewrite(whole);
      counted.add(name);
      return rewritten;
    } catch (ClassNotFoundException | IOException | RuntimeException | LinkageError e) {
      failed.add(name);
      // A null would install the rebuilt class as it is; a broken file makes the JVM refuse.
      return whole != null || old == null ? whole : new byte[] {0};
    }
  }

  List<Class<?>> loadedAppClasses() {
    List<Class<?>> classes = new ArrayList<>();
    for (Class<?> type : instrumentation.getAllLoadedClasses()) {
      ClassLoader loader = type.getClassLoader();
      if (loader != null
          && instrumentation.isModifiableClass(type)
          && app.contains(type.getName(), type.getProtectionDomain())
          && ClassFiles.find(loader, type.getName().replace('.', '/')) != null) {
        classes.add(type);
      }
    }
    return classes;
  }

  /** One bad class fails its whole batch, so halves are tried until it is alone. */
  private void retransform(List<Class<?>> classes) {
    if (classes.isEmpty()) {
      return;
    }
    try {
      instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
    } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError e) {
      if (classes.size() == 1) {
        String name = classes.get(0).getName().replace('.', '/');
        counted.remove(name);
        failed.add(name);
      } else {
        retransform(classes.subList(0, classes.size() / 2));
        retransform(classes.subList(classes.size() / 2, classes.size()));
      }
    }
  }
}
