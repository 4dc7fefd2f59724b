//! Does one step with the pointer and the keyboard.

use scenario::{Action, Step, Widget};
use serde_json::{Value, json};

use crate::locate::{Found, Purpose};
use crate::{Error, Player};

const SCROLL: &str = concat!(include_str!("../page/scroll.js"), "scrollToEnd(...arguments);");
/// Scroll events and observers come with the frame after a scroll.
const NEXT_FRAMES: &str =
    "return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));";
const BACKSPACE: char = '\u{e003}';
const ENTER: char = '\u{e006}';

impl Player {
    /// One attempt at a step that acts within the page. `text` is its input.
    pub(crate) fn gesture(&mut self, step: &Step, text: &str) -> Result<(), Error> {
        match (step.action, &step.widget) {
            (Action::Hover, Some(widget)) => self.click(widget, |_| 0),
            (Action::Click, Some(widget)) => self.click(widget, |_| 1),
            (Action::DoubleClick, Some(widget)) => self.click(widget, |_| 2),
            (Action::Check, Some(widget)) => {
                self.click(widget, |box_| usize::from(!box_.is_checked))
            }
            (Action::Uncheck, Some(widget)) => {
                self.click(widget, |box_| usize::from(box_.is_checked))
            }
            (Action::Type, Some(widget)) => self.type_in(widget, Purpose::Type, text),
            (Action::Append, Some(widget)) => {
                self.press(Some(widget), "Control+End")?;
                self.type_in(widget, Purpose::Append, text)
            }
            (Action::Drag, Some(widget)) if let Some(target) = &step.to => {
                self.drag(widget, target)
            }
            (Action::Select, Some(widget)) => self.locate(widget, Purpose::Select, text).map(drop),
            (Action::Upload, Some(widget)) => self.upload(widget, text),
            (Action::Press, widget) => self.press(widget.as_ref(), text),
            (Action::Scroll, widget) => self.scroll(widget.as_ref()),
            (Action::Expect, widget) => self.expect(widget.as_ref(), text),
            (Action::ExpectText, widget) => self.expect_text(widget.as_ref(), text),
            (Action::ExpectGone, Some(widget)) => match self.locate(widget, Purpose::Show, "") {
                Err(Error::Failed(problem))
                    if !problem.contains("matches") && !widget.locator.is_empty() =>
                {
                    Ok(())
                }
                other => other.and(Err(Error::Failed("it is still there".into()))),
            },
            (Action::Assert, _) if self.evaluate(step, "!!")? == true => Ok(()),
            (Action::Assert, _) => Err(Error::Failed("it is false".into())),
            _ => Err(Error::Use(format!("`{step}` cannot be done by itself"))),
        }
    }

    fn click(&mut self, widget: &Widget, times: impl Fn(&Found) -> usize) -> Result<(), Error> {
        let found = self.locate(widget, Purpose::Point, "")?;
        if found.is_done {
            return Ok(());
        }
        let mut actions = vec![move_to(&found, 0)];
        for kind in ["pointerDown", "pointerUp"].repeat(times(&found)) {
            actions.push(json!({ "type": kind, "button": 0 }));
        }
        self.act("pointer", actions)
    }

    fn drag(&mut self, widget: &Widget, target: &Widget) -> Result<(), Error> {
        self.locate(target, Purpose::Point, "")?;
        let from = self.locate(widget, Purpose::Point, "")?;
        // A drag begins with a short move.
        let nudge =
            json!({ "type": "pointerMove", "origin": "pointer", "x": 6, "y": 6, "duration": 0 });
        self.act(
            "pointer",
            vec![move_to(&from, 0), json!({ "type": "pointerDown", "button": 0 }), nudge],
        )?;
        let to = self.locate(target, Purpose::Point, "");
        let moves = to.iter().flat_map(|to| [move_to(to, 1), move_to(to, 0)]);
        self.act("pointer", moves.chain([json!({ "type": "pointerUp", "button": 0 })]).collect())?;
        to.map(drop)
    }

    fn type_in(&mut self, widget: &Widget, purpose: Purpose, text: &str) -> Result<(), Error> {
        let found = self.locate(widget, purpose, text)?;
        if found.is_file {
            return self.upload(widget, text);
        }
        if found.is_password {
            self.inputs.keep_secret(text);
        }
        if found.is_done {
            return Ok(());
        }
        // A line break would send the form, and a tab would leave the field.
        let key = |character| match character {
            '\n' if !found.is_single_line => Some(ENTER),
            '\n' | '\t' => Some(' '),
            '\r' | '\u{e000}'..='\u{e05d}' => None,
            _ => Some(character),
        };
        let mut keys: Vec<char> = text.chars().filter_map(key).collect();
        keys.extend(keys.is_empty().then_some(BACKSPACE));
        let strokes =
            keys.iter().flat_map(|key| ["keyDown", "keyUp"].map(|kind| stroke(kind, *key)));
        self.act("key", strokes.collect())?;
        self.typed.push(text.into());
        Ok(())
    }

    fn press(&mut self, widget: Option<&Widget>, name: &str) -> Result<(), Error> {
        widget.map(|widget| self.locate(widget, Purpose::Focus, "")).transpose()?;
        if let Some(code) = scenario::silent_key(name) {
            return ["rawKeyDown", "keyUp"].into_iter().try_for_each(|kind| {
                let event = json!({ "type": kind, "key": name, "code": name, "windowsVirtualKeyCode": code });
                self.devtools("Input.dispatchKeyEvent", event).map(drop)
            });
        }
        let chord =
            scenario::chord(name).ok_or_else(|| Error::Use(format!("`{name}` is no key")))?;
        let down = chord.iter().map(|key| stroke("keyDown", *key));
        self.act("key", down.chain(chord.iter().rev().map(|key| stroke("keyUp", *key))).collect())
    }

    fn upload(&mut self, widget: &Widget, file: &str) -> Result<(), Error> {
        let path = std::fs::canonicalize(file);
        let path = path.map_err(|error| Error::Use(format!("cannot upload {file}: {error}")))?;
        let found = self.locate(widget, Purpose::Find, "")?;
        let command = format!("element/{}/value", found.id());
        Ok(self.window.post(&command, json!({ "text": path.to_string_lossy() })).map(drop)?)
    }

    fn scroll(&mut self, widget: Option<&Widget>) -> Result<(), Error> {
        self.leave_frames()?;
        let found = widget.map(|widget| self.locate(widget, Purpose::Show, "")).transpose()?;
        self.window.execute(SCROLL, json!([found.map(|found| found.element)]))?;
        Ok(self.window.execute(NEXT_FRAMES, json!([])).map(drop)?)
    }

    fn expect(&mut self, widget: Option<&Widget>, wanted: &str) -> Result<(), Error> {
        let shown = match widget {
            Some(widget) => self.locate(widget, Purpose::Show, "")?.text,
            None => self.shown_text(usize::MAX)?,
        };
        match collapsed(&shown) {
            shown if shown.contains(&collapsed(wanted)) => Ok(()),
            shown if widget.is_some() => {
                Err(Error::Failed(format!("its text is \"{shown:.200}\"")))
            }
            _ => Err(Error::Failed("the page does not have that text".into())),
        }
    }

    fn expect_text(&mut self, widget: Option<&Widget>, wanted: &str) -> Result<(), Error> {
        let shown = match widget {
            Some(widget) => self.locate(widget, Purpose::Show, "")?.text,
            None => self.window.dialog()?.ok_or(Error::Failed("no dialog is open".into()))?,
        };
        match collapsed(&shown) {
            shown if shown == collapsed(wanted) => Ok(()),
            shown => Err(Error::Failed(format!("its text is \"{shown:.200}\""))),
        }
    }

    fn act(&self, device: &str, actions: Vec<Value>) -> Result<(), Error> {
        let source = json!({ "type": device, "id": device, "actions": actions });
        match self.window.post("actions", json!({ "actions": [source] })) {
            // The first part of the gesture has opened a dialog, or closed the tab.
            Err(error) if error.is_one_of(&["unexpected alert open", "no such window"]) => Ok(()),
            other => Ok(other.map(drop)?),
        }
    }
}

fn stroke(kind: &str, key: char) -> Value {
    json!({ "type": kind, "value": key })
}

fn move_to(found: &Found, offset: i32) -> Value {
    json!({ "type": "pointerMove", "origin": found.origin, "x": found.x + offset, "y": found.y, "duration": 0 })
}

fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
