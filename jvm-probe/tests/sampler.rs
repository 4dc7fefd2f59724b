//! The native sampler in a real JVM, which checks each JNI call.
#![cfg(target_os = "linux")]

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use heap::{Census, Growth, Keeper};
use jvm_probe::{Dump, Jvm, Pid};
use supervise::Cancel;

/// What each `grow` adds to a holder.
const STEP: u64 = 20;
const FIELDS: &str = "array bounded chain children concurrent copied crowded identity items linked \
    listeners log nested numbers perThread pinned properties queue recent replaced ring set sorted \
    text timer tree wrapped";

struct App {
    process: Child,
    output: BufReader<ChildStdout>,
    _classes: tempfile::TempDir,
}

impl App {
    fn start() -> Self {
        let classes = tempfile::tempdir().unwrap();
        let mut javac = Command::new("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "tests/sampler/Holders.java", "-d"]);
        assert!(javac.arg(classes.path()).status().unwrap().success());
        let mut java = Command::new("java");
        java.args(["-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", "-cp"]);
        java.arg(classes.path()).arg("Holders").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = java.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, output, _classes: classes }
    }

    /// The JVM's warnings about JNI go to the same output, and so fail this.
    fn order(&mut self, command: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut answer = String::new();
        self.output.read_line(&mut answer).unwrap();
        assert_eq!(answer, "done\n");
    }
}

impl Drop for App {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn census(dump: &Dump) -> Census {
    Census::of_file(dump.path(), &Default::default()).unwrap()
}

#[test]
fn live_sizes_gain_what_dumps_gain_while_tagged_allocations_are_sampled() {
    let mut app = App::start();
    app.order("grow");
    let jvm = Jvm::attach(Pid::new(app.process.id()).unwrap(), &Cancel::new()).unwrap();
    let sampler = jvm.sampler().unwrap();
    sampler.prepare().unwrap();
    let first = census(&jvm.dump_heap().unwrap());
    app.order("grow");
    let second = census(&jvm.dump_heap().unwrap());
    assert!(jvm.long_lived_bytes().unwrap() > second.live_bytes() / 4);

    let gains = heap::gains(&first, &second, STEP);
    let holders: Vec<&Growth> = gains.iter().filter(|g| g.holder.starts_with("Holders")).collect();
    let fields = holders.iter().filter_map(|holder| holder.holder.rsplit('.').next());
    assert_eq!(fields.collect::<BTreeSet<_>>(), FIELDS.split(' ').collect());

    app.order("churn");
    sampler.watch(&holders).unwrap();
    let before = sampler.read().unwrap();
    let sampling = sampler.start(0).unwrap();
    for (tag, min_bytes) in [(7, 0), (8, 1 << 20), (9, 0)] {
        sampling.tag(tag, min_bytes, &[]).unwrap();
        app.order("grow");
    }
    let after = sampler.read().unwrap();
    let survivors = sampling.finish().unwrap();
    let third = census(&survivors.dump);
    assert!(after.classes > 400);
    for (index, holder) in holders.iter().enumerate() {
        let live = after.sizes[index].zip(before.sizes[index]).map(|(new, old)| new - old);
        assert_eq!(
            live,
            Some(holder.total_in(&third) - holder.total_in(&second)),
            "{}",
            holder.key()
        );
    }

    let mut links_by_tag = BTreeMap::new();
    for made in third.allocations(&Keeper::Holder("Holders.chain".into())) {
        assert_eq!(survivors.stacks[&made.stack][0].method, "grow");
        *links_by_tag.entry(survivors.tags[&made.stack]).or_default() += made.objects;
    }
    // The thread's last countdown before the start may outlast the first tag.
    links_by_tag.remove(&7);
    assert_eq!(links_by_tag, BTreeMap::from([(9, STEP)]));

    app.order("drop");
    jvm.dump_heap().unwrap();
    assert_eq!(sampler.read().unwrap().sizes, after.sizes, "a collected owner keeps its size");
    drop(sampler);
    app.order("grow");
    jvm.sampler().unwrap().prepare().expect("the first sampler has let go");
}
