package leakhound;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Counts the rounds, alone or as leakhound says, and keeps to the policy for failed ones. */
final class Rounds {
  private static final int MAX_ERROR_LENGTH = 2000;
  private static final Map<String, Integer> FAILURES_IN_A_ROW =
      Map.of("stop", 1, "retry", 2, "continue", 10);

  long number;
  Map<String, String> given = Map.of();
  private final Plan plan;
  private final Values values;
  private final long start = System.nanoTime();
  private String error;
  private String lastError;
  private long failures;
  private int failuresInRow;
  private boolean isOver;

  Rounds(Plan plan, Values values) {
    this.plan = plan;
    this.values = values;
  }

  /** Fails the round that is running, or the last one. */
  void fail(String message) {
    error = message;
    lastError = "round " + number + ": " + message;
    failures++;
  }

  /** Ends the round that is running, and begins another if there is one. */
  boolean next() {
    if (!isOver) {
      isOver = !(plan.checkpoint == null ? goesOn() : ask());
      error = null;
      number += isOver ? 0 : 1;
    }
    return !isOver;
  }

  void think() {
    if (plan.checkpoint == null) {
      double least = plan.thinkSeconds.get(0).doubleValue();
      double seconds = least + Math.random() * (plan.thinkSeconds.get(1).doubleValue() - least);
      long end = System.nanoTime() + (long) (seconds * 1e9);
      while (System.nanoTime() - end < 0) {
        LockSupport.parkNanos(end - System.nanoTime());
      }
    }
  }

  void conclude() throws Script.Failure {
    boolean isForgiven = plan.onFailure.equals("retry") && failuresInRow < 2 && error == null;
    if (failures > 0 && !isForgiven && plan.checkpoint == null) {
      throw new Script.Failure(
          failures + " of " + number + " rounds failed, the last in " + lastError);
    }
  }

  private boolean ask() {
    Map<String, Object> report = new HashMap<>(Map.of("round", number, "values", values.current));
    report.put("status", number == 0 ? "ready" : error == null ? "passed" : "failed");
    if (error != null) {
      report.put("error", error.substring(0, Math.min(error.length(), MAX_ERROR_LENGTH)));
    }
    given = Checkpoint.post(plan.checkpoint, report);
    return given != null;
  }

  private boolean goesOn() {
    if (number > 0) {
      String who = plan.users > 1 ? "User " + (plan.user + 1) + ", round " : "Round ";
      System.out.println(who + number + (error == null ? " passed." : " failed: " + error));
      failuresInRow = error == null ? 0 : failuresInRow + 1;
    }
    if (failuresInRow >= FAILURES_IN_A_ROW.get(plan.onFailure)) {
      return false;
    }
    boolean isDue = number == 0 || plan.onFailure.equals("retry") && failuresInRow > 0;
    if (plan.seconds != null) {
      return isDue || (System.nanoTime() - start) / 1e9 < plan.seconds.doubleValue();
    }
    return isDue || number < plan.rounds.longValue();
  }
}
