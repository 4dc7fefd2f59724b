//! The steps whose input is JavaScript.

use scenario::{Input, Step};
use serde_json::{Value, json};

use crate::locate::Purpose;
use crate::{Error, Player};

impl Player {
    /// The value of the step's expression, after an operator such as `!!`.
    pub(crate) fn evaluate(&mut self, step: &Step, operator: &str) -> Result<Value, Error> {
        self.run_script(step, |source| format!("return {operator}({source}\n);"))
    }

    /// Variables are passed as values, and never become source. The widget is `element`.
    pub(crate) fn run_script(
        &mut self,
        step: &Step,
        wrap: impl Fn(&str) -> String,
    ) -> Result<Value, Error> {
        let Some(Input::Text(source)) = &step.input else {
            return Err(Error::Use(format!("`{step}` needs JavaScript as a plain text")));
        };
        self.leave_frames()?;
        let found = step
            .widget
            .as_ref()
            .map(|widget| self.locate(widget, Purpose::Find, ""))
            .transpose()?;
        let mut arguments = vec![found.map_or(Value::Null, |found| found.element)];
        let source = self.inputs.substitute(source, |value| {
            arguments.push(value.clone());
            format!("arguments[{}]", arguments.len() - 1)
        });
        let element = if step.widget.is_some() { "const element = arguments[0];" } else { "" };
        // A step's script is written for the page, and gets the built-ins as the page has them.
        let call = json!({ "script": format!("{element}{}", wrap(&source)), "args": arguments });
        match self.window.post("execute/sync", call) {
            Err(browser::Error::Refused { code, message }) if code == "javascript error" => Err(
                Error::Failed(message.split(" (Session info").next().unwrap_or_default().into()),
            ),
            other => Ok(other?),
        }
    }
}
