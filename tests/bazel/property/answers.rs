//! Keeps Bazel's answers between runs, in the directory that `TAPSEL_BAZEL_ANSWERS` names.
//!
//! They do not depend on tapsel, so a long run can be repeated after a fix at a fraction of the
//! cost. Without the variable nothing is kept.

use std::path::PathBuf;
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use crate::workspace::{is_bazel_9, write};

/// Returns the kept answer to a question, or else asks it. `question` spells out all but the
/// Bazel release that the answer depends on.
pub fn kept_or<T: Serialize + DeserializeOwned>(question: &str, ask: impl FnOnce() -> T) -> T {
    let Some(directory) = env::var_os("TAPSEL_BAZEL_ANSWERS") else {
        return ask();
    };
    let major = if is_bazel_9() { 9 } else { 7 };
    let name = format!("{major}-{:032x}.json", xxh3_128(question.as_bytes()));
    let path = PathBuf::from(directory).join(name);
    if let Ok(text) = fs::read(&path)
        && let Ok(answer) = serde_json::from_slice(&text)
    {
        return answer;
    }
    let answer = ask();
    write(&path, &serde_json::to_string(&answer).unwrap());
    answer
}
