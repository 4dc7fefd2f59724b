package leakhound.agent;

import static leakhound.agent.Reflection.call;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Copies the requests that the JVM reads from its connections, and what it writes back. It works
 * below every server, so it needs to know none of them.
 */
public final class Wire {
  private static final int MOST_EXCHANGES = 500;

  static volatile Wire open;

  private final List<Exchange> exchanges = new ArrayList<>();
  private final Map<Object, Exchange> latest = new IdentityHashMap<>();
  private int longestMessage;
  private long otherReads;

  /** Notes that so many bytes have just been read into the buffer. */
  public static void read(int count, Object connection, ByteBuffer buffer) {
    Wire wire = open;
    if (wire != null && count > 0) {
      ByteBuffer bytes = buffer.duplicate();
      bytes.limit(buffer.position());
      bytes.position(buffer.position() - count);
      wire.addRead(connection, bytes);
    }
  }

  /** The same for a socket that blocks. */
  public static void read(int count, Object connection, byte[] array, int start) {
    Wire wire = open;
    if (wire != null && count > 0) {
      wire.addRead(connection, ByteBuffer.wrap(array, start, count));
    }
  }

  /** Notes a write before it is made, since the client may go on before the writer does. */
  public static void offer(Object connection, ByteBuffer[] buffers, int start, int count) {
    for (int at = start; at < start + count; at++) {
      offer(connection, buffers[at]);
    }
  }

  /** The same for one buffer. */
  public static void offer(Object connection, ByteBuffer buffer) {
    Wire wire = open;
    if (wire != null && buffer != null) {
      wire.addWrite(connection, buffer.duplicate());
    }
  }

  /** The same for a socket that blocks. */
  public static void offer(Object connection, byte[] array, int start, int count) {
    offer(connection, ByteBuffer.wrap(array, start, count));
  }

  /** Takes back what a write has left over, since it will be offered again. */
  public static void retract(Object connection, ByteBuffer[] buffers, int start, int count) {
    for (int at = start; at < start + count; at++) {
      retract(connection, buffers[at]);
    }
  }

  /** The same for one buffer. */
  public static void retract(Object connection, ByteBuffer buffer) {
    Wire wire = open;
    if (wire != null && buffer.hasRemaining()) {
      wire.shortenAnswer(connection, buffer.remaining());
    }
  }

  /** Notes a message of Netty's, whose native transports use none of the JDK's channels. */
  public static void pass(Object context, Object message, boolean isRead) {
    Wire wire = open;
    Object channel = wire == null ? null : call(context, "channel");
    if (channel != null && !channel.getClass().getName().contains(".nio.")) {
      Object bytes = call(message, "nioBuffer");
      if (bytes instanceof ByteBuffer && isRead) {
        wire.addRead(channel, (ByteBuffer) bytes);
      } else if (bytes instanceof ByteBuffer) {
        wire.addWrite(channel, (ByteBuffer) bytes);
      }
    }
  }

  /** The method and the path of the request that this thread most likely serves, or nothing. */
  static String currentRequest() {
    Wire wire = open;
    return wire == null ? "" : wire.requestOf(Thread.currentThread());
  }

  private synchronized String requestOf(Thread thread) {
    for (int at = exchanges.size() - 1; at >= 0; at--) {
      if (exchanges.get(at).awaitsAnswerFrom(thread)) {
        return exchanges.get(at).name();
      }
    }
    return exchanges.isEmpty() ? "" : exchanges.get(exchanges.size() - 1).name();
  }

  private synchronized void addRead(Object connection, ByteBuffer bytes) {
    Exchange exchange = latest.get(connection);
    if (exchange == null || exchange.isAnswered()) {
      if (!Exchange.beginsWithMethod(bytes) || exchanges.size() == MOST_EXCHANGES) {
        latest.remove(connection);
        otherReads++;
        return;
      }
      exchange = new Exchange(longestMessage);
      exchanges.add(exchange);
      latest.put(connection, exchange);
    }
    exchange.addToRequest(bytes);
  }

  private synchronized void addWrite(Object connection, ByteBuffer bytes) {
    if (latest.containsKey(connection)) {
      latest.get(connection).answer.add(bytes);
    }
  }

  private synchronized void shortenAnswer(Object connection, int count) {
    if (latest.containsKey(connection)) {
      latest.get(connection).answer.shorten(count);
    }
  }

  /** What has passed since the last call. Of each later message, it keeps so many bytes. */
  synchronized String take(int bytesToKeep) {
    StringBuilder lines = new StringBuilder("other\t" + otherReads + "\n");
    Base64.Encoder encoder = Base64.getEncoder();
    for (Exchange exchange : exchanges) {
      lines.append("exchange\t").append(encoder.encodeToString(exchange.request.bytes()));
      lines.append('\t').append(encoder.encodeToString(exchange.answer.bytes())).append('\n');
    }
    exchanges.clear();
    latest.clear();
    otherReads = 0;
    longestMessage = bytesToKeep;
    return lines.toString();
  }
}
