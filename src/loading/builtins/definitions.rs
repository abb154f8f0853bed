//! Things that a `.bzl` file defines for later phases: aspects, transitions, providers, repository rules and the
//! like. Loading only needs to know when they change, and what they depend on.

use std::sync::{Arc, OnceLock};

use super::attrs::Attr;
use super::{AttrKind, Label, rules};
use crate::label;
use crate::loading::hubs;
use crate::loading::layout::{LabelContext, is_pseudo};
use crate::loading::workspace::{Calls, toolchain_hub};
use crate::starlark::{
    Args, Builtin, Digest, Fragment, Name, Object, OptionalArg, Provenance, Result, Struct, Thread,
    Unknown, Value, budget,
};

pub struct Definition {
    pub kind: &'static str,
    pub args: Args,
    pub place: Arc<LabelContext>,
    name: OnceLock<Name>,
}

pub static FUNCTIONS: &[Builtin] = &[
    Builtin::new("aspect", |thread, _, args| {
        Definition::value(thread, "Aspect", args)
    }),
    Builtin::new("transition", |thread, _, args| {
        Definition::value(thread, "transition", args)
    }),
    Builtin::new("analysis_test_transition", |thread, _, args| {
        Definition::value(thread, "transition", args)
    }),
    Builtin::new("exec_transition", |thread, _, args| {
        Definition::value(thread, "transition", args)
    }),
    Builtin::new("exec_group", |thread, _, args| {
        Definition::value(thread, "exec_group", args)
    }),
    Builtin::new("subrule", |thread, _, args| {
        Definition::value(thread, "Subrule", args)
    }),
    Builtin::new("configuration_field", |thread, _, args| {
        Definition::value(thread, "LateBoundDefault", args)
    }),
    Builtin::new("repository_rule", |thread, _, args| {
        Definition::value(thread, "repository_rule", args)
    }),
    Builtin::new("module_extension", |thread, _, args| {
        Definition::value(thread, "ModuleExtension", args)
    }),
    Builtin::new("tag_class", |thread, _, args| {
        Definition::value(thread, "tag_class", args)
    }),
    Builtin::new("provider", |thread, _, args| {
        // A positional argument is documentation, and so are the values of `fields`.
        let mut named = Args::named(args.named.clone());
        if let Some(Ok(names)) = args.get("fields").map(Value::items) {
            named.set("fields", Value::list(names));
        }
        let provider = Definition::value(thread, "Provider", &named)?;
        Ok(match args.get("init").unless_none() {
            Some(_) => Value::tuple(vec![
                provider,
                Definition::value(thread, "Provider", &Args::default())?,
            ]),
            None => provider,
        })
    }),
    Builtin::new("visibility", |thread, _, args| {
        let packages = args.single()?;
        let packages = packages
            .texts()
            .or_else(|_| packages.text().map(|only| vec![only.into()]))?;
        thread
            .host::<LoadVisibility>()
            .into_iter()
            .for_each(|visibility| visibility.0 = Some(packages.clone()));
        Ok(Value::None)
    }),
];

pub static CONFIG: &[Builtin] = &[
    Builtin::new("bool", |thread, _, args| {
        Definition::value(thread, "bool setting", args)
    }),
    Builtin::new("int", |thread, _, args| {
        Definition::value(thread, "int setting", args)
    }),
    Builtin::new("string", |thread, _, args| {
        Definition::value(thread, "string setting", args)
    }),
    Builtin::new("string_list", |thread, _, args| {
        Definition::value(thread, "string_list setting", args)
    }),
    Builtin::new("string_set", |thread, _, args| {
        Definition::value(thread, "string_set setting", args)
    }),
    Builtin::new("exec", |thread, _, args| {
        Definition::value(thread, "exec transition", args)
    }),
    Builtin::new("none", |thread, _, args| {
        Definition::value(thread, "no transition", args)
    }),
    Builtin::new("target", |thread, _, args| {
        Definition::value(thread, "target transition", args)
    }),
];

/// One of Bazel's namespaces that is unknown but for a function.
pub struct Namespace(pub Name);

static TOOLCHAIN_TYPE: Builtin = Builtin::new("toolchain_type", |thread, _, args| {
    let ([label], _) = args.bind(["name"], ["mandatory"])?;
    let label = Label::convert(label, &*thread.context::<LabelContext>()?)?;
    Ok(Struct::of(vec![
        ("toolchain_type".into(), label),
        (
            "mandatory".into(),
            args.get("mandatory").cloned().unwrap_or(Value::Bool(true)),
        ),
    ]))
});

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "namespace"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_text(self.0.as_bytes())
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(match (self.0.as_str(), name) {
            ("config_common", "toolchain_type") => Value::Builtin(&TOOLCHAIN_TYPE),
            ("testing", "analysis_test") => Value::Builtin(&rules::ANALYSIS_TEST),
            _ => Unknown::symbol("", &format!("{}.{name}", self.0)),
        })
    }
}

impl Definition {
    pub fn new(thread: &Thread, kind: &'static str, args: &Args) -> Result<Definition> {
        Ok(Definition {
            kind,
            args: args.require_known()?.clone(),
            place: thread.context()?,
            name: OnceLock::new(),
        })
    }

    pub fn value(thread: &Thread, kind: &'static str, args: &Args) -> Result<Value> {
        Self::new(thread, kind, args).map(Value::object)
    }

    pub fn name(&self) -> Option<&Name> {
        self.name.get()
    }

    pub fn digest_args(args: &Args, digest: &mut Digest, skipped: &[&str]) -> Result<()> {
        digest.add_values(&args.positional)?;
        let mut named: Vec<_> = args
            .named
            .iter()
            .filter(|(name, _)| !skipped.contains(&name.as_str()))
            .collect();
        named.sort_by_key(|(name, _)| name);
        named.into_iter().try_for_each(|(name, value)| {
            digest.add(name);
            digest.add_values([value])
        })
    }

    /// Adds the nodes that every target depends on which this definition applies to.
    pub fn needs(&self, needs: &mut Vec<String>) -> Result<()> {
        if self.kind == "transition" {
            // A transition can point a flag or the platform at any label that its code holds.
            self.needs_flag_values(&words_in(self.args.values())?.0, needs);
            return Ok(());
        }
        for (name, value) in &self.args.named {
            match name.as_str() {
                "toolchains" => self.needs_toolchains(value, needs)?,
                "exec_compatible_with" => {
                    self.needs_mentioned(&Provenance::of_value(value)?, needs)
                }
                "attrs" | "cfg" | "requires" | "subrules" | "exec_groups" => {
                    self.needs_within(value, needs)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn needs_within(&self, value: &Value, needs: &mut Vec<String>) -> Result<()> {
        budget::charge_steps(1)?;
        let inner = match value {
            _ if value.as_unknown().is_some() => {
                return Provenance::of_value(value).map(|facts| self.needs_tools(&facts, needs));
            }
            _ if let Some(definition) = value.downcast::<Definition>() => {
                return budget::nested(|| definition.needs(needs));
            }
            _ if let Some(attr) = value.downcast::<Attr>() => {
                // A rule's own defaults count only where they are not overridden.
                if self.kind != "rule" && attr.kind != AttrKind::Text {
                    self.needs_tools(&Provenance::of_value(&attr.default)?, needs);
                }
                ["aspects", "cfg"]
                    .into_iter()
                    .filter_map(|name| attr.args.get(name).cloned())
                    .collect()
            }
            Value::Dict(_) => value
                .entries()?
                .into_iter()
                .map(|(_, value)| value)
                .collect(),
            _ => value.items().unwrap_or_default(),
        };
        budget::nested(|| {
            inner
                .iter()
                .try_for_each(|value| self.needs_within(value, needs))
        })
    }

    fn needs_tools(&self, facts: &Provenance, needs: &mut Vec<String>) {
        self.needs_mentioned(facts, needs);
        needs.extend(
            self.place
                .may_build_externals(facts)
                .then(|| hubs::EXTERNAL_TARGETS.into()),
        );
    }

    fn needs_toolchains(&self, types: &Value, needs: &mut Vec<String>) -> Result<()> {
        let facts = Provenance::of_value(types)?;
        if facts.has_unknown_text {
            needs.push(hubs::ANY_TOOLCHAIN.into());
        }
        let layout = &self.place.layout;
        for label in facts
            .texts()
            .filter_map(|text| self.place.resolve(&text).ok())
        {
            needs.extend(
                [toolchain_hub(layout, &label), layout.node(&label)]
                    .into_iter()
                    .filter(|hub| hub != hubs::EVERY_TOOLCHAIN),
            );
        }
        Ok(())
    }

    /// Where this definition's strings were written. Those that a model passes on are its user's.
    fn place_of_strings(&self) -> Arc<LabelContext> {
        if self.place.is_model() {
            LabelContext::of(&self.place.layout, "//:")
        } else {
            self.place.clone()
        }
    }

    /// Adds what strings name as values of flags: labels, target patterns, and lists of either with commas.
    pub(super) fn needs_flag_values(&self, facts: &Provenance, needs: &mut Vec<String>) {
        self.needs_mentioned(facts, needs);
        let place = self.place_of_strings();
        for text in facts.texts() {
            let is_list = text.contains(',');
            for item in text.split(',').map(str::trim) {
                if !label::looks_like_label(item) || !item.contains("//") {
                    continue;
                }
                let is_pattern = item.contains("/...") || label::is_wildcard(item);
                let is_template = label::fixed_start(item) != item;
                if is_pattern || is_list && is_template {
                    if label::points_somewhere(label::fixed_start(item)) {
                        needs.push(hubs::without_tests(&place.area(item)));
                    }
                } else if is_list
                    && let Ok(label) = place.resolve(item)
                    && !is_pseudo(&label)
                {
                    needs.push(place.layout.node(&label));
                }
            }
        }
    }

    /// A label of which only the start is known stands for all that start so.
    fn needs_mentioned(&self, facts: &Provenance, needs: &mut Vec<String>) {
        let place = self.place_of_strings();
        for mention in facts.fragments() {
            let (Fragment::Text(text) | Fragment::Prefix(text)) = &mention else {
                continue;
            };
            if !label::looks_like_label(text) || is_pseudo(text) {
                continue;
            }
            let start = label::fixed_start(text);
            let is_whole = matches!(mention, Fragment::Text(_))
                && start == text
                && !text.ends_with(['_', '-']);
            match place.resolve(text) {
                Ok(label) if is_whole => {
                    needs.extend((!is_pseudo(&label)).then(|| place.layout.node(&label)))
                }
                _ if start.starts_with(':') && start.len() > 1
                    || label::points_somewhere(start) =>
                {
                    needs.push(hubs::without_tests(&place.area(start)));
                }
                _ => {}
            }
        }
    }
}

/// The strings in values and in the code behind them, and the names that the code uses after a dot.
pub(super) fn words_in<'v>(
    values: impl IntoIterator<Item = &'v Value>,
) -> Result<(Provenance, Vec<Name>)> {
    let mut digest = Digest::collecting_text();
    digest.add_values(values)?;
    std::mem::take(&mut digest.literals)
        .iter()
        .try_for_each(|literal| digest.add_text(&literal.text))?;
    let members = std::mem::take(&mut digest.members);
    Ok((digest.into_provenance(), members))
}

impl Object for Definition {
    fn type_name(&self) -> &'static str {
        self.kind
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add((self.name(), &self.place.repository, &self.place.package));
        Self::digest_args(&self.args, digest, &["doc"])
    }

    fn assigned_to_global(&self, name: &Name) {
        self.name.get_or_init(|| name.clone());
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        match (self.kind, self.args.get("init").unless_none()) {
            ("Provider", Some(init)) => {
                let (fields, mut named) = (thread.call(init, args)?, Args::default());
                named
                    .add_named(&fields)
                    .and_then(|()| Struct::from_args(&named))
                    .or(Ok(fields))
            }
            ("Provider", None) => Struct::from_args(&args)
                .or_else(|_| Ok(Provenance::of("", args.values())?.into_unknown("struct"))),
            ("repository_rule", _) => {
                Calls::record(thread, "repository", Value::Object(self), &args)
            }
            _ => Err(Value::Object(self).type_error("a function")),
        }
    }
}

/// The packages that may load a file, if it says.
#[derive(Default)]
pub struct LoadVisibility(Option<Vec<String>>);

impl LoadVisibility {
    pub fn admits(&self, file: &LabelContext, from: &LabelContext) -> bool {
        let admits = |spec: &String| match spec.trim_start_matches("//").strip_suffix("...") {
            _ if spec == "public" || spec.starts_with('@') => true,
            _ if file.repository != from.repository => false,
            Some(folder) => label::below(folder.trim_end_matches('/'), &from.package).is_some(),
            None => spec.strip_prefix("//") == Some(&from.package),
        };
        let is_beside = (&file.repository, &file.package) == (&from.repository, &from.package);
        is_beside || self.0.as_ref().is_none_or(|specs| specs.iter().any(admits))
    }
}
