//! Makes one plan of edits for scripts of any language, and has their front end write the test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;
use url::Url;

use crate::constants::{Constant, Grouping};
use crate::edits::{Edit, apply};
use crate::flow::{self, Use};
use crate::outline::Unit;
use crate::plan::{self, Output, Part};
use crate::script::{Style, with_room};
use crate::steps::{self, Step};
use crate::variables::{Variable, choose};
use crate::{Error, Language, Length, Options, Script, java, login, python, rust};

const MAX_WEIGHT: u32 = 100;
const MAX_USERS: u32 = 100;
/// No round in a browser is faster.
const MOST_ROUNDS_A_SECOND: u64 = 10;
/// A short test may be soaked for longer.
const FEWEST_VALUES: u64 = 500;
/// A runtime counts through a shape with 64 bits.
const MOST_VALUES: u64 = 1_000_000_000_000;

/// What [`recombine`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The file to run: with `python` or `pytest`, with `java`, or with `cargo run` in its folder.
    pub test: PathBuf,
    /// The names of the values that change from round to round.
    pub values: Vec<String>,
    /// What the user may not expect.
    pub warnings: Vec<String>,
    /// What becomes of each constant.
    pub constants: Vec<Constant>,
    /// Each script's steps, as a range counts them.
    pub steps: Vec<Vec<Step>>,
}

/// Joins scripts of one language into one test in `folder`, which loops them in this order. The
/// scripts themselves are not changed, and are still needed for what they import.
pub fn recombine(scripts: &[Script], options: &Options, folder: &Path) -> Result<Written, Error> {
    let language = check(scripts, options)?;
    with_room(|| generate(language, scripts, options, folder))
        .map_err(|error| Error::Io(folder.into(), error))?
}

fn check(scripts: &[Script], options: &Options) -> Result<Language, Error> {
    let refuse = |why: &str| Err(Error::Options(why.into()));
    let Some(language) = scripts.first().map(Script::language) else {
        return refuse("there is no script");
    };
    for script in scripts {
        if script.is_recombined() {
            return Err(Error::Unusable(script.path().into(), "it is recombined already"));
        }
        if script.is_empty() {
            return Err(Error::Unusable(script.path().into(), "it has no code to run"));
        }
        if script.style == Style::Helper && language != Language::Python {
            return Err(Error::Unusable(script.path().into(), "it has no test and no `main`"));
        }
    }
    if scripts.iter().any(|script| script.language() != language) {
        refuse("the scripts of one test must have one language")
    } else if options.steps.is_some() && scripts.len() > 1 {
        refuse("a range of steps needs a single script")
    } else if options.weights.iter().any(|weight| !(1..=MAX_WEIGHT).contains(weight)) {
        refuse("a weight is from 1 to 100")
    } else if !(1..=MAX_USERS).contains(&options.users) {
        refuse("the users are from 1 to 100")
    } else if options.think_time.is_empty() {
        refuse("the shortest think time is longer than the longest")
    } else {
        Ok(language)
    }
}

fn generate(
    language: Language,
    scripts: &[Script],
    options: &Options,
    folder: &Path,
) -> Result<Written, Error> {
    let (mut grouping, mut warnings, mut all_steps) = (Grouping::default(), Vec::new(), Vec::new());
    let mut drafts = Vec::new();
    for (index, script) in scripts.iter().enumerate() {
        let units = &script.whole().units;
        warnings.extend(script.whole().warnings.iter().cloned());
        let mut draft = Draft::new(script, options.weights.get(index).copied().unwrap_or(1));
        let mut uses = flow::uses(units, None);
        all_steps.push(steps::list(units, &uses));
        if let Some(range) = &options.steps {
            let span = steps::span_of(range, language, units, &uses)?;
            draft.part.lines = Some([span.start, span.end].map(|at| units[0].line_of(at)));
            draft.edits[0].extend(language.looping(span.clone()));
            uses = flow::uses(units, Some((0, span)));
        }
        grouping.add(index, units, &uses);
        drafts.push((draft, uses));
    }
    let choice = choose(&grouping.groups, options, values_needed(options));
    let mut parts = Vec::new();
    for (index, (mut draft, uses)) in drafts.into_iter().enumerate() {
        if options.signs_in_once && options.steps.is_none() {
            warnings.extend(draft.skip_login(&uses, &choice.variables).err());
        }
        draft.vary(index, &choice.variables);
        options.base_url.iter().for_each(|base| draft.retarget(base));
        parts.push(draft.finish());
    }
    let mut output = Output::new(folder)?;
    let test = match language {
        Language::Python => python::write(&mut parts, &mut output),
        Language::Java => java::write(&mut parts, options, &mut output),
        Language::Rust => rust::write(&mut parts, &mut output),
    }?;
    output.write(plan::text(&parts, &choice.variables, options))?;
    warnings.extend(choice.warnings);
    let values = choice.variables.into_iter().map(|variable| variable.name).collect();
    Ok(Written { test, values, warnings, constants: choice.constants, steps: all_steps })
}

fn values_needed(options: &Options) -> u64 {
    let rounds = match options.length {
        Length::Rounds(rounds) => rounds,
        Length::Duration(duration) => duration.as_secs().saturating_mul(MOST_ROUNDS_A_SECOND),
    };
    let turns = options.weights.iter().max().unwrap_or(&1) * options.users;
    rounds.saturating_mul(turns.into()).clamp(FEWEST_VALUES, MOST_VALUES)
}

/// A script with the edits to each of its files.
struct Draft<'a> {
    part: Part<'a>,
    units: &'a [Unit],
    edits: Vec<Vec<Edit>>,
}

impl<'a> Draft<'a> {
    fn new(script: &'a Script, weight: u32) -> Self {
        let units = &script.whole().units[..];
        let part = Part {
            name: script.path().file_name().unwrap_or_default().to_string_lossy().into(),
            style: if script.style == Style::Helper { Style::Plain } else { script.style },
            weight,
            login: None,
            signs_out: false,
            lines: None,
            particulars: Value::Null,
            script,
            copies: Vec::new(),
        };
        Self { part, units, edits: units.iter().map(|unit| unit.edits.clone()).collect() }
    }

    /// The error is a warning.
    fn skip_login(&mut self, uses: &[Use], variables: &[Variable]) -> Result<(), String> {
        let script = self.part.script;
        let warning =
            |why| format!("{} signs in in each round, since {why}", script.path().display());
        self.part.signs_out = login::signs_out(uses);
        let Some(login) = login::find(self.units, uses).map_err(warning)? else { return Ok(()) };
        if variables.iter().any(|variable| variable.group.text == login.user) {
            return Ok(());
        }
        if script.mentions("playwright.async_api") {
            return Err(warning("it is asynchronous"));
        }
        for (unit, statements) in &login.regions {
            self.edits[*unit].extend(script.language().signing_in(statements));
        }
        self.part.login = Some(login.user);
        Ok(())
    }

    fn vary(&mut self, script: usize, variables: &[Variable]) {
        let mut places: BTreeMap<_, (Vec<&str>, bool)> = BTreeMap::new();
        for variable in variables {
            for (_, place, is_address) in
                variable.group.places.iter().filter(|(own, ..)| *own == script)
            {
                let (names, has_address) =
                    places.entry((place.unit, place.span.start, place.span.end)).or_default();
                *has_address |= is_address;
                if !names.contains(&&*variable.name) {
                    names.push(&variable.name);
                }
            }
        }
        for ((unit, start, end), (names, is_address)) in places {
            self.edits[unit].push(self.part.script.language().varying(
                start..end,
                &names,
                is_address,
            ));
        }
    }

    /// An address that the script reads from elsewhere is left to the runtime.
    fn retarget(&mut self, base: &Url) {
        let Some(own) = self.part.script.first_url() else { return };
        let origin = regex::escape(&own.origin().ascii_serialization());
        let Ok(written) = Regex::new(&format!(r#"({origin})[/?#"'{{\\]"#)) else { return };
        let path = base.path().trim_end_matches('/');
        let path = if own.path().starts_with(path) { "" } else { path };
        // These would end a string, or mean something in a template.
        let address = base.origin().ascii_serialization() + &path.replace('\'', "%27");
        let address = address.replace('"', "%22").replace('{', "%7B").replace('}', "%7D");
        for (unit, edits) in self.units.iter().zip(&mut self.edits) {
            let found = written.captures_iter(&unit.source).filter_map(|found| found.get(1));
            edits.extend(found.map(|origin| Edit::instead(origin.range(), &address)));
        }
    }

    fn finish(mut self) -> Part<'a> {
        let copies =
            self.units.iter().zip(&self.edits).map(|(unit, edits)| apply(&unit.source, edits));
        self.part.copies = copies.collect();
        self.part
    }
}
