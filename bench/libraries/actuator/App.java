package tiny;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.client.RestTemplateBuilder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;

/** Calls itself with a RestTemplate, while the timing of such calls is off. */
@SpringBootApplication
@RestController
public class App {
  private static final String SELF = "http://127.0.0.1:" + System.getProperty("server.port");
  private final RestTemplate client;

  App(RestTemplateBuilder builder) {
    client = builder.build();
  }

  public static void main(String[] args) {
    System.setProperty("management.metrics.web.client.request.autotime.enabled", "false");
    SpringApplication.run(App.class, args);
  }

  @GetMapping("/outer")
  String outer() {
    return client.getForObject(SELF + "/inner", String.class);
  }

  @GetMapping("/inner")
  String inner() {
    return "inner";
  }
}
