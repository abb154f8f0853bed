//! Lists the columns that are read, with the other titles that each may have.
//!
//! Titles are compared in their normalized form, so case, spaces and punctuation do not matter.

use itertools::Itertools;

use super::cells::normalize;

/// A column that a kind of file has, or may have.
#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    /// Other titles, normalized. They count only if no title is the proper name.
    aliases: &'static [&'static str],
    pub is_required: bool,
}

const COMMIT: Column = Column::required(
    "commit",
    &["sha", "commitsha", "commitid", "commithash", "revision"],
);
const TIME: Column = Column::required("time", &["timestamp", "datetime", "date", "timeutc"]);

/// The columns of a file of results, in the order in which they are exported.
pub const RESULT_COLUMNS: [Column; 16] = [
    COMMIT,
    TIME,
    Column::required("target", &["label", "test"]),
    Column::required("status", &["result", "outcome"]),
    Column::required(
        "duration",
        &[
            "seconds",
            "durations",
            "durationsec",
            "durationsecs",
            "durationseconds",
        ],
    ),
    Column::optional("invocation", &["invocationid"]),
    Column::optional("attempt", &["attempts"]),
    Column::optional("cached", &["iscached"]),
    Column::optional("dirty", &["isdirty"]),
    Column::optional("edits", &[]),
    Column::optional("branch", &[]),
    Column::optional("base", &[]),
    Column::optional("configuration", &[]),
    Column::optional("distance", &[]),
    Column::optional("reached_by", &[]),
    Column::optional("relevance", &[]),
];

/// The columns of a file of changes.
pub const CHANGE_COLUMNS: [Column; 4] = [
    COMMIT,
    TIME,
    Column::required("author", &[]),
    Column::required("path", &["file", "filename", "filepath"]),
];

impl Column {
    const fn required(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self {
            name,
            aliases,
            is_required: true,
        }
    }

    const fn optional(name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self {
            name,
            aliases,
            is_required: false,
        }
    }

    /// Returns the indexes of the normalized `titles` that could be this column.
    pub fn candidates(&self, titles: &[String]) -> Vec<usize> {
        let name = normalize(self.name);
        let proper: Vec<usize> = titles.iter().positions(|title| *title == name).collect();
        if !proper.is_empty() {
            return proper;
        }
        let is_alias = |title: &String| self.aliases.contains(&title.as_str());
        titles.iter().positions(is_alias).collect()
    }
}
