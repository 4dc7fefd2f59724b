use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Widget, phrase};

/// One event: what is done, to which widget, with which input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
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
    /// Where a drag ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Widget>,
    /// The variable that gets a script's result, or each item of a loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// How many milliseconds it waits when its scenario is played, if not as long as any step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Input>,
    /// What the tab shows that it switches to. Its input counts only if no tab does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

/// A step that was written in words is stored in words.
impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (text, is_in_words) =
            (self.to_string(), self.widget.as_ref().is_some_and(|own| own.locator.is_empty()));
        match is_in_words && phrase::step(&text).as_ref() == Ok(self) {
            true => serializer.serialize_str(&text),
            false => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrObject;

        impl<'de> de::Visitor<'de> for TextOrObject {
            type Value = Step;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a step in words, or as an object")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Step, E> {
                phrase::step(text).map_err(E::custom)
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Step, M::Error> {
                Step::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(TextOrObject)
    }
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
    /// Type the input after its text.
    Append,
    /// Drag it onto the step's other widget.
    Drag,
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
    /// Go to the new tab; with an input, to the tab of that number, from 1.
    SwitchTab,
    /// Close the tab, and go to the one before it.
    CloseTab,
    /// Wait until the widget is shown; with an input, until it or else the page has that text.
    Expect,
    /// Wait until the widget's text, or else the dialog's, is the input and no more.
    ExpectText,
    /// Wait until the widget is not shown.
    ExpectGone,
    /// Wait until the input, a JavaScript expression, is true.
    Assert,
    /// Run the input as the body of a JavaScript function. The widget is `element` in it.
    Script,
    /// Wait for as many milliseconds as the input says.
    Pause,
    /// Play the scenario in the file that the input names.
    Run,
    /// Do the steps up to the next branch or `end` if the input, an expression, is true.
    If,
    /// The same, if no branch before it was taken.
    ElseIf,
    /// Do the steps up to the `end` if no branch before it was taken.
    Else,
    /// Repeat the steps up to the `end` while the input, an expression, is true.
    While,
    /// Repeat them as often as the input, an expression, says.
    Times,
    /// Repeat them for each item of the input, an expression.
    ForEach,
    /// End a block.
    End,
    /// Begin a loop that `repeat_if` ends.
    Do,
    /// Go back to the `do` if the input, an expression, is true.
    RepeatIf,
}

/// What a step types, picks or opens.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "an input is a text, `{\"env\": NAME}`, `{\"fresh\": EXAMPLE}`, \
                     `{\"new_password\": LENGTH}`, `{\"sample\": FILE_NAME}` or `{\"template\": TEXT}`")]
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
    /// A text in which `${name}` stands for a variable.
    Template(String),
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
        Self {
            action,
            input: None,
            widget: None,
            to: None,
            variable: None,
            timeout: None,
            address: None,
        }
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
    pub fn check(&self) -> Result<(), &'static str> {
        use Action::*;
        let (widget, input) = match self.action {
            Open | Accept | SwitchTab => (Some(false), None),
            Click | DoubleClick | Hover | Check | Uncheck | Drag | ExpectGone => {
                (Some(true), Some(false))
            }
            Type | Append | Select | Upload => (Some(true), Some(true)),
            Press | ExpectText | Assert | Script => (None, Some(true)),
            Scroll => (None, Some(false)),
            Dismiss | CloseTab | Else | End | Do => (Some(false), Some(false)),
            Expect => (None, self.widget.is_none().then_some(true)),
            Run | Pause | If | ElseIf | While | Times | ForEach | RepeatIf => {
                (Some(false), Some(true))
            }
        };
        let widgets = || self.widget.iter().chain(&self.to);
        let mut locators = widgets().flat_map(|own| own.fallbacks.iter().chain([&own.locator]));
        match (widget, &self.widget, input, &self.input) {
            (Some(true), None, ..) => Err("needs a `widget`"),
            (Some(false), Some(_), ..) => Err("takes no `widget`"),
            (.., Some(true), None) => Err("needs an `input`"),
            (.., Some(false), Some(_)) => Err("takes no `input`"),
            _ if self.to.is_some() != (self.action == Drag) => {
                Err("has `to` if it is a drag, and only then")
            }
            _ if self.address.is_some() && self.action != SwitchTab => Err("takes no `address`"),
            _ if locators
                .any(|queries| queries.last().is_some_and(|last| last.enter.is_some())) =>
            {
                Err("has a locator that ends on no element")
            }
            _ if widgets().any(|own| own.locator.is_empty() && own.properties.is_empty()) => {
                Err("has a widget with no `locator` and no `properties`")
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
            Self::Text(text) | Self::Template(text) => {
                write!(f, "{}", serde_json::Value::from(text.as_str()))
            }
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
            Action::SwitchTab if self.input.is_none() => ("switch to the new tab", ""),
            Action::SwitchTab => ("switch to tab", ""),
            Action::CloseTab => ("close the tab", ""),
            Action::Expect if self.input.is_none() => ("expect", ""),
            Action::Expect => ("expect", " in"),
            Action::Append => ("append", " in"),
            Action::Drag => ("drag", ""),
            Action::ExpectText => ("expect exactly", " in"),
            Action::ExpectGone => ("expect to miss", ""),
            Action::Assert => ("assert", " on"),
            Action::Script => ("execute", " on"),
            Action::Pause => ("pause", ""),
            Action::Run => ("run", ""),
            Action::If => ("if", ""),
            Action::ElseIf => ("else if", ""),
            Action::Else => ("else", ""),
            Action::While => ("while", ""),
            Action::Times => ("times", ""),
            Action::ForEach => ("for each of", ""),
            Action::End => ("end", ""),
            Action::Do => ("do", ""),
            Action::RepeatIf => ("repeat if", ""),
        };
        f.write_str(verb)?;
        self.input.iter().try_for_each(|input| write!(f, " {input}"))?;
        self.widget.iter().try_for_each(|widget| write!(f, "{joint} {widget}"))?;
        self.to.iter().try_for_each(|widget| write!(f, " to {widget}"))
    }
}
