package leakhound.agent;

import java.util.regex.Pattern;

/** What methods of the JDK and of common libraries do, as patterns for {@code owner.name}. */
final class KnownMethods {
  static final Pattern ADDS =
      named(
          "add(All|First|Last|Element|IfAbsent|AllAbsent)?|offer(First|Last)?|push|append\\w*"
              + "|put(All|IfAbsent|First|Last)?|compute(IfAbsent)?|merge|insert\\w*|write(Bytes)?"
              + "|setProperty|transfer");
  static final Pattern ADDS_MANY = named("addAll\\w*|putAll");
  static final Pattern REMOVES =
      named(
          "remove\\w*|poll\\w*|pop|take\\w*|clear|retainAll|drainTo|delete\\w*|reset"
              + "|set(Length|Size)");
  static final Pattern REMOVES_MANY =
      named("clear|remove(If|All\\w*|Range)|retainAll|drainTo|delete|reset|set(Length|Size)");

  /** These remove an entry if their function returns null. */
  static final Pattern REMAPS = named("compute(IfPresent)?|merge");

  static final Pattern SETS_VALUE = matching(".*(ThreadLocal|Reference)\\.(set|\\w+AndSet)");
  static final Pattern SIZES = named("size|length|mappingCount|remainingCapacity|count");
  static final Pattern ROOM = named("remainingCapacity|count");
  static final Pattern VIEWS =
      named(
          "\\w*[kK]eySet|values|entrySet|\\w*[iI]terator|descending\\w+|reversed|elements"
              + "|stream|parallelStream|filter|sorted|append\\w*|insert"
              + "|(sub|head|tail)(List|Map|Set)");
  static final Pattern RANGES = named("(sub|head|tail)(List|Map|Set)");
  static final Pattern ELEMENTS =
      named(
          "get(OrDefault|First|Last|Key)?|compute\\w*|putIfAbsent|merge|next\\w*|previous|"
              + "peek\\w*|element|(first|last)\\w*|poll\\w*|pop|take|remove(First|Last)?");
  static final Pattern KEYED = matching(".*(Map|Set|Hashtable|KeySetView)\\.\\w+");
  static final Pattern FEW_VALUES = named("nextInt|floorMod");
  static final Pattern ENTRY_VALUE = matching("java/util/Map\\$Entry\\.getValue");

  /** These return their first argument, or a view that changes it. */
  static final Pattern WRAPS =
      matching(
          "java/util/(Collections\\.(synchronized|checked|new\\w+From|asLifo)\\w*"
              + "|Objects\\.requireNonNull)");

  static final Pattern UNMODIFIABLE = matching("java/util/Collections\\.unmodifiable\\w+");
  static final Pattern ADDS_TO_ARGUMENT = matching("java/util/Collections\\.addAll");

  /** These read, copy or render an argument, and remove nothing from it. */
  static final Pattern READS_ARGUMENT =
      matching(
          "java/(lang/(String\\w*|System)|io/Print\\w+|util/(Collections|Objects|Arrays))\\..*"
              + "|java/util/.*\\.(<init>|of|\\w+All)|.*(Logger|/Log|/Gson|Utils)\\..*"
              + "|.*/(ObjectMapper|ObjectWriter|JSON\\w*|Response\\w*(\\$\\w+)?|Model\\w*)\\..*"
              + "|.*Request\\.setAttribute|.*\\.(setVariable|json|render|equals|copyOf|gauge\\w*)"
              + "|kotlin/jvm/internal/.*");

  /** Collections and buffers that keep all that they are given. */
  static final Pattern PLAIN_TYPES =
      matching(
          "java/util/(concurrent/)?(Array(List|Deque)|Linked(List|Hash(Map|Set))|Vector|Stack"
              + "|(Identity)?Hash(Map|Set|table)|Tree(Map|Set)|EnumMap|Properties|Priority\\w+"
              + "|Concurrent\\w+|CopyOnWrite\\w+|Linked\\w+(Queue|Deque)|atomic/AtomicReference)"
              + "|java/lang/(StringBu\\w+|\\w*ThreadLocal)"
              + "|java/io/(ByteArrayOutputStream|StringWriter)");

  static final Pattern MAKES_PLAIN =
      matching(
          "java/util/.*\\.(newKeySet|new(Linked)?Hash(Map|Set)|empty\\w+|of)"
              + "|java/lang/ThreadLocal\\.withInitial"
              + "|com/google/common/collect/(Lists|Maps|Sets)\\.new(?!SetFrom)\\w+");
  static final Pattern TAKES_CAPACITY = matching(".*/(Array|Linked)Blocking\\w+\\.<init>");
  static final Pattern CONTAINER_TYPES =
      matching("java/util/(?!UUID|Date|Locale).*|java/lang/(Object|StringBu\\w+|Iterable)|\\[.*");

  static final Pattern CLOCKS =
      matching(
          "java/lang/System\\.(currentTimeMillis|nanoTime)|.*/time/.*\\.(now|millis|instant)"
              + "|java/util/Calendar\\.getInstance");
  static final Pattern COMPARES_TIMES =
      matching(
          "(.*/time/.*|java/util/(Date|Calendar))"
              + "\\.(is(Before|After)|before|after|compareTo)");

  /** Their results are computed from their operands. */
  static final Pattern ARITHMETIC =
      matching(
          "(.*/time/.*|java/util/(Date|Calendar|concurrent/(TimeUnit|atomic/\\w+))"
              + "|java/lang/(Math|Long|Integer|Boolean))\\..*");

  static final Pattern INCREMENTS =
      matching(".*/atomic/\\w+\\.(increment\\w*|add\\w*|getAnd(Increment|Add))");
  static final Pattern SCHEDULES = named("schedule\\w*|add\\w+Task|setPeriodic|setTimer");
  static final Pattern RUNS_IN_BACKGROUND =
      matching(
          ".*Thread\\.<init>|.*\\.(execute|submit|\\w+Async|start|startVirtualThread|newThread)");
  static final Pattern RUNS_AT_ONCE =
      matching(
          "java/(util/(?!concurrent/Comp).*|lang/Iterable)\\.(forEach\\w*|ifPresent\\w*"
              + "|compute\\w*|merge|removeIf|map|filter|peek|orElseGet)");

  private KnownMethods() {}

  private static Pattern named(String names) {
    return matching(".*\\.(" + names + ")");
  }

  private static Pattern matching(String pattern) {
    return Pattern.compile(pattern);
  }
}
