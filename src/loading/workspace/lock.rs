//! `MODULE.bazel.lock`. It is large and seldom changes, so it is read only when it has.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use crate::loading::hubs;

/// A JSON object whose values stay text, since a tree of them takes over ten times the file's size.
type Fields<'j> = BTreeMap<String, &'j RawValue>;

/// The hubs whose locked state differs. An extension's hub need not exist: another module may be its only user.
pub fn locked_hubs(old: &[u8], new: &[u8]) -> BTreeSet<String> {
    compare(old, new).unwrap_or_else(|_| [hubs::MODULES.into()].into())
}

fn compare(old: &[u8], new: &[u8]) -> serde_json::Result<BTreeSet<String>> {
    let files: [Fields; 2] = [serde_json::from_slice(old)?, serde_json::from_slice(new)?];
    let mut changed = BTreeSet::new();
    for section in differing(&files) {
        if matches!(section, "moduleExtensions" | "facts") {
            let [old, new] = files
                .each_ref()
                .map(|file| file.get(section).map_or("{}", |value| value.get()));
            let extensions = [serde_json::from_str(old)?, serde_json::from_str(new)?];
            changed.extend(
                differing(&extensions)
                    .filter_map(|id| id.split('%').nth(1))
                    .map(hubs::extension),
            );
        } else {
            changed.insert(hubs::MODULES.into());
        }
    }
    Ok(changed)
}

fn differing<'f>([old, new]: &'f [Fields; 2]) -> impl Iterator<Item = &'f str> {
    let is_same = |key: &String| {
        old.get(key)
            .zip(new.get(key))
            .is_some_and(|(a, b)| is_same_json(a.get(), b.get()))
    };
    let added = new.keys().filter(|key| !old.contains_key(*key));
    old.keys()
        .filter(move |key| !is_same(key))
        .chain(added)
        .map(String::as_str)
}

fn is_same_json(a: &str, b: &str) -> bool {
    a == b || without_layout(a).eq(without_layout(b))
}

/// All but the white space outside strings.
fn without_layout(json: &str) -> impl Iterator<Item = u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.bytes().filter(move |byte| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_counts_only_inside_strings() {
        let changed = |old: &str, new: &str| {
            let [old, new] = [old, new]
                .map(|entry| format!(r#"{{"moduleExtensions": {{"//:e.bzl%pip": {entry}}}}}"#));
            Vec::from_iter(locked_hubs(old.as_bytes(), new.as_bytes()))
        };
        assert!(changed(r#"["a\\", "b"]"#, r#"[ "a\\","b" ]"#).is_empty());
        assert_eq!(
            changed(r#"["a\" b"]"#, r#"["a\"b"]"#),
            [hubs::extension("pip")]
        );
    }
}
