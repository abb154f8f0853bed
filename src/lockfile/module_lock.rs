//! Compares two versions of `MODULE.bazel.lock`.
//!
//! The file is large and seldom changes, so it is in no node's digest. It is read only when a
//! change touches it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use crate::package::ImplicitNode;

/// The sections that have an entry for each extension, under an id such as `//:pip.bzl%pip`.
const EXTENSION_SECTIONS: [&str; 2] = ["moduleExtensions", "facts"];

/// A JSON object whose values stay text, since a tree of them takes over ten times the file's size.
type Fields<'j> = BTreeMap<String, &'j RawValue>;

/// Returns the implicit nodes whose locked state differs. A file that is not valid counts as a
/// change of every module.
///
/// The graph may lack an extension's node, since another module may be its only user.
pub fn changed_in_module_lock(old: &[u8], new: &[u8]) -> BTreeSet<ImplicitNode> {
    compare(old, new).unwrap_or_else(|_| BTreeSet::from([ImplicitNode::Modules]))
}

fn compare(old: &[u8], new: &[u8]) -> serde_json::Result<BTreeSet<ImplicitNode>> {
    let old: Fields = serde_json::from_slice(old)?;
    let new: Fields = serde_json::from_slice(new)?;
    let mut changed = BTreeSet::new();
    for section in differing_keys(&old, &new) {
        if !EXTENSION_SECTIONS.contains(&section) {
            changed.insert(ImplicitNode::Modules);
            continue;
        }
        let old_extensions = parse_section(&old, section)?;
        let new_extensions = parse_section(&new, section)?;
        for id in differing_keys(&old_extensions, &new_extensions) {
            if let Some(name) = id.split('%').nth(1) {
                changed.insert(ImplicitNode::Extension(name.to_owned()));
            }
        }
    }
    Ok(changed)
}

/// The fields of one section. A missing section has none.
fn parse_section<'j>(file: &Fields<'j>, section: &str) -> serde_json::Result<Fields<'j>> {
    match file.get(section) {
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
