package leakhound;

/** Runs a class's tests, and throws what fails the first. */
interface Framework {
  void run(Class<?> test) throws Throwable;
}
