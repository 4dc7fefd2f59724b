package leakhound.junit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.Resources;

/**
 * Repeats a test with its {@code BeforeEach} and {@code AfterEach} methods, and fails it if that
 * leaks memory. It needs {@code leakhound} on the path, or the property {@code leakhound.program}.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(LeakCheckExtension.class)
@ResourceLock(Resources.GLOBAL)
public @interface LeakCheck {
  /** The app, unless the property {@code leakhound.url} names it. With neither, it is this JVM. */
  String url() default "";

  /** The rounds to run. By default, as many as a verdict takes. */
  long rounds() default 0;

  /** Classes, fields or packages whose growth is passed over. */
  String[] ignore() default {};
}
