use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use supervise::{Cancel, Process};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const PATIENCE: Duration = Duration::from_secs(180);
/// A run that hangs then fails its own test, with its log, and does not hold up all others.
const LONGEST_RUN: Duration = Duration::from_secs(20 * 60);

/// The optimizing compiler would take a core, for code that runs a minute.
const QUICK_COMPILER: &str = "-XX:TieredStopAtLevel=1";

pub fn in_repository(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path);
    assert!(path.exists(), "{} is missing; run `make test`", path.display());
    path.display().to_string()
}

pub fn fixture(path: &str) -> String {
    in_repository(&format!("fixtures/{path}"))
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A folder to run leakhound in, with a temporary folder of its own.
pub struct Desk {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Desk {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        Self { folder, variables: vec![("MAVEN_OPTS", QUICK_COMPILER.into())] }
    }

    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_leakhound"));
        command.args(arguments).current_dir(self.folder.path()).env("TMPDIR", self.path("tmp"));
        command.env("VIRTUAL_ENV", in_repository(".tools/venv")).envs(self.variables.clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.command(arguments);
        command.arg("--json").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        let (pid, (ended, end)) = (child.id().to_string(), mpsc::channel());
        let watchdog = std::thread::spawn(move || {
            let hangs = end.recv_timeout(LONGEST_RUN).is_err();
            hangs.then(|| Command::new("sh").args(["-c", "kill $0", &pid]).status())
        });
        let output = child.wait_with_output().unwrap();
        let _ = ended.send(());
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        eprintln!("leakhound {arguments:?}\n{log}");
        assert!(watchdog.join().unwrap().is_none(), "it does not end");
        assert!(!log.contains("panicked"));
        let document = serde_json::from_slice(&output.stdout).unwrap();
        Outcome { status: output.status.code().unwrap(), document, log }
    }

    /// The text of every file that leakhound has written.
    pub fn all_output(&self) -> String {
        let files = WalkDir::new(self.path("leakhound-out")).into_iter().flatten();
        files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect()
    }
}

pub struct Outcome {
    pub status: i32,
    pub document: Value,
    pub log: String,
}

impl Outcome {
    #[track_caller]
    pub fn list(&self, key: &str) -> &[Value] {
        self.document[key].as_array().unwrap()
    }

    /// Of a replay's steps.
    pub fn statuses(&self) -> String {
        eprintln!("{:#}", self.document["steps"]);
        self.list("steps")
            .iter()
            .map(|step| step["status"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn findings(&self) -> &[Value] {
        self.list("findings")
    }

    pub fn actions(&self, status: &str) -> Vec<&Value> {
        let actions = self.document["coverage"]["actions"].as_array().unwrap();
        actions.iter().filter(|action| action["status"] == status).collect()
    }

    /// Sorted, since the order in which actions are found is left to chance.
    pub fn names(&self, status: &str) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.actions(status).iter().map(|action| action["name"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    }

    /// The finding whose headline ends with `name`.
    pub fn find(&self, name: &str) -> Option<&Value> {
        self.findings().iter().find(|f| f["headline"].as_str().unwrap().ends_with(name))
    }

    pub fn finding(&self, name: &str) -> &Value {
        self.find(name).unwrap_or_else(|| panic!("no finding on {name}"))
    }

    pub fn leaks(&self) -> Vec<&str> {
        let leaks = self.findings().iter().filter(|finding| finding["verdict"] == "leak");
        leaks.map(|finding| finding["headline"].as_str().unwrap()).collect()
    }

    pub fn script(&self, name: &str) -> &Value {
        let mut scripts = self.document["scripts"].as_array().unwrap().iter();
        scripts.find(|script| script["name"].as_str().unwrap().ends_with(name)).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        let error = self.document["error"].as_str().unwrap_or_default();
        assert!(error.contains(cause), "`{error}` does not say `{cause}`");
        assert_eq!(self.status, 2);
    }

    /// Checks the `// VERDICT NAME` comments in these sources, and that nothing else is a leak.
    #[track_caller]
    pub fn assert_as_marked(&self, sources: &[&str], except: &[&str]) {
        let mut leaks = 0;
        for file in sources.iter().flat_map(|source| WalkDir::new(fixture(source))).flatten() {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            for (line, next) in text.lines().zip(2..) {
                match line.split_whitespace().collect::<Vec<_>>()[..] {
                    ["//", _, name] if except.contains(&name) => {}
                    ["//", "leak", name] => {
                        let (finding, file) = (self.finding(name), file.file_name().to_str());
                        let line_in = |stack: &str| {
                            let mut frames = finding[stack].as_array().unwrap().iter();
                            frames.find(|frame| frame["file"].as_str() == file)?["line"].as_u64()
                        };
                        let mark = format!("// stores {name}");
                        let stores = text.lines().zip(2..).find(|(own, _)| own.trim() == mark);
                        assert_eq!(finding["verdict"], "leak", "{name}");
                        assert_eq!(line_in("allocated_at"), Some(next), "{name}");
                        assert_eq!(
                            line_in("stored_at"),
                            Some(stores.map_or(next, |own| own.1)),
                            "{name}"
                        );
                        leaks += 1;
                    }
                    ["//", verdict @ ("bounded" | "session"), name] => {
                        assert_eq!(self.finding(name)["verdict"], verdict, "{name}");
                    }
                    _ => {}
                }
            }
        }
        assert_eq!(self.leaks().len(), leaks, "{:?}", self.leaks());
    }
}

/// A server that ends when this is dropped.
pub struct Server {
    pub url: String,
    pub pid: String,
    pub process: Process,
}

impl Server {
    /// `PORT` in an argument stands for a free port.
    pub fn start(arguments: &[&str]) -> Self {
        let port = free_port();
        let mut command = Command::new(arguments[0]);
        command.args(arguments[1..].iter().map(|word| word.replace("PORT", &port.to_string())));
        let process = Process::spawn(&mut command).unwrap();
        let connected =
            Cancel::new().wait_for(PATIENCE, || TcpStream::connect(("127.0.0.1", port)).ok());
        assert!(connected.is_some(), "{}", process.last_output(20));
        Self { url: format!("http://localhost:{port}"), pid: process.id().to_string(), process }
    }

    pub fn pages() -> Self {
        let (python, folder) = (in_repository(".tools/venv/bin/python"), fixture("pages"));
        let mut server =
            Self::start(&[&python, "-m", "http.server", "-b", "127.0.0.1", "-d", &folder, "PORT"]);
        server.url += "/src";
        server
    }

    pub fn shop(leaks: bool) -> Self {
        let (jar, switch) = (fixture("shop/target/shop.jar"), format!("--shop.leaks={leaks}"));
        Self::start(&[
            "java",
            "-Xmx1g",
            QUICK_COMPILER,
            "-jar",
            &jar,
            "--server.port=PORT",
            &switch,
        ])
    }

    pub fn depot(flags: &[&str]) -> Self {
        let jar = fixture("depot/target/depot.jar");
        Self::start(
            &[&["java", "-Xmx256m", QUICK_COMPILER, "-jar", &jar, "--server.port=PORT"], flags]
                .concat(),
        )
    }

    /// `changes` are system properties, such as `-DisMended=true`.
    pub fn diary(changes: &[&str]) -> Self {
        let jar = fixture("diary/target/diary.jar");
        let mut server =
            Self::start(&[&["java", "-Xmx256m"], changes, &["-jar", &jar, "PORT"]].concat());
        server.url += "/diary/";
        server
    }

    pub fn garage(leaks: bool) -> Self {
        let (jar, switch) = (fixture("garage/target/garage.jar"), format!("-Dleaks={leaks}"));
        Self::start(&[
            "java",
            "-Xmx512m",
            QUICK_COMPILER,
            &switch,
            "-jar",
            &jar,
            "--server.port=PORT",
        ])
    }

    /// `stack` is `servlet` or `reactive`.
    pub fn kiosk(stack: &str) -> Self {
        let (jar, stack) =
            (fixture("kiosk/target/kiosk.jar"), format!("--spring.profiles.active={stack}"));
        Self::start(&[
            "java",
            "-Xmx256m",
            QUICK_COMPILER,
            "-jar",
            &jar,
            "--server.port=PORT",
            &stack,
        ])
    }

    pub fn zoo(option: &str) -> Self {
        Self::start(&["java", option, "-jar", &fixture("zoo/target/zoo.jar"), "PORT"])
    }
}

/// A virtual screen that ends when this is dropped.
pub struct Screen {
    pub display: String,
    _process: Process,
}

impl Screen {
    pub fn start() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "1400x1000x24"];
        let process = Process::spawn(Command::new("Xvfb").args(arguments)).unwrap();
        let number =
            Cancel::new().wait_for(PATIENCE, || process.last_output(1).parse::<u32>().ok());
        Self { display: format!(":{}", number.unwrap()), _process: process }
    }
}

pub fn program(name: &str) -> String {
    in_repository(&format!("leakhound/tests/programs/{name}"))
}

#[track_caller]
pub fn output_of(desk: &Desk, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(desk.path(""))
        .env("PYTHONPATH", desk.path(""))
        .envs(desk.variables.clone());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn python(desk: &Desk, arguments: &[&str]) -> String {
    output_of(desk, &in_repository(".tools/venv/bin/python"), arguments)
}
