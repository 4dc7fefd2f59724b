//! The live trace of the JVM that the user has picked.

use std::collections::VecDeque;
use std::time::Instant;

use jvm_probe::{LocalJvm, Pid};
use run::Sample;
use serde_json::{Value, json};

/// An hour, at one a second.
const MOST_SAMPLES: usize = 3_600;

pub struct Watch {
    pid: Pid,
    start: Instant,
    samples: VecDeque<Sample>,
    has_ended: bool,
}

impl Watch {
    pub fn of(pid: u32) -> Option<Self> {
        let pid = LocalJvm::all().into_iter().find(|jvm| jvm.pid.get() == pid)?.pid;
        Some(Self { pid, start: Instant::now(), samples: VecDeque::new(), has_ended: false })
    }

    pub fn sample_if_due(&mut self) {
        let seconds = self.start.elapsed().as_secs_f64().floor();
        if self.has_ended || self.samples.back().is_some_and(|last| last.seconds == seconds) {
            return;
        }
        let Some(mut sample) = jvm_probe::sample(self.pid) else { return self.has_ended = true };
        sample.seconds = seconds;
        if self.samples.len() == MOST_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
    }

    pub fn describe(&mut self) -> Value {
        let charts = report::trace(self.samples.make_contiguous());
        json!({ "pid": self.pid.get(), "hasEnded": self.has_ended, "charts": charts })
    }
}

pub fn local_jvms() -> Value {
    let describe =
        |jvm: LocalJvm| json!({ "pid": jvm.pid.get(), "name": jvm.name, "ports": jvm.ports });
    LocalJvm::all().into_iter().map(describe).collect()
}
