import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds about the given number of objects, shaped like an app's data, and waits. */
public final class Filler {
  private static final int OBJECTS_FOR_AN_ORDER = 10;
  private static final Map<String, Order> ORDERS = new HashMap<>();

  private record Line(int product, Long cents) {}

  private record Order(String id, List<Line> lines) {}

  public static void main(String[] args) throws Exception {
    for (int number = 0; number < Integer.parseInt(args[0]) / OBJECTS_FOR_AN_ORDER; number++) {
      List<Line> lines = new ArrayList<>(2);
      lines.add(new Line(number, number + 1000L));
      lines.add(new Line(number, number + 2000L));
      Order order = new Order("order-" + number, lines);
      ORDERS.put(order.id(), order);
    }
    System.out.println("ready");
    Thread.sleep(Long.MAX_VALUE);
  }
}
