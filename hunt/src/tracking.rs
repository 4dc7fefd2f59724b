//! Samples the JVM for as long as a run has it.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jvm_probe::Pid;
use run::{Event, Run};
use supervise::Cancel;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The pauses grow with the run, so that eight hours give about 1,200 samples.
const PAUSES_IN_THE_TIME_SO_FAR: u32 = 200;
/// Counting thousands of leaked descriptors takes a while.
const PAUSE_FOR_EACH_TIME_SPENT: u32 = 50;

/// Dropping it ends the sampling.
pub(crate) struct Tracking {
    end: Cancel,
    thread: Option<JoinHandle<()>>,
}

impl Tracking {
    pub(crate) fn start(pid: Pid, run: &Run) -> Self {
        let (end, run) = (Cancel::new(), run.clone());
        let flag = end.clone();
        let thread = std::thread::spawn(move || {
            while !flag.is_requested() {
                let start = Instant::now();
                let Some(mut sample) = jvm_probe::sample(pid) else { return };
                sample.seconds = run.seconds();
                run.emit(Event::Sampled(sample));
                let thinned = Duration::from_secs_f64(run.seconds()) / PAUSES_IN_THE_TIME_SO_FAR;
                let pause = thinned.max(start.elapsed() * PAUSE_FOR_EACH_TIME_SPENT);
                flag.wait_for(pause.max(SHORTEST_PAUSE), || None::<()>);
            }
        });
        Self { end, thread: Some(thread) }
    }
}

impl Drop for Tracking {
    fn drop(&mut self) {
        self.end.request();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
