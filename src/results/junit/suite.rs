//! What the tags of suites and cases say, in the dialects of the common test frameworks.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

use super::verdict::Verdict;
use crate::results::Status;

/// 1971. Frameworks write the start of the calendar, or of 1970, for a test that never started.
const EARLIEST_SECOND: i64 = 365 * 24 * 60 * 60;

pub type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Suite {
    pub name: String,
    pub time: Option<Timestamp>,
    pub has_suites: bool,
    /// What its attributes sum up, which covers the suites inside it too.
    stated: Verdict,
    /// Its own cases.
    pub cases: Verdict,
}

impl Suite {
    pub fn open(tag: &BytesStart, around: Option<&Suite>) -> Parsed<Suite> {
        let count = |name: &str| Parsed::Ok(attribute(tag, name)?.parse::<u64>().unwrap_or(0));
        let status = match count("tests")? {
            _ if count("failures")? > 0 || count("errors")? > 0 => Status::Failed,
            0 => Status::Unknown,
            tests if count("skipped")?.saturating_add(count("disabled")?) >= tests => {
                Status::Skipped
            }
            _ => Status::Passed,
        };
        Ok(Suite {
            name: name(tag, "name")?,
            time: timestamp(&attribute(tag, "timestamp")?)
                .or(around.and_then(|around| around.time)),
            has_suites: false,
            stated: Verdict {
                status,
                seconds: seconds(tag)?,
                ..Verdict::default()
            },
            cases: Verdict::default(),
        })
    }

    pub fn open_case(&mut self, tag: &BytesStart) -> Parsed<Verdict> {
        if self.name.is_empty() {
            self.name = name(tag, "classname")?;
        }
        let mut case = Verdict {
            status: Status::Passed,
            seconds: seconds(tag)?,
            ..Verdict::default()
        };
        for word in [attribute(tag, "result")?, attribute(tag, "status")?] {
            match word.to_ascii_lowercase().as_str() {
                "notrun" | "disabled" | "skipped" | "suppressed" | "filtered" => {
                    case.status = Status::Skipped
                }
                "fail" | "failed" | "failure" | "error" => case.status = Status::Failed,
                _ => {}
            }
        }
        Ok(case)
    }

    /// Nothing for a suite that is empty, or only holds others.
    pub fn close(&self) -> Option<Verdict> {
        let mut verdict = Verdict {
            time: self.time,
            ..self.cases
        };
        if !self.has_suites {
            verdict.seconds = self.stated.seconds.or(verdict.seconds);
            // A failure in set-up may be counted without a case. So may an attempt that was retried.
            if verdict.status == Status::Unknown
                || self.stated.status.is_failure() && verdict.status != Status::Flaky
            {
                verdict.raise(self.stated.status);
            }
        }
        (verdict.status != Status::Unknown).then_some(verdict)
    }
}

/// Applies an element inside a case.
pub fn mark_case(case: &mut Verdict, tag: &BytesStart) {
    let name = tag.local_name().into_inner();
    match name {
        "failure" | "error" | "rerunFailure" | "rerunError" => case.raise(Status::Failed),
        "flakyFailure" | "flakyError" => case.raise(Status::Flaky),
        "skipped" if case.status == Status::Passed => case.status = Status::Skipped,
        _ => {}
    }
    if name.starts_with("rerun") || name.starts_with("flaky") {
        case.attempt = case.attempt.max(1) + 1;
    }
}

/// Empty if absent. An entity of the file's own is an error, and is never expanded.
fn attribute(tag: &BytesStart, name: &str) -> Parsed<String> {
    let Some(attribute) = tag.try_get_attribute(name)? else {
        return Ok(String::new());
    };
    // Bazel writes a test's name as it is, so an ampersand there starts no entity.
    if !attribute.value.contains(';') {
        return Ok(attribute.value.trim().to_owned());
    }
    Ok(attribute
        .normalized_value(XmlVersion::Implicit1_0)?
        .trim()
        .to_owned())
}

fn name(tag: &BytesStart, key: &str) -> Parsed<String> {
    match attribute(tag, key)? {
        name if name.contains(char::REPLACEMENT_CHARACTER) => {
            Err(format!("the name `{name}` is not UTF-8").into())
        }
        name => Ok(name),
    }
}

/// Java tools group thousands, or write their locale's decimal comma.
fn seconds(tag: &BytesStart) -> Parsed<Option<f64>> {
    let text = attribute(tag, "time")?;
    let (whole, fraction) = text.rsplit_once(['.', ',']).unwrap_or((&text, ""));
    let number = text
        .parse()
        .or_else(|_| format!("{}.{fraction}", whole.replace(['.', ','], "")).parse());
    Ok(number
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0))
}

fn timestamp(text: &str) -> Option<Timestamp> {
    let without_zone = || {
        TimeZone::UTC
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    text.parse()
        .ok()
        .or_else(without_zone)
        .filter(|time| time.as_second() >= EARLIEST_SECOND)
}
