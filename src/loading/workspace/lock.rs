//! `MODULE.bazel.lock`. It is large and seldom changes, so it is read only when it has.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::loading::hubs;

/// The hubs whose locked state differs. An extension's hub need not exist: another module may be its only user.
pub fn locked_hubs(old: &[u8], new: &[u8]) -> BTreeSet<String> {
    let [Ok(old), Ok(new)] = [old, new].map(serde_json::from_slice::<Json>) else {
        return [hubs::MODULES.into()].into();
    };
    let mut changed = BTreeSet::new();
    for section in differing(&old, &new) {
        if matches!(section, "moduleExtensions" | "facts") {
            let extensions = differing(&old[section], &new[section]);
            changed.extend(extensions.filter_map(|id| id.split('%').nth(1)).map(hubs::extension));
        } else {
            changed.insert(hubs::MODULES.into());
        }
    }
    changed
}

fn differing<'j>(old: &'j Json, new: &'j Json) -> impl Iterator<Item = &'j str> {
    let keys = [old, new].into_iter().filter_map(Json::as_object).flat_map(|fields| fields.keys());
    keys.filter(|key| old[key] != new[key]).map(String::as_str)
}
