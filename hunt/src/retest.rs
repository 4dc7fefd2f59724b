//! The command that tests a finding again, and that settles it if it is inconclusive.

use harness::ROUNDS_FOR_A_LEAK;
use run::{Finding, Run, Verdict};
use url::Url;

use crate::context::Context;

/// A command may hold a password, so it is never stored.
const SAME_COMMAND: &str = r#"--command "$COMMAND""#;
const SOME_ADDRESS: &str = r#""$URL""#;

pub(crate) fn retest(context: &Context, finding: &Finding, is_in_browser: bool) -> Option<String> {
    let origin = context.url.origin().ascii_serialization();
    let app = match (context.url.has_host(), context.options.pid) {
        (true, _) if finding.scenario.is_some() => ["--url".into(), origin],
        (true, _) => ["--url".into(), origin + context.url.path()],
        (false, pid) => ["--pid".into(), pid?.to_string()],
    };
    let is_open = finding.verdict == Verdict::Inconclusive;
    // No budget gives the browser more rounds than those.
    let has_had_all = is_in_browser && finding.rounds_observed >= Some(ROUNDS_FOR_A_LEAK);
    let length = if has_had_all { " --rounds 20000" } else { " --budget 1h" };
    let rounds = match &finding.scenario {
        Some(file) => shlex::try_quote(file).ok()?,
        None if is_open => SAME_COMMAND.into(),
        None => return None,
    };
    let app = shlex::try_join(app.iter().map(String::as_str)).ok()?;
    Some(format!("leakhound soak {rounds} {app}{}", if is_open { length } else { "" }))
}

/// For an inconclusive finding of this run that no action is known for. A hunt would find one.
pub(crate) fn hunt_for(finding: &Finding, url: Option<&Url>, run: &Run) -> Option<String> {
    let app =
        url.filter(|own| own.has_host()).map(|own| own.origin().ascii_serialization() + own.path());
    let app = app.map_or(Ok(SOME_ADDRESS.into()), |own| shlex::try_quote(&own).map(String::from));
    let folder = shlex::try_quote(run.folder().to_str()?).ok()?;
    let command = format!("leakhound hunt {} --suspects-from {folder} --budget 1h", app.ok()?);
    (finding.verdict == Verdict::Inconclusive).then_some(command)
}
