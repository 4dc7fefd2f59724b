//! The native sampler in a real JVM.
#![cfg(target_os = "linux")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use heap::{Census, Growth, Keeper};
use jvm_probe::{Dump, Jvm, Pid};
use supervise::Cancel;

const LIBRARY: &str = env!("SAMPLER_LIBRARY");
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
    /// `java` is the command that starts a JVM.
    fn start(java: &mut Command) -> Self {
        let classes = tempfile::tempdir().unwrap();
        fs::set_permissions(classes.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let mut javac = Command::new("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "tests/sampler/Holders.java", "-d"]);
        assert!(javac.arg(classes.path()).status().unwrap().success());
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", "-cp", "."]);
        java.current_dir(classes.path())
            .arg("Holders")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = java.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, output, _classes: classes }
    }

    /// The warnings of `-Xcheck:jni` go to the same output, and so fail this.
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
    let mut app = App::start(Command::new("java").arg("-Xcheck:jni"));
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

#[test]
fn finding_the_owners_again_and_again_takes_no_memory_from_the_jvm() {
    let mut app = App::start(&mut Command::new("java"));
    app.order("grow");
    let jvm = Jvm::attach(Pid::new(app.process.id()).unwrap(), &Cancel::new()).unwrap();
    let first = census(&jvm.dump_heap().unwrap());
    app.order("grow");
    let gains = heap::gains(&first, &census(&jvm.dump_heap().unwrap()), STEP);
    let crowded = gains.iter().find(|gain| gain.holder == "Holders.crowded").unwrap();
    let sampler = jvm.sampler().unwrap();
    let outside_heap_after = |times| {
        (0..times).for_each(|_| sampler.watch(&[crowded]).unwrap());
        jvm.bytes_outside_heap().unwrap()
    };

    let (earlier, later) = (outside_heap_after(3), outside_heap_after(20));

    // A table of tags that each call left in the JVM would make 12 MB.
    assert!(later - earlier < 6_000_000, "{earlier} bytes became {later}");
}

#[test]
fn a_jvm_of_a_user_namespace_with_its_own_tmp_is_dumped_and_sampled() {
    // Only root can start a JVM as another user, in whose namespace root is then a stranger.
    let mut java = Command::new("setpriv");
    if rustix::process::geteuid().is_root() {
        java.args(["--reuid=12345", "--regid=12346", "--clear-groups"]);
    }
    java.args(["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]);
    // The classes are in the folder that the mount hides.
    let start = r#"mount -t tmpfs own /tmp && cp ./*.class /tmp && cd /tmp && exec java "$@""#;
    java.args([start, "sh"]);
    let mut app = App::start(&mut java);
    app.order("grow");

    let jvm = Jvm::attach(Pid::new(app.process.id()).unwrap(), &Cancel::new()).unwrap();

    assert!(census(&jvm.dump_heap().unwrap()).live_bytes() > 100_000);
    assert!(jvm.sampler().unwrap().read().unwrap().classes > 400);
    assert!(jvm.app_classes(&[]).unwrap().loaded().unwrap().contains("Holders"));
    assert!(jvm.figures().unwrap().descriptors > 3 && jvm.bytes_outside_heap().is_some());
}

fn output_of(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_library_needs_only_what_musl_and_glibc_2_17_have() {
    let dynamic_section = output_of("readelf", &["--dynamic", LIBRARY]);
    assert!(!dynamic_section.contains("NEED"), "{dynamic_section}");

    let musl = format!("/lib/ld-musl-{}.so.1", std::env::consts::ARCH);
    output_of(&musl, &["--preload", "libc.so", "--list", LIBRARY]);

    // glibc keeps each function under the version that first had it.
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let is_glibc = |path: &&str| path.contains("/libc.so") || path.contains("/ld-linux");
    let glibc = maps.split_whitespace().filter(is_glibc).collect::<BTreeSet<_>>();
    let exports =
        output_of("nm", &[vec!["--dynamic", "--defined-only"], Vec::from_iter(glibc)].concat());
    let old_name = |symbol: &str| {
        let (name, version) = symbol.split_once("@GLIBC_2.")?;
        let minor: u32 = version.split('.').next()?.parse().ok()?;
        (minor <= 17).then(|| name.trim_end_matches('@').to_owned())
    };
    let old: BTreeSet<String> = exports.split_whitespace().filter_map(old_name).collect();
    let imports = output_of("nm", &["--dynamic", "--undefined-only", LIBRARY]);
    let required: BTreeSet<String> =
        imports.lines().filter_map(|line| Some(line.trim().strip_prefix("U ")?.into())).collect();
    assert!(required.contains("malloc"));
    assert_eq!(required.difference(&old).collect::<Vec<_>>(), [""; 0]);
}
