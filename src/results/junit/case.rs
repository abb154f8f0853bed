//! Reads one `<testcase>`, in the dialects of the common test frameworks.
//!
//! A case passed unless an attribute or a child element says otherwise.

use quick_xml::events::BytesStart;

use super::attributes::{self, Parsed};
use super::summary::Summary;
use crate::results::outcome::Status;

/// What the name of a test function starts with in Go.
const GO_PREFIXES: [&str; 4] = ["Test", "Example", "Fuzz", "Benchmark"];

/// One `<testcase>` element. A tool that retries tests may write one for each attempt.
pub struct Case {
    pub class: String,
    pub name: String,
    pub summary: Summary,
}

impl Case {
    /// Starts a case from its opening tag.
    pub fn open(tag: &BytesStart) -> Parsed<Case> {
        let mut summary = Summary {
            seconds: attributes::seconds(tag)?,
            ..Summary::default()
        };
        for key in ["result", "status"] {
            summary.raise(status_of_word(&attributes::text(tag, key)?));
        }
        if summary.status == Status::Unknown {
            summary.status = Status::Passed;
        }
        // These only tell cases apart, so one with an entity that is not known must not refuse the report.
        Ok(Case {
            class: attributes::text(tag, "classname").unwrap_or_default(),
            name: attributes::text(tag, "name").unwrap_or_default(),
            summary,
        })
    }

    /// Applies an element inside the case, such as `<failure>`.
    pub fn add_child(&mut self, tag: &BytesStart) {
        let summary = &mut self.summary;
        let element = tag.local_name().into_inner();
        match element {
            "failure" | "error" | "rerunFailure" | "rerunError" => summary.raise(Status::Failed),
            "flakyFailure" | "flakyError" => summary.raise(Status::Flaky),
            "skipped" if summary.status == Status::Passed => summary.status = Status::Skipped,
            _ => {}
        }
        // Surefire writes one such element for each attempt but one.
        if element.starts_with("rerun") || element.starts_with("flaky") {
            summary.attempt = summary.attempt.max(1) + 1;
        }
    }

    /// Whether the case is named as Go names a test or a subtest, such as `TestParse/empty_input`.
    pub fn has_go_name(&self) -> bool {
        let function = self.name.split('/').next().unwrap_or_default();
        let is_identifier = function.chars().all(|it| it.is_alphanumeric() || it == '_');
        is_identifier
            && GO_PREFIXES
                .iter()
                .any(|prefix| function.starts_with(prefix))
    }

    /// How many failed attempts the element shows.
    pub fn failed_attempts(&self) -> usize {
        let attempts = self.summary.attempt.max(1) as usize;
        match self.summary.status {
            Status::Failed => attempts,
            Status::Flaky => attempts - 1,
            _ => 0,
        }
    }
}

/// Reads the value of `result` or `status`. A word for a case that simply ran gives [`Status::Unknown`].
fn status_of_word(word: &str) -> Status {
    match word.to_ascii_lowercase().as_str() {
        "notrun" | "disabled" | "skipped" | "suppressed" | "filtered" => Status::Skipped,
        "fail" | "failed" | "failure" | "error" => Status::Failed,
        // Bazel's runner for Java writes these when it is stopped.
        "interrupted" | "cancelled" => Status::Incomplete,
        _ => Status::Unknown,
    }
}
