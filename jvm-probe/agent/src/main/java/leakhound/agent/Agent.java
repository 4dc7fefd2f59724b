package leakhound.agent;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Answers leakhound over two named pipes, a line for each request.
 *
 * <p>The requests are {@code start PACKAGE...}, then {@code read}, {@code ran}, {@code place ID}
 * and {@code stop}; or {@code list PACKAGE...}, and then those of {@link Questions}; or {@code
 * loans PACKAGE...}, then those of {@link Accounts}, and {@code stop}; or {@code wire}, then {@code
 * take BYTES} and {@code stop}. An answer is lines of a key and a value, with a tab between them,
 * and then an empty line. The classes are restored when the pipe closes, so also when leakhound is
 * killed.
 */
public final class Agent {
  private static final AtomicBoolean IN_USE = new AtomicBoolean();
  private static final AtomicBoolean HAS_LEDGER = new AtomicBoolean();
  private static final AtomicBoolean HAS_WIRE = new AtomicBoolean();

  private Agent() {}

  /** Called by the JVM with the folder that holds the pipes. */
  public static void agentmain(String folder, Instrumentation instrumentation) {
    Thread thread = new Thread(() -> serve(new File(folder), instrumentation), "leakhound");
    thread.setDaemon(true);
    thread.start();
  }

  private static void serve(File folder, Instrumentation instrumentation) {
    try (BufferedReader requests = open(new File(folder, "requests"));
        PrintWriter answers = new PrintWriter(new File(folder, "answers"), "UTF-8")) {
      String start = requests.readLine();
      if (start == null) {
        return;
      }
      List<String> words = Arrays.asList(start.split(" "));
      AppClasses app = new AppClasses(words.subList(1, words.size()));
      if ("list".equals(words.get(0))) {
        try (Questions questions = new Questions(instrumentation, app)) {
          answerEach(questions::answer, requests, answers);
        }
      } else if ("loans".equals(words.get(0))) {
        keepLedger(instrumentation, app, requests, answers);
      } else if ("wire".equals(words.get(0))) {
        copyRequests(instrumentation, requests, answers);
      } else if (IN_USE.compareAndSet(false, true)) {
        count(
            new Instrumenter(instrumentation, app::contains, CountingVisitor::rewrite),
            requests,
            answers);
      } else {
        answers.print("error\tanother leakhound is counting in this JVM\n");
      }
      finish(answers);
    } catch (IOException gone) {
      // leakhound has gone, and nobody is left to tell.
      return;
    }
  }

  private static void count(Instrumenter instrumenter, BufferedReader requests, PrintWriter answers)
      throws IOException {
    try {
      instrumenter.start();
      // An earlier leakhound may have left marks.
      Marks.take();
      String request = "read";
      for (; request != null && !"stop".equals(request); request = requests.readLine()) {
        if ("ran".equals(request)) {
          answers.print(Marks.take());
        } else if (request.startsWith("place ")) {
          answers.print(Marks.describe(Long.parseLong(request.split(" ")[1])));
        } else {
          instrumenter.report(answers);
          Counters.report(answers);
        }
        finish(answers);
      }
    } finally {
      instrumenter.restore();
      IN_USE.set(false);
    }
  }

  private static void keepLedger(
      Instrumentation instrumentation, AppClasses app, BufferedReader requests, PrintWriter answers)
      throws IOException {
    if (!HAS_LEDGER.compareAndSet(false, true)) {
      answers.print("error\tanother leakhound is following the loans in this JVM\n");
      return;
    }
    // A class of the JDK's is rewritten only if it is loaded already.
    new Semaphore(0);
    ThreadPoolExecutor.class.getName();
    Instrumenter instrumenter =
        new Instrumenter(
            instrumentation, (name, domain) -> Lender.of(name) != null, LenderRewriting::rewrite);
    try {
      Accounts accounts = new Accounts(instrumentation, app);
      instrumenter.start();
      answerEach(accounts::answer, requests, answers);
    } finally {
      Ledger.open = null;
      instrumenter.restore();
      HAS_LEDGER.set(false);
    }
  }

  private static void copyRequests(
      Instrumentation instrumentation, BufferedReader requests, PrintWriter answers)
      throws IOException {
    if (!HAS_WIRE.compareAndSet(false, true)) {
      answers.print("error\tanother leakhound is following the requests in this JVM\n");
      return;
    }
    Instrumenter instrumenter =
        new Instrumenter(
            instrumentation,
            (name, domain) -> WireRewriting.isWanted(name),
            WireRewriting::rewrite);
    Wire wire = new Wire();
    WireRewriting.loadSockets();
    try {
      instrumenter.start();
      Wire.open = wire;
      answerEach(
          words -> wire.take(words.length < 2 ? 0 : Integer.parseInt(words[1])), requests, answers);
    } finally {
      Wire.open = null;
      instrumenter.restore();
      HAS_WIRE.set(false);
    }
  }

  /** The first request has been read already, and gets what an empty one does. */
  private static void answerEach(
      Function<String[], String> answer, BufferedReader requests, PrintWriter answers)
      throws IOException {
    String request = "";
    for (; request != null && !"stop".equals(request); request = requests.readLine()) {
      answers.print(answer.apply(request.split(" ")));
      finish(answers);
    }
  }

  private static void finish(PrintWriter answers) {
    answers.print('\n');
    answers.flush();
  }

  private static BufferedReader open(File pipe) throws IOException {
    return new BufferedReader(
        new InputStreamReader(new FileInputStream(pipe), StandardCharsets.UTF_8));
  }
}
