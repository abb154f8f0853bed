//! Gives each test's name one spelling, whichever tool reported it.
//!
//! A recorded name is any text. Only one that reads as a label is changed.

use std::borrow::Cow;

use crate::label::WrittenLabel;

/// Spells a label out and drops the main repository's `@`. A name that is no label stays as it is.
pub fn canonical_target(name: &str) -> Cow<'_, str> {
    let may_be_label = name.starts_with(['/', '@']) && name.contains("//");
    // The common case, which needs no parsing.
    let is_canonical = name.starts_with("//") && name.contains(':');
    if may_be_label
        && !is_canonical
        && let Some(label) = WrittenLabel::parse(name)
        && let Some(package) = label.package
    {
        return Cow::Owned(match label.repository {
            None | Some("" | "@") => format!("//{package}:{}", label.name),
            Some(repository) => format!("@{repository}//{package}:{}", label.name),
        });
    }
    Cow::Borrowed(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_spelled_one_way() {
        for name in ["//a/b:b", "//a/b", "@//a/b:b", "@@//a/b:b", "@@//a/b"] {
            assert_eq!(canonical_target(name), "//a/b:b", "{name}");
        }
        assert_eq!(canonical_target("@repo//a"), "@repo//a:a");
    }

    #[test]
    fn other_names_stay() {
        for name in [
            "org.x.FooSuite",
            "@smoke",
            "@@repo+//a:b",
            "/tmp//a",
            "a//b",
            ":b",
            "//",
            "",
        ] {
            assert_eq!(canonical_target(name), name);
        }
    }
}
