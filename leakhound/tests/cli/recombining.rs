use std::fs;
use std::process::Command;

use crate::support::{Desk, Server, fixture, in_repository};

#[test]
fn the_joined_test_runs_alone_and_under_leakhound() {
    let (desk, shop) = (Desk::new(), Server::shop(true));
    let names = ["test_search.py", "test_newsletter.py", "check_stock.py"];
    let source = |name| fs::read_to_string(fixture(&format!("shop/scripts/{name}"))).unwrap();
    let sources = names.map(|name| source(name).replace("http://localhost:8080", &shop.url));
    names.iter().zip(&sources).for_each(|(name, source)| desk.write(name, source));
    desk.write("pool.csv", "q\n\"it's \"\"quoted\"\" \\ {x}\"\nsecond\n");

    let flags = ["-o", "joined", "--rounds", "2", "--pool", "pool.csv"];
    let written = desk.run(&[&["recombine"], &names[..], &flags].concat());

    assert_eq!(written.document["values"], serde_json::json!(["q", "email"]));
    for (program, arguments) in [("python", "-B"), ("pytest", "--capture=no")] {
        let mut alone = Command::new(in_repository(&format!(".tools/venv/bin/{program}")));
        let output = alone
            .args([arguments, "joined/test_recombined.py"])
            .current_dir(desk.path(""))
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{output:?}");
        assert!(printed.contains("Round 2 passed") && !printed.contains("own values"), "{printed}");
    }
    let soak = desk.run(&["soak", "joined/test_recombined.py", "--rounds", "300"]);
    assert!(soak.leaks().contains(&"com.example.shop.support.Newsletter.outbox"));
    for (name, source) in names.iter().zip(sources) {
        assert_eq!(fs::read_to_string(desk.path(name)).unwrap(), source);
    }
}
