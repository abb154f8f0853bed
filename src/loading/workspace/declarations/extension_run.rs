//! Runs a module extension whose code is in the tree, to learn which repositories it declares.

use super::files::Declarations;
use super::simulation::{OnEffect, Simulation, attributes, entries_of};
use crate::label::{Label, RepoName};
use crate::loading::context::LabelContext;
use crate::loading::values::{Call, Callee, Definition, ExtensionProxy};
use crate::starlark::{Name, Struct, Value};

impl Declarations {
    /// Runs the extension that `file` exports as `name` on the main module's tags. Returns `None`
    /// unless all that it does is to call repository rules and functions of other repositories.
    pub fn run_extension(
        &self,
        extension: &Definition,
        file: &Label,
        name: &str,
    ) -> Option<Simulation> {
        let context = LabelContext::at_root(&self.loader.repos, RepoName::MAIN);
        let tag_calls = self.tag_calls(file, name)?;
        let mut tags = Vec::new();
        for (tag_name, tag_class) in entries_of(extension, "tag_classes")? {
            let tag_name = Name::from(tag_name.text().ok()?);
            let mut values = Vec::new();
            for (called, call) in &tag_calls {
                if **called == tag_name {
                    let fields = attributes(tag_class.downcast()?, call, &context)?;
                    values.push(Struct::of(fields));
                }
            }
            tags.push((tag_name, Value::list(values)));
        }
        let module = Struct::of(vec![
            ("tags".into(), Struct::of(tags)),
            ("is_root".into(), Value::Bool(true)),
        ]);
        let modules = Value::list(vec![module]);
        let simulation = Simulation::run(extension, "modules", modules, OnEffect::Stop)?;
        let mut callees = simulation.calls.iter().map(|call| &call.callee);
        if !callees.all(|callee| matches!(callee, Callee::RepositoryRule(_))) {
            return None;
        }
        Some(simulation)
    }

    /// The calls to an extension's tags, each with its tag's name. Returns `None` if a module other
    /// than the main one makes any, since `ctx.modules` would lack that module.
    fn tag_calls(&self, file: &Label, name: &str) -> Option<Vec<(&Name, &Call)>> {
        let mut found = Vec::new();
        for module_file in &self.module_files {
            for call in &module_file.calls {
                if let Callee::Tag(callee) = &call.callee
                    && let Some(proxy) = callee.downcast::<ExtensionProxy>()
                    && let Some(tag) = &proxy.tag
                    && proxy.name == name
                    && let Ok(proxy_file) = module_file.context.resolve(&proxy.file)
                    && *proxy_file == *file
                {
                    if !module_file.is_in_main_repo() {
                        return None;
                    }
                    found.push((tag, call));
                }
            }
        }
        Some(found)
    }
}
