use std::fs;

use recombine::Options;

use crate::Project;

const THIRTYFOUR: &str = r#"
use suite::Form;
#[tokio::test]
async fn adds() -> WebDriverResult<()> {
    let driver = WebDriver::new("http://localhost:9515", DesiredCapabilities::chrome()).await?;
    let name = String::from("Robin");
    Form::new(&driver).add(&name).await?;
    assert_eq!(driver.title().await?, "Hello Robin", "no greeting for Robin");
    driver.quit().await
}"#;

#[test]
fn a_test_of_a_workspaces_member_takes_its_library_and_dependencies_along() {
    let library = r#"pub struct Form { driver: WebDriver }
        impl Form {
            pub fn new(driver: &WebDriver) -> Self { Self { driver: driver.clone() } }
            pub async fn add(&self, text: &str) { self.driver.find(By::Id("who")).await?.send_keys(text).await }
        }"#;
    let member = "[package]\nname = 'suite'\nedition.workspace = true\n[dependencies]\nthirtyfour = { workspace = true, features = ['b'] }";
    let root = "[workspace.package]\nedition = '2021'\n[workspace.dependencies]\nthirtyfour = { version = '0.38', features = ['a'] }";
    let files = [
        ("e2e/tests/a.rs", THIRTYFOUR),
        ("e2e/src/lib.rs", library),
        ("e2e/Cargo.toml", member),
        ("Cargo.toml", root),
    ];
    let project = Project::new(&files);

    assert_eq!(project.varied(), ["who"]);

    let expected = THIRTYFOUR
        .replace(r#""http://localhost:9515""#, "leakhound_runtime::webdriver()")
        .replace(r#""Robin""#, r#"leakhound_runtime::vary("Robin", &["who"])"#)
        .replace(r#""Hello Robin""#, r#"leakhound_runtime::vary("Hello Robin", &["who"])"#);
    assert_eq!(project.copy("tests/a.rs"), expected);
    let manifest =
        fs::read_to_string(project.folder.path().join("out/copies/1/Cargo.toml")).unwrap();
    for line in [r#"edition = "2021""#, r#"features = ["a", "b"]"#, r#"path = "src/lib.rs""#] {
        assert!(manifest.contains(line), "{manifest}");
    }
}

#[test]
fn broken_source_and_endless_nesting_are_refused() {
    let error = |source: &str| Project::new(&[("a.rs", source)]).refusal(&Options::default());
    assert!(error("\nfn main() { let = 1; }").contains("line 2: syntax error"));
    assert!(error(&format!("fn main() {{ {}1; }}", "!".repeat(100_000))).contains("5,000 tokens"));
}
