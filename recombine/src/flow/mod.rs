//! Walks a script as it would run, into its helpers and page objects, and notes what becomes of each
//! constant. Both branches of a condition are taken.

mod calls;
mod entries;
mod library;
mod value;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::outline::{Item, Kind, Node, Span, Statement, Unit};
use crate::typed::pattern;
pub(crate) use value::{Piece, Place, Value};

const MAX_STEPS: usize = 300_000;
const MAX_DEPTH: usize = 1_000;
const MAX_TURNS: usize = 50;
const MAX_USES: usize = 20_000;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{(\w*)[^{}]*\}|%[sd]"));

/// What a script does with the browser or with a text.
#[derive(Clone, Debug)]
pub(crate) enum Deed {
    /// The value may be no constant; then it has only `names`.
    Typed {
        field: Vec<String>,
        value: Value,
        names: Vec<String>,
    },
    Selected {
        field: Vec<String>,
        value: Value,
    },
    Opened {
        value: Value,
        place: Option<Place>,
    },
    /// A click, or the Enter key.
    Clicked(Vec<String>),
    /// Texts that are compared with what a page shows.
    Shown(Vec<Piece>),
    /// Texts that have to stay, as locators do.
    Relied(Vec<Piece>),
}

impl Deed {
    pub(crate) fn is_action(&self) -> bool {
        !matches!(self, Self::Shown(_) | Self::Relied(_))
    }
}

/// A statement, by its block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position<'a> {
    pub(crate) unit: usize,
    pub(crate) block: &'a [Statement],
    pub(crate) index: usize,
}

impl<'a> Position<'a> {
    pub(crate) fn statement(self) -> &'a Statement {
        &self.block[self.index]
    }

    pub(crate) fn shares_block(self, other: Self) -> bool {
        std::ptr::eq(self.block, other.block)
    }
}

impl PartialEq for Position<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.shares_block(*other) && self.index == other.index
    }
}

#[derive(Debug)]
pub(crate) struct Use<'a> {
    pub(crate) deed: Deed,
    /// The statements that are running, the outermost first.
    pub(crate) stack: Vec<Position<'a>>,
    pub(crate) is_in_set_up: bool,
    pub(crate) is_looped: bool,
    /// A field's locator is made long before it is used.
    pub(crate) is_in_a_field: bool,
}

#[derive(Default)]
struct Frame {
    unit: usize,
    this: Option<usize>,
    /// `None` at a file's top level and in a class's body.
    locals: Option<Fields>,
    results: Vec<Value>,
}

type Fields = HashMap<String, Value>;

struct Object<'a> {
    class: &'a str,
    fields: Fields,
}

struct Walk<'a> {
    units: &'a [Unit],
    /// The part of a file that is looped, if not all is.
    looped: Option<(usize, Span)>,
    uses: Vec<Use<'a>>,
    globals: Vec<Fields>,
    objects: Vec<Object<'a>>,
    /// For each class, the object that has what its body assigns.
    statics: HashMap<&'a str, usize>,
    frame: Frame,
    stack: Vec<Position<'a>>,
    running: Vec<calls::Callee<'a>>,
    reached: Vec<calls::Callee<'a>>,
    is_in_set_up: bool,
    steps: usize,
    depth: usize,
}

/// What the script, which is the first of `units`, does, in its order.
pub(crate) fn uses(units: &[Unit], looped: Option<(usize, Span)>) -> Vec<Use<'_>> {
    let mut walk = Walk {
        units,
        looped,
        uses: Vec::new(),
        globals: vec![Fields::new(); units.len()],
        objects: Vec::new(),
        statics: HashMap::new(),
        frame: Frame::default(),
        stack: Vec::new(),
        running: Vec::new(),
        reached: Vec::new(),
        is_in_set_up: false,
        steps: 0,
        depth: 0,
    };
    walk.run_script();
    walk.uses
}

impl<'a> Walk<'a> {
    fn note(&mut self, deed: Deed) {
        if self.uses.len() < MAX_USES {
            let (stack, is_looped) = (self.stack.clone(), self.is_looped());
            let is_in_a_field = self.frame.locals.is_none() && self.frame.this.is_some();
            self.uses.push(Use {
                deed,
                stack,
                is_in_a_field,
                is_in_set_up: self.is_in_set_up,
                is_looped,
            });
        }
    }

    fn is_looped(&self) -> bool {
        let Some((unit, span)) = &self.looped else { return true };
        self.stack.iter().any(|at| at.unit == *unit && span.contains(&at.statement().span.start))
    }

    fn block(&mut self, block: &'a [Statement]) -> Value {
        let mut last = Value::default();
        for (index, statement) in block.iter().enumerate() {
            self.stack.push(Position { unit: self.frame.unit, block, index });
            last = self.value(&statement.node);
            self.stack.pop();
        }
        last
    }

    fn values(&mut self, nodes: &'a [Node]) -> Vec<Value> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    fn items(&mut self, items: &'a [Item]) -> Vec<(Option<String>, Value)> {
        items.iter().map(|(key, node)| (key.clone(), self.value(node))).collect()
    }

    fn value(&mut self, node: &'a Node) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return Value::default();
        }
        self.depth += 1;
        let mut value = self.evaluate(&node.kind);
        self.depth -= 1;
        // What is worked out before the loop is the same in each round.
        let span = node.span.clone().filter(|_| !value.pieces.is_empty() && self.is_looped());
        let place = span.map(|span| Place { unit: self.frame.unit, span });
        place.iter().for_each(|place| value.pass(place));
        let makes_text = matches!(node.kind, Kind::Text(..) | Kind::Joined(_) | Kind::Format(..));
        if makes_text || value.whole.is_none() {
            value.whole = place;
        }
        value
    }

    fn evaluate(&mut self, kind: &'a Kind) -> Value {
        match kind {
            Kind::Text(text, at) => return Value::of_text(text, (self.frame.unit, *at)),
            Kind::Name(name) => return self.variable(name).named(name),
            Kind::Member(owner, name) => {
                let owner = self.value(owner);
                return self.member(&owner, name).named(name);
            }
            Kind::Index(owner, key) => {
                let (owner, key) = (self.value(owner), self.value(key).text());
                return owner.item(&key).cloned().unwrap_or_else(|| any_of(owner)).named(&key);
            }
            Kind::Call { receiver, name, arguments } => {
                let receiver = receiver.as_ref().map(|receiver| self.value(receiver));
                let arguments = self.items(arguments);
                return self.call(receiver, name, arguments);
            }
            Kind::Joined(parts) | Kind::Other(parts) => return Value::merged(self.values(parts)),
            Kind::Format(template, arguments) => {
                let (template, arguments) = (self.value(template), self.items(arguments));
                return self.format(template, &Value::of_items(arguments));
            }
            Kind::List(items) => return Value::of_items(self.items(items)),
            Kind::Block(block) => return self.block(block),
            Kind::Assign(target, value) => {
                let value = self.value(value);
                self.assign(target, value);
            }
            Kind::Each(target, list, body) => {
                let mut items: Vec<_> = self.value(list).items;
                items.resize_with(items.len().clamp(1, MAX_TURNS), Default::default);
                for (_, item) in items {
                    self.assign(target, item);
                    self.value(body);
                }
            }
            Kind::Compare(parts) => {
                let pieces = self.values(parts).iter().flat_map(Value::all_pieces).collect();
                self.note(Deed::Shown(pieces));
            }
            Kind::Return(result) => {
                let result = self.value(result);
                self.frame.results.push(result);
            }
            Kind::IfMain(body) if self.frame.unit == 0 => _ = self.value(body),
            Kind::IfMain(_) => {}
        }
        Value::default()
    }

    fn format(&mut self, template: Value, arguments: &Value) -> Value {
        let [whole] = &template.pieces[..] else { return template };
        let part = |text: &str| {
            let mut part = Value::default();
            part.pieces.push(Piece { text: text.into(), ..whole.clone() });
            part
        };
        let (mut parts, mut done, mut unnamed) = (Vec::new(), 0, 0..);
        for found in PLACEHOLDER.captures_iter(&whole.text) {
            let key = found.get(1).map(|key| key.as_str()).filter(|key| !key.is_empty());
            let key = key.map_or_else(|| unnamed.next().unwrap_or(0).to_string(), String::from);
            let argument = arguments.item(&key).cloned();
            parts.push(part(&whole.text[done..found.get_match().start()]));
            parts.push(argument.unwrap_or_else(|| self.variable(&key).named(&key)));
            done = found.get_match().end();
        }
        parts.push(part(&whole.text[done..]));
        Value::merged(parts)
    }

    fn assign(&mut self, target: &'a Node, value: Value) {
        match &target.kind {
            Kind::Name(name) => self.assign_variable(name, value),
            Kind::Member(owner, name) => {
                if let Some(object) = self.value(owner).object {
                    self.objects[object].fields.insert(name.clone(), value);
                }
            }
            Kind::Index(owner, key) => {
                let (mut items, key) = (self.value(owner).items, self.value(key).text());
                items.push((Some(key), value));
                self.assign(owner, Value::of_items(items));
            }
            Kind::List(targets) => {
                for (index, (key, target)) in targets.iter().enumerate() {
                    let item = value.item(&key.clone().unwrap_or(index.to_string()));
                    self.assign(target, item.cloned().unwrap_or_default());
                }
            }
            _ => {}
        }
    }

    fn assign_variable(&mut self, name: &str, value: Value) {
        if self.frame.locals.is_none()
            && self.units.iter().any(|unit| unit.compile_time_names.contains(name))
        {
            self.note(Deed::Relied(value.pieces.clone()));
        }
        let is_local = self.frame.locals.as_ref().map(|locals| locals.contains_key(name));
        let owner = match is_local {
            Some(true) => None,
            Some(false) => self.frame.this.filter(|&this| self.field(this, name).is_some()),
            None => self.frame.this,
        };
        let fields = match (owner, &mut self.frame.locals) {
            (Some(object), _) => &mut self.objects[object].fields,
            (None, Some(locals)) => locals,
            (None, None) => &mut self.globals[self.frame.unit],
        };
        fields.insert(name.into(), value);
    }

    fn variable(&mut self, name: &str) -> Value {
        if let (Some(this), "self" | "this" | "cls" | "Self" | "super") = (self.frame.this, name) {
            return Value::of_object(this);
        }
        let local = self.frame.locals.as_ref().and_then(|locals| locals.get(name)).cloned();
        local
            .or_else(|| self.field(self.frame.this?, name))
            .or_else(|| self.globals[self.frame.unit].get(name).cloned())
            .or_else(|| self.statics_of(name).map(Value::of_object))
            .or_else(|| self.imported(name))
            .unwrap_or_default()
    }

    /// Whatever has this name in another file, or as a constant of any class.
    fn imported(&mut self, name: &str) -> Option<Value> {
        let global = self.globals.iter().find_map(|globals| globals.get(name)).cloned();
        global.or_else(|| {
            let declares = |statement: &Statement| statement.declares.iter().any(|own| own == name);
            let mut classes = self.units.iter().flat_map(|unit| &unit.classes);
            let class = classes.find(|class| class.fields.iter().any(declares))?;
            let statics = self.statics_of(&class.name)?;
            self.field(statics, name)
        })
    }

    fn member(&mut self, owner: &Value, name: &str) -> Value {
        let known = match owner.object {
            Some(object) => self.field(object, name),
            None => owner.item(name).cloned().or_else(|| self.imported(name)),
        };
        known.unwrap_or_default()
    }

    fn field(&mut self, object: usize, name: &str) -> Option<Value> {
        let own = self.objects[object].fields.get(name).cloned();
        own.or_else(|| {
            self.lineage(self.objects[object].class).into_iter().find_map(|class| {
                let statics = self.statics_of(class)?;
                self.objects[statics].fields.get(name).cloned()
            })
        })
    }
}

/// The first item stands for one whose key is not known.
fn any_of(list: Value) -> Value {
    Value::merged(
        list.items.into_iter().map(|(_, item)| item).take(1).chain([Value::of_hints(list.hints)]),
    )
}
