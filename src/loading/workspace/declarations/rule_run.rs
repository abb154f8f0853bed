//! Tells what one call to a repository rule of the workspace's own writes into its repository.

use std::collections::BTreeMap;

use super::simulation::{OnEffect, Simulation, attributes};
use crate::label::{BUILD_FILES, LabelBuf};
use crate::loading::context::LabelContext;
use crate::loading::loader::Loader;
use crate::loading::values::{Call, Definition, LabelValue};
use crate::package::Input;
use crate::starlark::{OptionalArg, Provenance, Struct, Unknown, Value, budget};

/// A simulated run of a repository rule.
pub struct RuleRun<'r> {
    rule: &'r Definition,
    pub simulation: Simulation,
}

/// All that a repository holds, if its rule does nothing but write text that is known.
#[derive(Default)]
pub struct WrittenFiles {
    /// The text of each file, by its path.
    pub texts: BTreeMap<String, String>,
    /// The files in the tree that some of them are made from.
    pub templates: Vec<LabelBuf>,
}

impl<'r> RuleRun<'r> {
    /// Runs `rule` for one call to it. Returns `None` unless it runs to its end.
    pub fn of(
        rule: &'r Definition,
        call: &Call,
        context: &LabelContext,
        on_effect: OnEffect,
    ) -> Option<Self> {
        let mut fields = attributes(rule, call, context)?;
        // Bazel changes the name to a canonical one, whose form depends on its release.
        fields.push(("name".into(), Unknown::symbol("", "name")));
        let simulation = Simulation::run(rule, "attr", Struct::of(fields), on_effect)?;
        Some(Self { rule, simulation })
    }

    /// The repository's files, unless something unknown had a say in them. The templates that are
    /// read are added to `inputs`.
    pub fn written_files(
        &self,
        loader: &Loader,
        inputs: &mut impl Extend<Input>,
    ) -> Option<WrittenFiles> {
        if !self.simulation.unknown_calls.is_empty() || self.simulation.failure_conditions != 0 {
            return None;
        }
        let mut files = WrittenFiles::default();
        for call in &self.simulation.calls {
            if call.condition.is_some() || call.args.require_known().is_err() {
                return None;
            }
            let text = if call.is_to("file") {
                content_of(call)?
            } else if call.is_to("template") {
                let template = source_of(call)?;
                let path = loader.repos.path_of(template)?;
                let text = String::from_utf8(loader.reader.text(&path, inputs)?).ok()?;
                files.templates.push(template.clone());
                substitute(text, call)?
            } else {
                return None;
            };
            files.texts.insert(destination_of(call)?, text);
        }
        // A member of an unknown struct that is named like a method leaves no unknown call.
        let implementation = self.rule.args.argument(0, "implementation")?;
        let code = budget::with_new_budget(|| Provenance::of_value(implementation)).ok()?;
        if code.unknown_symbols().next().is_some() {
            return None;
        }
        Some(files)
    }

    /// Whether the rule surely gives the repository a root BUILD file that tapsel can read: known
    /// text, or a file in the tree. An empty one only marks a package among others.
    pub fn writes_build_file(&self, loader: &Loader) -> bool {
        self.simulation.calls.iter().any(|call| {
            let destination = destination_of(call).unwrap_or_default();
            if call.condition.is_some() || !BUILD_FILES.contains(&destination.as_str()) {
                return false;
            }
            if call.is_to("file") {
                return content_of(call).is_some_and(|text| text.contains('('));
            }
            source_of(call).is_some_and(|source| loader.repos.external_repo(source).is_none())
        })
    }
}

/// The path that a call to `file`, `template` or `symlink` writes, if that is known.
fn destination_of(call: &Call) -> Option<String> {
    let path = if call.is_to("symlink") {
        call.args.argument(1, "link_name")?
    } else if call.is_to("file") || call.is_to("template") {
        call.args.argument(0, "path")?
    } else {
        return None;
    };
    Some(path.text().ok()?.trim_start_matches("./").to_owned())
}

/// The label that a call to `template` or `symlink` takes its file from.
fn source_of(call: &Call) -> Option<&LabelBuf> {
    let source = if call.is_to("symlink") {
        call.args.argument(0, "target")?
    } else {
        call.args.argument(1, "template")?
    };
    Some(&source.downcast::<LabelValue>()?.0)
}

/// The text that a call to `file` writes, if that is known.
fn content_of(call: &Call) -> Option<String> {
    match call.args.argument(1, "content") {
        Some(content) => Some(content.text().ok()?.into_owned()),
        None => Some(String::new()),
    }
}

/// Applies the substitutions of a call to `template`, one after the other as Bazel does.
fn substitute(mut text: String, call: &Call) -> Option<String> {
    let substitutions: Option<&Value> = call.args.argument(2, "substitutions").unless_none();
    if let Some(substitutions) = substitutions {
        for (placeholder, value) in substitutions.entries().ok()? {
            let placeholder = placeholder.text().ok()?;
            let value = value.text().ok()?;
            let added_bytes = text.matches(&*placeholder).count() * value.len();
            if text.len() + added_bytes > budget::MAX_FILE_BYTES {
                return None;
            }
            text = text.replace(&*placeholder, &value);
        }
    }
    Some(text)
}
