package leakhound;

import org.junit.runner.JUnitCore;
import org.junit.runner.Result;

final class Junit4 implements Framework {
  @Override
  public void run(Class<?> test) throws Throwable {
    Result result = new JUnitCore().run(test);
    if (!result.wasSuccessful()) {
      throw result.getFailures().get(0).getException();
    }
    if (result.getRunCount() == 0) {
      throw new IllegalStateException("no test ran");
    }
  }
}
