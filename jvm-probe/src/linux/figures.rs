use std::time::Duration;

use procfs::process::{FDTarget, LimitValue, Process};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Figures, Limits, Pid};

pub(crate) fn figures_of(pid: Pid) -> Option<Figures> {
    let descriptors = Process::new(pid.raw()).ok()?.fd().ok()?.flatten();
    let sockets = descriptors.filter(|fd| matches!(fd.target, FDTarget::Socket(_))).count();
    let pid = sysinfo::Pid::from_u32(pid.get());
    let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory().with_tasks();
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid)?;
    Some(Figures {
        cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
        resident_bytes: process.memory(),
        // The list leaves out the first thread.
        threads: process.tasks().map_or(0, |tasks| tasks.len() as u64) + 1,
        descriptors: process.open_files().unwrap_or(0) as u64,
        sockets: sockets as u64,
    })
}

pub(crate) fn limits_of(pid: Pid, heap_bytes: u64, disk_bytes: u64) -> Option<Limits> {
    let descriptors = Process::new(pid.raw()).ok()?.limits().ok()?.max_open_files.soft_limit;
    let descriptors = if let LimitValue::Value(most) = descriptors { most } else { u64::MAX };
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine_bytes = system.available_memory().min(disk_bytes);
    Some(Limits { heap_bytes, descriptors, machine_bytes })
}
