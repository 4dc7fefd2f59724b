package leakhound;

import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

final class Junit5 implements Framework {
  @Override
  public void run(Class<?> test) throws Throwable {
    LauncherDiscoveryRequest request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(DiscoverySelectors.selectClass(test))
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
            .build();
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create().execute(request, listener);
    if (!listener.getSummary().getFailures().isEmpty()) {
      throw listener.getSummary().getFailures().get(0).getException();
    }
    if (listener.getSummary().getTestsSucceededCount() == 0) {
      throw new IllegalStateException("no test ran");
    }
  }
}
