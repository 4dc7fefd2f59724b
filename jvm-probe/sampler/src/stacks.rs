//! Gives each stack an id, and names its methods while their classes are sure to be loaded.

use std::collections::{BTreeSet, HashMap};

use crate::jni::Jni;
use crate::jvmti::{Call, Jvmti, Line};

#[derive(Default)]
pub struct Stacks {
    numbers: HashMap<Box<[Call]>, usize>,
    /// By the number of a stack, and a tag.
    ids: HashMap<(usize, u32), u32>,
    methods: HashMap<usize, Method>,
}

struct Method {
    class: String,
    name: String,
    file: String,
    lines: Vec<Line>,
}

impl Stacks {
    pub fn id_of(&mut self, calls: &[Call], tag: u32, jvmti: Jvmti, jni: Jni) -> u32 {
        if let Some(&number) = self.numbers.get(calls) {
            let next = self.ids.len() as u32;
            return *self.ids.entry((number, tag)).or_insert(next);
        }
        calls.iter().for_each(|call| self.learn(call.method, jvmti, jni));
        self.numbers.insert(calls.into(), self.numbers.len());
        self.id_of(calls, tag, jvmti, jni)
    }

    fn learn(&mut self, id: usize, jvmti: Jvmti, jni: Jni) {
        if !self.methods.contains_key(&id)
            && let Some(class) = jvmti.declaring_class(id)
        {
            let method = Method {
                class: jvmti.class_signature(class),
                name: jvmti.method_name(id),
                file: jvmti.source_file(class),
                lines: jvmti.lines(id),
            };
            self.methods.insert(id, method);
            jni.delete_local(class);
        }
    }

    /// Lines of tab-separated cells: `stack ID TAG`, and then its `call CLASS METHOD FILE LINE`.
    pub fn describe(&self, wanted: impl Iterator<Item = u32>) -> String {
        let wanted: BTreeSet<u32> = wanted.collect();
        let mut text = String::new();
        let mut write = |cells: &[&str]| {
            let cells: Vec<_> = cells.iter().map(|cell| cell.replace(['\t', '\n'], " ")).collect();
            text += &(cells.join("\t") + "\n");
        };
        let stacks: HashMap<_, _> = self.numbers.iter().map(|(calls, n)| (n, calls)).collect();
        for ((number, tag), id) in self.ids.iter().filter(|(_, id)| wanted.contains(id)) {
            write(&["stack", &id.to_string(), &tag.to_string()]);
            for call in stacks[number] {
                let Some(method) = self.methods.get(&call.method) else { continue };
                let begun = method.lines.iter().filter(|line| line.start <= call.location);
                let line = begun.max_by_key(|line| line.start).map(|line| line.number.to_string());
                write(&[
                    "call",
                    &method.class,
                    &method.name,
                    &method.file,
                    &line.unwrap_or_default(),
                ]);
            }
        }
        text
    }
}
