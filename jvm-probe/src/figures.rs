use std::time::Duration;

use procfs::process::{FDTarget, LimitValue, Process};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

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

impl Figures {
    pub(crate) fn of(pid: Pid) -> Option<Self> {
        let descriptors = Process::new(pid.raw()).ok()?.fd().ok()?.flatten();
        let sockets = descriptors.filter(|fd| matches!(fd.target, FDTarget::Socket(_))).count();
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
            sockets: sockets as u64,
        })
    }
}

impl Limits {
    pub(crate) fn of(pid: Pid, heap_bytes: u64, disk_bytes: u64) -> Option<Self> {
        let descriptors = Process::new(pid.raw()).ok()?.limits().ok()?.max_open_files.soft_limit;
        let descriptors = if let LimitValue::Value(most) = descriptors { most } else { u64::MAX };
        let mut system = System::new().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let machine_bytes = system.available_memory().min(disk_bytes);
        Some(Self { heap_bytes, descriptors, machine_bytes })
    }
}
