use crate::Pid;

/// Why a JVM could not be found, attached to or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No socket listens on the port.
    #[error("no JVM found: nothing listens on port {0}; start the app, or use --launch or --pid")]
    NoListener(u16),
    /// A socket listens, but its process cannot be seen.
    #[error(
        "the process on port {0} belongs to another user or container; \
         run leakhound as that user, or name the JVM with --pid"
    )]
    HiddenListener(u16),
    /// There is no such process.
    #[error("there is no process {0}")]
    NoProcess(Pid),
    /// The process belongs to somebody else.
    #[error("process {0} belongs to another user; run leakhound as that user, or as root")]
    OtherUser(Pid),
    /// The process runs no HotSpot.
    #[error("process {pid} ({name}) is not a HotSpot JVM; name the app's JVM with --pid")]
    NotJvm {
        /// The process.
        pid: Pid,
        /// Its program.
        name: String,
    },
    /// The JVM would die of the signal that asks it to attach.
    #[error("JVM {0} is still starting and cannot be attached to yet; try again once it is up")]
    StillStarting(Pid),
    /// The JVM does not open its attach socket.
    #[error(
        "JVM {0} does not answer; is it suspended, is it run with -XX:+DisableAttachMechanism, \
         or was its socket in /tmp deleted?"
    )]
    NoAnswer(Pid),
    /// The JVM ended.
    #[error("JVM {0} has ended")]
    Ended(Pid),
    /// The JVM could not write a dump.
    #[error("the JVM could not write a heap dump: {0}")]
    Dump(String),
    /// The JVM does not load the agent, or the agent does not work.
    #[error("the counting agent is not running: {0}")]
    Agent(String),
    /// The JVM does not load the sampling library.
    #[error("allocations cannot be traced: {0}")]
    Sampler(String),
    /// Attaching is built for Linux alone.
    #[error(
        "leakhound attaches to a JVM only on Linux; --dump-url and --dump-command work here too"
    )]
    NotLinux,
    /// The work was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// The operating system refused something.
    #[error("cannot probe the JVM: {0}")]
    Io(#[from] std::io::Error),
    /// The process is this user's, and still cannot be looked into.
    #[error(
        "process {0} is closed to leakhound: it has another group, capabilities or a security \
         profile; run leakhound as root with CAP_SYS_PTRACE"
    )]
    Protected(Pid),
}
