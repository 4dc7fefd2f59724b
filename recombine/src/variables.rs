//! Gives each group of constants its fate: generated, from the pool, or kept.

use serde::Serialize;

use crate::constants::{Constant, Fate, Group, Nature};
use crate::shape::{Shape, shape_of};
use crate::{Options, Role};

/// A value that changes, as the runtimes read it.
#[derive(Serialize)]
pub(crate) struct Variable<'a> {
    pub(crate) name: String,
    original: &'a str,
    shape: Option<Shape>,
    pool: Option<&'a [Option<String>]>,
    #[serde(skip)]
    pub(crate) group: &'a Group,
}

#[derive(Default)]
pub(crate) struct Choice<'a> {
    pub(crate) variables: Vec<Variable<'a>>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) warnings: Vec<String>,
}

/// `needed` is the number of different values that the run may use up.
pub(crate) fn choose<'a>(groups: &'a [Group], options: &'a Options, needed: u64) -> Choice<'a> {
    let mut choice = Choice::default();
    let has_one_date = groups.iter().filter(|group| group.is_date()).count() == 1;
    let columns = columns(groups, options, &mut choice.warnings);
    for (group, column) in groups.iter().zip(columns) {
        let column = column.zip(options.pool.as_ref()).map(|(at, pool)| &pool.columns[at]);
        let (mut fate, mut reason) = match column {
            Some((name, _)) => (Fate::Pooled, format!("the pool has the column `{name}`")),
            None => natural_fate(group, has_one_date),
        };
        let mut name = group.fields[0].clone();
        if let Some(obstacle) = group.obstacle.as_ref().filter(|_| fate != Fate::Kept) {
            let file = group.file.display();
            choice.warnings.push(format!(
                "{file}, line {}: `{name}` stays as it is, since {obstacle}",
                group.line
            ));
            (fate, reason) = (Fate::Kept, obstacle.clone());
        }
        if fate != Fate::Kept {
            let namesakes =
                choice.variables.iter().filter(|other| other.group.fields[0] == name).count();
            if namesakes > 0 {
                name += &format!(" ({})", namesakes + 1);
            }
            if group.fields.len() > 1 {
                reason += &format!("; the same in {}", group.fields[1..].join(", "));
            }
            if group.shown > 0 {
                reason += "; also where it is asserted or clicked";
            }
            choice.variables.push(Variable {
                name: name.clone(),
                original: &group.text,
                shape: (fate == Fate::Generated).then(|| shape_of(&group.text, needed)),
                pool: column.map(|(_, cells)| &cells[..]),
                group,
            });
        }
        let text =
            Some(group.text.clone()).filter(|_| group.nature != Nature::Typed(Role::Password));
        choice.constants.push(Constant {
            file: group.file.clone(),
            line: group.line,
            name,
            text,
            fate,
            reason,
        });
    }
    choice
}

fn natural_fate(group: &Group, has_one_date: bool) -> (Fate, String) {
    let (fate, reason) = match group.nature {
        Nature::Typed(Role::Text) => (Fate::Generated, "free text"),
        _ if group.is_date() && has_one_date => (Fate::Generated, "a date"),
        _ if group.is_date() => (Fate::Kept, "one of several dates, whose order may matter"),
        Nature::Typed(Role::Password) => (Fate::Kept, "a password"),
        Nature::Typed(Role::Login) => (Fate::Kept, "a login"),
        Nature::Typed(Role::Instruction) => {
            (Fate::Kept, "a host, address, path or command, on which the server might act")
        }
        Nature::Typed(Role::Constrained) => {
            (Fate::Kept, "an amount, a key or the like, of which most variants are invalid")
        }
        Nature::Choice => (Fate::Kept, "an option of a list; a pool can give others"),
        Nature::Parameter => (Fate::Kept, "a part of an address; a pool can give others"),
    };
    (fate, reason.into())
}

/// The pool's column for each group.
fn columns(groups: &[Group], options: &Options, warnings: &mut Vec<String>) -> Vec<Option<usize>> {
    let Some(pool) = &options.pool else { return vec![None; groups.len()] };
    let named =
        |group: &Group| group.fields.iter().find_map(|field| pool.column_for(field, &group.text));
    let mut columns: Vec<Option<usize>> = groups.iter().map(named).collect();
    if options.pool_by_position && columns.iter().all(Option::is_none) {
        let free = groups
            .iter()
            .zip(&mut columns)
            .filter(|(group, _)| group.nature == Nature::Typed(Role::Text));
        for ((group, column), (at, (name, _))) in free.zip(pool.columns.iter().enumerate()) {
            *column = Some(at);
            warnings.push(format!(
                "no column of the pool is named after a field, so `{name}` feeds `{}` by its position",
                group.fields[0]
            ));
        }
    }
    let unused = pool.columns.iter().enumerate().filter(|&(at, _)| !columns.contains(&Some(at)));
    warnings.extend(
        unused.map(|(_, (name, _))| format!("nothing is typed from the pool's column `{name}`")),
    );
    columns
}
