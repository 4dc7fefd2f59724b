use recombine::Options;

use crate::{Project, with_steps};

fn class(members: &str) -> Project {
    let source = format!("import org.junit.Test;\npublic class Exported {{\n{members}\n}}");
    Project::new(&[("any name.java", &source)])
}

#[test]
fn a_constant_that_the_compiler_needs_is_varied_where_it_is_used() {
    let project = class(
        r#"static final String CITY = "Leeds";
        @Test @DisplayName(CITY) public void a() { driver.findElement(By.id("town")).sendKeys(CITY); }"#,
    );
    assert_eq!(project.varied(), ["town"]);
    let copy = project.copy("Exported.java");
    assert!(
        copy.contains(r#"CITY = "Leeds";"#)
            && copy.contains(r#"sendKeys(leakhound.Run.vary(CITY, "town"))"#)
    );
}

#[test]
fn a_value_that_an_annotation_clicks_stays_with_a_warning() {
    let project = class(
        r#"@FindBy(linkText = "Leeds") WebElement link;
        @Test public void a() { town.sendKeys("Leeds"); link.click(); }"#,
    );
    let written = project.recombine(&Options::default()).unwrap();
    assert!(
        written.values.is_empty()
            && written.warnings[0].contains("line 3 cannot be rewritten safely")
    );
}

#[test]
fn rows_come_from_each_frameworks_annotations() {
    let body = "(String who, String where) { name.sendKeys(who); town.sendKeys(where); }";
    let tests = [
        format!(r#"@ParameterizedTest @CsvSource({{"Robin, Leeds"}}) void a{body}"#),
        format!(
            r#"@ParameterizedTest @MethodSource void a{body} static Stream<Arguments> a() {{ return Stream.of(Arguments.of("Robin", "Leeds")); }}"#
        ),
        format!(
            r#"@Test(dataProvider = "b") void a{body} @DataProvider Object[][] b() {{ return new Object[][] {{{{"Robin", "Leeds"}}}}; }}"#
        ),
        format!(
            r#"Exported{body} @Test void a() {{}} @Parameters static List<Object[]> b() {{ return Arrays.asList(new Object[][] {{{{"Robin", "Leeds"}}}}); }}"#
        ),
    ];
    for test in tests {
        assert_eq!(class(&test).varied(), ["name", "town"], "{test}");
    }
}

#[test]
fn a_script_neither_starts_a_browser_nor_ends_the_process() {
    let project = class(
        "public static void main(String[] a) { WebDriverManager.edgedriver()\n.setup(); \
         EdgeDriver driver = new EdgeDriver(options); System.exit(0); }",
    );
    project.varied();
    assert!(project.copy("Exported.java").contains(
        "{ leakhound.Run.needsNoDownload()\n; leakhound.SharedDriver driver = new leakhound.SharedDriver(options); leakhound.Run.exit(0); }"
    ));
}

#[test]
fn steps_are_looped_unless_what_they_declare_is_used_later() {
    let project = class(
        "@Test public void a() {\nlink.click();\nWebElement box = find(); box.click();\nbox.submit(); }",
    );
    project.recombine(&with_steps(2, 3)).unwrap();
    assert!(
        project
            .copy("Exported.java")
            .contains("do { box.click();\nbox.submit(); } while (leakhound.Run.again());")
    );
    assert!(project.refusal(&with_steps(1, 2)).contains("line 4: the steps declare `box`"));
}

#[test]
fn broken_source_is_refused_with_its_line() {
    assert!(
        class("\nvoid a() { int x = 1 }")
            .refusal(&Options::default())
            .contains("line 4: syntax error")
    );
}

#[test]
fn a_typed_value_changes_inside_each_librarys_matcher() {
    for check in [
        r#"assertThat(text, is("In Leeds"))"#,
        r#"assertThat(text, not(equalTo("In Leeds")))"#,
        r#"assertThat(texts, hasItem("In Leeds"))"#,
        r#"wait.until(textMatches(place, Pattern.compile("In Leeds")))"#,
        r#"wait.until(attributeToBe(place, "title", "In Leeds"))"#,
    ] {
        let project = class(&format!(r#"@Test void a() {{ town.sendKeys("Leeds"); {check}; }}"#));
        project.varied();
        assert!(project.copy("Exported").contains(r#"vary("In Leeds", "town")"#), "{check}");
    }
}

#[test]
fn a_constant_is_followed_through_generated_builders_and_setters() {
    let project = class(
        r#"@Data @Builder static class Owner { String name; String city; }
        @Test void a() { Owner own = Owner.builder().name("Robin").build(); own.setCity("Leeds");
        who.sendKeys(own.getName()); town.sendKeys(own.getCity()); }"#,
    );
    assert_eq!(project.varied(), ["who", "town"]);
}

#[test]
fn a_reference_to_a_drivers_constructor_gives_the_shared_one() {
    let project =
        class("@Test void a() { start(ChromeDriver::new, a.EdgeDriver::new, Page::new); }");
    project.varied();
    let expected = "start(leakhound.SharedDriver::new, leakhound.SharedDriver::new, Page::new)";
    assert!(project.copy("Exported").contains(expected));
}
