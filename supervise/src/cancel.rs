use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A flag, shared by its clones, that asks long work to stop and clean up.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the flag for good.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Asks `ready` until it has a value. `None` means that time ran out or the flag was set.
    pub fn wait_for<T>(&self, limit: Duration, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
        let start = Instant::now();
        loop {
            if let Some(value) = ready() {
                return Some(value);
            }
            if self.is_requested() || start.elapsed() >= limit {
                return None;
            }
            // A long wait need not be watched closely, and some conditions are costly to ask.
            let pause = (start.elapsed() / 100).clamp(POLL_INTERVAL, POLL_INTERVAL * 20);
            std::thread::sleep(pause.min((start.elapsed() / 4).max(SHORTEST_PAUSE)));
        }
    }
}
