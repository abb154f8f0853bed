//! Query expressions, in which names stay names.

use itertools::Itertools;

/// How many suites deep a query follows the members that other packages hold.
const SUITE_DEPTH: usize = 4;

pub struct Expression(pub(super) String);

impl Expression {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Every target of these repositories, where the main one has the empty name.
    pub fn repositories<'r>(names: impl IntoIterator<Item = &'r str>) -> Self {
        Self(set(names
            .into_iter()
            .map(|name| crate::label::canonical(name, "...", "*"))))
    }

    /// Every target of these packages, such as `//net:`, and what their suites hold.
    pub fn packages<'p>(names: impl IntoIterator<Item = &'p str>) -> Self {
        let own = set(names.into_iter().map(|package| format!("{package}*")));
        // `deps` would do, but it loads and fetches all that the tests need.
        let deeper =
            "let found = $found + labels(tests, kind(test_suite, $found)) in ".repeat(SUITE_DEPTH);
        Self(format!(
            "let found = {own} in {deeper}$found + tests($found)"
        ))
    }
}

/// The language has no escapes, so a pattern with both kinds of quote is left out, and gets no answer.
fn set(patterns: impl Iterator<Item = String>) -> String {
    let quoted = patterns.filter_map(|pattern| {
        let quote = ['"', '\'']
            .into_iter()
            .find(|quote| !pattern.contains(*quote))?;
        Some(format!("{quote}{pattern}{quote}"))
    });
    format!("set({})", quoted.format(" "))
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
