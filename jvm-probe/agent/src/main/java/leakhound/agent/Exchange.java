package leakhound.agent;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The first bytes of one request and of its answer. */
final class Exchange {
  private static final int LONGEST_METHOD = 16;
  private static final int LONGEST_NAME = 300;
  private static final String INTERIM = "HTTP/1.1 100";

  final Message request;
  final Message answer;
  private final Thread reader = Thread.currentThread();

  /** Bytes, of which only the first are kept. */
  static final class Message {
    private final int limit;
    private byte[] kept = new byte[0];
    private long length;

    Message(int limit) {
      this.limit = limit;
    }

    void add(ByteBuffer bytes) {
      int start = keptLength();
      length += bytes.remaining();
      if (keptLength() > kept.length) {
        kept = Arrays.copyOf(kept, Math.min(limit, 2 * keptLength()));
      }
      bytes.get(kept, start, keptLength() - start);
    }

    void shorten(long count) {
      length = Math.max(0, length - count);
    }

    byte[] bytes() {
      return Arrays.copyOf(kept, keptLength());
    }

    String start(int most) {
      return new String(kept, 0, Math.min(most, keptLength()), StandardCharsets.ISO_8859_1);
    }

    private int keptLength() {
      return (int) Math.min(length, limit);
    }
  }

  Exchange(int longestMessage) {
    request = new Message(longestMessage);
    answer = new Message(longestMessage);
  }

  static boolean beginsWithMethod(ByteBuffer bytes) {
    for (int at = 0; at < Math.min(bytes.remaining(), LONGEST_METHOD); at++) {
      byte next = bytes.get(bytes.position() + at);
      if (next < 'A' || next > 'Z') {
        return next == ' ' && at > 2;
      }
    }
    return false;
  }

  /** A client may wait for an interim answer before it sends its body. */
  boolean isAnswered() {
    return answer.length > 0 && !INTERIM.equals(answer.start(INTERIM.length()));
  }

  boolean awaitsAnswerFrom(Thread thread) {
    return reader == thread && !isAnswered();
  }

  void addToRequest(ByteBuffer bytes) {
    answer.shorten(answer.length);
    request.add(bytes);
  }

  /** The method and the path, without the parts that may hold a session id. */
  String name() {
    String[] words = request.start(LONGEST_NAME).split("[\\s?;]", 3);
    return words.length < 2 ? "" : words[0] + " " + words[1];
  }
}
