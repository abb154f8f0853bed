//! Parses one XML file into its suites.
//!
//! The file is streamed, and no log text is kept. An error names the file and the line.

use std::io::BufRead;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::attributes::Parsed;
use super::case::Case;
use super::files::modification_time;
use super::lines::Lines;
use super::sidecars::LogFacts;
use super::suite::{OpenSuite, Suite};
use super::summary::Summary;
use crate::error::{Error, Result};
use crate::results::input::{self, cannot_read};

const MAX_DEPTH: usize = 1000;
/// The parser's messages may quote the file at any length.
const MAX_CAUSE_CHARS: usize = 200;

/// The content of one JUnit file.
#[derive(Default)]
pub struct Report {
    /// The suites that have something to say, each with a name and a time.
    pub suites: Vec<Suite>,
    /// The hash of the file's text.
    pub digest: u64,
    pub modified: Option<Timestamp>,
    /// What the test's log says. Bazel copies the log into a report that it generates itself.
    pub log: LogFacts,
}

/// An element that has not been closed yet.
enum OpenElement {
    Suite(OpenSuite),
    Case(Case),
    Other,
}

impl Report {
    /// Reads a file, and returns nothing if it is XML of another kind. `zone` is for timestamps that name none.
    pub fn read(path: &Path, zone: &TimeZone) -> Result<Option<Report>> {
        let text = input::open_text(path).map_err(|error| cannot_read(path, &error))?;
        let mut reader = Reader::from_reader(Lines::new(text));
        reader.config_mut().expand_empty_elements = true;
        let mut report = match parse(&mut reader, zone) {
            Ok(Some(report)) => report,
            Ok(None) => return Ok(None),
            Err(error) => return Err(malformed(path, reader.get_ref().line_number(), &*error)),
        };
        report.digest = reader.get_ref().digest();
        report.modified = modification_time(path);
        report.fill_in_suites(path);
        Ok(Some(report))
    }

    /// Gives each suite the file's hash, and the file's name and time where it has none of its own.
    fn fill_in_suites(&mut self, path: &Path) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let fill_in = |name: &mut String, summary: &mut Summary| {
            if name.is_empty() {
                name.push_str(&stem);
            }
            summary.digest = self.digest;
            summary.time = summary.time.or(self.modified);
        };
        for suite in &mut self.suites {
            fill_in(&mut suite.name, &mut suite.summary);
            for (class, summary) in &mut suite.classes {
                fill_in(class, summary);
            }
        }
    }
}

/// Reads the suites and the log. Returns nothing if the root element is no suite.
fn parse(reader: &mut Reader<Lines<impl BufRead>>, zone: &TimeZone) -> Parsed<Option<Report>> {
    let mut report = Report::default();
    let mut open = Vec::new();
    let mut has_root = false;
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        reader.get_mut().start_event();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => {
                if !has_root && !is_suite(&tag) {
                    return Ok(None);
                }
                if open.len() == MAX_DEPTH {
                    return Err("the elements nest too deeply".into());
                }
                has_root = true;
                let element = open_element(&tag, open.last_mut(), zone)?;
                open.push(element);
            }
            Event::End(_) => match (open.pop(), open.last_mut()) {
                (Some(OpenElement::Case(case)), Some(OpenElement::Suite(suite))) => {
                    suite.cases.push(case);
                }
                (Some(OpenElement::Suite(suite)), _) => report.suites.extend(suite.close()?),
                _ => {}
            },
            Event::CData(text) => report.log.scan(text.as_bytes()),
            Event::Text(text) if !has_root && !text.trim().is_empty() => {
                return Err("this is not XML".into());
            }
            Event::Eof if !has_root => return Err("the file is empty".into()),
            Event::Eof if !open.is_empty() => {
                return Err("the file ends in the middle of the report".into());
            }
            Event::Eof => return Ok(Some(report)),
            _ => {}
        }
    }
}

fn is_suite(tag: &BytesStart) -> bool {
    matches!(tag.local_name().into_inner(), "testsuite" | "testsuites")
}

/// Starts the element of an opening tag, and tells `parent` what the tag means for it.
fn open_element(
    tag: &BytesStart,
    parent: Option<&mut OpenElement>,
    zone: &TimeZone,
) -> Parsed<OpenElement> {
    // The parser finds a malformed attribute only when it is asked for it.
    for attribute in tag.attributes() {
        attribute?;
    }
    match parent {
        None => return Ok(OpenElement::Suite(OpenSuite::open(tag, None, zone)?)),
        Some(OpenElement::Suite(suite)) if is_suite(tag) => {
            suite.has_suites = true;
            return Ok(OpenElement::Suite(OpenSuite::open(tag, Some(suite), zone)?));
        }
        Some(OpenElement::Suite(suite)) => match tag.local_name().into_inner() {
            "testcase" => return Ok(OpenElement::Case(Case::open(tag)?)),
            "failure" | "error" => suite.has_own_failure = true,
            _ => {}
        },
        Some(OpenElement::Case(case)) => case.add_child(tag),
        Some(OpenElement::Other) => {}
    }
    Ok(OpenElement::Other)
}

/// Words a parser's error with its causes, short and harmless to a terminal.
fn malformed(path: &Path, line: u64, error: &dyn std::error::Error) -> Error {
    let mut causes = vec![error.to_string()];
    let mut source = error.source();
    while let Some(cause) = source {
        causes.push(cause.to_string());
        source = cause.source();
    }
    causes.dedup();
    let mut text = causes.join(": ");
    text.retain(|character| !character.is_control());
    Error::input(format!(
        "{}:{line}: {text:.MAX_CAUSE_CHARS$}",
        path.display()
    ))
    .hint("a report must be complete XML in UTF-8: write or fetch it again, or remove it")
}

pub fn not_junit(path: &Path) -> Error {
    Error::input(format!("{}:1: this is not a JUnit report", path.display()))
        .hint("its first element must be <testsuites> or <testsuite>")
}
