//! What becomes of scripts of each shape, without running them.

mod java;
mod pools;
mod properties;
mod python;
mod rust;

use std::fs;

use recombine::{Error, Options, Script, Written, recombine};
use walkdir::WalkDir;

/// Files in a scratch folder, of which the first is the script.
struct Project {
    folder: tempfile::TempDir,
    script: String,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, source) in files {
            fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            fs::write(folder.path().join(name), source).unwrap();
        }
        Self { folder, script: files[0].0.into() }
    }

    fn recombine(&self, options: &Options) -> Result<Written, Error> {
        let script = Script::read(self.folder.path().join(&self.script))?;
        recombine(&[script], options, &self.folder.path().join("out"))
    }

    /// The copy whose path has `name`, without its last line. It must parse too.
    fn copy(&self, name: &str) -> String {
        let copies = self.folder.path().join("out/copies");
        let mut files = WalkDir::new(&copies).into_iter().flatten().map(|file| file.into_path());
        let has_name = |file: &std::path::Path| {
            file.strip_prefix(&copies).unwrap().to_str().unwrap().contains(name)
        };
        let path = files.find(|file| file.is_file() && has_name(file)).unwrap();
        assert!(!Script::read(&path).unwrap().is_test());
        let copy = fs::read_to_string(path).unwrap();
        copy[..copy.rfind(" A copy made").unwrap()].trim_end_matches(['#', '/']).trim_end().into()
    }

    fn varied(&self) -> Vec<String> {
        self.recombine(&Options::default()).unwrap().values
    }

    fn refusal(&self, options: &Options) -> String {
        self.recombine(options).unwrap_err().to_string()
    }
}

fn with_steps(first: usize, last: usize) -> Options {
    let mut options = Options::default();
    options.steps = Some(first..=last);
    options
}
