//! The few fields of Bazel's build events that are read, as protocol buffers and as JSON.
//!
//! A stream holds the client's whole environment. What is not declared here is skipped unread.

use std::collections::HashMap;

use jiff::Timestamp;
use prost::Message;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::results::outcome::Status;

/// Declares structs that decode from both encodings. A field's tag is its number in Bazel's `build_event_stream.proto`,
/// and its name is the same as there.
macro_rules! messages {
    ($(struct $name:ident { $($(#[$about:meta])+ $field:ident: $kind:ty,)* })*) => {$(
        #[derive(Message, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$about])+ pub $field: $kind,)* }
    )*};
}

messages! {
    struct Event {
        #[prost(message, tag = "1")] id: Option<EventId>,
        #[prost(message, tag = "4")] aborted: Option<Aborted>,
        #[prost(message, tag = "5")] started: Option<Started>,
        #[prost(message, tag = "8")] completed: Option<Completed>,
        #[prost(message, tag = "9")] test_summary: Option<TestSummary>,
        #[prost(message, tag = "10")] test_result: Option<TestResult>,
        #[prost(message, tag = "13")] options_parsed: Option<OptionsParsed>,
        #[prost(message, tag = "14")] finished: Option<Finished>,
        #[prost(message, tag = "16")] workspace_status: Option<WorkspaceStatus>,
        #[prost(message, tag = "18")] configured: Option<Configured>,
        #[prost(bool, tag = "20")] last_message: bool,
        #[prost(message, tag = "26")] build_metadata: Option<Metadata>,
    }
    struct EventId {
        #[prost(message, tag = "4")] pattern: Option<PatternId>,
        #[prost(message, tag = "5")] target_completed: Option<TargetId>,
        #[prost(message, tag = "7")] test_summary: Option<TestSummaryId>,
        #[prost(message, tag = "8")] test_result: Option<TestResultId>,
        #[prost(message, tag = "15")] configuration: Option<Configuration>,
        #[prost(message, tag = "16")] target_configured: Option<TargetId>,
    }
    struct PatternId {
        #[prost(string, repeated, tag = "1")] pattern: Vec<String>,
    }
    struct TargetId {
        #[prost(string, tag = "1")] label: String,
        #[prost(string, tag = "2")] aspect: String,
        #[prost(message, tag = "3")] configuration: Option<Configuration>,
    }
    struct TestSummaryId {
        #[prost(string, tag = "1")] label: String,
        #[prost(message, tag = "2")] configuration: Option<Configuration>,
    }
    struct TestResultId {
        #[prost(string, tag = "1")] label: String,
        #[prost(uint32, tag = "2")] run: u32,
        #[prost(uint32, tag = "3")] shard: u32,
        #[prost(uint32, tag = "4")] attempt: u32,
        #[prost(message, tag = "5")] configuration: Option<Configuration>,
    }
    struct Configuration {
        #[prost(string, tag = "1")] id: String,
    }
    struct Aborted {
        #[prost(int32, tag = "1")] #[serde(deserialize_with = "reason")] reason: i32,
    }
    struct Started {
        #[prost(string, tag = "1")] uuid: String,
        #[prost(int64, tag = "2")] #[serde(deserialize_with = "integer")] start_time_millis: i64,
        #[prost(string, tag = "7")] workspace_directory: String,
        #[prost(message, tag = "9")] start_time: Option<Time>,
    }
    struct OptionsParsed {
        #[prost(string, repeated, tag = "3")] cmd_line: Vec<String>,
    }
    struct Configured {
        #[prost(string, tag = "1")] target_kind: String,
    }
    struct Completed {
        #[prost(bool, tag = "1")] success: bool,
    }
    struct TestSummary {
        #[prost(int32, tag = "5")] #[serde(deserialize_with = "status")] overall_status: i32,
    }
    struct TestResult {
        #[prost(int64, tag = "3")] #[serde(deserialize_with = "integer")] test_attempt_duration_millis: i64,
        #[prost(bool, tag = "4")] cached_locally: bool,
        #[prost(int32, tag = "5")] #[serde(deserialize_with = "status")] status: i32,
        #[prost(int64, tag = "6")] #[serde(deserialize_with = "integer")] test_attempt_start_millis_epoch: i64,
        #[prost(message, tag = "8")] execution_info: Option<ExecutionInfo>,
        #[prost(message, tag = "10")] test_attempt_start: Option<Time>,
        #[prost(message, tag = "11")] test_attempt_duration: Option<Time>,
    }
    struct ExecutionInfo {
        #[prost(bool, tag = "6")] cached_remotely: bool,
    }
    struct Finished {}
    struct WorkspaceStatus {
        #[prost(message, repeated, tag = "1")] item: Vec<Item>,
    }
    struct Item {
        #[prost(string, tag = "1")] key: String,
        #[prost(string, tag = "2")] value: String,
    }
    struct Metadata {
        #[prost(map = "string, string", tag = "1")] metadata: HashMap<String, String>,
    }
}

/// A timestamp or a duration, which have the same fields.
#[derive(Clone, Copy, Message, Deserialize)]
#[serde(try_from = "String")]
pub struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

/// The reasons for an abort that matter, by Bazel's numbers.
impl Aborted {
    pub const LOADING_FAILURE: i32 = 5;
    pub const ANALYSIS_FAILURE: i32 = 6;
    /// The target is incompatible with the platform.
    pub const SKIPPED: i32 = 7;
}

impl Time {
    /// Returns a time in milliseconds. Bazel writes each twice, and old versions only as `deprecated_millis`.
    pub fn millis(time: Option<Time>, deprecated_millis: i64) -> i64 {
        let Some(time) = time else {
            return deprecated_millis;
        };
        let fraction = i64::from(time.nanos) / 1_000_000;
        time.seconds.saturating_mul(1000).saturating_add(fraction)
    }
}

/// JSON spells a duration as `1.5s`, and a timestamp as in RFC 3339.
impl TryFrom<String> for Time {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Time, jiff::Error> {
        let duration = if text.ends_with('s') {
            text.parse()?
        } else {
            text.parse::<Timestamp>()?.as_duration()
        };
        Ok(Time {
            seconds: duration.as_secs(),
            nanos: duration.subsec_nanos(),
        })
    }
}

/// How JSON may spell a 64-bit integer, or the value of an enum.
#[derive(Deserialize)]
#[serde(untagged)]
enum NumberOrText {
    Number(i64),
    Text(String),
}

/// Deserializes a number, or a text that `parse` turns into one.
fn number_or_text<'d, D: Deserializer<'d>>(
    json: D,
    parse: impl Fn(&str) -> Option<i64>,
) -> Result<i64, D::Error> {
    match NumberOrText::deserialize(json)? {
        NumberOrText::Number(number) => Ok(number),
        NumberOrText::Text(text) => parse(&text).ok_or_else(|| D::Error::custom("unknown value")),
    }
}

fn integer<'d, D: Deserializer<'d>>(json: D) -> Result<i64, D::Error> {
    number_or_text(json, |text| text.parse().ok())
}

fn status<'d, D: Deserializer<'d>>(json: D) -> Result<i32, D::Error> {
    let number = number_or_text(json, |name| Some(Status::from_name(name)? as i64))?;
    Ok(number as i32)
}

/// Deserializes the reason for an abort. Those that do not matter here all become zero.
fn reason<'d, D: Deserializer<'d>>(json: D) -> Result<i32, D::Error> {
    let number_of = |name: &str| match name {
        "LOADING_FAILURE" => Aborted::LOADING_FAILURE,
        "ANALYSIS_FAILURE" => Aborted::ANALYSIS_FAILURE,
        "SKIPPED" => Aborted::SKIPPED,
        _ => 0,
    };
    let number = number_or_text(json, |name| Some(number_of(name).into()))?;
    Ok(number as i32)
}
