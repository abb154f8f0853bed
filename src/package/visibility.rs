//! Which packages may depend on a target.
//!
//! A visibility is kept apart from a target's digest, so that a change which only widens it can be
//! told from one for which Bazel may refuse a user.

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::{Label, LabelBuf, PackageId};

/// The entries of a `visibility`, sorted. A private target has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct Visibility(Vec<LabelBuf>);

impl Visibility {
    pub const PRIVATE: Visibility = Visibility(Vec::new());
    const PUBLIC_ENTRY: &str = "//visibility:public";
    const PRIVATE_ENTRY: &str = "//visibility:private";

    /// Makes the visibility with these entries, unless some release of Bazel refuses them.
    pub fn new(mut entries: Vec<LabelBuf>) -> Option<Self> {
        let has_keyword = entries
            .iter()
            .any(|entry| entry.package() == "//visibility:");
        match &entries[..] {
            [only] if *only == Self::PRIVATE_ENTRY => return Some(Self::PRIVATE),
            [only] if *only == Self::PUBLIC_ENTRY => {}
            _ if has_keyword => return None,
            _ => {}
        }
        entries.sort_unstable();
        entries.dedup();
        Some(Self(entries))
    }

    /// The entries that name a `package_group`, and not packages.
    pub fn groups(&self) -> impl Iterator<Item = &Label> {
        let entries = self.0.iter().map(|entry| &**entry);
        entries.filter(|entry| is_group(entry))
    }

    /// Whether an entry other than a group admits a package.
    pub fn lists(&self, package: &PackageId) -> bool {
        self.lists_all_under(package) || self.0.contains(&package.label("__pkg__"))
    }

    /// Whether one entry admits a package and all of its subpackages.
    fn lists_all_under(&self, package: &PackageId) -> bool {
        self.0.iter().any(|entry| {
            *entry == Self::PUBLIC_ENTRY
                || entry.name() == "__subpackages__"
                    && entry.repo() == package.repo()
                    && package.path().is_within(entry.package().path())
        })
    }

    /// Whether this surely admits every package that `other` does.
    pub fn includes(&self, other: &Visibility) -> bool {
        let is_public = self.0.iter().any(|entry| *entry == Self::PUBLIC_ENTRY);
        is_public
            || other.0.iter().all(|entry| match entry.name() {
                "__pkg__" => self.lists(entry.package()),
                "__subpackages__" => self.lists_all_under(entry.package()),
                _ => self.0.contains(entry),
            })
    }
}

fn is_group(entry: &Label) -> bool {
    entry != Visibility::PUBLIC_ENTRY && !matches!(entry.name(), "__pkg__" | "__subpackages__")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(entries: &str) -> Option<Visibility> {
        let labels = entries.split_whitespace();
        Visibility::new(labels.map(|entry| Label::new(entry).to_owned()).collect())
    }

    #[test]
    fn a_wider_visibility_includes_a_narrower_one_and_not_the_reverse() {
        for (wider, narrower) in [
            ("//visibility:public", "//:__subpackages__"),
            ("//visibility:public", "//a:friends"),
            ("//:__subpackages__", "//a/b:__subpackages__ //c:__pkg__"),
            ("//a:__subpackages__", "//a:__pkg__"),
            ("//a:__pkg__", "//visibility:private"),
            ("//b:__pkg__ //a:friends", "//a:friends"),
        ] {
            let wider = parse(wider).unwrap();
            let narrower = parse(narrower).unwrap();
            assert!(wider.includes(&narrower), "{wider:?} {narrower:?}");
            assert!(!narrower.includes(&wider), "{wider:?} {narrower:?}");
        }
    }

    #[test]
    fn subpackages_end_at_a_directory_and_a_repository() {
        let visibility = parse("//a:__subpackages__").unwrap();
        assert!(visibility.lists(PackageId::new("//a/b:")));
        assert!(!visibility.lists(PackageId::new("//ab:")));
        assert!(!visibility.lists(PackageId::new("@other//a:")));
    }

    #[test]
    fn a_keyword_must_stand_alone() {
        assert_eq!(parse("//visibility:public //a:__pkg__"), None);
        assert_eq!(parse("//visibility:pubic"), None);
    }
}
