use std::fs;

use recombine::Options;

use crate::{Project, with_steps};

fn copy_of(source: &str) -> String {
    let (project, mut options) = (Project::new(&[("a.py", source)]), Options::default());
    options.signs_in_once = false;
    project.recombine(&options).unwrap();
    project.copy("a_1")
}

fn typing(fields: &[(&str, &str)]) -> String {
    let line = |(name, text): &(&str, &str)| {
        format!("driver.find_element('name', '{name}').send_keys('{text}')")
    };
    fields.iter().map(line).collect::<Vec<_>>().join("\r\n")
}

#[test]
fn a_typed_value_changes_with_its_assertion_and_not_with_a_locator_of_the_same_text() {
    let source = "driver.find_element_by_name('group').send_keys('group')  # é\n\
                  assert 'New group made' in driver.page_source";
    let expected = "driver.find_element_by_name('group').send_keys(leakhound.vary('group', \"group\"))  # é\n\
                    assert leakhound.vary('New group made', \"group\") in driver.page_source";
    assert_eq!(copy_of(source), expected);
    let shared = "name = 'group'\ndriver.find_element(By.NAME, name).send_keys(name)";
    assert_eq!(
        copy_of(shared),
        shared.replace("keys(name)", "keys(leakhound.vary(name, \"group\"))")
    );
}

#[test]
fn a_constant_is_followed_through_a_variable_and_a_helper() {
    let source = "CITY = 'Leeds'\ndef fill(field, text):\n\tdriver.find_element('id', field).send_keys(text)\nfill('town', CITY)";
    assert_eq!(copy_of(source), source.replace("'Leeds'", "leakhound.vary('Leeds', \"town\")"));
}

#[test]
fn a_constant_is_followed_through_fixtures_rows_objects_and_other_files() {
    let test = "from model import Owner\n@pytest.mark.parametrize('city, pet', [('Leeds', 'Rex')])\n\
                def test_a(form, city, pet):\n  form.add(Owner(city=city), {'pet': pet})";
    let model = "@dataclass\nclass Owner:\n  city: str\n  name: str = 'Robin'";
    let conftest = "class Form:\n  def add(self, owner, more):\n    self.page.fill('#town', owner.city)\n    \
                    self.page.fill('#who', owner.name)\n    self.page.fill('#pet', more['pet'])\n\
                    @pytest.fixture\ndef form():\n  yield Form()";
    let project =
        Project::new(&[("tests/test_a.py", test), ("model.py", model), ("conftest.py", conftest)]);

    assert_eq!(project.varied(), ["town", "who", "pet"]);
    assert!(project.copy("model").ends_with("= leakhound.vary('Robin', \"who\")"));
}

#[test]
fn each_of_a_fixtures_params_is_followed() {
    for params in ["ROWS", "[{'city': 'Leeds'}, {'city': 'York'}]"] {
        let source = format!(
            "ROWS = [{{'city': 'Leeds'}}, {{'city': 'York'}}]\n@pytest.fixture(params={params})\n\
             def row(request):\n  return request.param\ndef test_a(row):\n  town.send_keys(row['city'])"
        );
        assert_eq!(Project::new(&[("test_a.py", &source)]).varied(), ["town", "town (2)"]);
    }
}

#[test]
fn logins_addresses_amounts_chords_and_several_dates_stay() {
    let fields = [
        ("user", "alice"),
        ("password", "wonderland"),
        ("feed", "http://example.com/a"),
        ("count", "3"),
        ("from", "2020-01-05"),
        ("until", "2020-02-01"),
        ("q", "alice"),
    ];
    let source = typing(&fields)
        + "\nbox.send_keys(Keys.CONTROL + 'all')\nmail.send_keys(stamp() + '@corp.net')";
    assert_eq!(copy_of(&source), source);
    assert_eq!(Project::new(&[("a.py", &typing(&fields[4..5]))]).varied(), ["from"]);
}

#[test]
fn a_new_account_keeps_its_name_for_the_login_that_follows() {
    let fields = [
        ("user", "robin"),
        ("password", "x1"),
        ("password2", "x1"),
        ("login", "robin"),
        ("password", "x1"),
    ];
    assert_eq!(copy_of(&typing(&fields)).matches("leakhound.vary('robin', \"user\")").count(), 2);
}

#[test]
fn a_login_is_skipped_only_where_nothing_later_needs_its_statements() {
    let login = typing(&[("user", "alice"), ("password", "x1")])
        + "\nbutton = driver.find_element('id', 'go')\nbutton.click()";
    let project = Project::new(&[("a.py", &login)]);
    project.varied();
    assert_eq!(project.copy("a_1").matches("if leakhound.").count(), 4);

    let project = Project::new(&[("a.py", &(login + "\nprint(button)"))]);
    let warnings = project.recombine(&Options::default()).unwrap().warnings;
    assert!(
        warnings[0].contains("signs in in each round")
            && !project.copy("a_1").contains("leakhound")
    );
}

#[test]
fn what_is_typed_before_the_looped_steps_stays() {
    let source = "word = 'teapot'\n".to_owned()
        + &typing(&[("list", "Gifts"), ("q", "Gifts")])
        + "\nbox.send_keys(word)";
    let project = Project::new(&[("a.py", &source)]);

    let written = project.recombine(&with_steps(2, 3)).unwrap();

    assert_eq!(written.values, ["box"]);
    assert!(project.copy("a_1").ends_with("send_keys(leakhound.vary(word, \"box\"))"));
    assert!(project.refusal(&with_steps(2, 4)).contains("its steps are 1 to 3"));
}

#[test]
fn a_base_url_takes_the_place_of_the_first_origin_alone() {
    let source = "driver.get('http://a:80/x')\ndriver.get('http://a:8081/x')\nassert driver.current_url == 'http://a:81'";
    let (project, mut options) =
        (Project::new(&[("a.py", &source.replace(":80/", ":81/"))]), Options::default());
    options.base_url = "http://b:9/shop/".parse().ok();
    project.recombine(&options).unwrap();
    assert_eq!(
        project.copy("a_1"),
        source.replace("a:80/", "b:9/shop/").replace("a:81'", "b:9/shop'")
    );
}

#[test]
fn python_2_and_endless_nesting_are_refused_by_name() {
    let error = |source: &str| Project::new(&[("a.py", source)]).refusal(&Options::default());
    assert!(error("x = 1\nprint 'a'\n").contains("line 2: syntax error: this is Python 2"));
    assert!(error("try:\n  a()\nexcept E, e:\n  pass\n").contains("Python 2"));
    assert!(error(&"(".repeat(100_000)).contains("20,000 tokens"));
}

#[test]
fn a_file_that_leakhound_did_not_write_is_not_replaced() {
    let project = Project::new(&[
        ("a.py", "driver.get('http://localhost')"),
        ("out/test_recombined.py", "mine"),
    ]);
    assert!(project.refusal(&Options::default()).contains("will not replace it"));
    assert_eq!(
        fs::read_to_string(project.folder.path().join("out/test_recombined.py")).unwrap(),
        "mine"
    );
}

#[test]
fn a_script_without_code_is_refused() {
    for source in ["", "\u{feff}\r\n", "# To do\n"] {
        let refused = Project::new(&[("a.py", source)]).recombine(&Options::default());
        assert!(refused.unwrap_err().to_string().ends_with("a.py: it has no code to run"));
    }
}
