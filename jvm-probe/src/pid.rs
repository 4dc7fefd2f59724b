use std::fmt;
use std::num::NonZeroI32;
use std::str::FromStr;

use crate::Error;

/// A process id. It is always positive, so a signal sent to it never reaches a whole group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pid(NonZeroI32);

impl Pid {
    /// The id, if `raw` can be one.
    pub fn new(raw: u32) -> Option<Self> {
        NonZeroI32::new(raw.try_into().ok()?).map(Self)
    }

    /// The id as a number.
    pub fn get(self) -> u32 {
        self.0.get().unsigned_abs()
    }

    /// The process that listens on a TCP port of this machine; a JVM, if several do.
    pub fn listening_on(port: u16) -> Result<Self, Error> {
        crate::system::listener_on(port)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn raw(self) -> i32 {
        self.0.get()
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Pid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().ok().and_then(Self::new).ok_or("a process id is a positive whole number")
    }
}
