package leakhound;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.NoAlertPresentException;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.remote.Command;
import org.openqa.selenium.remote.CommandExecutor;
import org.openqa.selenium.remote.DriverCommand;
import org.openqa.selenium.remote.RemoteWebDriver;
import org.openqa.selenium.remote.Response;

/** The one real browser. It takes the commands of every script's driver, and outlives them. */
final class Browser implements CommandExecutor {
  private static final Pattern PORT = Pattern.compile("successfully on port (\\d+)");

  private final Session session;

  /** The lent endpoint keeps and tidies the browser itself. */
  private final boolean isLent;

  private String endpoint;
  private Process chromedriver;
  private RemoteWebDriver real;
  private boolean isBorrowed;

  Browser(Plan plan, Session session) {
    this.session = session;
    endpoint = plan.webdriver;
    isLent = endpoint != null && plan.checkpoint != null;
  }

  @Override
  public Response execute(Command command) throws IOException {
    String name = command.getName();
    if (name.equals(DriverCommand.NEW_SESSION)) {
      real = real == null ? start() : real;
      isBorrowed = true;
      session.take(real);
      return answer(Map.of("browserName", "chrome", "platformName", "any"));
    }
    boolean isLastWindow =
        name.equals(DriverCommand.CLOSE) && (!isBorrowed || real.getWindowHandles().size() == 1);
    if (name.equals(DriverCommand.QUIT) || isLastWindow) {
      takeBack();
      return answer(isLastWindow ? List.of() : null);
    }
    if (real == null) {
      throw new WebDriverException("the driver is used after it has quit");
    }
    Map<String, ?> parameters = command.getParameters();
    if (name.equals(DriverCommand.GET)) {
      parameters = Map.of("url", session.opening(String.valueOf(parameters.get("url"))));
    }
    Response response =
        real.getCommandExecutor().execute(new Command(real.getSessionId(), name, parameters));
    if (name.equals(DriverCommand.GET_CURRENT_URL) && response.getValue() instanceof String) {
      response.setValue(session.asTheScriptKnowsIt((String) response.getValue()));
    }
    return response;
  }

  private static Response answer(Object value) {
    Response response = new Response();
    response.setSessionId("shared");
    response.setState("success");
    response.setValue(value);
    return response;
  }

  private RemoteWebDriver start() throws IOException {
    if (endpoint == null) {
      endpoint = startChromedriver();
    }
    List<String> flags =
        new ArrayList<>(List.of("--disable-background-networking", "--disable-component-update"));
    boolean hasScreen =
        System.getenv("DISPLAY") != null || System.getenv("WAYLAND_DISPLAY") != null;
    if (System.getProperty("os.name").equals("Linux") && !hasScreen) {
      flags.add("--headless");
    }
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    Map<String, Object> wanted =
        Map.of("browserName", "chrome", "goog:chromeOptions", Map.of("args", flags));
    return new RemoteWebDriver(URI.create(endpoint).toURL(), new ImmutableCapabilities(wanted));
  }

  private String startChromedriver() throws IOException {
    ProcessBuilder command = new ProcessBuilder("chromedriver", "--port=0");
    chromedriver = command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    BufferedReader log = new BufferedReader(new InputStreamReader(chromedriver.getInputStream()));
    Matcher port =
        log.lines()
            .map(PORT::matcher)
            .filter(Matcher::find)
            .findFirst()
            .orElseThrow(() -> new IOException("chromedriver did not start"));
    return "http://127.0.0.1:" + port.group(1);
  }

  /** Ends what a script has left open. */
  void takeBack() {
    if (isBorrowed && (isLent || !tidy())) {
      quit();
    }
    isBorrowed = false;
  }

  /** Leaves one empty tab. False if the browser has gone. */
  private boolean tidy() {
    try {
      List<String> windows = new ArrayList<>(real.getWindowHandles());
      for (int at = windows.size() - 1; at >= 0; at--) {
        try {
          real.switchTo().window(windows.get(at)).switchTo().alert().accept();
        } catch (NoAlertPresentException ignored) {
          // Most of the time there is none.
        }
        if (at > 0) {
          real.close();
        }
      }
      Command noWait =
          new Command(real.getSessionId(), DriverCommand.SET_TIMEOUT, Map.of("implicit", 0));
      real.getCommandExecutor().execute(noWait);
      real.get("about:blank");
      return true;
    } catch (WebDriverException | IOException gone) {
      return false;
    }
  }

  private void quit() {
    try {
      if (real != null) {
        real.quit();
      }
    } catch (WebDriverException ignored) {
      // It has gone already.
    }
    real = null;
  }

  void close() {
    quit();
    if (chromedriver != null) {
      chromedriver.destroy();
    }
  }
}
