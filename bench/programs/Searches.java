import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** One servlet with one leak: {@code Searches tomcat|jetty PORT}. */
public final class Searches extends HttpServlet {
  private static final Map<String, byte[]> RESULTS = new ConcurrentHashMap<>();

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse answer) throws IOException {
    request.getSession();
    // leak Searches.RESULTS
    RESULTS.put(String.valueOf(request.getParameter("q")), new byte[500]);
    answer.setContentType("text/html");
    answer.getWriter().print("<form><input name=q><button>Find</button></form>");
  }

  public static void main(String[] arguments) throws Exception {
    int port = Integer.parseInt(arguments[1]);
    if (arguments[0].equals("jetty")) {
      ServletContextHandler context = new ServletContextHandler(ServletContextHandler.SESSIONS);
      context.addServlet(new ServletHolder(new Searches()), "/");
      Server jetty = new Server(new InetSocketAddress("127.0.0.1", port));
      jetty.setHandler(context);
      jetty.start();
      return;
    }
    Tomcat tomcat = new Tomcat();
    tomcat.setPort(port);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "searches", new Searches()).addMapping("/");
    tomcat.start();
    tomcat.getServer().await();
  }
}
