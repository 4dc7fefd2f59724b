//! Turns a step's input into the text that is typed.

use std::collections::HashMap;
use std::path::Path;

use scenario::{Input, Selector, Step, shaped_like};
use serde_json::Value;
use supervise::TemporaryFolder;

use crate::Error;

/// Five letters' worth, so that the start of an example stays as it is.
const SERIALS: u64 = 26u64.pow(5);
const PIXEL: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89\
\0\0\0\rIDATx\x9cc\xf8\xcf\xc0\xf0\x1f\0\x05\0\x01\xff\x89\x99=\x1d\0\0\0\0IEND\xaeB`\x82";

pub(crate) struct Inputs {
    /// Equal examples give equal texts for as long as this stays.
    serial: u64,
    password: String,
    samples: TemporaryFolder,
    /// What must not be shown.
    secrets: Vec<String>,
    pub(crate) variables: HashMap<String, Value>,
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Inputs {
    pub(crate) fn new() -> std::io::Result<Self> {
        let samples = TemporaryFolder::new()?;
        let rest: String = std::iter::repeat_with(fastrand::alphanumeric).take(255).collect();
        Ok(Self {
            serial: fastrand::u64(..),
            password: format!("Aa1-{rest}"),
            samples,
            secrets: Vec::new(),
            variables: HashMap::new(),
        })
    }

    pub(crate) fn renew(&mut self, serial: u64) {
        self.serial = serial;
    }

    pub(crate) fn text(&mut self, input: &Input) -> Result<String, Error> {
        let text = match input {
            Input::Text(text) => return Ok(text.clone()),
            Input::Fresh(example) => {
                let own = example
                    .bytes()
                    .fold(self.serial, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
                return Ok(shaped_like(example, SERIALS - 1 - own % (SERIALS / 2)));
            }
            Input::Template(text) => return Ok(self.substitute(text, as_text)),
            Input::Sample(name) => return self.sample(name),
            Input::NewPassword(length) => self.password[..usize::from(*length)].into(),
            Input::Env(name) => std::env::var(name)
                .map_err(|_| Error::Use(format!("the environment variable {name} is not set")))?,
            _ => return Err(Error::Use(format!("{input} cannot be typed"))),
        };
        self.keep_secret(&text);
        Ok(text)
    }

    /// Replaces each `${name}` of a variable that is set.
    pub(crate) fn substitute(&self, text: &str, mut spell: impl FnMut(&Value) -> String) -> String {
        let mut parts = text.split("${");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| {
            match part.split_once('}').and_then(|(name, rest)| Some((self.variable(name)?, rest))) {
                Some((value, rest)) => done + &spell(value) + rest,
                None => done + "${" + part,
            }
        })
    }

    /// Also a part of one, as in `user.name` or `names[0]`.
    fn variable(&self, name: &str) -> Option<&Value> {
        let mut parts = name.split(['.', '[', ']']).filter(|part| !part.is_empty());
        let whole = self.variables.get(parts.next()?)?;
        parts.try_fold(whole, |value, part| {
            value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
        })
    }

    /// The step with the variables in its locators replaced.
    pub(crate) fn with_variables(&self, step: &Step) -> Step {
        let mut step = step.clone();
        for widget in step.widget.iter_mut().chain(&mut step.to) {
            for query in widget.locator.iter_mut().chain(widget.fallbacks.iter_mut().flatten()) {
                if let Selector::Css(text) | Selector::XPath(text) = &mut query.selector {
                    *text = self.substitute(text, as_text);
                }
            }
            widget.properties.values_mut().for_each(|text| *text = self.substitute(text, as_text));
        }
        step
    }

    pub(crate) fn is_secret(&self, text: &str) -> bool {
        self.secrets.iter().any(|known| known == text)
    }

    /// Goes by the widget's words, for a step that was not done.
    pub(crate) fn keep_secret_if_meant(&mut self, step: &Step) {
        let words = step
            .widget
            .as_ref()
            .map(|widget| format!("{widget} {:?}", widget.properties.get("type")).to_lowercase());
        if let (Some(Input::Text(text)), Some(words)) = (&step.input, words)
            && ["pass", "pwd", "secret"].iter().any(|word| words.contains(word))
        {
            self.keep_secret(text);
        }
    }

    pub(crate) fn keep_secret(&mut self, text: &str) {
        if !text.is_empty() && !self.is_secret(text) {
            self.secrets.push(text.into());
        }
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret, "***"))
    }

    fn sample(&self, name: &str) -> Result<String, Error> {
        let unnamed = || Error::Use(format!("`{name}` is no name for a sample file"));
        let path = self.samples.path().join(Path::new(name).file_name().ok_or_else(unnamed)?);
        let content: &[u8] = match path.extension().and_then(|extension| extension.to_str()) {
            Some("png") => PIXEL,
            Some("csv") => b"name,amount\nsample,1\n",
            Some("json") => b"{}\n",
            Some("xml") => b"<sample/>\n",
            _ => b"A sample from leakhound.\n",
        };
        std::fs::write(&path, content)?;
        Ok(path.to_string_lossy().into())
    }
}
