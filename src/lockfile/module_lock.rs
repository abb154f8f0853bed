//! Compares two versions of `MODULE.bazel.lock`.
//!
//! The file is large and seldom changes, so it is in no node's digest. It is read only when a
//! change touches it, or to tell whether the facts of a sync hold.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use crate::package::ImplicitNode;
use crate::starlark::Digest;

/// The sections that have an entry for each extension, under an id such as `//:pip.bzl%pip`.
const EXTENSION_SECTIONS: [&str; 2] = ["moduleExtensions", "facts"];

/// A JSON object whose values stay text, since a tree of them takes over ten times the file's size.
type Fields<'j> = BTreeMap<String, &'j RawValue>;

/// Returns the implicit nodes whose locked state differs. A file that is not valid counts as a
/// change of every module.
///
/// The graph may lack an extension's node, since another module may be its only user.
pub fn changed_in_module_lock(old: &[u8], new: &[u8]) -> BTreeSet<ImplicitNode> {
    let (Ok(old), Ok(new)) = (digests(old), digests(new)) else {
        return BTreeSet::from([ImplicitNode::Modules]);
    };
    let nodes = old.keys().chain(new.keys());
    let changed = nodes.filter(|node| old.get(node) != new.get(node));
    changed.cloned().collect()
}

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
        Vec::from_iter(changed_in_module_lock(old.as_bytes(), new.as_bytes()))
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
