//! Compares two versions of `MODULE.bazel.lock`.
//!
//! The file is large and seldom changes, so it is in no node's digest. It is read only when a
//! change touches it, or to tell whether the facts of a sync hold.
//!
//! Bazel writes the file itself, to record what it would have found anyway. So a new entry alters
//! nothing, and neither does a hash by which Bazel tells that an entry is stale. What counts is a
//! pinned result that differs or is gone.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use crate::package::ImplicitNode;
use crate::starlark::Digest;

/// The sections that have an entry for each extension, under an id such as `//:pip.bzl%pip`.
const EXTENSION_SECTIONS: [&str; 2] = ["moduleExtensions", "facts"];
/// What stands in place of the hash of a file that a registry does not have.
const NOT_FOUND: &str = r#""not found""#;

/// A JSON object whose values stay text, since a tree of them takes over ten times the file's size.
type Fields<'j> = BTreeMap<String, &'j RawValue>;

/// Returns a hash of each implicit node's locked state. All of a file that is not valid belongs to
/// the modules.
pub fn digests_in_module_lock(text: &[u8]) -> BTreeMap<ImplicitNode, u64> {
    digests(text).unwrap_or_else(|_| BTreeMap::from([(ImplicitNode::Modules, Digest::of(text))]))
}

fn digests(text: &[u8]) -> serde_json::Result<BTreeMap<ImplicitNode, u64>> {
    let mut digests = BTreeMap::new();
    let mut add = |node: ImplicitNode, place: [&str; 2], value: &RawValue| {
        let digest: &mut u64 = digests.entry(node).or_default();
        *digest = Digest::of((*digest, place, Vec::from_iter(without_layout(value.get()))));
    };
    for (section, value) in serde_json::from_slice::<Fields>(text)? {
        if !EXTENSION_SECTIONS.contains(&section.as_str()) {
            add(ImplicitNode::Modules, [&section, ""], value);
            continue;
        }
        for (id, entry) in serde_json::from_str::<Fields>(value.get())? {
            if let Some(name) = id.split('%').nth(1) {
                add(ImplicitNode::Extension(name.into()), [&section, &id], entry);
            }
        }
    }
    Ok(digests)
}

/// The implicit nodes whose part of the lock file differs. The graph may lack an extension's node,
/// since another module may be its only user.
#[derive(Clone, Debug, Default)]
pub struct ModuleLockDiff {
    /// Those whose pinned result differs or is gone.
    pub repinned: BTreeSet<ImplicitNode>,
    /// Those whose entry is only new or refreshed. That matters under `--lockfile_mode=error`, where
    /// a stale entry fails the build.
    pub refreshed: BTreeSet<ImplicitNode>,
}

impl ModuleLockDiff {
    /// A change of every module.
    pub fn everything() -> Self {
        Self {
            repinned: BTreeSet::from([ImplicitNode::Modules]),
            refreshed: BTreeSet::new(),
        }
    }

    /// Compares two lock files, of which the old may not exist. A file that is not valid counts as
    /// a change of every module.
    pub fn between(old: Option<&[u8]>, new: &[u8]) -> Self {
        compare(old, new).unwrap_or_else(|_| Self::everything())
    }

    fn add(&mut self, node: ImplicitNode, is_refresh: bool) {
        if is_refresh {
            self.refreshed.insert(node);
        } else {
            self.repinned.insert(node);
        }
    }
}

fn compare(old: Option<&[u8]>, new: &[u8]) -> serde_json::Result<ModuleLockDiff> {
    let new: Fields = serde_json::from_slice(new)?;
    let mut diff = ModuleLockDiff::default();
    let Some(old) = old else {
        let is_lock_file = new.contains_key("lockFileVersion");
        // Bazel refuses a version that the file says is yanked.
        let has_yanked = !parse_field(&new, "selectedYankedVersions")?.is_empty();
        diff.add(ImplicitNode::Modules, is_lock_file && !has_yanked);
        return Ok(diff);
    };
    let old: Fields = serde_json::from_slice(old)?;
    for section in differing_keys(&old, &new) {
        if section == "registryFileHashes" {
            let old_hashes = parse_field(&old, section)?;
            let is_refresh = are_hashes_kept(&old_hashes, &parse_field(&new, section)?);
            diff.add(ImplicitNode::Modules, is_refresh);
        } else if EXTENSION_SECTIONS.contains(&section) {
            let old_extensions = parse_field(&old, section)?;
            let new_extensions = parse_field(&new, section)?;
            for id in differing_keys(&old_extensions, &new_extensions) {
                let is_refresh = is_extension_refreshed(&old_extensions, &new_extensions, id);
                if let Some(name) = id.split('%').nth(1) {
                    diff.add(ImplicitNode::Extension(name.to_owned()), is_refresh);
                }
            }
        } else {
            diff.add(ImplicitNode::Modules, false);
        }
    }
    Ok(diff)
}

/// Whether Bazel gets the same registry files with either list. A file that is dropped is fetched
/// again, and a registry's files do not change. But one that was missing may have come since.
fn are_hashes_kept(old: &Fields, new: &Fields) -> bool {
    old.iter().all(|(url, old_hash)| match new.get(url) {
        Some(new_hash) => new_hash.get() == old_hash.get(),
        None => old_hash.get() != NOT_FOUND,
    })
}

/// Whether an extension's entry pins all that it did. It has a result for each kind of host, or
/// among the facts a value for each key.
fn is_extension_refreshed(old: &Fields, new: &Fields, id: &str) -> bool {
    let (Ok(old_results), Ok(new_results)) = (parse_field(old, id), parse_field(new, id)) else {
        return false;
    };
    for (host, old_result) in &old_results {
        let Some(new_result) = new_results.get(host) else {
            return false;
        };
        if !is_same_json(pinned_part(old_result), pinned_part(new_result)) {
            return false;
        }
    }
    true
}

/// The repositories in an extension's result, or all of a value that lists none.
fn pinned_part(result: &RawValue) -> &str {
    let fields: Fields = serde_json::from_str(result.get()).unwrap_or_default();
    let repos = fields.get("generatedRepoSpecs").copied();
    repos.unwrap_or(result).get()
}

/// The fields of an object inside another. A missing one has none.
fn parse_field<'j>(object: &Fields<'j>, key: &str) -> serde_json::Result<Fields<'j>> {
    match object.get(key) {
        Some(value) => serde_json::from_str(value.get()),
        None => Ok(Fields::new()),
    }
}

/// The keys that only one object has, or under which the two have different values.
fn differing_keys<'f>(old: &'f Fields, new: &'f Fields) -> Vec<&'f str> {
    let mut keys = Vec::new();
    for (key, old_value) in old {
        match new.get(key) {
            Some(new_value) if is_same_json(old_value.get(), new_value.get()) => {}
            _ => keys.push(key.as_str()),
        }
    }
    let added = new.keys().filter(|key| !old.contains_key(*key));
    keys.extend(added.map(String::as_str));
    keys
}

fn is_same_json(old: &str, new: &str) -> bool {
    old == new || without_layout(old).eq(without_layout(new))
}

/// The bytes of JSON text, without the white space outside strings.
fn without_layout(json: &str) -> impl Iterator<Item = u8> {
    let mut is_in_string = false;
    let mut is_escaped = false;
    json.bytes().filter(move |byte| {
        if *byte == b'"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = *byte == b'\\' && !is_escaped;
        is_in_string || !byte.is_ascii_whitespace()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares two lock files that have one entry each, for the extension `pip`.
    fn changed(old_entry: &str, new_entry: &str) -> Vec<ImplicitNode> {
        let [old, new] = [old_entry, new_entry]
            .map(|entry| format!(r#"{{"moduleExtensions": {{"//:e.bzl%pip": {entry}}}}}"#));
        Vec::from_iter(ModuleLockDiff::between(Some(old.as_bytes()), new.as_bytes()).repinned)
    }

    #[test]
    fn white_space_counts_only_inside_strings() {
        assert!(changed(r#"["a\\", "b"]"#, r#"[ "a\\","b" ]"#).is_empty());
        assert_eq!(
            changed(r#"["a\" b"]"#, r#"["a\"b"]"#),
            [ImplicitNode::Extension("pip".into())]
        );
    }

    #[test]
    fn a_broken_file_changes_every_module() {
        assert_eq!(changed("[]", "["), [ImplicitNode::Modules]);
    }
}
