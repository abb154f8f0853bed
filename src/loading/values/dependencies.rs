//! Finds what a target depends on through the definition of its rule, with no attribute to say so.
//!
//! A rule brings toolchains, and aspects with tools of their own. It may also bring transitions,
//! which can point a flag or the platform at any label that their code holds.

use std::sync::Arc;

use super::attr::Attr;
use super::attr_kind::AttrKind;
use super::definition::{Definition, DefinitionKind};
use super::digest::Words;
use super::flag_readers::{add_fragments, add_late_bound_flags, add_transition_flags};
use crate::label::{self, Label};
use crate::loading::context::{LabelContext, is_pseudo_label};
use crate::loading::ecosystems::toolchain_node;
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::starlark::{Fragment, Provenance, Result, Value, budget};

impl Definition {
    /// Adds the nodes that a target depends on if this rule, aspect or transition applies to it.
    pub fn add_dependencies(&self, found: &mut Vec<NodeKeyBuf>) -> Result<()> {
        if self.kind == DefinitionKind::Transition {
            let strings = Words::of(self.args.values())?.strings;
            self.add_flag_values(&strings, found);
            add_transition_flags(&strings, found);
            return Ok(());
        }
        for (name, value) in &self.args.named {
            match name.as_str() {
                "toolchains" => self.add_toolchains(value, found)?,
                "fragments" | "host_fragments" => add_fragments(value, found)?,
                "exec_compatible_with" => self.add_labels(&Provenance::of_value(value)?, found),
                "attrs" | "cfg" | "requires" | "subrules" | "exec_groups" => {
                    self.add_nested(value, found)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds the dependencies of each definition and attribute that an argument holds.
    fn add_nested(&self, value: &Value, found: &mut Vec<NodeKeyBuf>) -> Result<()> {
        budget::charge_steps(1)?;
        if value.as_unknown().is_some() {
            self.add_tools(&Provenance::of_value(value)?, found);
            return Ok(());
        }
        if let Some(definition) = value.downcast::<Definition>() {
            return budget::nested(|| definition.add_dependencies(found));
        }
        let children = if let Some(attr) = value.downcast::<Attr>() {
            // A rule's own defaults count only for the targets that do not override them.
            if self.kind != DefinitionKind::Rule && attr.kind != AttrKind::Text {
                self.add_tools(&Provenance::of_value(&attr.default)?, found);
            }
            add_late_bound_flags(&attr.default, found)?;
            let applied = [attr.args.get("aspects"), attr.args.get("cfg")];
            applied.into_iter().flatten().cloned().collect()
        } else if let Value::Dict(_) = value {
            let entries = value.entries()?;
            entries.into_iter().map(|(_, value)| value).collect()
        } else {
            value.items().unwrap_or_default()
        };
        budget::nested(|| {
            for child in &children {
                self.add_nested(child, found)?;
            }
            Ok(())
        })
    }

    /// Adds the labels in a value, whose targets are built.
    fn add_tools(&self, tools: &Provenance, found: &mut Vec<NodeKeyBuf>) {
        self.add_labels(tools, found);
        if self.context.may_build_externals(tools) {
            found.push(ImplicitNode::ExternalBuildInputs.key());
        }
    }

    /// Adds each toolchain type, and the node through which its toolchains reach rules.
    fn add_toolchains(&self, types: &Value, found: &mut Vec<NodeKeyBuf>) -> Result<()> {
        let types = Provenance::of_value(types)?;
        if types.has_unknown_text {
            found.push(ImplicitNode::AnyLanguageToolchain.key());
        }
        let repos = &self.context.repos;
        for text in types.texts() {
            let Ok(label) = self.context.resolve(&text) else {
                continue;
            };
            let toolchains = toolchain_node(repos, &label);
            // Every rule depends on that node, with no edge.
            if toolchains != ImplicitNode::UnknownToolchain.key() {
                found.push(toolchains);
            }
            found.push(repos.node_for(&label));
            // A ruleset's toolchain may be built from source, in any language.
            let ruleset = repos.external_repo(&label);
            if ruleset.is_some_and(|repo| repo != "bazel_tools") {
                found.push(ImplicitNode::AnyLanguageFlags.key());
            }
        }
        Ok(())
    }

    /// Adds what strings name when they are the values of flags: labels, target patterns, and lists
    /// of either with commas.
    pub(super) fn add_flag_values(&self, strings: &Provenance, found: &mut Vec<NodeKeyBuf>) {
        self.add_labels(strings, found);
        let context = self.context_of_strings();
        for text in strings.texts() {
            let is_list = text.contains(',');
            for item in text.split(',').map(str::trim) {
                if !label::looks_like_label(item) || !item.contains("//") {
                    continue;
                }
                let start = label::fixed_start(item);
                let is_pattern = item.contains("/...") || Label::new(item).is_wildcard();
                let is_template = start != item;
                if is_pattern || is_list && is_template {
                    if label::points_somewhere(start) {
                        found.extend(context.prefix_node(item).without_tests().keys_for_user());
                    }
                } else if is_list
                    && let Ok(label) = context.resolve(item)
                    && !is_pseudo_label(&label)
                {
                    found.extend(context.repos.nodes_for(&label));
                }
            }
        }
    }

    /// Adds each string that looks like a label. If only its start is known, it stands for all
    /// labels that start so.
    fn add_labels(&self, strings: &Provenance, found: &mut Vec<NodeKeyBuf>) {
        let context = self.context_of_strings();
        for fragment in strings.fragments() {
            let Some(text) = fragment.text() else {
                continue;
            };
            let is_pseudo = text.contains(':') && is_pseudo_label(Label::new(text));
            if !label::looks_like_label(text) || is_pseudo {
                continue;
            }
            let start = label::fixed_start(text);
            // Code appends something to a string that ends in a separator.
            let is_whole = matches!(fragment, Fragment::Text(_))
                && start == text
                && !text.ends_with(['_', '-']);
            let is_in_package = start.starts_with(':') && start.len() > 1;
            if is_whole && let Ok(label) = context.resolve(text) {
                if !is_pseudo_label(&label) {
                    found.extend(context.repos.nodes_for(&label));
                }
            } else if is_in_package || label::points_somewhere(start) {
                found.extend(context.prefix_node(start).without_tests().keys_for_user());
            }
        }
    }

    /// Returns where this definition's strings were written. Those that a model passes on come from
    /// its user, in the main repository.
    fn context_of_strings(&self) -> Arc<LabelContext> {
        if self.context.is_model() {
            LabelContext::of(&self.context.repos, Label::new("//:"))
        } else {
            self.context.clone()
        }
    }
}
