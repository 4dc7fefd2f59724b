package leakhound;

import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openqa.selenium.Cookie;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.remote.RemoteWebDriver;

/** The one session that the scripts share, and who is signed in to it. */
final class Session {
  static final Pattern ORIGIN = Pattern.compile("https?://[^/?#]*");
  private static final String SHOWS_A_PASSWORD_FIELD =
      "return [...document.querySelectorAll('input[type=password]')].some(own => own.offsetParent)";
  private static final long TIME_TO_SIGN_IN = TimeUnit.SECONDS.toNanos(5);

  boolean mustForget;
  String user;

  /** The first origin that the running script opened, which is taken for the app's. */
  String ownOrigin;

  private final String baseUrl;
  private RemoteWebDriver tab;
  private String lastAddress;
  private String landing;
  private Set<String> secrets;

  Session(String baseUrl) {
    this.baseUrl = baseUrl;
  }

  /** Begins a script's use of the browser. */
  void take(RemoteWebDriver driver) {
    tab = driver;
    if (mustForget && lastAddress != null) {
      forget(lastAddress, "about:blank");
    }
    mustForget = false;
  }

  /** The address to open in the place of this one. */
  String opening(String address) {
    Matcher origin = ORIGIN.matcher(address);
    if (!origin.lookingAt()) {
      return address;
    }
    ownOrigin = ownOrigin == null ? origin.group() : ownOrigin;
    boolean isMoved = baseUrl != null && origin.group().equals(ownOrigin);
    lastAddress = isMoved ? baseUrl + address.substring(origin.end()) : address;
    return lastAddress;
  }

  /** A script may compare the current address with the one that it opened. */
  String asTheScriptKnowsIt(String address) {
    Matcher origin = ORIGIN.matcher(address);
    boolean isMoved = ownOrigin != null && origin.lookingAt() && origin.group().equals(baseUrl);
    return isMoved ? ownOrigin + address.substring(origin.end()) : address;
  }

  /** If not, the tab is then where the login led to. */
  boolean needsLogin(String account) {
    if (user == null) {
      return true;
    }
    String back = tab.getCurrentUrl();
    if (user.equals(account)) {
      tab.get(landing);
      if (secrets().containsAll(secrets) && !showsPasswordField()) {
        return false;
      }
    }
    forget(landing, back);
    return true;
  }

  /** Waits for the form to go, and notes where it led. */
  void noteLogin(String account) {
    long start = System.nanoTime();
    while (account != null && tab != null && System.nanoTime() - start < TIME_TO_SIGN_IN) {
      try {
        if (!showsPasswordField()) {
          landing = tab.getCurrentUrl();
          secrets = secrets();
          user = account;
          return;
        }
      } catch (WebDriverException ignored) {
        // The page is on its way.
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
    }
  }

  private boolean showsPasswordField() {
    return Boolean.TRUE.equals(tab.executeScript(SHOWS_A_PASSWORD_FIELD));
  }

  private Set<String> secrets() {
    return tab.manage().getCookies().stream()
        .filter(Cookie::isHttpOnly)
        .map(cookie -> cookie.getName() + "=" + cookie.getValue())
        .collect(Collectors.toSet());
  }

  /** WebDriver reaches only the cookies of the page that is open. */
  private void forget(String address, String back) {
    tab.get(address);
    tab.executeScript("localStorage.clear(); sessionStorage.clear()");
    tab.manage().deleteAllCookies();
    tab.get(back.startsWith("http") ? back : "about:blank");
    user = null;
  }
}
