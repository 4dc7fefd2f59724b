//! Loads the JVMTI library in `sampler/`, and reads the stacks and sizes that it writes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::time::Duration;

use heap::Growth;
use run::Frame;

use crate::agent::values;
use crate::folder::PrivateFolder;
use crate::{Dump, Error, Jvm, MemoryAccount};

const LIBRARY: &[u8] = include_bytes!(env!("SAMPLER_LIBRARY"));
const LIBRARY_NAME: &str = "libleakhound.so";
const STACKS_NAME: &str = "stacks";
const HOLDERS_NAME: &str = "holders";
const SIZES_NAME: &str = "sizes";
const TIME_TO_ANSWER: Duration = Duration::from_secs(300);

/// Notes which stack makes each object, and reads the sizes of holders in the running JVM.
///
/// All that it does in the JVM ends when it is dropped, or when this process dies.
pub struct Sampler<'a> {
    jvm: &'a Jvm,
    folder: PrivateFolder,
    /// The library waits for this lock, to learn of this process's end.
    _lock: File,
}

/// The sizes of the watched holders at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// In the order of [`Sampler::watch`] and in each holder's unit, or `None` if it cannot be
    /// read. A size may differ from a dump's by a constant, so compare it with other readings.
    pub sizes: Vec<Option<u64>>,
    /// How many classes are loaded.
    pub classes: u64,
}

/// The memory that native methods have taken and not freed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NativeCalls {
    /// One for each Java stack.
    pub accounts: Vec<MemoryAccount>,
    /// The stacks of the accounts that are new, innermost call first.
    pub new_stacks: HashMap<u32, Vec<Frame>>,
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
    /// The tag of each id. One stack has another id under each tag.
    pub tags: HashMap<u32, u32>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(jvm: &'a Jvm, folder: PrivateFolder) -> Result<Self, Error> {
        if jvm.java_version().starts_with("1.") {
            return Err(Error::Sampler("it needs Java 11 or later".into()));
        }
        folder.write(LIBRARY_NAME, LIBRARY)?;
        let lock = File::open(folder.here(LIBRARY_NAME))?;
        lock.lock()?;
        let sampler = Self { jvm, folder, _lock: lock };
        sampler.request(&format!("open {}", sampler.folder.there(LIBRARY_NAME)))?;
        Ok(sampler)
    }

    /// Collects garbage once and keeps the threads ready, so that a later [`Self::start`] misses
    /// about 4 kB of each and needs no collection. No other sampler or profiler can sample this
    /// JVM's allocations until this one is dropped.
    pub fn prepare(&self) -> Result<(), Error> {
        self.request("prepare")
    }

    /// Takes [`Self::prepare`] back, which costs a busy app several percent of its speed.
    pub fn rest(&self) -> Result<(), Error> {
        self.request("rest")
    }

    /// Replaces the watched holders, and finds the objects that own them now. Unless all are
    /// static, the app pauses for one pass over the heap.
    ///
    /// Of a holder's owners the largest 4,096 are kept. A holder cannot be read if it has more
    /// than 100,000 owners, or if its size takes a walk over more than 500,000 references.
    pub fn watch(&self, holders: &[&Growth]) -> Result<(), Error> {
        self.watch_keys(&holders.iter().map(|holder| holder.key()).collect::<Vec<_>>())
    }

    /// The same by their [keys](Growth::key).
    pub fn watch_keys(&self, holders: &[String]) -> Result<(), Error> {
        let line = |key: &String| key.replace('\n', " ") + "\n";
        // The folder is the JVM's user's, who could have left a link under this name.
        let _ = fs::remove_file(self.folder.here(HOLDERS_NAME));
        self.folder.write(HOLDERS_NAME, holders.iter().map(line).collect::<String>().as_bytes())?;
        self.request(&format!("watch {}", self.folder.there(HOLDERS_NAME)))
    }

    /// Reads each watched holder, summed over its owners; one that has been collected keeps its
    /// last size. The app runs on meanwhile, and none of its code or locks are used.
    pub fn read(&self) -> Result<Reading, Error> {
        self.request(&format!("read {}", self.folder.there(SIZES_NAME)))?;
        let text = fs::read_to_string(self.folder.here(SIZES_NAME))?;
        let mut numbers = text.lines().map(|line| line.parse().ok());
        let classes = numbers.next().flatten();
        let classes = classes.ok_or_else(|| Error::Sampler("its sizes are incomplete".into()))?;
        Ok(Reading { sizes: numbers.collect(), classes })
    }

    /// From its first call on, the sampler notes each block of 128 bytes or more that a native
    /// method takes with `malloc`. A library that is loaded later is covered from the next call on.
    pub fn read_native_calls(&self) -> Result<NativeCalls, Error> {
        self.request(&format!("malloc {}", self.folder.there(SIZES_NAME)))?;
        let text = fs::read_to_string(self.folder.here(SIZES_NAME))?;
        let accounts = values(&text, "blocks").filter_map(MemoryAccount::read).collect();
        Ok(NativeCalls { accounts, new_stacks: read_stacks(&text).0 })
    }

    /// Starts noting the objects of `min_bytes` or more, under tag 0. Without [`Self::prepare`]
    /// this collects garbage, and a thread may miss its first 512 kB or so.
    pub fn start(&self, min_bytes: u64) -> Result<Sampling<'_>, Error> {
        self.request(&format!("start {min_bytes}")).map(|()| Sampling(self))
    }

    /// The app pauses for one pass over the heap.
    pub(crate) fn lend_instances_to(&self, class: &str) -> Result<(), Error> {
        self.request(&format!("lend {class}"))
    }

    fn request(&self, request: &str) -> Result<(), Error> {
        let arguments = [&self.folder.there(LIBRARY_NAME), "true", request];
        self.jvm.socket().load(arguments, TIME_TO_ANSWER)?.map_err(Error::Sampler)
    }
}

impl Drop for Sampler<'_> {
    fn drop(&mut self) {
        let _ = self.request("close");
    }
}

impl Sampling<'_> {
    /// From now on, notes the objects of `min_bytes` or more under this tag. Past a million live
    /// samples, those of the tag that has most are thinned out.
    ///
    /// With `classes`, it notes only objects whose class has one of these in its signature, such
    /// as `/HashMap$Node;`. That slows the app far less.
    pub fn tag(&self, tag: u32, min_bytes: u64, classes: &[String]) -> Result<(), Error> {
        let request = format!("tag {tag} {min_bytes}");
        let narrow =
            std::iter::once(&request).chain(classes).cloned().collect::<Vec<_>>().join(" ");
        // The attach socket takes no longer argument.
        self.0.request(if narrow.len() < 1_000 { &narrow } else { &request })
    }

    /// Ends the sampling, collects garbage and dumps the heap.
    pub fn finish(self) -> Result<Survivors, Error> {
        let Sampler { jvm, folder, .. } = self.0;
        self.0.request(&format!("collect {}", folder.there(STACKS_NAME)))?;
        let (stacks, tags) = read_stacks(&fs::read_to_string(folder.here(STACKS_NAME))?);
        Ok(Survivors { dump: jvm.dump_without_collecting()?, stacks, tags })
    }
}

impl Drop for Sampling<'_> {
    fn drop(&mut self) {
        let _ = self.0.request("release");
    }
}

fn read_stacks(text: &str) -> (HashMap<u32, Vec<Frame>>, HashMap<u32, u32>) {
    let (mut stacks, mut tags) = (Vec::new(), HashMap::new());
    for line in text.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["stack", id, tag] => {
                stacks.extend(id.parse().map(|id| (id, Vec::new())));
                tags.extend(id.parse::<u32>().ok().zip(tag.parse::<u32>().ok()));
            }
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
    (stacks.into_iter().collect(), tags)
}
