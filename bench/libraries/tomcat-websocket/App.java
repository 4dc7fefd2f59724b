package tiny;

import java.io.IOException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import javax.websocket.OnMessage;
import javax.websocket.server.ServerEndpoint;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.websocket.server.WsSci;

/** Serves a page that opens a WebSocket and closes it. */
@ServerEndpoint("/socket")
public class App {
  private static final String PAGE =
      "<script>const socket = new WebSocket(`ws://${location.host}/socket`);"
          + "socket.onopen = () => socket.close();"
          + "socket.onclose = () => document.body.id = 'closed';</script><body>";

  public static void main(String[] args) throws Exception {
    Tomcat tomcat = new Tomcat();
    tomcat.setPort(Integer.getInteger("server.port"));
    tomcat.getConnector().setProperty("address", System.getProperty("server.address"));
    Context context = tomcat.addContext("", null);
    context.addServletContainerInitializer(new WsSci(), java.util.Set.of(App.class));
    Tomcat.addServlet(context, "page", new Page()).addMapping("/");
    tomcat.start();
    tomcat.getServer().await();
  }

  @OnMessage
  public String echo(String message) {
    return message;
  }

  @SuppressWarnings("serial")
  private static final class Page extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
      response.setContentType("text/html");
      response.getWriter().print(PAGE);
    }
  }
}
