//! One XML file, as a verdict for each suite.

use std::fs;
use std::io::BufRead;
use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::lines::Lines;
use super::records::Log;
use super::suite::{Parsed, Suite, mark_case};
use super::verdict::Verdict;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::results::{Status, input};

const DEEPEST: usize = 1000;

#[derive(Default)]
pub struct Report {
    pub suites: Vec<(String, Verdict)>,
    /// The file's hash and time, with no status.
    pub file: Verdict,
    /// What Bazel said in the log that it copies into a report of its own making.
    pub log: Log,
}

/// An element that has not been closed yet.
enum Open {
    Suite(Suite),
    Case(Verdict),
    Other,
}

impl Report {
    /// Returns nothing for XML of another kind.
    pub fn read(path: &Path) -> Result<Option<Report>> {
        let text = input::open_text(path).context(
            ErrorKind::Input,
            format_args!("cannot read {}", path.display()),
        )?;
        let mut reader = Reader::from_reader(Lines::new(text));
        reader.config_mut().expand_empty_elements = true;
        let parsed = Self::parse(&mut reader).map_err(|error| {
            let causes = std::iter::successors(Some(&*error), |error| error.source())
                .map(ToString::to_string)
                .dedup()
                .join(": ");
            let cause: String = causes
                .chars()
                .filter(|it| !it.is_control())
                .take(200)
                .collect();
            Error::input(format!(
                "{}:{}: {cause}",
                path.display(),
                reader.get_ref().number.max(1)
            ))
            .hint("a report must be complete XML in UTF-8: write or fetch it again, or remove it")
        })?;
        let Some(mut report) = parsed else {
            return Ok(None);
        };
        let digest = reader.get_ref().hasher.digest();
        report.file = Verdict {
            digest,
            time: modified(path),
            ..Verdict::default()
        };
        for (name, verdict) in &mut report.suites {
            *verdict = Verdict {
                digest,
                time: verdict.time.or(report.file.time),
                ..*verdict
            };
            if name.is_empty() {
                *name = path
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into();
            }
        }
        Ok(Some(report))
    }

    fn parse(reader: &mut Reader<Lines<impl BufRead>>) -> Parsed<Option<Report>> {
        let (mut report, mut open, mut has_root) = (Report::default(), Vec::new(), false);
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            reader.get_mut().start_piece();
            match reader.read_event_into(&mut buffer)? {
                Event::Start(tag) if !has_root && !is_suite(&tag) => return Ok(None),
                Event::Start(_) if open.len() == DEEPEST => {
                    return Err("the elements nest too deeply".into());
                }
                Event::Start(tag) => {
                    has_root = true;
                    let element = enter(&tag, open.last_mut())?;
                    open.push(element);
                }
                Event::End(_) => match (open.pop(), open.last_mut()) {
                    (Some(Open::Case(case)), Some(Open::Suite(suite))) => suite.cases.add(&case),
                    (Some(Open::Suite(suite)), _) => report
                        .suites
                        .extend(suite.close().map(|it| (suite.name, it))),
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
}

fn is_suite(tag: &BytesStart) -> bool {
    matches!(tag.local_name().into_inner(), "testsuite" | "testsuites")
}

fn enter(tag: &BytesStart, around: Option<&mut Open>) -> Parsed<Open> {
    tag.attributes()
        .try_for_each(|attribute| attribute.map(drop))?;
    match (tag.local_name().into_inner(), around) {
        (_, None) => return Ok(Open::Suite(Suite::open(tag, None)?)),
        (_, Some(Open::Suite(around))) if is_suite(tag) => {
            around.has_suites = true;
            return Ok(Open::Suite(Suite::open(tag, Some(around))?));
        }
        ("testcase", Some(Open::Suite(suite))) => return Ok(Open::Case(suite.open_case(tag)?)),
        ("failure" | "error", Some(Open::Suite(suite))) => suite.cases.raise(Status::Failed),
        (_, Some(Open::Case(case))) => mark_case(case, tag),
        _ => {}
    }
    Ok(Open::Other)
}

pub fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
}

pub fn not_junit(path: &Path) -> Error {
    Error::input(format!("{}:1: this is not a JUnit report", path.display()))
        .hint("its first element must be <testsuites> or <testsuite>")
}
