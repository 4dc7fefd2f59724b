//! The lines of a scenario's test in Python, which also has its scripts, conditions and loops.

use scenario::{Action, Input, Step};

use super::source::Call;
use crate::Language;

#[derive(Default)]
pub(super) struct PythonBody {
    pub(super) lines: Vec<String>,
    depth: usize,
}

impl PythonBody {
    /// `call` gives the helper's call for a step that does not steer.
    pub(super) fn add(
        &mut self,
        step: &Step,
        call: impl Fn(&Step) -> Result<Call, &'static str>,
    ) -> Result<(), &'static str> {
        let literal = |text: &str| Language::Python.literal(text);
        let expression =
            if let Some(Input::Text(text)) = &step.input { literal(text) } else { String::new() };
        let condition = format!("user.value({expression}, \"!!\")");
        let variable =
            step.variable.as_ref().map(|name| format!("user.variables[{}]", literal(name)));
        if matches!(step.action, Action::ElseIf | Action::Else | Action::End) {
            if self.lines.last().is_some_and(|line| line.ends_with(':')) {
                self.push("pass");
            }
            self.depth = self.depth.saturating_sub(1);
        }
        let header = match step.action {
            Action::If => format!("if {condition}:"),
            Action::ElseIf => format!("elif {condition}:"),
            Action::Else => "else:".into(),
            Action::While => format!("while {condition}:"),
            Action::Do => "while True:".into(),
            Action::Times => format!("for _ in range(int(user.value({expression}, \"+\"))):"),
            Action::ForEach => {
                format!("for {} in user.value({expression}):", variable.unwrap_or("_".into()))
            }
            Action::End => return Ok(()),
            Action::RepeatIf => {
                self.push(&format!("if not {condition}:"));
                self.push("    break");
                self.depth = self.depth.saturating_sub(1);
                return Ok(());
            }
            _ => {
                let Call { name, arguments } = call(step)?;
                let target = variable.map(|variable| variable + " = ").unwrap_or_default();
                let line = format!("{target}user.{name}({})", arguments.join(", "));
                match &step.timeout {
                    Some(Input::Text(time) | Input::Template(time)) => {
                        self.push(&format!("with user.waiting({}):", literal(time)));
                        self.push(&format!("    {line}"));
                    }
                    _ => self.push(&line),
                }
                return Ok(());
            }
        };
        self.push(&header);
        self.depth += 1;
        Ok(())
    }

    fn push(&mut self, line: &str) {
        self.lines.push("    ".repeat(self.depth) + line);
    }
}
