use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Pid;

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
}

impl Figures {
    pub(crate) fn of(pid: Pid) -> Option<Self> {
        let pid = sysinfo::Pid::from_u32(pid.get());
        let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory().with_tasks();
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
        let process = system.process(pid)?;
        Some(Self {
            cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
            resident_bytes: process.memory(),
            // The list leaves out the first thread.
            threads: process.tasks().map_or(0, |tasks| tasks.len() as u64) + 1,
            descriptors: process.open_files().unwrap_or(0) as u64,
        })
    }
}
