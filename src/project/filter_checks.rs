//! Refuses a tag that no target has, so that a typing error cannot pass for an empty selection.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::package::{NodeKind, TestSize};
use crate::pattern::TagFilter;

/// A known tag is suggested if it is at most this many edits from the one that was written.
const MAX_TYPOS: usize = 2;

/// Fails if the filter wants a tag that no target has. Returns warnings about the tags that are
/// only doubtful.
pub fn check_tags(graph: &Graph, filter: &TagFilter) -> Result<Vec<String>> {
    if filter.is_empty() {
        return Ok(Vec::new());
    }
    // Bazel treats a test's size as one of its tags.
    let mut known = BTreeSet::from(TestSize::ALL.map(TestSize::name));
    let mut has_unknown_tags = false;
    for node in graph.nodes("") {
        let info = graph.rule_info(node);
        known.extend(info.tags.iter().map(String::as_str));
        has_unknown_tags |= info.has_unknown_tags || graph.kind(node) == NodeKind::Wildcard;
    }

    let mut warnings = Vec::new();
    for tag in filter.wanted() {
        if known.contains(tag.as_str()) {
            continue;
        }
        let suggestion = suggest(tag, &known);
        if !has_unknown_tags {
            let hint = suggestion.unwrap_or("`tapsel graph` lists each target's tags".into());
            return Err(Error::request(format!("no target has the tag `{tag}`")).hint(hint));
        }
        let mut warning = format!(
            "no target is known to have the tag `{tag}`, so it selects only those whose tags are unknown"
        );
        if let Some(suggestion) = suggestion {
            warning += &format!("; {suggestion}");
        }
        warnings.push(warning);
    }
    // Avoiding a tag that nothing has loses no test, and `-flaky` is right even while no test is
    // flaky.
    for tag in filter.avoided() {
        if !known.contains(tag.as_str())
            && let Some(suggestion) = suggest(tag, &known)
        {
            warnings.push(format!(
                "no target is known to have the tag `{tag}`; {suggestion}"
            ));
        }
    }
    Ok(warnings)
}

/// Asks whether the most similar of the `known` tags was meant, if it is similar enough.
fn suggest(tag: &str, known: &BTreeSet<&str>) -> Option<String> {
    let typos = |other: &str| strsim::damerau_levenshtein(tag, other);
    let nearest = known.iter().min_by_key(|other| typos(other))?;
    if typos(nearest) > MAX_TYPOS.min(tag.len() / 3) {
        return None;
    }
    Some(format!("did you mean `{nearest}`?"))
}
