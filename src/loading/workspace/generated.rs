//! Repositories whose `.bzl` files the workspace's own code writes from nothing but its arguments.
//!
//! That code is run here, with a context that can only read attributes and write files to memory. If it asks for
//! anything else, such as a download or a variable, its repository stays unknown.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::calls::{Call, Calls, Proxy};
use super::declarations::Declarations;
use crate::label;
use crate::loading::builtins::{Attr, Definition, Label};
use crate::loading::conventions::BazelConventions;
use crate::loading::layout::LabelContext;
use crate::starlark::{Builtin, Name, Provenance, Struct, Thread, Value, budget};

/// The files that a repository rule has written.
#[derive(Default)]
struct Written(BTreeMap<String, String>);

static FILE: Builtin = Builtin::new("file", |thread, _, args| {
    let ([path], [content, _, _]) =
        args.bind(["path"], ["content", "executable", "legacy_utf8"])?;
    if let Some(written) = thread.host::<Written>() {
        written.0.insert(
            path.text()?.into(),
            content.map_or(Ok("".into()), Value::text)?.into(),
        );
    }
    Ok(Value::None)
});

impl Declarations {
    /// The text of each `.bzl` file that is generated, by canonical label.
    pub(super) fn generated(&self) -> BTreeMap<String, String> {
        let place = LabelContext::of(&self.loader.layout, "//:");
        let files = self
            .module_files
            .iter()
            .chain(&self.workspace_files)
            .filter(|file| file.label.starts_with("//"));
        let calls = files.flat_map(|file| &file.calls).collect_vec();
        let mut repositories = Vec::new();
        for call in &calls {
            match (call.function.as_str(), call.args.positional.split_first()) {
                ("repository", _) if call.condition.is_none() => repositories.extend(
                    call.text("name")
                        .map(|name| (name, Call::clone(call), place.clone())),
                ),
                ("use_repo", Some((extension, names))) => {
                    let Some((made, place)) = self.run_extension(extension, &calls, &place) else {
                        continue;
                    };
                    let named = made
                        .into_iter()
                        .filter_map(|call| Some((call.text("name")?, call, place.clone())));
                    repositories
                        .extend(named.filter(|(name, ..)| names.contains(&Value::string(name))));
                }
                _ => {}
            }
        }
        let mut generated = BTreeMap::new();
        for (name, call, place) in repositories {
            let files = self
                .run_repository_rule(&call, &place)
                .into_iter()
                .flatten()
                .filter(|(path, _)| path.ends_with(".bzl"));
            generated.extend(files.map(|(path, text)| (label::canonical(&name, "", &path), text)));
        }
        generated
    }

    fn own(&self, subject: &Value, place: &LabelContext) -> Option<Value> {
        let is_own = |proxy: &Proxy| {
            place
                .resolve(&proxy.file)
                .is_ok_and(|file| place.layout.external(&file).is_none())
        };
        let definition = subject
            .downcast()
            .is_none_or(is_own)
            .then(|| self.definition(subject, place))??;
        definition
            .downcast::<Definition>()
            .is_some_and(|code| !code.place.is_model())
            .then_some(definition)
    }

    /// The calls to repository rules that an extension makes, and the place that their labels are relative to.
    fn run_extension(
        &self,
        extension: &Value,
        calls: &[&Call],
        place: &LabelContext,
    ) -> Option<(Vec<Call>, Arc<LabelContext>)> {
        let (proxy, definition) = (extension.downcast::<Proxy>()?, self.own(extension, place)?);
        let definition = definition.downcast::<Definition>()?;
        let file = place.resolve(&proxy.file).ok()?;
        let tag_of = |call: &Call, place: &LabelContext| {
            let other = call
                .subject
                .downcast::<Proxy>()
                .filter(|other| other.name == proxy.name)?;
            other
                .tag
                .clone()
                .filter(|_| place.resolve(&other.file).is_ok_and(|other| other == file))
        };
        // The context below has only the main module.
        for other in self
            .module_files
            .iter()
            .filter(|other| !other.label.starts_with("//"))
        {
            let place = LabelContext::of(&place.layout, &other.label);
            if other
                .calls
                .iter()
                .any(|call| tag_of(call, &place).is_some())
            {
                return None;
            }
        }
        let mut tags = Vec::new();
        for (name, class) in definition
            .args
            .get("tag_classes")
            .map_or(Ok(Vec::new()), Value::entries)
            .ok()?
        {
            let name = Name::from(name.text().ok()?);
            let own = calls
                .iter()
                .filter(|call| tag_of(call, place).is_some_and(|tag| tag == name));
            let values = own
                .map(|call| attributes(class.downcast()?, call, place))
                .collect::<Option<_>>()?;
            tags.push((name, Value::list(values)));
        }
        let module = fields([("tags", Struct::of(tags)), ("is_root", Value::Bool(true))]);
        let mut made = Calls::default();
        run(
            definition,
            fields([("modules", Value::list(vec![module]))]),
            &mut made,
        )?;
        Some((made.0, definition.place.clone()))
    }

    fn run_repository_rule(
        &self,
        call: &Call,
        place: &LabelContext,
    ) -> Option<BTreeMap<String, String>> {
        let (rule, mut written) = (self.own(&call.subject, place)?, Written::default());
        let context = fields([
            ("attr", attributes(rule.downcast()?, call, place)?),
            ("file", Value::Builtin(&FILE)),
        ]);
        run(rule.downcast()?, context, &mut written).map(|()| written.0)
    }
}

fn fields<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Struct::of(fields.map(|(name, value)| (name.into(), value)).into())
}

/// A call's arguments with the defaults filled in and the labels resolved. Bazel changes `name`, so it is left out.
fn attributes(class: &Definition, call: &Call, place: &LabelContext) -> Option<Value> {
    let attrs = class
        .args
        .get("attrs")
        .map_or(Ok(Vec::new()), Value::entries)
        .ok()?;
    let attribute = |(name, attr): &(Value, Value)| {
        let (name, attr) = (Name::from(name.text().ok()?), attr.downcast::<Attr>()?);
        let value = call
            .args
            .get(&name)
            .filter(|value| !value.is_none())
            .cloned()
            .unwrap_or_else(|| attr.unset());
        Some((
            name,
            attr.kind
                .map_labels(&value, &|label| Label::convert(label, place), Value::list)
                .ok()?,
        ))
    };
    attrs
        .iter()
        .map(attribute)
        .collect::<Option<_>>()
        .map(Struct::of)
}

/// Succeeds only if the implementation ran to its end, and nothing unknown had a say in it.
fn run(definition: &Definition, context: Value, host: &mut dyn std::any::Any) -> Option<()> {
    let implementation = definition.args.argument(0, "implementation")?;
    let facts = budget::with_new_budget(|| Provenance::of_value(implementation)).ok()?;
    let apply = || {
        budget::with_new_budget(|| {
            Thread::new(host, &BazelConventions).apply(implementation, context)
        })
        .ok()
        .map(drop)
    };
    facts.unknown_symbols().next().is_none().then(apply)?
}
