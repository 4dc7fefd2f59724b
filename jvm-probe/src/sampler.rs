//! Loads the JVMTI library in `sampler/`, and reads the stacks that it writes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use run::Frame;

use crate::folder::PrivateFolder;
use crate::{Dump, Error, Jvm};

const LIBRARY: &[u8] = include_bytes!(env!("SAMPLER_LIBRARY"));
const LIBRARY_NAME: &str = "libleakhound.so";
const STACKS_NAME: &str = "stacks";
const TIME_TO_ANSWER: Duration = Duration::from_secs(300);

/// Notes which stack makes each object. It costs nothing between uses.
pub struct Sampler<'a> {
    jvm: &'a Jvm,
    folder: PrivateFolder,
}

/// A period of sampling, in which the app is several times slower. Dropping this ends it.
pub struct Sampling<'a>(&'a Sampler<'a>);

/// What is left of the objects that were made during a [`Sampling`].
#[non_exhaustive]
pub struct Survivors {
    /// A dump in which each of them has the id of its stack.
    pub dump: Dump,
    /// The stacks by their id, innermost call first.
    pub stacks: HashMap<u32, Vec<Frame>>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(jvm: &'a Jvm, folder: PrivateFolder) -> Result<Self, Error> {
        if jvm.java_version().starts_with("1.") {
            return Err(Error::Sampler("it needs Java 11 or later".into()));
        }
        File::create_new(folder.here(LIBRARY_NAME))?.write_all(LIBRARY)?;
        folder.hand_over(LIBRARY_NAME)?;
        let sampler = Self { jvm, folder };
        sampler.request("release")?;
        Ok(sampler)
    }

    /// Starts noting the objects of `min_bytes` or more. A thread may miss its first 512 kB or so.
    pub fn start(&self, min_bytes: u64) -> Result<Sampling<'_>, Error> {
        self.request(&format!("start {min_bytes}")).map(|()| Sampling(self))
    }

    fn request(&self, request: &str) -> Result<(), Error> {
        let arguments = [&self.folder.there(LIBRARY_NAME), "true", request];
        self.jvm.socket().load(arguments, TIME_TO_ANSWER)?.map_err(Error::Sampler)
    }
}

impl Sampling<'_> {
    /// Ends the sampling, collects garbage and dumps the heap.
    pub fn finish(self) -> Result<Survivors, Error> {
        let Sampler { jvm, folder } = self.0;
        self.0.request(&format!("collect {}", folder.there(STACKS_NAME)))?;
        let stacks = read_stacks(&fs::read_to_string(folder.here(STACKS_NAME))?);
        Ok(Survivors { dump: jvm.dump_heap()?, stacks })
    }
}

impl Drop for Sampling<'_> {
    fn drop(&mut self) {
        let _ = self.0.request("release");
    }
}

fn read_stacks(text: &str) -> HashMap<u32, Vec<Frame>> {
    let mut stacks = Vec::new();
    for line in text.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["stack", id] => stacks.extend(id.parse().map(|id| (id, Vec::new()))),
            // The JVM's stack traces hide a lambda's own class too.
            ["call", class, ..] if class.contains("$$Lambda") || class.contains("LambdaForm$") => {}
            ["call", class, method, file, line] => {
                let mut frame = Frame::default();
                frame.class = class.trim_end_matches(';').get(1..).unwrap_or("").replace('/', ".");
                frame.method = method.into();
                frame.file = (!file.is_empty()).then(|| file.into());
                frame.line = line.parse().ok();
                if let Some((_, frames)) = stacks.last_mut() {
                    frames.push(frame);
                }
            }
            _ => {}
        }
    }
    stacks.into_iter().collect()
}
