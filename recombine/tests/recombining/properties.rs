//! Made-up scripts, whose copies must parse and differ only by the planned calls.

use fastrand::Rng;
use recombine::Options;
use regex::Regex;

use crate::Project;

const TEXTS: &[&str] =
    &["teapot", "Zoë \\\"Z\\\"", "a\\\\b c", "{} %s", "teapot lid", "", "茶壶", "ann@example.com"];
const FIELDS: &[&str] = &["q", "teapot", "user", "password", "naïve"];

/// A file's name, what is around its statements, and statements in which `T` is a text and `F` a field.
type Grammar = (&'static str, &'static str, &'static [&'static str]);

const GRAMMARS: [Grammar; 3] = [
    (
        "a.py",
        "W = T\ndef test_a(d):\n  x = T\n  BODY",
        &[
            "d.find_element(By.ID, F).send_keys(T)  # T",
            "d.find_element(By.ID, F).send_keys(W + T,\n Keys.ENTER)",
            "x = T; d.find_element(By.ID, x).send_keys(x)",
            "assert f'{x} and {W}' == d.title, T",
            "d.get('http://h/?q=%s' % x)",
            "d.find_element(By.LINK_TEXT, T).click()",
        ],
    ),
    (
        "A.java",
        "class A {\n  static final String W = T;\n  @Test void a(@Named(W) String x) {\n  BODY\n}}",
        &[
            "d.findElement(By.id(F)).sendKeys(T); // T",
            "d.findElement(By.id(F)).sendKeys(W + /* T */ T);",
            "x = T; d.findElement(By.id(x)).sendKeys(x);",
            "assertEquals(String.format(\"%s!\", W), T);",
            "d.get(\"http://h/?q=\" + x);",
            "d.findElement(By.linkText(T)).click();",
        ],
    ),
    (
        "a.rs",
        "const W: &str = T;\nasync fn main() {\n  let x = T;\n  BODY\n}",
        &[
            "d.find(By::Id(F)).await?.send_keys(T).await?; // T",
            "d.find(By::Id(F)).await?.send_keys(&format!(\"{W} {}\", T)).await?;",
            "let x = T; d.find(By::Id(x)).await?.send_keys(x).await?;",
            "assert_eq!(title, W, T);",
            "d.goto(&format!(\"http://h/?q={x}\")).await?;",
            "d.find(By::LinkText(T)).await?.click().await?;",
        ],
    ),
];

fn script((_, frame, statements): Grammar, chance: &mut Rng) -> String {
    let body: Vec<&str> =
        (0..chance.usize(1..9)).map(|_| *chance.choice(statements).unwrap()).collect();
    let source = frame.replace("BODY", &body.join("\n  "));
    let choose = |found: &regex::Captures| {
        format!("\"{}\"", chance.choice(if &found[0] == "T" { TEXTS } else { FIELDS }).unwrap())
    };
    let source = Regex::new(r"\b[TF]\b").unwrap().replace_all(&source, choose).into_owned();
    if chance.bool() { source.replace('\n', "\r\n") } else { source }
}

#[test]
fn a_copy_parses_and_is_its_original_without_the_calls() {
    let name = r#""(q|teapot|user|password|na\\u\{?0*ef\}?ve|x|W|value|[^"\\]{1,12}|Zo\\u[^"]*|\\u[^"]*)( \(\d\))?""#;
    let planned = Regex::new(&format!(
        r"(?x) leakhound(\.Run\.|\.|_runtime::)vary(_a|A)?(ddress)?\( | ,\ &?\[?{name}(,\ {name})*\]?\)
        | if\ leakhound\.\w+(\(\))?:\  | ;\ leakhound\.signed_in\(\)
        | if\ \(?leakhound(\.Run\.signsIn|_runtime::signs_in)\(\)\)?\ \{{\  | \ leakhound\S+(signedIn|signed_in)\(\);\ \}}",
        name = name.replace(' ', r"\ ")
    ));
    let (planned, mut chance, mut edited) = (planned.unwrap(), Rng::with_seed(7), 0);
    for grammar in GRAMMARS.into_iter().cycle().take(150) {
        let source = script(grammar, &mut chance);
        let project = Project::new(&[(grammar.0, &source)]);
        project.recombine(&Options::default()).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let copy = project.copy(&grammar.0[grammar.0.len() - 3..]);

        // The source is what is left after taking out some of the stretches that look like an edit.
        assert!(is_left_of(&copy, source.trim_end(), &planned), "{source}\n{copy}");
        edited += usize::from(copy.contains("vary"));
    }
    assert!(edited > 75, "{edited}");
}

fn is_left_of(copy: &str, source: &str, planned: &Regex) -> bool {
    let Some(edit) = planned.find(copy) else { return copy == source };
    let Some(rest) = source.strip_prefix(&copy[..edit.start()]) else { return false };
    is_left_of(&copy[edit.end()..], rest, planned)
        || rest.get(..1) == copy.get(edit.start()..=edit.start())
            && is_left_of(&copy[edit.start() + 1..], &rest[1..], planned)
}

#[test]
fn a_damaged_script_is_recombined_or_refused() {
    let mut chance = Rng::with_seed(8);
    for grammar in GRAMMARS.into_iter().cycle().take(150) {
        let mut letters: Vec<char> = script(grammar, &mut chance).chars().collect();
        let at = chance.usize(..letters.len());
        letters.drain(at..letters.len().min(at + chance.usize(1..6)));
        let project = Project::new(&[(grammar.0, &String::from_iter(letters))]);
        match project.recombine(&Options::default()) {
            Ok(_) => drop(project.copy(&grammar.0[grammar.0.len() - 3..])),
            Err(error) => assert!(!error.to_string().contains("parser failed"), "{error}"),
        }
    }
}
