//! A locator as source code for Selenium, Playwright and Cypress.

use super::literal::{string, whole_text_pattern};
use super::webdriver::legs;
use super::{Boundary, Key, Locator, Step, Then, Using};

const CLOSED_ROOT: Boundary = Boundary::Shadow { is_closed: true };
const OTHER_ORIGIN: Boundary = Boundary::Frame { is_cross_origin: true };

impl Locator {
    /// Python, with `driver` on the top page. In a frame, statements that switch to it come first.
    pub fn selenium(&self) -> String {
        let (mut switches, mut found) = (String::new(), String::from("driver"));
        for query in self.queries() {
            let by = if query.using == Using::Css { "CSS_SELECTOR" } else { "XPATH" };
            found = format!("{found}.find_element(By.{by}, {})", string(&query.value));
            match query.enter {
                Some(Boundary::Shadow { .. }) => found += ".shadow_root",
                Some(Boundary::Frame { .. }) => {
                    switches += &format!("driver.switch_to.frame({found}); ");
                    found = "driver".into();
                }
                None => {}
            }
        }
        switches + &found
    }

    /// A Python expression on `page`. Playwright cannot enter a closed shadow root.
    pub fn playwright(&self) -> Option<String> {
        let before = self.by_role.as_ref().map_or(self.steps.len(), |role| role.steps_before);
        let mut found = String::from("page");
        for leg in legs(&self.steps[..before]) {
            let is_exact = leg.steps.iter().all(|step| !step.sees_other_roots);
            found += &match leg.css().filter(|_| is_exact) {
                Some(css) => format!(".locator({})", string(&css)),
                None => {
                    // A host's children are listed before those of its shadow root.
                    let start =
                        if leg.is_in_shadow { r#".locator(":scope > *").last"# } else { "" };
                    format!("{start}.locator({})", string(&format!("xpath={}", leg.xpath())))
                }
            };
            if let Some(Boundary::Frame { .. }) = leg.enter() {
                found += ".content_frame";
            }
        }
        if let Some(by) = &self.by_role {
            found += &format!(
                ".get_by_role({}, name={}, exact=True)",
                string(&by.role),
                string(&by.name)
            );
        }
        (!self.crosses(CLOSED_ROOT)).then_some(found)
    }

    /// A JavaScript expression. Cypress cannot enter a closed shadow root or another origin's frame.
    pub fn cypress(&self) -> Option<String> {
        let mut found = String::from("cy");
        for (at, step) in self.steps.iter().enumerate() {
            found += &step.cypress(at == 0);
            if let Then::Up(tag) = &step.then {
                found += &format!(".parent().closest({})", string(&tag.css()));
            }
            found += match step.enter {
                Some(Boundary::Shadow { .. }) => ".shadow()",
                Some(Boundary::Frame { .. }) => {
                    r#".its("0.contentDocument.documentElement").then(cy.wrap)"#
                }
                None => "",
            };
        }
        (!self.crosses(CLOSED_ROOT) && !self.crosses(OTHER_ORIGIN)).then_some(found)
    }
}

impl Step {
    /// `cy.contains` is not used, since it may give an ancestor or a descendant in the element's place.
    fn cypress(&self, is_first: bool) -> String {
        let has_text = |element: &str, text: &str, skips_digits| {
            format!("{}.test({element}.textContent)", whole_text_pattern(text, skips_digits))
        };
        let condition = match &self.key {
            Key::Text(text) => Some(has_text("e", text, false)),
            Key::Wording(text) => Some(has_text("e", text, true)),
            Key::Label(text) => Some(format!(
                "[...(e.labels ?? [])].some((l) => l.htmlFor && {})",
                has_text("l", text, false)
            )),
            _ => None,
        };
        let filter = condition.map(|condition| format!(".filter((_, e) => {condition})"));
        let nth = self.index.map(|index| format!(".eq({index})"));
        let command = if is_first { "get" } else { "find" };
        format!(
            ".{command}({}){}{}",
            string(&self.css()),
            filter.unwrap_or_default(),
            nth.unwrap_or_default()
        )
    }
}
