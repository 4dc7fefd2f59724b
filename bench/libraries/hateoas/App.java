package tiny;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.hateoas.server.mvc.WebMvcLinkBuilder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Links to a controller method with the id that was asked for. */
@SpringBootApplication
@RestController
public class App {
  public static void main(String[] args) {
    SpringApplication.run(App.class, args);
  }

  @GetMapping("/books/{id}")
  public Object book(@PathVariable long id) {
    Object call = WebMvcLinkBuilder.methodOn(App.class, id).book(id);
    return WebMvcLinkBuilder.linkTo(call).withSelfRel().getHref();
  }
}
