/// What is wrong with a features file or a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is no CSV.
    #[error("not a CSV file: {0}")]
    Csv(String),
    /// No row names the columns.
    #[error("no header row with a `script` column was found")]
    NoHeader,
    /// Two columns have one name.
    #[error("the column `{0}` is there twice")]
    RepeatedColumn(String),
    /// There is a header and nothing else.
    #[error("there is no script below the header")]
    NoRows,
    /// A row cannot be read.
    #[error("line {line}: {problem}")]
    BadRow {
        /// The line in the file, from 1.
        line: u64,
        /// What is wrong there.
        problem: String,
    },
    /// None of the columns is of use.
    #[error("no feature column has values; the columns are named {0}")]
    NoFeatures(String),
    /// No script has a label.
    #[error("the column `label` is missing or empty; `leakhound profile --label` measures labels")]
    NoLabels,
    /// A script has no label.
    #[error("`{0}` has no `label`; `leakhound profile --label` measures labels")]
    NoLabel(String),
    /// No script is labelled riskier than another.
    #[error("all labels are equal, so there is no order to learn")]
    EqualLabels,
    /// The scripts differ in their labels alone.
    #[error("every feature is the same for all scripts, so there is nothing to learn from")]
    EqualFeatures,
    /// With a part held out, the rest has no order to learn or the part has none to test.
    #[error("too few scripts differ in their labels to hold some out")]
    TooFewScripts,
    /// The solver gave up.
    #[error("training failed: {0}")]
    Training(String),
    /// The text is no model.
    #[error("not a leakhound model: {0}")]
    BadModel(String),
    /// A later release wrote the file.
    #[error("the file has format version {0}, which needs a newer leakhound")]
    NewerFormat(u64),
}
