package leakhound;

import java.io.File;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import org.testng.ITestNGListener;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

final class Testng implements Framework {
  private static final List<String> SUITES = List.of("testng.xml", "src/test/resources/testng.xml");

  @Override
  public void run(Class<?> test) throws Throwable {
    for (String suite : SUITES) {
      if (new File(suite).isFile()) {
        takeParameters(new File(suite));
      }
    }
    TestListenerAdapter listener = new TestListenerAdapter();
    TestNG testng = new TestNG(false);
    testng.setVerbose(0);
    testng.setTestClasses(new Class<?>[] {test});
    testng.addListener((ITestNGListener) listener);
    testng.run();
    List<ITestResult> failures = new ArrayList<>(listener.getConfigurationFailures());
    failures.addAll(listener.getFailedTests());
    if (!failures.isEmpty()) {
      throw failures.get(0).getThrowable();
    }
    if (listener.getPassedTests().isEmpty()) {
      throw new IllegalStateException("no test ran");
    }
  }

  /** TestNG takes a system property for a parameter. */
  private static void takeParameters(File suite) throws Exception {
    DocumentBuilder parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
    // The file names its DTD by a web address.
    parser.setEntityResolver((id, address) -> new InputSource(new StringReader("")));
    NodeList parameters = parser.parse(suite).getElementsByTagName("parameter");
    for (int at = 0; at < parameters.getLength(); at++) {
      Element own = (Element) parameters.item(at);
      System.getProperties().putIfAbsent(own.getAttribute("name"), own.getAttribute("value"));
    }
  }
}
