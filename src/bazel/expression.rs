//! Builds expressions in Bazel's query language.
//!
//! Every name is quoted, so that a package's name cannot be read as an operator.

use crate::label::{RepoName, RepoPath};

/// How many suites deep a query follows the members that other packages hold.
const MAX_SUITE_DEPTH: usize = 4;

/// The text of a query.
pub struct Expression(pub(super) String);

impl Expression {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Asks for every target of these repositories. The main one has the empty name.
    pub fn repositories<'r>(names: impl IntoIterator<Item = &'r str>) -> Self {
        let patterns = names.into_iter().map(|name| {
            RepoName::new(name)
                .label(RepoPath::new("..."), "*")
                .to_string()
        });
        Self(set(patterns))
    }

    /// Asks also for all that the targets depend on. Bazel fetches each repository on the way.
    pub fn with_dependencies(self) -> Self {
        Self(format!("deps({})", self.0))
    }

    /// Asks for the `.bzl` files behind some BUILD files, all together.
    pub fn loaded_files(build_files: impl Iterator<Item = String>) -> Self {
        Self(format!("loadfiles({})", set(build_files)))
    }

    /// Asks for every target of these packages, such as `//net:`, and for what their suites hold.
    pub fn packages<'p>(names: impl IntoIterator<Item = &'p str>) -> Self {
        let own_targets = set(names.into_iter().map(|package| format!("{package}*")));
        // `deps` would find the members too, but it loads and fetches all that the tests need.
        let add_members = "let found = $found + labels(tests, kind(test_suite, $found)) in ";
        let add_members = add_members.repeat(MAX_SUITE_DEPTH);
        Self(format!(
            "let found = {own_targets} in {add_members}$found + tests($found)"
        ))
    }
}

/// Writes the `set()` of some patterns.
///
/// The language has no escapes, so a pattern with both kinds of quote is left out, and gets no answer.
fn set(patterns: impl Iterator<Item = String>) -> String {
    let mut quoted = Vec::new();
    for pattern in patterns {
        if !pattern.contains('"') {
            quoted.push(format!("\"{pattern}\""));
        } else if !pattern.contains('\'') {
            quoted.push(format!("'{pattern}'"));
        }
    }
    format!("set({})", quoted.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_become_operators() {
        let Expression(text) =
            Expression::packages(["//a) + deps(b:", "//say \"x\":", "//both'\":"]);
        assert!(
            text.starts_with(r#"let found = set("//a) + deps(b:*" '//say "x":*') in "#),
            "{text}"
        );
    }

    #[test]
    fn the_main_repository_has_no_name() {
        assert_eq!(
            Expression::repositories(["", "zlib"]).0,
            r#"set("//...:*" "@zlib//...:*")"#
        );
    }
}
