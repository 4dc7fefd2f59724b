package leakhound;

import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Stands in for the class of any browser's driver in a copy. */
public class SharedDriver extends RemoteWebDriver {
  /** The arguments are those for the script's own driver. */
  public SharedDriver(Object... ignored) {
    super(Run.loop.browser, new ImmutableCapabilities());
  }
}
