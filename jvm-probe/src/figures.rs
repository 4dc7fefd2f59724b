use std::time::Duration;

/// What the operating system knows of the process.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Figures {
    /// The processor time used so far.
    pub cpu_time: Duration,
    /// The memory in RAM.
    pub resident_bytes: u64,
    /// The threads, the JVM's own among them.
    pub threads: u64,
    /// The open files, sockets and pipes.
    pub descriptors: u64,
    /// How many of the descriptors are sockets.
    pub sockets: u64,
}

/// What the process may use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The largest heap.
    pub heap_bytes: u64,
    /// The most descriptors.
    pub descriptors: u64,
    /// The machine's free memory, or the free space for dumps if that is less.
    pub machine_bytes: u64,
}
