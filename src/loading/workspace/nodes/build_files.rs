//! Follows a file of the tree that becomes the BUILD file of an external repository.
//!
//! Such a file says which symbols it loads from the tree. Its targets can use only the labels that
//! those symbols reach, and not the others in their files.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::builder::Visit;
use super::editor::NodeEditor;
use super::labels::Audience;
use crate::label::{Label, RepoPath};
use crate::loading::context::LabelContext;
use crate::loading::values::Words;
use crate::package::ImplicitNode;
use crate::starlark::{Load, Name, Program, Provenance, Value, budget};

impl NodeEditor<'_, '_> {
    /// Follows the labels in an external repository's BUILD file, and in what it loads.
    pub(super) fn follow_build_file(&mut self, program: &Program) {
        let text = &program.source.text;
        let mut start = 0;
        for load in &program.loads {
            if self.add_loaded_symbols(load).is_some() {
                self.follow_embedded_labels(&text[start..load.span.start as usize]);
                start = load.span.end as usize;
            }
        }
        self.follow_embedded_labels(&text[start..]);
    }

    /// Adds a `load` statement by its symbols. Returns `None` unless all are known.
    fn add_loaded_symbols(&mut self, load: &Load) -> Option<()> {
        // Any other label means the external repository itself.
        if !load.module.starts_with('@') {
            return None;
        }
        let file = self.main_context().resolve(&load.module).ok()?;
        let path = self.repos().path_of(&file)?;
        let module = self.loader().module(&file).ok()??;
        let loads = self.loader().transitive_loads(vec![file.clone()]);
        for symbol in &load.symbols {
            let value = module.exported(&symbol.exported)?;
            self.use_labels_in_symbol(&file, &path, &symbol.exported, &value);
        }
        self.add_digest(loads.digest());
        self.add_sources(&loads);
        Some(())
    }

    /// Depends on the labels that a symbol can reach. Each symbol has a node for those, so that it
    /// is searched once however many repositories load it.
    fn use_labels_in_symbol(&mut self, file: &Label, path: &RepoPath, symbol: &str, value: &Value) {
        let labels = ImplicitNode::LabelsInSymbol {
            path: path.to_string(),
            symbol: symbol.to_owned(),
        };
        self.use_targets_of(&labels);
        let mut node = self.nodes.edit(labels);
        if !node.visit(path, Visit::Labels) {
            return;
        }
        let (Ok(words), Ok(values)) =
            budget::with_new_budget(|| (Words::of([value]), Provenance::of_value(value)))
        else {
            return node.use_labels_in_file(file);
        };
        let texts: BTreeSet<Name> = words.strings.texts().collect();
        let loads = node.loader().transitive_loads(vec![file.to_owned()]);
        node.follow_literals(&loads, Audience::External, |literal| {
            texts.contains(literal.text.to_str_lossy().as_ref())
        });
        // A value that is no literal was made while the files were loaded, as a `Label` is.
        let mut computed: BTreeSet<Name> = values.texts().collect();
        for (program, _) in loads.programs() {
            for literal in &program.literals {
                computed.remove(literal.text.to_str_lossy().as_ref());
            }
        }
        let context = LabelContext::of(&node.loader().repos, file);
        for text in &computed {
            if text.starts_with("//") {
                node.follow_string(text, &context);
            } else {
                node.follow_embedded_labels(format!("\"{text}\"").as_bytes());
            }
        }
    }
}
