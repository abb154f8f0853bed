//! What a change affects, going by Bazel's graphs and the changed paths alone.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::causes::Judge;
use crate::affected::Change;
use crate::bazel::{Kind, Target, Targets};
use crate::git::name_of;
use crate::label;

/// Each affected label, with the input through which it is affected. One that changed itself has none.
pub struct Affected<'a>(HashMap<&'a str, Option<&'a str>>);

pub struct Expected<'e> {
    pub surely: Affected<'e>,
    /// Behind rules whose `.bzl` files differ, if only in a comment.
    pub perhaps: Affected<'e>,
}

impl<'e> Expected<'e> {
    /// With no graph `before`, all that a changed file defines counts as changed.
    pub fn new(judge: &Judge<'e>, change: &Change, before: Option<&'e Targets>) -> Self {
        let after = judge.bazel;
        let is_changed = |file: &str| {
            judge
                .path_of(file)
                .is_some_and(|path| touches(judge, change, &path))
        };
        let sources = after
            .starting_with("")
            .filter(|(label, it)| it.kind == Kind::Source && is_changed(label));
        let (mut sure, mut doubtful) = (sources.map(|(label, _)| label).collect_vec(), Vec::new());
        match before {
            Some(before) => {
                let is_comparable =
                    |label: &str| before.errors.is_empty() || before.has_loaded(label);
                let ran = before.runnable("//").0;
                for (label, new) in after
                    .starting_with("")
                    .filter(|(label, _)| is_comparable(label))
                {
                    match before.get(label) {
                        Some(old) if differs(old, new) => sure.push(label),
                        Some(old) if old.implementation != new.implementation => {
                            doubtful.push(label)
                        }
                        // A file is a target only while its own package names it, and that user has changed.
                        None if new.kind != Kind::Source => sure.push(label),
                        _ => {}
                    }
                }
                sure.extend(
                    after
                        .runnable("//")
                        .0
                        .difference(&ran)
                        .filter(|test| is_comparable(test)),
                );
                let gone = before
                    .by_label
                    .keys()
                    .filter(|label| after.get(label).is_none() && judge.is_checked(label));
                sure.extend(gone.map(String::as_str));
            }
            None => {
                let mut is_changed_load = HashMap::default();
                for (package, loads) in &after.packages {
                    let build_files = label::BUILD_FILES.map(|name| [package, name].concat());
                    if build_files.iter().any(|file| is_changed(file))
                        || loads.iter().any(|file| {
                            *is_changed_load
                                .entry(file)
                                .or_insert_with(|| is_changed(file))
                        })
                    {
                        sure.extend(
                            after
                                .starting_with(package)
                                .filter(|(_, it)| it.is_rule())
                                .map(|(label, _)| label),
                        );
                    }
                }
            }
        }
        let edges = after
            .starting_with("")
            .flat_map(|(user, it)| it.inputs.iter().map(move |input| (&**input, user)));
        let users = edges.into_group_map();
        Self {
            surely: Affected::spread(sure, &users),
            perhaps: Affected::spread(doubtful, &users),
        }
    }
}

fn differs(old: &Target, new: &Target) -> bool {
    (old.kind, old.definition, &old.inputs) != (new.kind, new.definition, &new.inputs)
}

/// Whether the change touches a file, a folder around it, anything in it, or what it links to.
fn touches(judge: &Judge, change: &Change, path: &str) -> bool {
    let real = dunce::canonicalize(judge.folder.join(path)).ok();
    let real = real.and_then(|real| name_of(real.strip_prefix(judge.folder).ok()?));
    [path].into_iter().chain(real.as_deref()).any(|path| {
        change.cause_below(path).is_some()
            || label::ancestors(path).any(|above| change.cause_of(above).is_some())
    })
}

impl<'a> Affected<'a> {
    fn spread(
        changed: Vec<&'a str>,
        users: &std::collections::HashMap<&'a str, Vec<&'a str>>,
    ) -> Self {
        let mut seen: HashSet<&str> = changed.iter().copied().collect();
        let mut pending: VecDeque<_> = changed.into_iter().map(|label| (label, None)).collect();
        let mut found = HashMap::default();
        while let Some((label, input)) = pending.pop_front() {
            found.insert(label, input);
            let next = users
                .get(label)
                .into_iter()
                .flatten()
                .filter(|user| seen.insert(user));
            pending.extend(next.map(|user| (*user, Some(label))));
        }
        Self(found)
    }

    pub fn contains(&self, label: &str) -> bool {
        self.0.contains_key(label)
    }

    /// From an affected label back to what changed.
    pub fn path(&self, label: &'a str) -> Vec<&'a str> {
        std::iter::successors(Some(label), |label| self.0[label]).collect()
    }
}
