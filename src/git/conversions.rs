//! Files that are checked out with other bytes after a change to `.gitattributes`, though their blobs stay.

use foldhash::HashSet;
use gix_attributes::glob::pattern::Case;
use gix_attributes::glob::wildmatch::Mode;
use gix_attributes::parse::Kind as Subject;
use gix_attributes::{Assignment, Name};
use itertools::Itertools;

use super::{Change, Entry, Tree};
use crate::error::Result;
use crate::label;

pub(super) const FILE_NAME: &str = ".gitattributes";
const MAX_BYTES: usize = 32 << 20;
/// More changed lines than this count for every file.
const MAX_PATTERNS: usize = 1000;
const CONVERTING: [&str; 7] = [
    "binary",
    "crlf",
    "eol",
    "filter",
    "ident",
    "text",
    "working-tree-encoding",
];

type Line = (Subject, Vec<Assignment>);

impl Tree {
    /// The files of this tree whose conversion the attributes files among these changes may alter.
    pub fn converted_by(&self, changes: &[Change]) -> Result<Vec<Change>> {
        let mut folders = Vec::new();
        for change in changes
            .iter()
            .filter(|change| label::file_name(&change.path) == FILE_NAME)
        {
            let subjects = self.changed_subjects(change)?;
            folders
                .extend((!subjects.is_empty()).then_some((label::parent(&change.path), subjects)));
        }
        if folders.is_empty() {
            return Ok(Vec::new());
        }
        let is_covered = |file: &Change| {
            let is_file = file.new.as_ref().is_some_and(|entry| entry.kind.is_file());
            is_file
                && folders.iter().any(|(folder, subjects)| {
                    label::below(folder, &file.path).is_some_and(|path| covers(subjects, path))
                })
        };
        let files = Tree::empty(self.objects.clone())
            .differences(self)?
            .into_iter()
            .filter(is_covered);
        Ok(files
            .map(|file| Change {
                old: file.new.clone(),
                ..file
            })
            .collect())
    }

    /// The patterns and macros whose conversion differs between the two sides of an attributes file.
    fn changed_subjects(&self, change: &Change) -> Result<Vec<Subject>> {
        let text = |entry: Option<&Entry>| {
            entry
                .filter(|entry| entry.kind.is_file())
                .map_or(Ok(Vec::new()), |file| self.read(file, MAX_BYTES))
        };
        let (old, new) = (text(change.old.as_ref())?, text(change.new.as_ref())?);
        let top = text(self.listing(self.root)?.find(FILE_NAME))?;
        let macros = [&old, &new, &top]
            .into_iter()
            .flat_map(|text| macros_in(text))
            .collect();
        Ok(differing(
            &converting_lines(&old, &macros),
            &converting_lines(&new, &macros),
        ))
    }
}

fn macros_in(text: &[u8]) -> impl Iterator<Item = Name> {
    let subjects = gix_attributes::parse(text)
        .flatten()
        .map(|(subject, ..)| subject);
    subjects.filter_map(|subject| {
        if let Subject::Macro(name) = subject {
            Some(name)
        } else {
            None
        }
    })
}

fn converting_lines(text: &[u8], macros: &HashSet<Name>) -> Vec<Line> {
    let converts =
        |it: &Assignment| CONVERTING.contains(&it.name.as_str()) || macros.contains(&it.name);
    let lines = gix_attributes::parse(text).flatten();
    let lines = lines.map(|(subject, all, _)| {
        (
            subject,
            all.flatten()
                .map(|it| it.to_owned())
                .filter(converts)
                .collect_vec(),
        )
    });
    lines
        .filter(|(_, assignments)| !assignments.is_empty())
        .collect()
}

/// A later line overrides an earlier one, so all between the first and the last difference counts.
fn differing(old: &[Line], new: &[Line]) -> Vec<Subject> {
    let start = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    [old, new]
        .into_iter()
        .flat_map(|lines| &lines[..lines.len() - end])
        .map(|(subject, _)| subject.clone())
        .collect()
}

fn covers(subjects: &[Subject], path: &str) -> bool {
    let name = path.rfind('/').map(|at| at + 1);
    subjects.len() > MAX_PATTERNS
        || subjects.iter().any(|subject| match subject {
            // Some checkouts ignore case.
            Subject::Pattern(it) => it.matches_repo_relative_path(
                path.into(),
                name,
                None,
                Case::Fold,
                Mode::NO_MATCH_SLASH_LITERAL,
            ),
            Subject::Macro(_) => true,
        })
}
