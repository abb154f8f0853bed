//! The page as a whole: its answer, what it covers, and its sections.

use std::io::{Result, Write};

use askama::Template;

use super::section::{Chart, Section};
use crate::replay::history::RangeSummary;
use crate::report::text::{count, short};

/// A whole report. Every string in it is plain text, which the template escapes. In a sentence, text
/// between backticks is set as code.
#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page {
    /// The subcommand that made the report.
    pub command: &'static str,
    pub title: String,
    /// The one sentence that a reader came for.
    pub answer: Option<String>,
    /// What the report covers.
    pub lead: String,
    /// What a reader must know before believing any figure.
    pub caveat: Option<String>,
    /// The settings that a reader could take.
    pub choices: Vec<Choice>,
    /// The sections that are always shown.
    pub sections: Vec<Section>,
    /// The sections that are shown on request.
    pub details: Vec<Section>,
    /// The warnings at the foot of the HTML. A terminal gets them on stderr.
    pub warnings: Vec<String>,
}

/// What to do for one aim.
pub struct Choice {
    pub aim: String,
    pub explanation: String,
    /// The lines to put in `tapsel.toml`.
    pub lines: Vec<String>,
}

impl Page {
    /// Starts a report on a range of commits. The repository's name is appended to the title.
    pub fn for_range(command: &'static str, title: &str, range: &RangeSummary) -> Self {
        let lead = format!(
            "{}, {}..{}, from {} to {}.",
            count(range.changelists as usize, "changelist"),
            short(&range.base),
            short(&range.head),
            range.from.strftime("%F"),
            range.to.strftime("%F"),
        );
        Self {
            command,
            title: format!("{title} {}", range.repository),
            lead,
            ..Self::default()
        }
    }

    /// Writes the report as one self-contained HTML file.
    pub fn html(&self, out: &mut impl Write) -> Result<()> {
        self.write_into(out)
    }
}
