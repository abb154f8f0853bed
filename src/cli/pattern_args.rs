//! Reads target patterns and labels from the command line.
//!
//! Patterns share their place with revisions and with flags for Bazel, so they are told apart by their
//! look. A mistake here would narrow the selection, so what is in doubt is an error.

use super::terminal::Failure;
use crate::bazelrc;
use crate::error::Error;
use crate::graph::Graph;
use crate::label::{self, LabelBuf};
use crate::package::NodeKind;
use crate::pattern::{Scope, TargetPattern};

/// A command's positional arguments: revisions, which may be left out, and then patterns.
pub struct Positionals<'p> {
    pub revisions: Option<&'p str>,
    pub patterns: Vec<String>,
}

impl<'p> Positionals<'p> {
    /// Decides whether the first word, which clap takes for the revisions, is a pattern.
    pub fn split(first: Option<&'p str>, rest: &[String]) -> Positionals<'p> {
        let mut revisions = first;
        let mut patterns = rest.to_vec();
        if let Some(word) = first
            && looks_like_pattern(word)
        {
            revisions = None;
            patterns.insert(0, word.into());
        }
        Positionals {
            revisions,
            patterns,
        }
    }
}

/// Whether a word is a pattern and cannot be a revision.
fn looks_like_pattern(word: &str) -> bool {
    // To git, `:/text` is the latest commit whose message holds the text.
    let starts_like_label = word.starts_with(['/', ':', '-']) && !word.starts_with(":/");
    starts_like_label || word == "..." || word.ends_with("/...")
}

/// Takes the flags for Bazel out of a list of patterns, and returns them with their values.
pub fn take_bazel_flags(patterns: &mut Vec<String>) -> Result<Vec<String>, Failure> {
    let mut flags = Vec::new();
    let mut words = std::mem::take(patterns).into_iter().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            continue;
        }
        if !is_flag(&word) {
            patterns.push(word);
            continue;
        }
        if let Some(takes_value) = bazelrc::takes_next_word(&word) {
            flags.push(word);
            if takes_value && let Some(value) = words.next() {
                flags.push(value);
            }
            continue;
        }
        let Some(value) = words.next_if(|next| may_be_value(&word, next)) else {
            flags.push(word);
            continue;
        };
        // Guessing either way could narrow the selection.
        if label::looks_like_label(&value) {
            let message = format!("`{value}` may be a pattern, or the value of `{word}`");
            let hint = "put patterns before the flags, and write a flag's value after `=`";
            return Err(Failure::Usage(Error::usage(message).hint(hint)));
        }
        flags.extend([word, value]);
    }
    Ok(flags)
}

/// Whether a word is one of Bazel's flags.
///
/// A short flag, such as `-c`, has one letter. Any other word with one `-` takes targets away.
fn is_flag(word: &str) -> bool {
    let is_short = matches!(word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic());
    is_short || word.starts_with("--")
}

/// Whether the word after a flag that tapsel does not know may be its value.
fn may_be_value(flag: &str, next: &str) -> bool {
    let may_take_value = !flag.starts_with("--no");
    let is_wildcard = next.contains("...") || next.ends_with(":all") || next.ends_with(":*");
    may_take_value && !next.starts_with('-') && !is_wildcard
}

/// Fails if a pattern matches no target, so that a typo cannot pass for an empty selection.
pub fn check_scope(graph: &Graph, scope: &Scope) -> Result<(), Error> {
    for pattern in scope.included() {
        if !may_match(graph, pattern) {
            let hint = match pattern {
                TargetPattern::Target(label) => graph.suggest_target(label),
                _ => graph.suggest_directory(pattern.prefix().trim_end_matches(':')),
            };
            return Err(Error::request(format!("no target matches {pattern}")).hint(hint));
        }
    }
    Ok(())
}

/// Whether a pattern matches a target, or names one that an unsure package may hold.
fn may_match(graph: &Graph, pattern: &TargetPattern) -> bool {
    if let TargetPattern::Target(label) = pattern
        && graph.wildcard(label.package()).is_some()
    {
        return true;
    }
    graph
        .nodes(&pattern.prefix())
        .any(|node| graph.kind(node) != NodeKind::Missing && pattern.matches(graph.label(node)))
}

/// Reads an argument that names one target. A relative one starts at `directory`.
pub fn one_label(text: &str, directory: &str) -> Result<LabelBuf, Failure> {
    match TargetPattern::parse(text, directory).map_err(Failure::Usage)? {
        TargetPattern::Target(label) => Ok(label),
        // A name such as `all` is taken as it stands, since a target may have it too.
        TargetPattern::Package(package) => {
            let name = text.rsplit(':').next().unwrap_or_default();
            Ok(package.label(name))
        }
        TargetPattern::Below(..) => {
            let error = Error::request(format!("`{text}` is more than one target"));
            Err(Failure::Usage(error.hint("name one like //pkg:name")))
        }
    }
}
