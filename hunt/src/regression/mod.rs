//! The regression test that a leak gets; `docs/formats.md` describes the file.

mod by_hand;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use explore::Login;
use run::{Finding, Provocation, Run};
use serde::{Deserialize, Serialize};
use traffic::{PASSWORD_VARIABLE, Provoking, Routine};
use url::Url;

use crate::{Error, Options, documents};

const FORMAT_VERSION: u64 = 1;
const MAX_NAME_LENGTH: usize = 80;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RegressionTest {
    format_version: u64,
    /// What it was written for. Any other leak fails it too, so renaming the field is no fix.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) leak: String,
    /// Other leaks of the same rounds, which have tests of their own.
    #[serde(default)]
    pub(crate) ignore: BTreeSet<String>,
    #[serde(default)]
    pub(crate) url: Option<Url>,
    /// From the test's folder. It runs if there are no requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) script: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) requests: Option<Requests>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Requests {
    /// So many of the first steps run once, and the rest in each round.
    #[serde(default)]
    pub(crate) set_up_steps: usize,
    #[serde(default)]
    pub(crate) new_session: bool,
    #[serde(default)]
    pub(crate) vary: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) provocation: Option<Provoking>,
    pub(crate) routine: Routine,
}

impl Requests {
    /// Takes passwords and tokens from the environment. A header of the user's may stand in for a token.
    pub(crate) fn fill_in_secrets(&mut self, options: &Options, run: &Run) -> Result<(), Error> {
        let missing = fill_in_secrets(&mut self.routine, options);
        let variable = variable_for(PASSWORD_VARIABLE, options);
        if missing.iter().any(|name| name == variable) {
            return Err(Error::Use(format!(
                "this test signs in; put the password into the environment variable {variable}"
            )));
        } else if !missing.is_empty() {
            run.notice(format!("the test is sent without the tokens or cookies that it was made with; these environment variables can give them: {}", missing.join(", ")));
        }
        Ok(())
    }
}

/// Gives the environment variables that it needs and that are not set.
pub(crate) fn fill_in_secrets(routine: &mut Routine, options: &Options) -> Vec<String> {
    let basic_login = |name: &str| match &options.login {
        Some(Login::Password { user, variable }) if name == "LEAKHOUND_AUTHORIZATION" => {
            Some(BASE64_STANDARD.encode(format!("{user}:{}", std::env::var(variable).ok()?)))
        }
        _ => None,
    };
    let text_of =
        |name: &str| std::env::var(variable_for(name, options)).ok().or_else(|| basic_login(name));
    let missing = routine.fill_in_secrets(text_of);
    missing.iter().map(|name| variable_for(name, options).into()).collect()
}

fn variable_for<'o>(name: &'o str, options: &'o Options) -> &'o str {
    options.password_variable.as_deref().filter(|_| name == PASSWORD_VARIABLE).unwrap_or(name)
}

impl RegressionTest {
    pub(crate) fn new(
        finding: &Finding,
        url: &Url,
        script: Option<&str>,
        requests: Option<Requests>,
    ) -> io::Result<Self> {
        let (leak, script) = (finding.headline.clone(), script.map(fs::canonicalize).transpose()?);
        Ok(Self { leak, script, ..Self::of_requests(url, requests) })
    }

    /// One that was written for no particular leak.
    pub(crate) fn of_requests(url: &Url, requests: Option<Requests>) -> Self {
        // The address may hold a login.
        let url = url.origin().ascii_serialization().parse().ok();
        let (leak, ignore, script) = Default::default();
        Self { format_version: FORMAT_VERSION, leak, ignore, url, script, requests }
    }

    pub(crate) fn is_one(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
            && !scenario::Scenario::is_in(path)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |why: String| Error::Use(format!("{}: {why}", path.display()));
        let document =
            documents::read(path, "a regression test", FORMAT_VERSION).map_err(refuse)?;
        let mut test: Self = by_hand::read(document).map_err(refuse)?;
        if test
            .requests
            .as_ref()
            .map_or(test.script.is_none(), |r| r.set_up_steps >= r.routine.len())
        {
            return Err(refuse("it has no step to repeat; list them under `requests`".into()));
        }
        if let Some(Requests { provocation: Some(own), set_up_steps, routine, .. }) = &test.requests
        {
            if !(*set_up_steps..routine.len()).contains(&own.step) {
                return Err(refuse(
                    "`provocation.step` is none of the steps that it repeats".into(),
                ));
            } else if own.kind == Provocation::BadValues && own.bad_values.is_empty() {
                return Err(refuse("`provocation.bad_values` names none".into()));
            }
        }
        test.script = test.script.map(|script| path.with_file_name("").join(script));
        Ok(test)
    }

    /// Writes it into `folder`, under a name that is the same in every run.
    pub(crate) fn write(mut self, folder: &Path, fingerprint: &str) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        let script = self.script.as_ref().and_then(|own| own.file_stem());
        let script = script.unwrap_or("requests".as_ref()).to_string_lossy();
        let class_and_member = self.leak.rmatch_indices('.').nth(1).map_or(0, |(at, _)| at + 1);
        let name = format!("{script}-{}", &self.leak[class_and_member..]);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let name: String =
            name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(MAX_NAME_LENGTH).collect();
        let path = folder.join(format!("{name}-{fingerprint:.6}.json"));
        let folder = folder.canonicalize()?;
        self.script =
            self.script.map(|script| pathdiff::diff_paths(&script, folder).unwrap_or(script));
        self.write_to(&path).map(|()| path)
    }

    pub(crate) fn write_to(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, serde_json::to_string_pretty(self)? + "\n")
    }
}
