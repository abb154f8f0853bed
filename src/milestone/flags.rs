//! The flags of a cut, and the hash by which a later cut recognises them.
//!
//! A second cut with the same flags at the same commit may be a retry, which must get the first one's plan. Otherwise
//! the retry of a red job could go green by having nothing to run. The hash is stored, so the text that it is made of is
//! a format: it is spelt out here and follows no type's names. A new flag may add to the text only when it is set.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::plan::milestone::{MaxWait, TargetFilter};
use crate::plan::{Limits, Policy};

/// The flags that decide what a cut plans and what it defers.
pub struct CutFlags {
    pub filter: TargetFilter,
    pub limits: Limits,
    pub max_wait: MaxWait,
}

impl CutFlags {
    /// The value of a milestone's `flags_hash`.
    pub(super) fn hash(&self) -> String {
        format!("{:016x}", xxh3_64(self.encode().as_bytes()))
    }

    fn encode(&self) -> String {
        let patterns = self.filter.patterns.iter().map(|it| encode_pattern(it));
        let filter = format!(
            "Filter {{ scope: Scope([{}]), tags: TagFilter {{ wanted: {:?}, avoided: {:?} }}, builds: true }}",
            patterns.format(", "),
            self.filter.wanted_tags,
            self.filter.avoided_tags,
        );
        let limits = format!(
            "Limits {{ max_distance: {:?}, budget: {:?}, recall: {:?}, policy: {} }}",
            self.limits.max_distance,
            self.limits.budget,
            self.limits.recall,
            encode_policy(self.limits.policy),
        );
        let max_wait = format!(
            "Patience {{ milestones: {}, time: {:#} }}",
            self.max_wait.milestones, self.max_wait.time
        );
        format!("Order {{ filter: {filter}, limits: {limits}, patience: {max_wait} }}")
    }
}

/// Spells one of a [`TargetFilter`]'s patterns.
fn encode_pattern(text: &str) -> String {
    let adds = !text.starts_with('-');
    let pattern = text.trim_start_matches('-');
    if let Some(package) = pattern.strip_suffix(":all") {
        return format!("({adds}, Package({:?}))", format!("{package}:"));
    }
    if pattern.contains(':') {
        return format!("({adds}, Target({pattern:?}))");
    }
    let (repo, path) = pattern.split_once("//").unwrap_or_default();
    let repo = repo.trim_start_matches('@');
    let directory = path.trim_end_matches("...").trim_end_matches('/');
    format!("({adds}, Below({repo:?}, {directory:?}))")
}

/// Spells a policy and its settings.
fn encode_policy(policy: Policy) -> String {
    match policy {
        Policy::Random { seed } => format!("Random {{ seed: {seed} }}"),
        Policy::LastFailure { window } => format!("LastFailure {{ window: {window} }}"),
        Policy::TwoLevel { window, idle } => {
            format!("TwoLevel {{ window: {window}, idle: {idle:?} }}")
        }
        Policy::Trees(trees) => format!(
            "Trees(Asml {{ cost: {}, short: {:?}, top: {:?}, threshold: {:?}, by_package: {} }})",
            trees.cost, trees.short, trees.top, trees.threshold, trees.by_package
        ),
        // The documented name in camel case, as in `HistoryFree`.
        other => other.to_string().split('-').map(capitalize).collect(),
    }
}

fn capitalize(word: &str) -> String {
    let (first, rest) = word.split_at(1);
    first.to_ascii_uppercase() + rest
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::milestone::parse_filter;

    fn usual_flags() -> CutFlags {
        CutFlags {
            filter: TargetFilter::default(),
            limits: Limits::default(),
            max_wait: MaxWait::default(),
        }
    }

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    /// Each hash was read from a store that release 0.1.0 wrote with these flags.
    #[test]
    fn hashes_are_those_that_stores_hold() {
        assert_eq!(usual_flags().hash(), "07a38064daa49f24");

        let mut flags = usual_flags();
        let patterns = words("//net/... -//net:all //base:strings_test -@x//...");
        flags.filter = parse_filter(&patterns, &words("a -b +c"), "").unwrap();
        assert_eq!(flags.hash(), "67cd7b4106f59bb0");

        let mut flags = usual_flags();
        flags.limits.max_distance = Some(3);
        flags.limits.budget = Some(90.0);
        flags.limits.recall = Some(0.95);
        flags.max_wait.milestones = 2;
        flags.max_wait.time = SignedDuration::from_mins(90);
        assert_eq!(flags.hash(), "1ad6cced2298b86a");

        for (policy, max_wait_hours, hash) in [
            ("history-free", 0, "593bd065e6ad9075"),
            ("svm-classifier", 24, "24ad36540e744b1c"),
            ("random:seed=7", 24, "fc3e9b0902a43317"),
            ("two-level", 24, "3fbc6364025165f1"),
            ("trees:by=package", 24, "df78823f942d668f"),
        ] {
            let mut flags = usual_flags();
            flags.limits.policy = policy.parse().unwrap();
            flags.max_wait.time = SignedDuration::from_hours(max_wait_hours);
            assert_eq!(flags.hash(), hash, "{policy}");
        }
    }
}
