//! Edges for values that are not known to be labels.
//!
//! An unknown value, or an argument of a macro that has no model, may turn into any label that
//! can be made of its text. These functions add an edge for each, and an edge to a prefix node
//! where only the start of a label is known.

use super::package::{PackageBuilder, Slot};
use crate::label::{self, Label, WILDCARDS, WrittenLabel};
use crate::loading::context::{LabelContext, is_pseudo_label};
use crate::starlark::{Fragment, Literal, Provenance};

impl PackageBuilder {
    /// Depends on text that may be a label, a target pattern, a list of those, or neither.
    pub fn depend_on_text(&mut self, user: Slot, text: &str, context: &LabelContext) {
        // A list of patterns, as `--extra_toolchains` takes.
        if text.contains(',') && label::looks_like_label(text) {
            for item in text.split(',') {
                if label::looks_like_label(item) {
                    self.depend_on_text(user, item, context);
                }
            }
        }
        let Some(written) = WrittenLabel::parse(text) else {
            return;
        };
        if !label::looks_like_label(text) {
            self.guess(user, written.name);
        } else if text.contains("/...") || WILDCARDS.contains(&written.name) {
            self.depend_on_implicit(user, &context.prefix_node(text));
        } else {
            let label = context.canonical(written);
            if !is_pseudo_label(&label) {
                let usage = self.uncertain_use();
                self.depend_on_label(user, &label, usage, &context.repos);
            }
        }
    }

    /// Depends on the `.bzl` files that an unknown's symbols come from.
    pub fn depend_on_symbols(&mut self, user: Slot, unknown: &Provenance, context: &LabelContext) {
        for file in unknown.unknown_symbol_files() {
            self.depend(user, &context.repos.node_for_symbols(Label::new(&file)));
        }
    }

    /// Depends on all that an unknown may name.
    pub fn depend_on_mentions(&mut self, user: Slot, unknown: &Provenance, context: &LabelContext) {
        for fragment in unknown.fragments() {
            self.depend_on_fragment(user, &fragment, context);
        }
        // Text that comes from another repository may be the label of any target there.
        if unknown.has_unknown_text {
            for file in unknown.unknown_symbol_files() {
                self.depend(user, &context.repos.node_for(Label::new(&file)));
            }
        }
    }

    /// Depends on what an unknown plainly spells as a label, and takes no bare name for one.
    pub fn depend_on_plain_labels(
        &mut self,
        user: Slot,
        unknown: &Provenance,
        context: &LabelContext,
    ) {
        for fragment in unknown.fragments() {
            if fragment
                .text()
                .is_none_or(|text| label::looks_like_label(text))
            {
                self.depend_on_fragment(user, &fragment, context);
            }
        }
    }

    fn depend_on_fragment(&mut self, user: Slot, fragment: &Fragment, context: &LabelContext) {
        match fragment {
            Fragment::Text(text) => self.depend_on_text(user, text, context),
            Fragment::Start(start) => self.depend_on_implicit(user, &context.start_node(start)),
            Fragment::Prefix(start) => self.depend_on_implicit(user, &context.prefix_node(start)),
            // A symbol with no file is one of Bazel's own.
            Fragment::Symbol { file, .. } if file.is_empty() => {}
            Fragment::Symbol { file, .. } => {
                self.depend(user, &context.repos.node_for_symbols(Label::new(file)));
            }
        }
    }

    /// Depends on the labels that are written in a file, for code of it that may run unseen. A
    /// template such as `"//a/%s:b"` counts for every label that starts as it does.
    pub fn depend_on_literals(&mut self, user: Slot, literals: &[Literal], context: &LabelContext) {
        for literal in literals {
            let text = String::from_utf8_lossy(&literal.text);
            let is_absolute = text.starts_with('@') || text.starts_with("//");
            // A pattern that is written out is for visibility. One that is passed to an unknown
            // call counts as a mention.
            let is_pattern = text.ends_with("/...");
            let may_be_label = is_absolute || literal.is_reference;
            if !may_be_label || is_pattern || text.contains(char::is_whitespace) {
                continue;
            }
            let start = label::fixed_start(&text);
            let is_template = start != text;
            if !is_template && let Some(written) = WrittenLabel::parse(&text) {
                if is_absolute {
                    self.depend_on_text(user, &text, context);
                } else {
                    let label = context.canonical(written);
                    let usage = self.uncertain_use();
                    self.depend_on_label(user, &label, usage, &context.repos);
                }
            } else if label::points_somewhere(start) {
                self.depend_on_implicit(user, &context.prefix_node(start));
            }
        }
    }
}
