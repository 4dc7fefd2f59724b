import java.io.File;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Calls each method of {@code ThePage} and prints what it finds. The argument is chromedriver. */
public final class UsePageObject {
  private UsePageObject() {}

  public static void main(String[] args) throws Exception {
    ChromeOptions options = new ChromeOptions();
    options.addArguments("--headless", "--disable-background-networking");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    ChromeDriverService.Builder service = new ChromeDriverService.Builder();
    service.usingDriverExecutable(new File(args[0]));
    ChromeDriver driver = new ChromeDriver(service.build(), options);
    try {
      driver.manage().timeouts().implicitlyWait(Duration.ofSeconds(5));
      ThePage page = new ThePage(driver).open();
      for (Method method : ThePage.class.getDeclaredMethods()) {
        if (Modifier.isPublic(method.getModifiers()) && method.getReturnType() != ThePage.class) {
          Object found = method.invoke(page);
          for (Object element : found instanceof List<?> all ? all : List.of(found)) {
            String action = ((WebElement) element).getDomAttribute("data-is");
            System.out.println(method.getName() + " " + action);
          }
        }
      }
    } finally {
      driver.quit();
    }
  }
}
