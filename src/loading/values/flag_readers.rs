//! Finds the flags that a rule's definition or a `config_setting` reads.
//!
//! Only the flags that reach fewer than all tests need an edge.

use super::definition::Definition;
use crate::bazelrc::{FlagTable, Language};
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::starlark::{Provenance, Result, Value};

/// What stands before the name of one of Bazel's own flags in a transition.
const TRANSITION_PREFIX: &str = "//command_line_option:";

/// Adds the nodes of the flags that the `values` of a `config_setting` test.
pub fn add_tested_flags(values: &Value, found: &mut Vec<NodeKeyBuf>) {
    let Ok(entries) = values.entries() else {
        found.push(ImplicitNode::AnyLanguageFlags.key());
        return;
    };
    for (key, _) in entries {
        match key.text() {
            Ok(name) => add_flag(&name, found),
            Err(_) => found.push(ImplicitNode::AnyLanguageFlags.key()),
        }
    }
}

/// Adds the nodes of the flags that a transition's strings name.
pub(super) fn add_transition_flags(strings: &Provenance, found: &mut Vec<NodeKeyBuf>) {
    if strings.has_unknown_text {
        found.push(ImplicitNode::AnyLanguageFlags.key());
    }
    for text in strings.texts() {
        if let Some(name) = text.strip_prefix(TRANSITION_PREFIX) {
            add_flag(name, found);
        }
    }
}

fn add_flag(name: &str, found: &mut Vec<NodeKeyBuf>) {
    let table = FlagTable::get();
    let is_known = table.syntax.contains_key(name);
    if !is_known || table.narrow.contains_key(name) {
        found.push(ImplicitNode::Flag(name.to_owned()).key());
    }
    // It may be an old name of a language's flag.
    if !is_known {
        found.push(ImplicitNode::AnyLanguageFlags.key());
    }
}

/// Adds the flags of the languages whose configuration fragments a value names.
pub(super) fn add_fragments(fragments: &Value, found: &mut Vec<NodeKeyBuf>) -> Result<()> {
    let names = Provenance::of_value(fragments)?;
    if names.has_unknown_text {
        found.push(ImplicitNode::AnyLanguageFlags.key());
    }
    for name in names.texts() {
        if let Some(language) = Language::of_fragment(&name) {
            found.push(ImplicitNode::LanguageFlags(language).key());
        }
    }
    Ok(())
}

/// Adds the flags behind an attribute's default, if that is a `configuration_field`. The tool that
/// a language's flag names may be built in any language.
pub(super) fn add_late_bound_flags(default: &Value, found: &mut Vec<NodeKeyBuf>) -> Result<()> {
    let Some(field) = default.downcast::<Definition>() else {
        return Ok(());
    };
    let mut languages = Vec::new();
    for argument in field.args.values() {
        add_fragments(argument, &mut languages)?;
    }
    if !languages.is_empty() {
        found.push(ImplicitNode::AnyLanguageFlags.key());
    }
    Ok(())
}
