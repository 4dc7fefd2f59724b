//! Gives each stack an id, and names its methods while their classes are sure to be loaded.

use std::collections::{BTreeSet, HashMap};

use crate::jni::Jni;
use crate::jvmti::{Call, Jvmti, Line};

#[derive(Default)]
pub struct Stacks {
    ids: HashMap<Vec<Call>, u32>,
    methods: HashMap<usize, Method>,
}

struct Method {
    class: String,
    name: String,
    file: String,
    lines: Vec<Line>,
}

impl Stacks {
    pub fn id_of(&mut self, calls: Vec<Call>, jvmti: Jvmti, jni: Jni) -> u32 {
        if let Some(&id) = self.ids.get(&calls) {
            return id;
        }
        calls.iter().for_each(|call| self.learn(call.method, jvmti, jni));
        let id = self.ids.len() as u32;
        self.ids.insert(calls, id);
        id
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

    /// Lines of tab-separated cells: `stack ID`, and then its `call CLASS METHOD FILE LINE`.
    pub fn describe(&self, wanted: impl Iterator<Item = u32>) -> String {
        let wanted: BTreeSet<u32> = wanted.collect();
        let mut text = String::new();
        let mut write = |cells: &[&str]| {
            let cells: Vec<_> = cells.iter().map(|cell| cell.replace(['\t', '\n'], " ")).collect();
            text += &(cells.join("\t") + "\n");
        };
        for (calls, id) in self.ids.iter().filter(|(_, id)| wanted.contains(id)) {
            write(&["stack", &id.to_string()]);
            for call in calls {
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
