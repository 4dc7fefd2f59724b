import com.crawljax.browser.EmbeddedBrowser;
import com.crawljax.browser.WebDriverBackedEmbeddedBrowser;
import com.crawljax.core.CrawljaxRunner;
import com.crawljax.core.configuration.BrowserConfiguration;
import com.crawljax.core.configuration.CrawlRules.FormFillMode;
import com.crawljax.core.configuration.CrawljaxConfiguration;
import com.crawljax.oraclecomparator.OracleComparator;
import com.crawljax.oraclecomparator.comparators.PlainStructureComparator;
import com.google.common.collect.ImmutableSortedSet;
import java.io.File;
import java.util.concurrent.TimeUnit;
import org.openqa.selenium.Cookie;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Runs Crawljax until it is stopped: {@code Crawl CHROMEDRIVER URL [NAME=VALUE]}. */
final class Crawl {
  /** A tenth of its default, which would leave it idle most of the time. */
  private static final long WAIT_MS = 50;

  private Crawl() {}

  public static void main(String[] arguments) {
    var builder = CrawljaxConfiguration.builderFor(arguments[1]);
    builder.setUnlimitedCrawlDepth().setUnlimitedStates().setUnlimitedRuntime();
    var rules = builder.crawlRules();
    rules.clickDefaultElements();
    rules.dontClick("button").withText("Sign out");
    rules.clickElementsInRandomOrder(true).setFormFillMode(FormFillMode.RANDOM);
    // Tokens and data change with each request, and would make each page a new state.
    rules.addOracleComparator(new OracleComparator("structure", new PlainStructureComparator()));
    rules.waitAfterEvent(WAIT_MS, TimeUnit.MILLISECONDS);
    rules.waitAfterReloadUrl(WAIT_MS, TimeUnit.MILLISECONDS);
    builder.setBrowserConfig(
        new BrowserConfiguration(EmbeddedBrowser.BrowserType.CHROME, 1, () -> browser(arguments)));
    new CrawljaxRunner(builder.build()).call();
  }

  private static EmbeddedBrowser browser(String[] arguments) {
    var options = new ChromeOptions().setBinary(System.getenv("CHROME"));
    options.addArguments("--headless", "--disable-gpu", "--remote-allow-origins=*");
    options.addArguments("--disable-background-networking", "--disable-dev-shm-usage");
    if ("root".equals(System.getProperty("user.name"))) {
      options.addArguments("--no-sandbox");
    }
    var service = new ChromeDriverService.Builder().usingDriverExecutable(new File(arguments[0]));
    var driver = new ChromeDriver(service.build(), options);
    if (arguments.length > 2) {
      String[] cookie = arguments[2].split("=", 2);
      driver.get(arguments[1]);
      driver.manage().deleteAllCookies();
      driver.manage().addCookie(new Cookie(cookie[0], cookie[1]));
    }
    return WebDriverBackedEmbeddedBrowser.withDriver(
        driver, ImmutableSortedSet.of(), WAIT_MS, WAIT_MS);
  }
}
