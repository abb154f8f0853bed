//! A list of target patterns, as on Bazel's command line.
//!
//! Each pattern adds targets or, after `-`, takes them away, and the last one that matches a target
//! decides. An empty list holds every target, and a list that begins by taking away starts from
//! every target.

use super::target::TargetPattern;
use crate::error::Result;
use crate::label::{Label, PackageId};

/// The targets that a list of patterns covers. The default covers all.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    terms: Vec<Term>,
}

/// One pattern of a scope.
#[derive(Clone, Debug)]
struct Term {
    /// Whether it adds targets. If not, it was written after `-`.
    adds: bool,
    pattern: TargetPattern,
}

impl Scope {
    /// Parses the patterns. Relative ones start at `directory`, which is from the workspace's root.
    pub fn parse(patterns: &[String], directory: &str) -> Result<Self> {
        let mut terms = Vec::new();
        for text in patterns {
            terms.push(Term {
                adds: !text.starts_with('-'),
                pattern: TargetPattern::parse(text.trim_start_matches('-'), directory)?,
            });
        }
        Ok(Self { terms })
    }

    /// Whether no pattern was given.
    pub fn is_everything(&self) -> bool {
        self.terms.is_empty()
    }

    /// The patterns in order, each with whether it adds targets.
    pub fn patterns(&self) -> impl Iterator<Item = (bool, &TargetPattern)> {
        self.terms.iter().map(|term| (term.adds, &term.pattern))
    }

    /// The patterns that add targets.
    pub fn included(&self) -> impl Iterator<Item = &TargetPattern> {
        let adding = self.terms.iter().filter(|term| term.adds);
        adding.map(|term| &term.pattern)
    }

    /// The labels that patterns name one by one, and that no later pattern takes away.
    pub fn named_labels(&self) -> impl Iterator<Item = &Label> {
        self.included().filter_map(|pattern| match pattern {
            TargetPattern::Target(label) if self.contains(label) => Some(&**label),
            _ => None,
        })
    }

    /// Whether the patterns cover a label.
    pub fn contains(&self, label: &str) -> bool {
        self.decide(|term| term.pattern.matches(label))
    }

    /// Whether the patterns cover a test, either by its label or through a suite that holds it.
    ///
    /// `stands_for_suite` is given whether a pattern adds targets, and the pattern. It says whether
    /// that pattern stands for such a suite.
    pub fn contains_member(
        &self,
        label: &str,
        stands_for_suite: impl Fn(bool, &TargetPattern) -> bool,
    ) -> bool {
        self.decide(|term| {
            term.pattern.matches(label) || stands_for_suite(term.adds, &term.pattern)
        })
    }

    /// Whether a wildcard pattern covers the package, and not only single labels in it.
    pub fn covers(&self, package: &str) -> bool {
        // A package is spelt as a label with no name, which only a wildcard matches.
        self.contains(package)
    }

    /// Whether any target of the package may be in scope.
    pub fn touches(&self, package: &str) -> bool {
        self.decide(|term| match &term.pattern {
            // Taking one target away leaves the others.
            TargetPattern::Target(label) => term.adds && label.package() == PackageId::new(package),
            wildcard => wildcard.matches(package),
        })
    }

    /// Whether the last term that `applies` adds targets. If none applies, whether the scope starts
    /// from everything.
    fn decide(&self, applies: impl Fn(&Term) -> bool) -> bool {
        match self.terms.iter().rev().find(|term| applies(term)) {
            Some(last) => last.adds,
            None => self.terms.first().is_none_or(|first| !first.adds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_pattern_decides() {
        let patterns = ["...", "-slow/...", "slow:fast"].map(String::from);
        let scope = Scope::parse(&patterns, "app").unwrap();
        let labels = ["//app:t", "//app/slow:t", "//app/slow:fast", "//apple:t"];
        assert_eq!(
            labels.map(|label| scope.contains(label)),
            [true, false, true, false]
        );
        assert!(scope.touches("//app/slow:"));
        assert!(!scope.covers("//app/slow:"));
        assert!(!scope.touches("//app/slow/er:"));
    }

    #[test]
    fn a_scope_that_starts_by_subtracting_starts_from_everything() {
        let scope = Scope::parse(&["-//slow:all".into()], "").unwrap();
        assert!(scope.contains("//app:t"));
        assert!(!scope.contains("//slow:t"));
    }
}
