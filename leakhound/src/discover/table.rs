//! One page's new elements, for a terminal.

use uaes::{Element, Page};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::arguments::{Discover, Tool};

const NAME_WIDTH: usize = 36;
const MOST_OPTIONS: usize = 6;

/// `positions` are the elements' in the catalog, which had `known` entries before this page.
pub fn of(page: &Page, positions: &[usize], known: usize, arguments: &Discover) -> String {
    let new = || page.elements.iter().zip(positions).filter(|(_, position)| **position >= known);
    let mut rows = vec![["#", "ACTION", "ROLE", "NAME", "LOCATOR"].map(String::from)];
    let mut kinds = std::collections::HashSet::new();
    for (element, position) in new() {
        let row = element.row.as_ref().filter(|_| !arguments.all_rows);
        if row.is_some_and(|row| !kinds.insert(&row.kind)) {
            continue;
        }
        rows.push(cells(format!("{}", position + 1), element, arguments.locators));
        let count = row.map(|row| format!("one in each of {} rows", row.instances));
        let details = details(element).into_iter().chain(count).collect::<Vec<_>>().join("; ");
        rows.extend(
            (!details.is_empty()).then(|| ["", "", "", "", &plain(&details)].map(String::from)),
        );
        rows.extend(element.reveals.iter().map(|item| cells(">".into(), item, arguments.locators)));
    }
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0) + 2;
    let widths = [0, 1, 2, 3].map(width);
    let (all, title) = (page.elements.len(), plain(&page.title));
    let mut text =
        format!("{}  {title}\nElements: {all}, of which {} are new\n", page.url, new().count());
    for row in rows.iter().filter(|_| rows.len() > 1) {
        for (cell, width) in row.iter().zip(widths) {
            text += &format!("{cell}{}", " ".repeat(width - cell.width()));
        }
        text += &format!("{}\n", row[4]);
    }
    text + "\n"
}

fn cells(number: String, element: &Element, tool: Tool) -> [String; 5] {
    let locator = match tool {
        Tool::Selenium => Some(element.locator.selenium()),
        Tool::Playwright => element.locator.playwright(),
        Tool::Cypress => element.locator.cypress(),
    };
    let actions = std::iter::once(&element.action).chain(&element.other_actions);
    [
        number,
        actions.map(|action| action.as_str()).collect::<Vec<_>>().join(","),
        shortened(&plain(element.role.as_deref().unwrap_or(&element.tag))),
        shortened(&plain(element.display_name())),
        locator.unwrap_or_else(|| "(out of this tool's reach)".into()),
    ]
}

fn details(element: &Element) -> Vec<String> {
    let constraints = serde_json::to_value(&element.constraints).unwrap_or_default();
    let constraints = constraints.as_object().into_iter().flatten();
    let mut details: Vec<String> = constraints
        .filter_map(|(name, value)| match value {
            serde_json::Value::Bool(true) => Some(name.clone()),
            serde_json::Value::Number(number) => Some(format!("{name} {number}")),
            serde_json::Value::String(text) if text != "text" => Some(format!("{name} {text}")),
            _ => None,
        })
        .collect();
    if !element.options.is_empty() {
        let labels =
            element.options.iter().take(MOST_OPTIONS).map(|option| shortened(&option.label));
        let more = (element.options.len() > MOST_OPTIONS)
            .then(|| format!("... ({})", element.options.len()));
        details.push(format!("options {}", labels.chain(more).collect::<Vec<_>>().join(", ")));
    }
    details
}

/// A page's text must not steer the terminal.
fn plain(text: &str) -> String {
    let is_steering = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_steering, " ")
}

fn shortened(text: &str) -> String {
    if text.width() <= NAME_WIDTH {
        return text.into();
    }
    let mut width = 0;
    let fits = |letter: &char| {
        width += letter.width().unwrap_or(0);
        width <= NAME_WIDTH - 3
    };
    text.chars().take_while(fits).collect::<String>() + "..."
}
