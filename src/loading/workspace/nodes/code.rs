//! Follows the string literals of `.bzl` files whose code runs where tapsel cannot watch it.

use bstr::ByteSlice;

use super::builder::Visit;
use super::editor::NodeEditor;
use super::labels::Audience;
use crate::label::{self, Label};
use crate::loading::context::LabelContext;
use crate::loading::loader::{TransitiveLoads, loaded_labels};
use crate::package::ImplicitNode;
use crate::starlark::Literal;

const LABEL_CALL: &str = "Label(";

/// Tells which plain strings of one file are turned into labels of that file's repository.
///
/// A string such as `"//a:b"` in a macro means the repository of the BUILD file that calls the
/// macro. It means the macro's own repository only if it passes through `Label()`.
struct LabelConversions<'s> {
    source: &'s [u8],
    /// Whether the file has a call such as `Label(_TOOL)`, through which any string may pass.
    converts_constants: bool,
    /// The functions that pass their argument to `Label()`.
    converters: &'s [&'s [u8]],
}

impl NodeEditor<'_, '_> {
    /// Follows every string that is written in some `.bzl` files, since the node runs their code.
    pub fn follow_code(&mut self, loads: &TransitiveLoads, audience: Audience) {
        self.follow_literals(loads, audience, |_literal| true);
    }

    /// Follows the strings in some `.bzl` files for which `is_used` holds.
    pub(super) fn follow_literals(
        &mut self,
        loads: &TransitiveLoads,
        audience: Audience,
        is_used: impl Fn(&Literal) -> bool,
    ) {
        self.add_sources(loads);
        let converters = converters_in(loads);
        for (program, context) in loads.programs() {
            let conversions = LabelConversions::new(&program.source.text, &converters);
            for literal in program.literals.iter().filter(|literal| is_used(literal)) {
                self.follow_literal(literal, context, audience, &conversions);
            }
        }
    }

    /// Depends on the labels in a `.bzl` file that an external repository loads. Each file has a
    /// node for those, so that it is searched once however many repositories load it.
    pub(super) fn use_labels_in_file(&mut self, file: &Label) {
        let mut pending = vec![(self.target_user.clone(), file.to_owned())];
        while let Some((user, file)) = pending.pop() {
            let Some(path) = self.repos().path_of(&file) else {
                continue;
            };
            let labels = ImplicitNode::LabelsInFile(path.to_string());
            self.nodes.link(&user, &labels);
            let mut node = self.nodes.edit(labels.clone());
            if !node.visit(&path, Visit::Labels) {
                continue;
            }
            let loads = node.loader().transitive_loads(vec![file.clone()]);
            let mut programs = loads.programs();
            let Some((program, context)) =
                programs.find(|(_, context)| context.file_label() == file)
            else {
                continue;
            };
            node.add_source(&path);
            let converters = converters_in(&loads);
            let conversions = LabelConversions::new(&program.source.text, &converters);
            for literal in &program.literals {
                node.follow_literal(literal, context, Audience::External, &conversions);
            }
            for loaded in loaded_labels(program, context) {
                pending.push((labels.clone(), loaded));
            }
        }
    }

    fn follow_literal(
        &mut self,
        literal: &Literal,
        context: &LabelContext,
        audience: Audience,
        conversions: &LabelConversions,
    ) {
        let text = literal.text.to_str_lossy();
        let looks_like_label = label::looks_like_label(&text);
        let is_template = text.contains(['{', '%']);
        // A reference stands where only a label can, as in `Label("//a:b")`.
        if literal.is_reference
            && looks_like_label
            && !is_template
            && let Ok(label) = context.resolve(&text)
        {
            return self.follow_label(&label, audience);
        }
        let may_mean_own_repo = literal.is_reference
            || audience == Audience::Main && !is_plain_word(&text)
            || looks_like_label && conversions.may_convert(&text);
        if may_mean_own_repo {
            self.follow_string(&text, context);
        } else {
            self.follow_embedded_labels(&literal.text);
        }
    }
}

impl<'s> LabelConversions<'s> {
    fn new(source: &'s [u8], converters: &'s [&'s [u8]]) -> Self {
        let mut arguments = source.split_str(LABEL_CALL).skip(1);
        Self {
            source,
            converts_constants: arguments
                .any(|argument| matches!(argument, [b'_' | b'A'..=b'Z', ..])),
            converters,
        }
    }

    fn may_convert(&self, text: &str) -> bool {
        // Bazel itself resolves a rule's `toolchains` in the file that defines the rule.
        if self.converts_constants || text.ends_with("toolchain_type") {
            return true;
        }
        self.converters.iter().any(|function| {
            let call = [function, &b"(\""[..], text.as_bytes()].concat();
            self.source.contains_str(call)
        })
    }
}

/// The converters that some files define. See [`label_converters`].
fn converters_in(loads: &TransitiveLoads) -> Vec<&[u8]> {
    let sources = loads.programs().map(|(program, _)| &program.source.text);
    sources
        .flat_map(|source| label_converters(source))
        .collect()
}

/// The names of the functions that pass a variable to `Label()`, such as
/// `def clean_dep(target): return str(Label(target))`.
fn label_converters(source: &[u8]) -> Vec<&[u8]> {
    let mut names = Vec::new();
    for start in source.find_iter(LABEL_CALL) {
        let argument_start = source.get(start + LABEL_CALL.len());
        if argument_start.is_some_and(u8::is_ascii_lowercase)
            && let Some((_, definition)) = source[..start].rsplit_once_str("def ")
            && let Some(name) = definition.split_str("(").next()
        {
            names.push(name);
        }
    }
    names
}

/// Whether text is one word with no dot or slash. Code is full of these, such as the `"BUILD"` that
/// it writes, and they name no file of the package that the code is in.
pub(super) fn is_plain_word(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_strings_that_reach_label_are_converted() {
        let source = b"def clean_dep(target):\n  return Label(target)\nA = clean_dep(\"//a\")\n";
        let converters = label_converters(source);
        let conversions = LabelConversions::new(source, &converters);
        assert!(conversions.may_convert("//a"));
        assert!(!conversions.may_convert("//b"));
        assert!(LabelConversions::new(b"Label(_TOOL)", &[]).may_convert("//b"));
    }
}
