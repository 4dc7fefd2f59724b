//! The counters that a JVM publishes in a file.

use std::fs;

use procfs::process::{MMapPath, Process};

use super::processes::{listening_ports, runs_hotspot};
use crate::{LocalJvm, Pid};

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];

pub(crate) fn local_jvms() -> Vec<LocalJvm> {
    let processes = procfs::process::all_processes().into_iter().flatten().flatten();
    let describe = |process: Process| {
        let pid = Pid::new(process.pid.try_into().ok()?)?;
        let data = performance_data(pid).unwrap_or_default();
        let command = counters(&data).find(|(name, _)| *name == b"sun.rt.javaCommand");
        let first = command.and_then(|(_, text)| text.split(|byte| b" \0".contains(byte)).next());
        let name = String::from_utf8_lossy(first.unwrap_or(b"java")).into();
        Some(LocalJvm { pid, name, ports: listening_ports(&process) })
    };
    processes.filter(|own| runs_hotspot(own).unwrap_or(false)).filter_map(describe).collect()
}

pub(crate) fn heap_used_by(pid: Pid) -> Option<u64> {
    let data = performance_data(pid).unwrap_or_default();
    let spaces = counters(&data)
        .filter(|(name, _)| name.starts_with(b"sun.gc.generation.") && name.ends_with(b".used"));
    let used = spaces.filter_map(|(_, value)| Some(u64::from_ne_bytes(*value.first_chunk()?)));
    used.reduce(u64::saturating_add)
}

/// The file that `jstat` reads.
fn performance_data(pid: Pid) -> Option<Vec<u8>> {
    let maps = Process::new(pid.raw()).ok()?.maps().ok()?;
    let path = maps.iter().find_map(|map| match &map.pathname {
        MMapPath::Path(path) => path.to_str().filter(|path| path.contains("/hsperfdata_")),
        _ => None,
    })?;
    fs::read(format!("/proc/{pid}/root{path}")).ok().filter(|data| data.starts_with(&MAGIC))
}

/// Names and values, as `PerfDataPrologue` and `PerfDataEntry` of `perfMemory.hpp` lay them out.
fn counters(data: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let number = |bytes: &[u8], at: usize| {
        Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
    };
    let mut rest = number(data, 24).and_then(|first| data.get(first..)).unwrap_or_default();
    std::iter::from_fn(move || {
        let entry = rest.split_off(..number(rest, 0)?)?;
        let name = entry.get(number(entry, 4)?..)?.split(|&byte| byte == 0).next()?;
        Some((name, entry.get(number(entry, 16)?..)?))
    })
}
