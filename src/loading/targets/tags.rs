//! Reads a target's class, size and tags.

use super::callbacks::items_or_itself;
use crate::loading::values::RuleClass;
use crate::package::{RuleInfo, TestSize};
use crate::starlark::{Args, OptionalArg, Provenance, Result};

/// Whether a target has the tag `manual`, for which wildcards leave it out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manual {
    Yes,
    No,
    Unknown,
}

/// Overwrites `info` with what the call of a rule says, and returns whether the target is manual.
pub fn read_rule_info(class: &RuleClass, args: &Args, info: &mut RuleInfo) -> Result<Manual> {
    class.name().clone_into(&mut info.class);
    info.size = match args.get("size").map(|size| size.text()) {
        Some(Ok(size)) => TestSize::from_name(&size),
        _ if class.is_test == Some(true) => Some(TestSize::Medium),
        _ => None,
    };
    info.reads_metadata = class.dependencies()?.reads_metadata;
    info.flag_type = class.flag_type();
    info.tags.clear();
    info.has_unknown_tags = false;

    let tags = match args.get("tags").unless_none() {
        Some(tags) => items_or_itself(tags),
        // An unknown `**kwargs` may hold tags, which would replace the default.
        None if !args.unknown_unpacked.is_empty() => args.unknown_unpacked.clone(),
        None => class.default_tags().map_or(Vec::new(), items_or_itself),
    };
    let mut manual = Manual::No;
    for tag in &tags {
        let Ok(text) = tag.text() else {
            info.has_unknown_tags = true;
            if manual == Manual::No && Provenance::of_value(tag)?.may_contain("manual") {
                manual = Manual::Unknown;
            }
            continue;
        };
        if text == "manual" {
            manual = Manual::Yes;
        }
        info.tags.push(text.into_owned());
    }
    Ok(manual)
}
