//! Changes a baseline file, and keeps its comments and its order.

use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::{Baseline, Expiry, FORMAT_VERSION, Known, Untested, is_worse, pair};
use crate::comparison::Comparison;
use crate::status::is_untested;
use crate::{Error, Report};

impl Baseline {
    /// Has what is added to a file expire after this day, such as `2027-03-01`.
    pub fn until(self, day: &str) -> Result<Self, Error> {
        let expiry = Some(Expiry::try_from(toml::Value::from(day)).map_err(Error::Baseline)?);
        match Expiry::is_past(&expiry) {
            true => Err(Error::Baseline(format!("{day} is past already"))),
            false => Ok(Self { expiry, ..self }),
        }
    }

    /// A baseline file's text with this run's leaks and untested actions added, and their names.
    /// `wanted` has ends of headlines or of storing methods, fingerprints, or names of actions; with
    /// none, all are added. The actions that were tested are added in any case.
    pub fn add_to(
        self,
        text: &str,
        wanted: &[String],
        reason: &str,
    ) -> Result<(String, Vec<String>), Error> {
        let mut file = File::read(text)?;
        let lost = self.lost_since(&file.old);
        let is_in_the_run = |name: &&String| {
            self.accepted.iter().any(|leak| leak.is_named(name))
                || self.open().any(|(own, _)| own == *name)
                || lost.iter().any(|(own, _)| own == *name)
        };
        if let Some(name) = wanted.iter().find(|name| !is_in_the_run(name)) {
            return Err(Error::Baseline(format!(
                "the run has no leak {name}, and no untested action of that name"
            )));
        }
        let mut added = self.add_leaks(&mut file, wanted, reason)?;
        added.extend(self.add_untested(&mut file, wanted, reason)?);
        let mut tested = file.old.tested.clone();
        for (name, status) in
            lost.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name))
        {
            self.whole_suite
                .iter()
                .for_each(|suite| _ = tested.entry(suite.clone()).or_default().remove(&name));
            added.extend(status.is_none().then(|| format!("{name}, which is gone")));
        }
        for (suite, names) in &self.tested {
            tested.entry(suite.clone()).or_default().extend(names.iter().cloned());
        }
        for (suite, names) in
            tested.into_iter().filter(|(suite, own)| file.old.tested.get(suite) != Some(own))
        {
            let table = file.document.entry("tested").or_insert(Item::Table(Table::new()));
            table[&suite] = value(one_on_each_line(names));
        }
        file.into_text().map(|text| (text, added))
    }

    fn add_leaks(
        &self,
        file: &mut File,
        wanted: &[String],
        reason: &str,
    ) -> Result<Vec<String>, Error> {
        let (old, mut added) = (file.old.accepted.clone(), Vec::new());
        let mut upgraded = Vec::new();
        for (leak, entries) in self.accepted.iter().zip(pair(&self.accepted, &old)) {
            let is_wanted = wanted.is_empty() || wanted.iter().any(|name| leak.is_named(name));
            let holds =
                |&at: &usize| !Expiry::is_past(&old[at].expires) && !is_worse(leak, &old[at]);
            let valid = entries.iter().copied().find(holds);
            let position = valid.or(entries.first().copied());
            let mut entry = match (position.map(|at| &old[at]), valid) {
                (_, None) if !is_wanted => continue,
                (before, None) => {
                    added.extend((!added.contains(&leak.headline)).then(|| leak.headline.clone()));
                    let lasting = before
                        .and_then(|own| own.expires.clone())
                        .filter(|own| !Expiry::is_past(&Some(own.clone())));
                    Known {
                        reason: Some(reason.into()),
                        expires: self.expiry.clone().or(lasting),
                        ..leak.clone()
                    }
                }
                _ if leak.stored_by.is_none() => continue,
                // A leak that creeps up is still measured against the rate that was accepted.
                (_, Some(at)) => Known {
                    reason: old[at].reason.clone(),
                    expires: self
                        .expiry
                        .clone()
                        .filter(|_| !wanted.is_empty() && is_wanted)
                        .or(old[at].expires.clone()),
                    objects_per_round: old[at].objects_per_round.or(leak.objects_per_round),
                    bytes_per_round: old[at].bytes_per_round.or(leak.bytes_per_round),
                    ..leak.clone()
                },
            };
            entry.tolerance = position.and_then(|at| old[at].tolerance);
            // An entry for all places of a leak becomes one for each.
            let position = position.filter(|at| !upgraded.contains(at));
            upgraded.extend(position);
            file.put("accepted", position, &entry)?;
        }
        Ok(added)
    }

    fn add_untested(
        &self,
        file: &mut File,
        wanted: &[String],
        reason: &str,
    ) -> Result<Vec<String>, Error> {
        let (valid, mut added) = (file.old.accepted_untested(), Vec::new());
        for (name, status) in self.open().filter(|(name, _)| !valid.contains(name)) {
            // More time would settle one that is inconclusive.
            if wanted.contains(name) || (wanted.is_empty() && is_untested(status)) {
                let position = file.old.untested.iter().position(|own| own.action == *name);
                let (action, expires) = (name.clone(), self.expiry.clone());
                file.put(
                    "untested",
                    position,
                    &Untested { action, reason: reason.into(), expires },
                )?;
                added.push(format!("{name}, which is not tested"));
            }
        }
        Ok(added)
    }
}

impl Report {
    /// A baseline file's text without the leaks that this run shows to be fixed and the untested
    /// actions that it has tested; and their names.
    pub fn prune(&self, text: &str) -> Result<(String, Vec<String>), Error> {
        let mut file = File::read(text)?;
        let comparison = Comparison::of(self, &file.old);
        let is_tested = |entry: &Untested| {
            comparison.tested_after_all.iter().any(|own| own.action == entry.action)
        };
        let mut names = Vec::new();
        for &(at, _) in comparison.fixed.iter().rev() {
            file.entries("accepted").remove(at);
            names.push(file.old.accepted[at].headline.clone());
        }
        for (at, own) in
            file.old.untested.clone().iter().enumerate().rev().filter(|own| is_tested(own.1))
        {
            file.entries("untested").remove(at);
            names.push(own.action.clone());
        }
        file.into_text().map(|text| (text, names))
    }
}

struct File {
    old: Baseline,
    document: DocumentMut,
}

impl File {
    fn read(text: &str) -> Result<Self, Error> {
        let old = Baseline::from_toml(text)?;
        let mut document: DocumentMut = text.parse().map_err(complaint)?;
        set(document.as_table_mut(), "format_version", value(FORMAT_VERSION));
        Ok(Self { old, document })
    }

    fn entries(&mut self, key: &str) -> &mut ArrayOfTables {
        let item = self.document.entry(key).or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        // They may have been written as an array of inline tables.
        *item =
            Item::ArrayOfTables(std::mem::take(item).into_array_of_tables().unwrap_or_default());
        item.as_array_of_tables_mut().expect("it has just been made one")
    }

    /// Replaces the entry at `position`, or adds one.
    fn put(
        &mut self,
        key: &str,
        position: Option<usize>,
        entry: &impl Serialize,
    ) -> Result<(), Error> {
        let new = toml_edit::ser::to_document(entry).map_err(complaint)?.as_table().clone();
        let entries = self.entries(key);
        match position.and_then(|at| entries.get_mut(at)) {
            Some(old) => {
                old.retain(|key, _| new.contains_key(key));
                new.into_iter().for_each(|(key, item)| set(old, &key, item));
            }
            None => entries.push(new.into_iter().collect()),
        }
        Ok(())
    }

    fn into_text(self) -> Result<String, Error> {
        let text = self.document.to_string();
        Baseline::from_toml(&text).map(|_| text)
    }
}

/// Keeps a comment behind the old value.
fn set(table: &mut Table, key: &str, mut item: Item) {
    if let Some((new, old)) = item.as_value_mut().zip(table.get(key).and_then(Item::as_value)) {
        *new.decor_mut() = old.decor().clone();
    }
    table[key] = item;
}

/// So that a review shows which action has come or gone.
fn one_on_each_line(names: impl IntoIterator<Item = String>) -> Array {
    let mut array: Array = names.into_iter().collect();
    array.iter_mut().for_each(|name| name.decor_mut().set_prefix("\n    "));
    array.set_trailing_comma(true);
    array.set_trailing("\n");
    array
}

fn complaint(error: impl ToString) -> Error {
    Error::Baseline(error.to_string())
}
