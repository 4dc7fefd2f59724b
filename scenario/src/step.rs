use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Widget;

/// One event: what is done, to which widget, with which input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Step {
    /// What is done.
    #[serde(rename = "do")]
    pub action: Action,
    /// With what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Input>,
    /// To what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub widget: Option<Widget>,
}

/// The type of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Load the input, which may be relative to the scenario's address; or else that address.
    Open,
    /// Click the widget.
    Click,
    /// Click it twice.
    DoubleClick,
    /// Move the pointer onto it.
    Hover,
    /// Replace its text with the input.
    Type,
    /// Press the key that the input names, such as `Enter`; in the widget, if there is one.
    Press,
    /// Pick the option that has the input as its label, or else as its value.
    Select,
    /// Click the widget unless it is checked.
    Check,
    /// Click it if it is checked.
    Uncheck,
    /// Give it the file that the input names.
    Upload,
    /// Scroll to the widget, or else to the end of the page and of the lists in it.
    Scroll,
    /// Answer the browser's dialog with OK, and a prompt with the input.
    Accept,
    /// Answer it with Cancel.
    Dismiss,
    /// Go to the tab that was opened last.
    SwitchTab,
    /// Close the tab, and go to the one before it.
    CloseTab,
    /// Wait until the widget is shown; with an input, until it or else the page has that text.
    Expect,
    /// Play the scenario in the file that the input names.
    Run,
}

/// What a step types, picks or opens.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "an input is a text, `{\"env\": NAME}`, `{\"fresh\": EXAMPLE}`, \
                     `{\"new_password\": LENGTH}` or `{\"sample\": FILE_NAME}`")]
#[non_exhaustive]
pub enum Input {
    /// The value of this environment variable, which is never shown.
    Env(String),
    /// A text of this one's shape, which is new in each replay.
    Fresh(String),
    /// A password of this length, which is new in each replay and is never shown.
    NewPassword(u8),
    /// A small file that is made up to suit this name.
    Sample(String),
    /// This very text.
    #[serde(untagged)]
    Text(String),
}

impl<T: Into<String>> From<T> for Input {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Step {
    /// A step with no widget.
    pub fn new(action: Action) -> Self {
        Self { action, input: None, widget: None }
    }

    /// A step on a widget.
    pub fn on(action: Action, widget: Widget) -> Self {
        Self { widget: Some(widget), ..Self::new(action) }
    }

    /// The same step, with this input.
    #[must_use]
    pub fn with(self, input: impl Into<Input>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// Says what it lacks, or has and cannot use.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        use Action::*;
        let (widget, input) = match self.action {
            Open | Accept => (Some(false), None),
            Click | DoubleClick | Hover | Check | Uncheck => (Some(true), Some(false)),
            Type | Select | Upload => (Some(true), Some(true)),
            Press => (None, Some(true)),
            Scroll => (None, Some(false)),
            Dismiss | SwitchTab | CloseTab => (Some(false), Some(false)),
            Expect => (None, self.widget.is_none().then_some(true)),
            Run => (Some(false), Some(true)),
        };
        let mut locators = self.widget.iter().flat_map(|w| w.fallbacks.iter().chain([&w.locator]));
        match (widget, &self.widget, input, &self.input) {
            (Some(true), None, ..) => Err("needs a `widget`"),
            (Some(false), Some(_), ..) => Err("takes no `widget`"),
            (.., Some(true), None) => Err("needs an `input`"),
            (.., Some(false), Some(_)) => Err("takes no `input`"),
            _ if locators.any(|queries| queries.last().is_none_or(|last| last.enter.is_some())) => {
                Err("has a locator that ends on no element")
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "${name}"),
            Self::Fresh(example) => write!(f, "a new text like {example:?}"),
            Self::NewPassword(_) => f.write_str("a new password"),
            Self::Sample(name) => write!(f, "a sample {name:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// The step in words.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, joint) = match self.action {
            Action::Open if self.input.is_none() => ("open the start page", ""),
            Action::Open => ("open", ""),
            Action::Click => ("click", ""),
            Action::DoubleClick => ("double-click", ""),
            Action::Hover => ("hover", " over"),
            Action::Type => ("type", " in"),
            Action::Press => ("press", " in"),
            Action::Select => ("select", " in"),
            Action::Check => ("check", ""),
            Action::Uncheck => ("uncheck", ""),
            Action::Upload => ("upload", " to"),
            Action::Scroll if self.widget.is_none() => ("scroll to the end", ""),
            Action::Scroll => ("scroll", " to"),
            Action::Accept => ("accept the dialog", ""),
            Action::Dismiss => ("dismiss the dialog", ""),
            Action::SwitchTab => ("switch to the new tab", ""),
            Action::CloseTab => ("close the tab", ""),
            Action::Expect if self.input.is_none() => ("expect", ""),
            Action::Expect => ("expect", " in"),
            Action::Run => ("run", ""),
        };
        f.write_str(verb)?;
        self.input.iter().try_for_each(|input| write!(f, " {input}"))?;
        let Some(widget) = &self.widget else { return Ok(()) };
        match widget.locator.last().filter(|_| widget.description.is_empty()) {
            Some(query) => write!(f, "{joint} {}", query.text()),
            None => write!(f, "{joint} {}", widget.description),
        }
    }
}
