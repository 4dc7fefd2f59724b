//! Gives each stack an id, and names its methods while their classes are sure to be loaded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::jni::Jni;
use crate::jvmti::{Call, Jvmti, Line};

#[derive(Default)]
pub struct Stacks {
    ids: HashMap<Vec<Call>, u32>,
    methods: HashMap<usize, Method>,
    source_maps: BTreeMap<String, String>,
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
            self.source_maps.entry(method.class.clone()).or_insert_with(|| jvmti.source_map(class));
            self.methods.insert(id, method);
            jni.delete_local(class);
        }
    }

    /// Lines of tab-separated cells: `map CLASS LINE...` for each source map, then for each wanted
    /// stack `stack ID` and its `call CLASS METHOD FILE LINE`.
    pub fn describe(&self, wanted: impl Iterator<Item = u32>) -> String {
        let wanted: BTreeSet<u32> = wanted.collect();
        let mut text = String::new();
        let mut write = |cells: &[&str]| {
            let cells: Vec<_> = cells.iter().map(|cell| cell.replace(['\t', '\n'], " ")).collect();
            text += &(cells.join("\t") + "\n");
        };
        for (class, map) in self.source_maps.iter().filter(|(_, map)| !map.is_empty()) {
            write(&["map", class].into_iter().chain(map.lines()).collect::<Vec<_>>());
        }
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
