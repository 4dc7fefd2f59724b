package leakhound.junit;

import static org.junit.platform.commons.support.AnnotationSupport.findAnnotatedMethods;
import static org.junit.platform.commons.support.AnnotationSupport.findAnnotation;
import static org.junit.platform.commons.support.HierarchyTraversalMode.BOTTOM_UP;
import static org.junit.platform.commons.support.HierarchyTraversalMode.TOP_DOWN;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.ReflectionSupport;

/** Runs the rounds inside one invocation, so that JUnit keeps and reports nothing for each. */
final class LeakCheckExtension implements InvocationInterceptor {
  private static final int LEAK = 1;
  private static final int INCOMPLETE = 3;

  /** In the test's own JVM these remember calls and output, which is no leak of the app's. */
  private static final List<String> TEST_FRAMEWORKS =
      List.of(
          "leakhound.junit.",
          "org.junit.",
          "org.mockito.",
          "org.assertj.",
          "org.apache.maven.surefire.",
          "org.gradle.",
          "com.intellij.",
          "org.springframework.mock.",
          "org.springframework.test.",
          "org.springframework.boot.test.",
          "org.springframework.boot.webmvc.test.");

  @Override
  public void interceptTestMethod(
      Invocation<Void> first, ReflectiveInvocationContext<Method> test, ExtensionContext context)
      throws Throwable {
    first.proceed();
    Soak.Result result = Soak.run(command(context), round(test, context));
    if (result.status == LEAK) {
      Assertions.fail(result.findings);
    }
    Assumptions.assumeFalse(result.status == INCOMPLETE, "no verdict: " + result.findings);
    if (result.status != 0) {
      throw new IllegalStateException(result.log);
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> first, ReflectiveInvocationContext<Method> test, ExtensionContext context)
      throws Throwable {
    interceptTestMethod(first, test, context);
  }

  /** JUnit itself runs what comes before the first round and after the last. */
  private static Runnable round(
      ReflectiveInvocationContext<Method> test, ExtensionContext context) {
    List<Runnable> calls = new ArrayList<>();
    for (Object instance : context.getRequiredTestInstances().getAllInstances()) {
      int position = 0;
      for (Method after : findAnnotatedMethods(instance.getClass(), AfterEach.class, BOTTOM_UP)) {
        calls.add(position++, () -> context.getExecutableInvoker().invoke(after, instance));
      }
      for (Method before : findAnnotatedMethods(instance.getClass(), BeforeEach.class, TOP_DOWN)) {
        calls.add(() -> context.getExecutableInvoker().invoke(before, instance));
      }
    }
    Object target = context.getRequiredTestInstance();
    Object[] arguments = test.getArguments().toArray();
    calls.add(() -> ReflectionSupport.invokeMethod(test.getExecutable(), target, arguments));
    return () -> calls.forEach(Runnable::run);
  }

  private static List<String> command(ExtensionContext context) {
    LeakCheck check = nearestAnnotation(context);
    String testClass = context.getRequiredTestClass().getSimpleName();
    List<String> command = new ArrayList<>();
    command.add(context.getConfigurationParameter("leakhound.program").orElse("leakhound"));
    command.add("soak");
    command.add("--name=" + testClass + "." + context.getRequiredTestMethod().getName());
    String url = context.getConfigurationParameter("leakhound.url").orElse(check.url());
    List<String> ignored = new ArrayList<>(List.of(check.ignore()));
    if (url.isEmpty()) {
      command.add("--pid=" + ProcessHandle.current().pid());
      ignored.addAll(TEST_FRAMEWORKS);
    } else {
      command.add("--url=" + url);
    }
    ignored.forEach(start -> command.add("--ignore=" + start));
    if (check.rounds() > 0) {
      command.add("--rounds=" + check.rounds());
    }
    return command;
  }

  private static LeakCheck nearestAnnotation(ExtensionContext context) {
    Optional<LeakCheck> own = findAnnotation(context.getElement(), LeakCheck.class);
    return own.orElseGet(() -> nearestAnnotation(context.getParent().orElseThrow()));
  }
}
