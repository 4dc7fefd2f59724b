package leakhound;

import java.io.IOException;
import java.nio.file.Path;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One user, who runs each script in each round. */
public final class Loop {
  private static final Logger SELENIUM_LOG = Logger.getLogger("org.openqa.selenium");

  final Values values;
  final Session session;
  final Browser browser;
  private final Plan plan;
  private final Rounds rounds;
  private Script script;
  private boolean isSessionUsed;

  private Loop(Plan plan) {
    this.plan = plan;
    values = new Values(plan.values, plan.seed);
    rounds = new Rounds(plan, values);
    session = new Session(plan.baseUrl);
    browser = new Browser(plan, session);
  }

  public static void main(String[] arguments) throws IOException {
    SELENIUM_LOG.setLevel(Level.WARNING);
    Path folder = Path.of(arguments[0]);
    Plan plan = new Plan(folder);
    Run.loop = new Loop(plan);
    Runtime.getRuntime().addShutdownHook(new Thread(Run.loop.browser::close));
    try {
      for (int at = 0; at < plan.scripts.size(); at++) {
        plan.scripts.get(at).compile(folder.resolve("target/user-" + plan.user + "/" + (at + 1)));
      }
      Run.loop.run();
    } catch (Script.Failure failure) {
      System.err.println(failure.getMessage());
      System.exit(1);
    }
    // A script's libraries may have left threads.
    System.exit(0);
  }

  private void run() throws Script.Failure {
    while (rounds.next()) {
      try {
        runRound();
      } catch (Script.Failure failure) {
        rounds.fail(failure.getMessage());
        session.mustForget = plan.checkpoint == null;
      }
    }
    rounds.conclude();
  }

  String account() {
    return script.needsNewSession ? null : script.login;
  }

  boolean again() {
    if (plan.checkpoint != null) {
      return false;
    }
    script.hasPassed = true;
    rounds.think();
    boolean goesOn = rounds.next();
    chooseValues(0);
    return goesOn;
  }

  private void runRound() throws Script.Failure {
    // leakhound decides itself which session a round begins in.
    isSessionUsed &= plan.checkpoint == null;
    for (Script next : plan.scripts) {
      script = next;
      for (int repetition = 0; repetition < script.weight; repetition++) {
        runWithFallbacks(repetition);
        rounds.think();
      }
    }
  }

  private void runWithFallbacks(int repetition) throws Script.Failure {
    session.mustForget |= script.needsNewSession;
    boolean isShared = isSessionUsed && !session.mustForget;
    try {
      runOnce(repetition);
      script.hasSharedSession |= isShared;
      return;
    } catch (Script.Failure failure) {
      String why = failure.getMessage();
      boolean mayKeepValues =
          !script.hasPassed && plan.checkpoint == null && rounds.given.isEmpty();
      if (isShared && !script.hasSharedSession) {
        System.out.println(
            script.name + " gets a new session each time, since in a used one: " + why);
        script.needsNewSession = true;
      } else if (mayKeepValues && !values.generated.isEmpty()) {
        // The app may know only the script's own values, such as the name of a product.
        System.out.println("Trying the scripts' own values, since generated ones fail: " + why);
        rounds.given = values.generated;
        session.mustForget = true;
      } else {
        throw failure;
      }
    }
    runWithFallbacks(repetition);
  }

  private void runOnce(int repetition) throws Script.Failure {
    chooseValues(repetition);
    session.ownOrigin = null;
    isSessionUsed = true;
    try {
      script.run();
    } finally {
      browser.takeBack();
      session.user = script.signsOut ? null : session.user;
    }
    script.hasPassed = true;
  }

  private void chooseValues(int repetition) {
    int heaviest = plan.scripts.stream().mapToInt(own -> own.weight).max().orElse(1);
    long turn = (rounds.number - 1) * heaviest + repetition;
    values.choose(turn * plan.users + plan.user, rounds.given);
  }
}
