/// Why a heap dump could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be opened or mapped.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The file does not start like a heap dump.
    #[error("this is not an HPROF heap dump; take one with `jcmd PID GC.heap_dump FILE`")]
    NotHprof,
    /// The file ends before the dump does.
    #[error("the dump is cut off after {0} bytes; was the disk full, or the copy interrupted?")]
    CutOff(usize),
    /// The content breaks the format's rules.
    #[error("the dump is damaged at byte {offset}: {problem}")]
    Damaged {
        /// Where the fault was noticed.
        offset: usize,
        /// What is wrong there.
        problem: &'static str,
    },
    /// The dump is past a stated limit.
    #[error("the dump is too large: it has more than {limit} {what}")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that is read.
        limit: usize,
    },
}
