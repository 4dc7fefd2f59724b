package leakhound;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;

/** What the copies call. */
public final class Run {
  static Loop loop;

  /** Ends a script in the place of the process. */
  @SuppressWarnings("serial")
  static final class Exit extends Error {
    final int status;

    Exit(int status) {
      super("it ended with status " + status);
      this.status = status;
    }
  }

  private Run() {}

  /** Puts the current values where a text has the named constants. */
  @SuppressWarnings("unchecked")
  public static <T> T vary(T text, String... names) {
    return text instanceof String
        ? (T) loop.values.replace((String) text, names, UnaryOperator.identity())
        : text;
  }

  /** The same after an address's origin, and encoded. */
  @SuppressWarnings("unchecked")
  public static <T> T varyAddress(T address, String... names) {
    if (!(address instanceof String)) {
      return address;
    }
    String text = (String) address;
    Matcher origin = Session.ORIGIN.matcher(text);
    int start = origin.lookingAt() ? origin.end() : 0;
    UnaryOperator<String> encode =
        value -> URLEncoder.encode(value, StandardCharsets.UTF_8).replace("+", "%20");
    String varied = loop.values.replace(text.substring(start), names, encode);
    return (T) (text.substring(0, start) + varied);
  }

  /** Whether the login that follows is needed. */
  public static boolean signsIn() {
    return loop.session.needsLogin(loop.account());
  }

  public static void signedIn() {
    loop.session.noteLogin(loop.account());
  }

  /** Whether the looped steps have another round. */
  public static boolean again() {
    return loop.again();
  }

  /** Stands in for WebDriverManager, whose driver would not be used. */
  public static void needsNoDownload() {}

  public static void exit(int status) {
    throw new Exit(status);
  }
}
