//! Finds the files that a change to `.gitattributes` makes git check out differently.
//!
//! An attribute such as `eol` changes a file's bytes on disk, which is what Bazel sees, though its
//! blob stays the same. So the files that a changed line covers count as changed too. Lines that set
//! only other attributes, such as `linguist-generated`, change nothing.

use foldhash::HashSet;
use gix_attributes::glob::Pattern;
use gix_attributes::glob::pattern::Case;
use gix_attributes::glob::wildmatch::Mode;
use gix_attributes::parse::Kind as Selector;
use gix_attributes::{Assignment, Name};

use super::diff::Change;
use super::entry::Entry;
use super::tree::Tree;
use crate::error::Result;
use crate::label::RepoPath;

pub(super) const FILE_NAME: &str = ".gitattributes";
const MAX_BYTES: usize = 32 << 20;
/// If more lines of a file changed than this, they are taken to cover every file below it.
const MAX_PATTERNS: usize = 1000;
/// The attributes that affect a file's bytes on checkout.
const CONVERTING_ATTRIBUTES: [&str; 7] = [
    "binary",
    "crlf",
    "eol",
    "filter",
    "ident",
    "text",
    "working-tree-encoding",
];

/// A line of an attributes file, with only those of its attributes that may convert a file.
#[derive(PartialEq)]
struct Line {
    /// The pattern that the line applies to, or the macro that it defines.
    selector: Selector,
    assignments: Vec<Assignment>,
}

/// The lines of one attributes file that changed.
struct ChangedLines<'c> {
    /// Where the file is. Its patterns start there.
    directory: &'c RepoPath,
    selectors: Vec<Selector>,
}

/// A line of an attributes file that may convert files.
pub(super) struct Conversion {
    /// A line that defines a macro has none.
    pattern: Option<Pattern>,
    /// A text that differs if the line does.
    pub meaning: String,
}

impl Tree {
    /// The files of this tree whose conversion the attributes files among these changes may alter.
    ///
    /// Each is given as a change that has the same entry on both sides.
    pub fn converted_by(&self, changes: &[Change]) -> Result<Vec<Change>> {
        let mut changed_lines = Vec::new();
        for change in changes {
            let path = RepoPath::new(&change.path);
            if path.file_name() != FILE_NAME {
                continue;
            }
            let selectors = self.changed_selectors(change)?;
            if !selectors.is_empty() {
                changed_lines.push(ChangedLines {
                    directory: path.parent(),
                    selectors,
                });
            }
        }
        if changed_lines.is_empty() {
            return Ok(Vec::new());
        }
        // Comparing with an empty tree lists every file.
        let mut converted = Vec::new();
        for mut file in Tree::empty(self.objects.clone()).unsorted_changes_to(self)? {
            let is_file = file.new.as_ref().is_some_and(|entry| entry.kind.is_file());
            let path = RepoPath::new(&file.path);
            if is_file && changed_lines.iter().any(|lines| lines.cover(path)) {
                file.old = file.new.clone();
                converted.push(file);
            }
        }
        Ok(converted)
    }

    /// The patterns and macros whose conversion differs between the two sides of an attributes file.
    fn changed_selectors(&self, change: &Change) -> Result<Vec<Selector>> {
        let old = self.attributes_text(change.old.as_ref())?;
        let new = self.attributes_text(change.new.as_ref())?;
        let macros = self.macros_for(&[&old, &new])?;
        Ok(differing_selectors(
            &converting_lines(&old, &macros),
            &converting_lines(&new, &macros),
        ))
    }

    /// The lines of the attributes file at a path that may convert files, in order.
    pub(super) fn conversions_at(&self, path: &RepoPath) -> Result<Vec<Conversion>> {
        let entry = self.resolve(path)?.map(|(_, entry)| entry);
        let text = self.attributes_text(entry.as_ref())?;
        let mut conversions = Vec::new();
        for line in converting_lines(&text, &self.macros_for(&[&text])?) {
            conversions.push(Conversion {
                meaning: format!("{:?}", (&line.selector, &line.assignments)),
                pattern: match line.selector {
                    Selector::Pattern(pattern) => Some(pattern),
                    Selector::Macro(_) => None,
                },
            });
        }
        Ok(conversions)
    }

    /// The macros that some attributes files can use: their own, and those of the root's file.
    fn macros_for(&self, texts: &[&[u8]]) -> Result<HashSet<Name>> {
        let at_root = self.attributes_text(self.listing(self.root)?.find(FILE_NAME))?;
        let mut macros = HashSet::default();
        for text in texts.iter().copied().chain([&*at_root]) {
            for (selector, ..) in gix_attributes::parse(text).flatten() {
                if let Selector::Macro(name) = selector {
                    macros.insert(name);
                }
            }
        }
        Ok(macros)
    }

    /// Reads an attributes file. One that is missing, or is a link, has no text to git.
    fn attributes_text(&self, entry: Option<&Entry>) -> Result<Vec<u8>> {
        match entry {
            Some(file) if file.kind.is_file() => self.read(file, MAX_BYTES),
            _ => Ok(Vec::new()),
        }
    }
}

/// The lines that set a converting attribute or use a macro, which may stand for one.
fn converting_lines(text: &[u8], macros: &HashSet<Name>) -> Vec<Line> {
    let mut lines = Vec::new();
    for (selector, attributes, _line_number) in gix_attributes::parse(text).flatten() {
        let mut assignments = Vec::new();
        for attribute in attributes.flatten() {
            let assignment = attribute.to_owned();
            let name = &assignment.name;
            if CONVERTING_ATTRIBUTES.contains(&name.as_str()) || macros.contains(name) {
                assignments.push(assignment);
            }
        }
        if !assignments.is_empty() {
            lines.push(Line {
                selector,
                assignments,
            });
        }
    }
    lines
}

/// The selectors of the lines from the first difference to the last, on both sides.
///
/// The lines in between count too, since a later line overrides an earlier one and so order matters.
fn differing_selectors(mut old: &[Line], mut new: &[Line]) -> Vec<Selector> {
    while !old.is_empty() && old.first() == new.first() {
        old = &old[1..];
        new = &new[1..];
    }
    while !old.is_empty() && old.last() == new.last() {
        old = &old[..old.len() - 1];
        new = &new[..new.len() - 1];
    }
    old.iter()
        .chain(new)
        .map(|line| line.selector.clone())
        .collect()
}

impl ChangedLines<'_> {
    /// Whether any of the lines may apply to a file.
    fn cover(&self, file: &RepoPath) -> bool {
        let Some(path) = file.relative_to(self.directory) else {
            return false;
        };
        if self.selectors.len() > MAX_PATTERNS {
            return true;
        }
        self.selectors.iter().any(|selector| match selector {
            Selector::Pattern(pattern) => matches(pattern, path),
            // Any line of any file may use the macro.
            Selector::Macro(_) => true,
        })
    }
}

impl Conversion {
    /// Whether the line may apply to a file, whose path is from the attributes file's directory.
    pub fn covers(&self, path: &RepoPath) -> bool {
        let pattern = self.pattern.as_ref();
        pattern.is_none_or(|pattern| matches(pattern, path))
    }
}

/// Whether a pattern matches a path. Case is folded, since some checkouts ignore it.
fn matches(pattern: &Pattern, path: &RepoPath) -> bool {
    pattern.matches_repo_relative_path(
        path.as_str().into(),
        path.rfind('/').map(|slash| slash + 1),
        None,
        Case::Fold,
        Mode::NO_MATCH_SLASH_LITERAL,
    )
}
