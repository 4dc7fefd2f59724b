//! What the status of a script or of an action counts as.

use run::Status;

pub(crate) fn has_verdict(status: Status) -> bool {
    matches!(status, Status::Clean | Status::Leaks)
}

/// Whether it got the result that was asked for.
pub(crate) fn is_tested(status: Status) -> bool {
    has_verdict(status) || status == Status::Profiled
}

/// Whether the app never carried it out as planned.
pub(crate) fn is_untested(status: Status) -> bool {
    matches!(status, Status::Failed | Status::Untested)
}

pub(crate) fn is_inconclusive(status: Status) -> bool {
    status == Status::Inconclusive
}

pub(crate) fn is_skipped(status: Status) -> bool {
    status == Status::Skipped
}

/// Whether it keeps a run from being clean, without being a leak.
pub(crate) fn is_open(status: Status) -> bool {
    is_untested(status) || is_inconclusive(status)
}

/// Whether another run's status replaces this run's: the graver holds, and a result before none.
pub(crate) fn prevails(other: Status, own: Status) -> bool {
    let weight = |status| match status {
        Status::Skipped => 0,
        Status::Untested => 1,
        Status::Clean => 2,
        Status::Leaks => 4,
        _ => 3,
    };
    weight(other) > weight(own)
}
