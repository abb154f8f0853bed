//! The values of `--only` and `--tags`, as text that means the same in every directory.
//!
//! Given to `milestone start`, they are the ledger's scope, which lasts and leaves targets out.
//! Given to `milestone cut`, they are that cut's filter, which only defers targets.

use crate::pattern::TargetPattern;

/// Target patterns and tags. The default admits every target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetFilter {
    /// Absolute patterns, in order. One that starts with `-` takes targets away.
    pub patterns: Vec<String>,
    /// A target needs one of these tags, if there are any.
    pub wanted_tags: Vec<String>,
    pub avoided_tags: Vec<String>,
}

impl TargetFilter {
    pub fn admits_all(&self) -> bool {
        *self == Self::default()
    }

    /// The tags as `--tags` takes them, with `-` before those to avoid.
    pub fn tags(&self) -> Vec<String> {
        let mut tags = self.wanted_tags.clone();
        for tag in &self.avoided_tags {
            tags.push(format!("-{tag}"));
        }
        tags
    }

    /// Whether the filter has this exclusion, such as `-//slow/...`, and brings nothing back after
    /// it.
    pub fn has_exclusion(&self, exclusion: &str) -> bool {
        let Ok(pattern) = TargetPattern::parse(exclusion.trim_start_matches('-'), "") else {
            return false;
        };
        let exclusion = format!("-{pattern}");
        let from_the_end = self.patterns.iter().rev();
        from_the_end
            .take_while(|pattern| pattern.starts_with('-'))
            .any(|pattern| *pattern == exclusion)
    }

    /// Whether Bazel's `--test_tag_filters` with these entries runs every test that this filter
    /// admits.
    pub fn is_covered_by_tags(&self, bazel_tags: &[String]) -> bool {
        let mut bazel_wanted = Vec::new();
        for entry in bazel_tags {
            match entry.strip_prefix('-') {
                // No wildcard runs a manual test anyway.
                Some("manual") => {}
                Some(avoided) if self.avoided_tags.iter().any(|tag| tag == avoided) => {}
                Some(_) => return false,
                None => bazel_wanted.push(entry.trim_start_matches('+')),
            }
        }
        if bazel_wanted.is_empty() {
            return true;
        }
        let is_run = |tag: &String| bazel_wanted.contains(&tag.as_str());
        !self.wanted_tags.is_empty() && self.wanted_tags.iter().all(is_run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn bazel_may_leave_out_only_what_the_filter_does() {
        for (wanted, avoided, bazel_tags, is_covered) in [
            ("", "", "", true),
            ("", "", "-manual", true),
            ("", "", "-gpu", false),
            ("", "gpu slow", "-gpu", true),
            ("", "", "unit", false),
            ("unit", "", "unit lint", true),
            ("unit lint", "", "unit", false),
        ] {
            let filter = TargetFilter {
                patterns: Vec::new(),
                wanted_tags: words(wanted),
                avoided_tags: words(avoided),
            };
            let answer = filter.is_covered_by_tags(&words(bazel_tags));
            assert_eq!(answer, is_covered, "{filter:?} {bazel_tags}");
        }
    }
}
