//! Reads lines of JSON with a `url` and its `html`, and prints the state of each page.

use std::error::Error;

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let mut states = explore::States::default();
    for line in std::io::stdin().lines() {
        let page: Value = serde_json::from_str(&line?)?;
        let text = |key| page[key].as_str().ok_or(format!("a page has no `{key}`"));
        let page =
            uaes::Page::from_html(text("html")?, &text("url")?.parse()?, &Default::default())?;
        println!("{}", states.of(&page));
    }
    Ok(())
}
