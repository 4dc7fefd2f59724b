package leakhound.agent;

import static org.objectweb.asm.Opcodes.ACC_PROTECTED;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.PUTSTATIC;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import leakhound.agent.CallPath.Trigger;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds the ways on which a site is reached. */
final class CallPaths {
  private static final int MOST_PATHS = 60;
  private static final Pattern TIMED = Pattern.compile(".*[/$]Schedule[ds]?;|.*/ejb/Timeout;");
  private static final Pattern TIMED_TYPES =
      Pattern.compile("java/util/TimerTask|org/quartz/.*Job");
  private static final Pattern INERT =
      Pattern.compile("Ljava/lang/.*|.*/(Transactional|Nullable|NonNull|NotNull|Generated);");
  private static final String SPRING_TIMED =
      "Lorg/springframework/scheduling/annotation/Scheduled;";

  /** Loaded only if scheduling is switched on, which is easily forgotten. */
  private static final String SPRING_TASK =
      "org.springframework.scheduling.support.ScheduledMethodRunnable";

  private final Program program;
  private final LoadedClasses loaded;

  CallPaths(Program program, LoadedClasses loaded) {
    this.program = program;
    this.loaded = loaded;
  }

  /** The paths of at most {@code length} sites, with those that nothing sets off. */
  List<CallPath> to(Site site, int length) {
    List<CallPath> done = new ArrayList<>();
    Deque<CallPath> open = new ArrayDeque<>();
    open.add(new CallPath(Collections.singletonList(site), Trigger.DEMAND));
    while (!open.isEmpty()) {
      CallPath path = open.poll();
      Site last = path.outermost();
      if (last.isLambda()
              && last.users.stream().noneMatch(at -> at.calls(KnownMethods.RUNS_AT_ONCE))
          || last.is(NEW)) {
        Trigger trigger = triggerOfTask(last);
        if (trigger == Trigger.DEMAND || path.trigger != Trigger.DEMAND) {
          // Handlers that one method registers do not run together.
          done.add(path.withoutOutermost());
          continue;
        }
        path = path.setOffBy(trigger);
      }
      if (path.sites.size() >= length || done.size() + open.size() >= MOST_PATHS) {
        done.add(path);
      } else {
        extend(path, open, done);
      }
    }
    return done;
  }

  private void extend(CallPath path, Deque<CallPath> open, List<CallPath> done) {
    Body body = path.outermost().body;
    List<Site> callers = new ArrayList<>(program.callers(body));
    Trigger wired = wiring(body);
    if (isTask(body)) {
      List<Site> made = instances(body.owner);
      made.removeIf(instance -> triggerOfTask(instance) == Trigger.DEMAND);
      callers.addAll(made);
      wired = made.isEmpty() ? Trigger.UNCLEAR : Trigger.NOTHING;
    }
    callers.removeIf(path.sites::contains);
    callers.forEach(caller -> open.add(path.from(caller)));
    if (wired != Trigger.NOTHING || callers.isEmpty()) {
      // A timer that code without a known caller starts may still run.
      boolean isDoubtful = wired == Trigger.NOTHING && path.trigger != Trigger.DEMAND;
      done.add(
          wired == Trigger.DEMAND ? path : path.setOffBy(isDoubtful ? Trigger.UNCLEAR : wired));
    }
  }

  private List<Site> instances(ClassNode type) {
    List<Site> made = new ArrayList<>();
    type.methods.stream()
        .filter(method -> "<init>".equals(method.name))
        .flatMap(method -> program.callers(program.body(type, method)).stream())
        .forEach(call -> call.operand(0).stream().filter(at -> at.is(NEW)).forEach(made::add));
    return made;
  }

  private boolean isTask(Body body) {
    return body.method.name.matches("run|call")
        && body.method.desc.startsWith("()")
        && program.supertypes(body.owner.name).stream()
            .anyMatch(type -> type.matches("java/.*/(Runnable|Callable|Thread|TimerTask)"));
  }

  /** What runs a lambda or a new task, by the method that it is handed to. */
  private Trigger triggerOfTask(Site task) {
    Set<Site> users = new HashSet<>(task.users);
    for (Site user : task.users) {
      FieldNode field = user.is(PUTFIELD, PUTSTATIC) ? program.field(user.field()) : null;
      if (field != null) {
        program.accesses(field).forEach(read -> users.addAll(read.users));
      }
    }
    if (users.stream().anyMatch(user -> user.calls(KnownMethods.SCHEDULES))) {
      return Trigger.TIMER;
    } else if (users.stream().anyMatch(user -> user.calls(KnownMethods.RUNS_IN_BACKGROUND))) {
      return Trigger.THREAD;
    }
    return Trigger.DEMAND;
  }

  /** What may call the method from outside the code that was read. */
  private Trigger wiring(Body body) {
    MethodNode method = body.method;
    List<String> annotations = new ArrayList<>();
    if (method.visibleAnnotations != null) {
      method.visibleAnnotations.forEach(annotation -> annotations.add(annotation.desc));
    }
    annotations.removeIf(INERT.asPredicate());
    Set<String> supertypes = program.supertypes(body.owner.name);
    if (annotations.contains(SPRING_TIMED) && loaded.named(SPRING_TASK).isEmpty()) {
      return Trigger.UNCLEAR;
    } else if (annotations.stream().anyMatch(TIMED.asPredicate())
        || method.name.startsWith("execute")
            && supertypes.stream().anyMatch(TIMED_TYPES.asPredicate())) {
      return Trigger.TIMER;
    } else if (!annotations.isEmpty() || body.isInitializer() || "main".equals(method.name)) {
      return Trigger.DEMAND;
    }
    boolean isOpen = (method.access & (ACC_PUBLIC | ACC_PROTECTED)) != 0;
    boolean isCalled =
        program.isOpenToOthers(body.owner.name, method.access)
            || isOpen && overridesOutside(method, supertypes);
    return isCalled ? Trigger.DEMAND : Trigger.NOTHING;
  }

  private boolean overridesOutside(MethodNode method, Set<String> supertypes) {
    for (String type : supertypes) {
      if (program.contains(type)) {
        continue;
      }
      for (Class<?> outside : loaded.named(type.replace('/', '.'))) {
        if (LoadedClasses.mayHaveMethod(outside, method.name)) {
          return true;
        }
      }
    }
    return false;
  }
}
