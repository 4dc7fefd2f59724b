use serde::{Deserialize, Serialize};

/// Something measured over one round of a script. The first six are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Feature {
    /// Objects that the app's code made.
    New,
    /// How many of those did not outlive a collection.
    Free,
    /// Arrays that the app's code made.
    #[serde(rename = "newarray")]
    NewArray,
    /// Calls of methods named `open*`.
    Open,
    /// Calls of methods named `close*`.
    Close,
    /// The time that the round took, in milliseconds.
    ElapsedMs,
    /// Bytes that outlive a collection, in holders that grow with each round.
    SurvivedBytes,
    /// Those of them that fields of the app's own classes hold.
    SurvivedInApp,
    /// The descriptors and threads that each round leaves open.
    Handles,
}

impl Feature {
    pub(crate) const ALL: &[Self] = &[
        Self::New,
        Self::Free,
        Self::NewArray,
        Self::Open,
        Self::Close,
        Self::ElapsedMs,
        Self::SurvivedBytes,
        Self::SurvivedInApp,
        Self::Handles,
    ];

    /// The name of its column in a features file.
    pub fn column(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Free => "free",
            Self::NewArray => "newarray",
            Self::Open => "open",
            Self::Close => "close",
            Self::ElapsedMs => "elapsed_ms",
            Self::SurvivedBytes => "survived_bytes",
            Self::SurvivedInApp => "survived_in_app",
            Self::Handles => "handles",
        }
    }

    /// The feature of a column.
    pub fn named(column: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.column() == column)
    }

    pub(crate) fn list(features: impl IntoIterator<Item = Self>) -> String {
        features.into_iter().map(Self::column).collect::<Vec<_>>().join(", ")
    }
}
