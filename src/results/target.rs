//! One spelling for each test's name, whichever tool reported it.

use std::borrow::Cow;

use crate::label::Written;

/// Spells a label out and drops the main repository's `@`. A name that is no label stays as it is.
pub fn canonical_target(name: &str) -> Cow<'_, str> {
    if !name.starts_with(['/', '@'])
        || !name.contains("//")
        || name.starts_with("//") && name.contains(':')
    {
        return Cow::Borrowed(name);
    }
    match Written::parse(name) {
        Some(Written {
            repository: None | Some("" | "@"),
            package: Some(package),
            name,
        }) => format!("//{package}:{name}").into(),
        Some(Written {
            repository: Some(repository),
            package: Some(package),
            name,
        }) => format!("@{repository}//{package}:{name}").into(),
        _ => Cow::Borrowed(name),
    }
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
