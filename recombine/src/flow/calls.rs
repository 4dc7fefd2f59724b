//! Finds the script's own functions and classes, and walks into them.

use super::library::is_browser_call;
use super::{Fields, Frame, Object, Value, Walk};
use crate::outline::{Class, Function, Purpose};

const MAX_CALLS_DEEP: usize = 24;
const MAX_BASES: usize = 16;

pub(super) type Arguments = Vec<(Option<String>, Value)>;

#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub(super) unit: usize,
    pub(super) function: &'a Function,
}

impl PartialEq for Callee<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.function, other.function)
    }
}

impl<'a> Walk<'a> {
    pub(super) fn functions(&self) -> impl Iterator<Item = Callee<'a>> + use<'a> {
        let units = self.units.iter().enumerate();
        units.flat_map(|(unit, own)| {
            own.functions.iter().map(move |function| Callee { unit, function })
        })
    }

    fn class(&self, name: &str) -> Option<(usize, &'a Class)> {
        let mut units = self.units.iter().enumerate();
        units.find_map(|(unit, own)| Some((unit, own.classes.iter().find(|c| c.name == name)?)))
    }

    /// The class, and then its bases.
    pub(super) fn lineage(&self, class: &'a str) -> Vec<&'a str> {
        let mut all = vec![class];
        for at in 0..MAX_BASES {
            let bases =
                all.get(at).and_then(|name| self.class(name)).map(|(_, class)| &class.bases);
            all.extend(bases.into_iter().flatten().map(String::as_str).take(MAX_BASES));
        }
        all
    }

    /// Runs a class's body when it is first needed.
    pub(super) fn statics_of(&mut self, name: &str) -> Option<usize> {
        if let Some(&known) = self.statics.get(name) {
            return Some(known);
        }
        let (unit, class) = self.class(name)?;
        let object = self.new_object(&class.name);
        self.statics.insert(&class.name, object);
        let frame = Frame { unit, this: Some(object), ..Frame::default() };
        // It runs once, wherever it is first needed.
        let stack = std::mem::take(&mut self.stack);
        self.within(frame, |walk| walk.block(&class.fields));
        self.stack = stack;
        Some(object)
    }

    pub(super) fn new_object(&mut self, class: &'a str) -> usize {
        self.objects.push(Object { class, fields: Fields::new() });
        self.objects.len() - 1
    }

    pub(super) fn within(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.frame, frame);
        work(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        // Where it may return several values, the first that is known stands for them.
        let mut results = inner.results.into_iter();
        let is_known =
            |value: &Value| value.has_text() || value.object.is_some() || !value.hints.is_empty();
        results.find(is_known).unwrap_or_default()
    }

    pub(super) fn call(
        &mut self,
        receiver: Option<Value>,
        name: &str,
        arguments: Arguments,
    ) -> Value {
        let object = receiver.as_ref().and_then(|receiver| receiver.object);
        if name == "super" && receiver.is_none() && arguments.is_empty() {
            return self.variable("self");
        }
        if let Some((_, class)) = self.class(name).filter(|_| object.is_none()) {
            let object = self.new_object(&class.name);
            self.construct(object, arguments);
            return Value::of_object(object);
        }
        let this = if receiver.is_some() { object } else { self.frame.this };
        if let (Some(this), "super" | "this" | "__init__") = (this, name) {
            self.construct(this, arguments);
            return Value::default();
        }
        let is_called =
            |function: &Function| function.name == name || function.alias.as_deref() == Some(name);
        if let Some(method) = this.and_then(|this| self.method(this, arguments.len(), is_called)) {
            return self.enter(method, this, arguments);
        }
        if let Some(value) = object.and_then(|own| self.call_generated(own, name, &arguments)) {
            return value;
        }
        let is_library =
            receiver.as_ref().is_some_and(|own| is_browser_call(name) || own.has_text());
        let candidates =
            self.functions().filter(|callee| !is_library && is_called(callee.function));
        match self.best(candidates, arguments.len()) {
            Some(callee) => self.enter(callee, None, arguments),
            None => self.call_library(receiver, name, arguments),
        }
    }

    /// A record's or Lombok's method, which the source does not show. A builder is its product.
    fn call_generated(
        &mut self,
        object: usize,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let rest = ["get", "set", "with"].iter().find_map(|start| name.strip_prefix(start));
        let property = rest.filter(|rest| rest.starts_with(char::is_uppercase));
        let property = property.map_or(name.into(), lower_first);
        match (name, &arguments[..]) {
            ("builder", []) => Some(Value::of_object(self.new_object(self.objects[object].class))),
            ("build", []) => Some(Value::of_object(object)),
            (_, []) => Some(self.field(object, &property)?.named(&property)),
            (_, [(None, value)]) if !is_browser_call(name) => {
                self.field(object, &property)?;
                self.objects[object].fields.insert(property, value.clone());
                Some(Value::of_object(object))
            }
            _ => None,
        }
    }

    pub(super) fn construct(&mut self, object: usize, arguments: Arguments) {
        let is_constructor = |function: &Function| function.purpose == Purpose::Constructor;
        if let Some(constructor) = self.method(object, arguments.len(), is_constructor) {
            self.enter(constructor, Some(object), arguments);
            return;
        }
        // A data class or a record takes its fields in their order.
        let fields =
            self.class(self.objects[object].class).into_iter().flat_map(|(_, class)| &class.fields);
        let mut names = fields.flat_map(|field| &field.declares);
        for (keyword, value) in arguments {
            let name = keyword.or_else(|| names.next().cloned());
            self.objects[object].fields.extend(name.map(|name| (name, value)));
        }
    }

    /// One that is running is passed over, which takes a call of `super` to the base's.
    fn method(
        &self,
        object: usize,
        arguments: usize,
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Option<Callee<'a>> {
        self.lineage(self.objects[object].class).into_iter().find_map(|class| {
            let own =
                self.functions().filter(|callee| callee.function.class.as_deref() == Some(class));
            self.best(own.filter(|callee| is_wanted(callee.function)), arguments)
        })
    }

    /// Of overloads and namesakes, the one with as many parameters, and then the nearest.
    fn best(
        &self,
        candidates: impl Iterator<Item = Callee<'a>>,
        arguments: usize,
    ) -> Option<Callee<'a>> {
        candidates.filter(|callee| !self.running.contains(callee)).min_by_key(|callee| {
            (callee.function.parameters.len() != arguments, callee.unit != self.frame.unit)
        })
    }

    pub(super) fn enter(
        &mut self,
        callee: Callee<'a>,
        this: Option<usize>,
        arguments: Arguments,
    ) -> Value {
        if self.running.len() >= MAX_CALLS_DEEP || self.running.contains(&callee) {
            return Value::default();
        }
        let Callee { unit, function } = callee;
        let class = function.class.as_deref();
        let this = this.or_else(|| self.statics_of(class?));
        if !self.reached.contains(&callee) {
            self.reached.push(callee);
        }
        self.running.push(callee);
        let frame = Frame { unit, this, locals: Some(Fields::new()), results: Vec::new() };
        let result = self.within(frame, |walk| {
            let mut unnamed = arguments.iter().filter(|(keyword, _)| keyword.is_none());
            for (name, default) in &function.parameters {
                let given = arguments.iter().find(|(keyword, _)| keyword.as_ref() == Some(name));
                let given = given.or_else(|| unnamed.next()).map(|(_, value)| value.clone());
                let value = given.or_else(|| default.as_ref().map(|default| walk.value(default)));
                let value = value.or_else(|| walk.fixture(name, function)).unwrap_or_default();
                walk.frame.locals.get_or_insert_default().insert(name.clone(), value);
            }
            walk.block(&function.body)
        });
        self.running.pop();
        result
    }
}

fn lower_first(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
