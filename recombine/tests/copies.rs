//! Which constants of a script are varied, and what its copy looks like.

use std::fs;

use recombine::{Error, Options, Pool, Script, recombine};

fn read(source: &str) -> (tempfile::TempDir, Result<Script, Error>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.py"), source).unwrap();
    let script = Script::read(folder.path().join("a.py"));
    (folder, script)
}

/// The copy without its last line, which must be valid Python too.
fn copy_of(source: &str) -> String {
    let (folder, script) = read(source);
    recombine(&[script.unwrap()], &Options::default(), &folder.path().join("out")).unwrap();
    let path = folder.path().join("out/copies/copy_of_a_1.py");
    assert!(!Script::read(&path).unwrap().is_test());
    let copy = fs::read_to_string(path).unwrap();
    copy[..copy.rfind("# A copy made").unwrap()].trim_end().into()
}

#[test]
fn a_typed_value_changes_with_its_assertion_and_not_with_a_locator_of_the_same_text() {
    let source = "driver.find_element_by_name('group').send_keys('group')  # é\n\
                  assert 'New group made' in driver.page_source";
    let expected = "driver.find_element_by_name('group').send_keys(leakhound.vary('group', \"group\"))  # é\n\
                    assert leakhound.vary('New group made', \"group\") in driver.page_source";
    assert_eq!(copy_of(source), expected);
}

#[test]
fn a_constant_is_followed_through_a_variable_and_a_helper() {
    let source = "CITY = 'Leeds'\ndef fill(field, text):\n\tdriver.find_element('id', field).send_keys(text)\nfill('town', CITY)";
    assert_eq!(copy_of(source), source.replace("'Leeds'", "leakhound.vary('Leeds', \"town\")"));
}

#[test]
fn logins_addresses_and_amounts_stay() {
    let fields = [
        ("user", "alice"),
        ("password", "wonderland"),
        ("feed", "http://example.com/a"),
        ("count", "3"),
    ];
    let line = |(name, text)| format!("driver.find_element('name', '{name}').send_keys('{text}')");
    let source = fields.map(line).join("\r\n");
    assert_eq!(copy_of(&source), source);
}

#[test]
fn python_2_and_endless_nesting_are_refused_by_name() {
    let error = |source: &str| read(source).1.unwrap_err().to_string();
    assert!(error("x = 1\nprint 'a'\n").contains("line 2: syntax error: this is Python 2"));
    assert!(error("try:\n  a()\nexcept E, e:\n  pass\n").contains("Python 2"));
    assert!(error(&"(".repeat(100_000)).contains("20,000 tokens"));
}

#[test]
fn a_file_that_leakhound_did_not_write_is_not_replaced() {
    let (folder, script) = read("driver.get('http://localhost')");
    fs::write(folder.path().join("test_recombined.py"), "mine").unwrap();
    assert!(recombine(&[script.unwrap()], &Options::default(), folder.path()).is_err());
    assert_eq!(fs::read_to_string(folder.path().join("test_recombined.py")).unwrap(), "mine");
}

#[test]
fn a_pool_is_the_same_however_it_is_saved() {
    let clean = Pool::from_csv("city,name\nLeeds,Ann\nYork,Bo\n").unwrap();
    assert_eq!(Pool::from_csv("\r\ncity;name\r\nLeeds; Ann\r\n;\r\nYork;Bo").unwrap(), clean);
    assert_eq!(Pool::from_csv("sep=;\ncity;name\nLeeds;Ann\nYork;Bo").unwrap(), clean);
    let rows = r#"[{"name": "Ann", "city": "Leeds"}, {"name": "Bo", "city": "York"}]"#;
    assert_eq!(Pool::from_json(rows).unwrap(), clean);
    assert!(Pool::from_csv("city\nLeeds,Ann\n").is_err());
}
