use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Desk, Server, fixture, in_repository, program};

const SEARCHES: &str = "com.example.shop.catalog.SearchAudit.recent";
const NEWSLETTER: &str = "com.example.shop.support.Newsletter.outbox";
const LEDGER: &str = "com.example.shop.checkout.Ledger.first";

/// Whether it passed, and what it printed.
fn run_alone(desk: &Desk, program: &str, arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(desk.path("")).env("CARGO_TARGET_DIR", cargo_target());
    let output = command.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    eprintln!("{printed}");
    (output.status.success(), printed)
}

fn cargo_target() -> String {
    format!("{}/recombined", env!("CARGO_TARGET_TMPDIR"))
}

fn python() -> String {
    in_repository(".tools/venv/bin/python")
}

#[track_caller]
fn assert_two_rounds_pass((has_passed, printed): (bool, String)) {
    assert!(has_passed && printed.contains("Round 2 passed"));
    assert!(!printed.contains("own values") && !printed.contains("new session"));
}

fn recombine(desk: &Desk, shop: &Server, arguments: &[&str]) -> serde_json::Value {
    let flags = ["recombine", "-o", "joined", "--rounds", "2", "--base-url", &shop.url];
    desk.run(&[&flags, arguments].concat()).document
}

#[test]
fn python_playwright_and_a_scenario_run_joined_alone_and_under_leakhound() {
    let (desk, shop) = (Desk::new(), Server::shop(true));
    let scripts = ["suites/python", "suites/scenarios", "shop/scripts/check_stock.py"].map(fixture);
    desk.write("pool.csv", "address\n\"it's \"\"quoted\"\" \\ {x}\"\nsecond\n");

    let written =
        recombine(&desk, &shop, &[&scripts[0], &scripts[1], &scripts[2], "--pool", "pool.csv"]);

    assert_eq!(written["values"], json!(["Search", "address", "address (2)", "email"]));
    assert_two_rounds_pass(run_alone(
        &desk,
        &python(),
        &["-m", "pytest", "--capture=no", "joined"],
    ));
    let soak = desk.run(&["soak", "joined/test_recombined.py", "--rounds", "300"]);
    assert!([SEARCHES, NEWSLETTER, LEDGER].iter().all(|leak| soak.leaks().contains(leak)));
}

#[test]
fn junit_4_junit_5_and_testng_run_joined_alone_and_under_leakhound() {
    let (desk, shop) = (Desk::new(), Server::shop(true));

    let written = recombine(&desk, &shop, &[&fixture("suites/java")]);

    assert_eq!(written["values"], json!(["email", "address", "q"]));
    assert_two_rounds_pass(run_alone(&desk, "java", &["joined/RecombinedTest.java"]));
    let soak = desk.run(&["soak", "joined/RecombinedTest.java", "--rounds", "300"]);
    assert!([SEARCHES, NEWSLETTER, LEDGER].iter().all(|leak| soak.leaks().contains(leak)));
}

/// Its app's address is in no one literal, as when it is read from settings.
const LOOSE: &str = r#"
import org.openqa.selenium.*;
import org.openqa.selenium.chrome.ChromeDriver;
public class Loose {
  public static void main(String[] arguments) {
    java.util.function.Supplier<WebDriver> make = ChromeDriver::new;
    WebDriver driver = make.get();
    String app = "http://shop." + "invalid/";
    driver.manage().timeouts().implicitlyWait(java.time.Duration.ofSeconds(5));
    driver.get(app);
    System.out.println("Opened " + driver.getCurrentUrl());
    driver.findElement(By.name("q")).sendKeys("teapot\n");
    driver.findElement(By.id("summary")).click();
    driver.findElement(By.linkText("Catalog")).click();
  }
}"#;

#[test]
fn a_java_script_with_a_class_path_loops_its_steps_and_sees_its_own_address() {
    let (desk, shop) = (Desk::new(), Server::shop(false));
    let class_path = fs::read_to_string(program("target/class-path")).unwrap();
    let run = |source: &str| {
        desk.write("Loose.java", source);
        recombine(&desk, &shop, &["Loose.java", "--class-path", &class_path, "--steps", "2-4"]);
        run_alone(&desk, "java", &["joined/RecombinedTest.java"])
    };

    let (looped, lacking) = (run(LOOSE), run(&format!("import lombok.Data;{LOOSE}")));

    assert_eq!(looped.1.matches("Opened http://shop.invalid/\n").count(), 1);
    assert_two_rounds_pass(looped);
    assert!(!lacking.0 && lacking.1.contains("--class-path names the libraries"));
}

#[test]
fn a_rust_script_runs_recombined_alone_and_as_it_is_under_leakhound() {
    let (desk, shop) =
        (Desk::new().with_variable("CARGO_TARGET_DIR", &cargo_target()), Server::shop(true));
    let script = fixture("suites/rust/src/main.rs");

    recombine(&desk, &shop, &[&script]);

    assert_two_rounds_pass(run_alone(
        &desk,
        env!("CARGO"),
        &["run", "--manifest-path=joined/Cargo.toml"],
    ));
    assert_eq!(
        desk.run(&["soak", &script, "--url", &shop.url, "--rounds", "300"]).leaks(),
        [SEARCHES]
    );
}

/// Notes each turn of its steps in `log`, and fails in the turn that `FAILING` stands for. A
/// click may return before its form is sent, and the login page has a link to the catalog too.
const LOGGING: &str = r##"
from selenium import webdriver
def log(text):
    with open("log", "a+") as file:
        print(text, file=file, flush=True)
        return len(open("log").readlines())
driver = webdriver.Chrome()
driver.implicitly_wait(5)
app = "http://shop." + "invalid"
driver.get(app + "/login")
assert driver.current_url == app + "/login"
driver.find_element("id", "username").send_keys("alice")
driver.find_element("id", "password").send_keys("wonderland" if log("login") else "")
driver.find_element("id", "sign-in").click()
driver.find_element("xpath", "//a[.='Catalog'][not(//form[contains(@action, '/login')])]").click()
driver.find_element("name", "q").send_keys("teapot\n")
assert log(driver.find_element("id", "summary").text) != FAILING
driver.find_element("link text", "Catalog").click()
driver.quit()
"##;

#[test]
fn logins_weights_users_steps_and_policies_shape_the_rounds() {
    let (desk, shop) = (Desk::new(), Server::shop(false));
    let run = |failing: &str, flags: &[&str]| {
        desk.write("a.py", LOGGING.replace("FAILING", failing));
        desk.write("log", "");
        recombine(&desk, &shop, &[&["a.py"], flags].concat());
        let (has_passed, _) = run_alone(&desk, &python(), &["joined/test_recombined.py"]);
        let log = fs::read_to_string(desk.path("log")).unwrap();
        let searches: std::collections::HashSet<_> =
            log.lines().filter(|line| *line != "login").collect();
        (has_passed, log.matches("login").count(), searches.len())
    };

    assert_eq!(run("0", &["--weight", "a=2", "--users", "2"]), (true, 2, 8));
    assert_eq!(run("0", &["--login-each-round"]), (true, 2, 2));
    assert_eq!(run("0", &["--steps", "7-9", "--think", "10ms-20ms"]), (true, 1, 2));
    assert_eq!(run("3", &["--steps", "7-9"]), (false, 1, 2));
    assert_eq!(run("3", &["--steps", "7-9", "--on-failure", "retry"]), (true, 2, 3));
}

#[test]
fn the_top_of_a_ranking_is_explained_without_its_password() {
    let (desk, scripts) = (Desk::new(), fixture("shop/scripts"));
    desk.write(
        "features.csv",
        "script,survived_bytes\ntest_search.py,90\ntest_review.py,0\ntest_checkout.py,900\n",
    );

    let explained =
        desk.run(&["recombine", &scripts, "--explain", "--ranking", "features.csv", "--top", "2"]);

    let column =
        |key| explained.list("constants").iter().map(|row| row[key].clone()).collect::<Vec<_>>();
    assert_eq!(json!(column("text")), json!(["alice", null, "12 Mill Lane", "teapot"]));
    assert_eq!(json!(column("fate")), json!(["kept", "kept", "generated", "generated"]));
    desk.run(&["recombine", &scripts, "--explain", "--weight", "lost.py=2"])
        .assert_refused("none of the scripts");
}
