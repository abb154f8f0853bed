//! `rule`, and the rule classes that it and models make.

use std::sync::{Arc, OnceLock};

use bstr::ByteVec;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attrs::Attr;
use super::definitions::words_in;
use super::{AttrKind, Definition, Label};
use crate::loading::build_file::Build;
use crate::loading::layout::LabelContext;
use crate::loading::{hubs, targets};
use crate::starlark::{
    Args, Builtin, Digest, Name, Object, OptionalArg, Provenance, Result, Style, Thread, Value,
    bail,
};

pub struct RuleClass {
    pub source: Definition,
    pub attrs: IndexMap<Name, Attr, RandomState>,
    /// Whether the rule has no others, apart from the common ones.
    pub lists_all_attrs: bool,
    /// Nothing where that is unknown.
    pub is_test: Option<bool>,
    /// Nodes that a model adds to what `source` needs.
    pub model: Option<Needs>,
    parent: Option<Value>,
    /// The attributes whose default is a dependency.
    label_defaults: Vec<usize>,
    mandatory: Vec<Name>,
    /// Worked out at the first call, when the file that defines the rule is complete.
    needs: OnceLock<Result<Needs>>,
}

#[derive(Clone, Default)]
pub struct Needs {
    pub digest: u64,
    pub needs: Vec<String>,
    /// For targets that depend on a target of an external repository.
    pub needs_with_externals: Vec<String>,
    /// The string attributes that a transition reads. It can point a flag or the platform at a label in one.
    pub read_by_transitions: Vec<Name>,
}

pub static FUNCTIONS: &[Builtin] = &[Builtin::new("rule", |thread, _, args| {
    define(thread, args).map(Value::object)
})];

pub static ANALYSIS_TEST: Builtin = Builtin::new("analysis_test", |thread, _, args| {
    let ([name, _], [_, _, _, values]) = args.bind(
        ["name", "implementation"],
        ["attrs", "fragments", "toolchains", "attr_values"],
    )?;
    let (mut definition, mut call) = (
        args.clone(),
        Args::named(vec![("name".into(), name.clone())]),
    );
    definition.set("attr_values", Value::None);
    definition.set("test", Value::Bool(true));
    let class = define(thread, &definition)?;
    class.assigned_to_global(&name.text().unwrap_or("analysis_test".into()).into());
    match values.unless_none() {
        Some(values) if values.as_unknown().is_some() => call.unknown_unpacked.push(values.clone()),
        Some(values) => call.add_named(values)?,
        None => {}
    }
    targets::declare(thread, &class, call).map(|()| Value::None)
});

fn define(thread: &Thread, args: &Args) -> Result<RuleClass> {
    let source = Definition::new(thread, "rule", args)?;
    let parent = args
        .get("parent")
        .unless_none()
        .map(Value::require_known)
        .transpose()?;
    let inherited = parent.and_then(Value::downcast::<RuleClass>);
    let mut attrs = inherited
        .map(|parent| parent.attrs.clone())
        .unwrap_or_default();
    let own = args
        .get("attrs")
        .unless_none()
        .map_or(Ok(Vec::new()), Value::entries)
        .ok();
    let lists_all_attrs = inherited.is_none_or(|parent| parent.lists_all_attrs)
        && own.as_ref().is_some_and(|own| {
            own.iter()
                .all(|(_, attr)| attr.downcast::<Attr>().is_some())
        });
    // An attribute that is unknown is guessed, and its default is among the rule's needs.
    for (name, attr) in own.unwrap_or_default() {
        attrs.extend(
            attr.downcast::<Attr>()
                .map(|attr| Ok((name.text()?.into(), attr.clone())))
                .transpose()?,
        );
    }
    let flags = ["test", "analysis_test"].map(|name| args.get(name).truth_or_false().ok());
    let is_test = inherited.map_or(
        flags[0]
            .zip(flags[1])
            .map(|(test, analysis)| test || analysis),
        |parent| parent.is_test,
    );
    Ok(RuleClass {
        parent: parent.cloned(),
        lists_all_attrs,
        ..RuleClass::new(source, attrs, is_test, None)
    })
}

impl RuleClass {
    pub fn new(
        source: Definition,
        attrs: IndexMap<Name, Attr, RandomState>,
        is_test: Option<bool>,
        model: Option<Needs>,
    ) -> Self {
        let is_dependency = |attr: &Attr| attr.kind != AttrKind::Text && !attr.default.is_none();
        let label_defaults = (0..attrs.len())
            .filter(|index| is_dependency(&attrs[*index]))
            .collect();
        let is_mandatory =
            |attr: &Attr| attr.args.get("mandatory").truth_or_false().unwrap_or(false);
        let mandatory = attrs
            .iter()
            .filter(|(_, attr)| is_mandatory(attr))
            .map(|(name, _)| name.clone())
            .collect();
        let needs = OnceLock::new();
        Self {
            source,
            attrs,
            lists_all_attrs: false,
            is_test,
            model,
            parent: None,
            label_defaults,
            mandatory,
            needs,
        }
    }

    pub fn mandatory(&self) -> impl Iterator<Item = &Name> {
        self.mandatory.iter()
    }

    pub fn name(&self) -> &str {
        self.source.name().map_or("unexported rule", Name::as_str)
    }

    /// Such rules do not depend on the package's default licenses.
    pub fn is_license(&self) -> bool {
        self.model.is_some()
            && matches!(
                self.name(),
                "_license" | "_license_kind" | "_package_info" | "_package_metadata"
            )
    }

    pub fn kind_of(&self, name: &str) -> AttrKind {
        let own = self.attrs.get(name).map(|attr| attr.kind);
        own.or_else(|| AttrKind::of_common(name))
            .or_else(|| AttrKind::of_customary(name))
            .unwrap_or(AttrKind::Guess)
    }

    /// Whether leaving an attribute out is surely the same as giving it an empty list. A model does not list every
    /// default, and `package()` sets some.
    pub fn starts_empty(&self, name: &str) -> bool {
        let is_usual = matches!(
            name,
            "tags" | "args" | "env" | "features" | "target_compatible_with" | "toolchains"
        ) || AttrKind::of_customary(name).is_some();
        match self.attrs.get(name) {
            Some(attr) => attr.default.is_none() && (is_usual || self.model.is_none()),
            None => is_usual,
        }
    }

    pub fn label_defaults(&self) -> impl Iterator<Item = (&Name, AttrKind, &Value)> {
        let attrs = self
            .label_defaults
            .iter()
            .filter_map(|index| self.attrs.get_index(*index));
        attrs
            .map(|(name, attr)| (name, attr.kind, &attr.default))
            .filter(|(.., default)| !matches!(default, Value::Function(_)))
    }

    /// The tags of a target that sets none. Bazel makes some of its own rules manual in this way.
    pub fn default_tags(&self) -> Option<&Value> {
        self.attrs
            .get("tags")
            .map(|attr| &attr.default)
            .unless_none()
    }

    pub fn may_have_outputs(&self) -> bool {
        self.attrs
            .values()
            .any(|attr| attr.kind == AttrKind::Output)
    }

    fn parent(&self) -> Option<&RuleClass> {
        self.parent.as_ref()?.downcast()
    }

    pub fn definition(&self) -> Result<&Needs> {
        let work_out = || {
            let mut digest = Digest::default();
            self.source.digest(&mut digest)?;
            let (facts, layout) = (digest.into_provenance(), &self.source.place.layout);
            let mut all = self
                .model
                .clone()
                .or(self
                    .parent()
                    .map(RuleClass::definition)
                    .transpose()?
                    .cloned())
                .unwrap_or_default();
            if self.model.is_none() {
                self.source.needs(&mut all.needs)?;
                for (name, attr) in self.read_by_transitions()? {
                    all.read_by_transitions.push(name.clone());
                    self.source
                        .needs_flag_values(&Provenance::of_value(&attr.default)?, &mut all.needs);
                }
            }
            all.needs.extend(
                facts
                    .unknown_symbol_files()
                    .map(|file| layout.symbols(&file)),
            );
            all.needs.extend(
                self.source
                    .place
                    .is_model()
                    .then(|| hubs::repository(&self.source.place.repository)),
            );
            all.needs.sort_unstable();
            all.needs.dedup();
            all.needs_with_externals.push(hubs::EXTERNAL_TARGETS.into());
            Ok(Needs {
                digest: facts.digest,
                ..all
            })
        };
        self.needs
            .get_or_init(work_out)
            .as_ref()
            .map_err(Clone::clone)
    }

    fn read_by_transitions(&self) -> Result<impl Iterator<Item = (&Name, &Attr)>> {
        let cfgs = self
            .attrs
            .values()
            .filter_map(|attr| attr.args.get("cfg"))
            .chain(self.source.args.get("cfg"));
        let (strings, members) = words_in(cfgs)?;
        let is_read = move |name: &Name| members.contains(name) || strings.may_contain(name);
        Ok(self
            .attrs
            .iter()
            .filter(move |(name, attr)| attr.kind == AttrKind::Text && is_read(name)))
    }

    /// Runs the initializers and the computed defaults.
    pub fn complete(&self, thread: &mut Thread, args: &mut Args) -> Result<()> {
        for class in std::iter::successors(Some(self), |class| class.parent()) {
            let Some(initializer) = class.source.args.get("initializer").unless_none() else {
                continue;
            };
            let own = args.named.iter().filter(|(name, value)| {
                (name == "name" || class.attrs.contains_key(name)) && !value.is_none()
            });
            let place = Build::of(thread)?.place.clone();
            let own = own
                .map(|(name, value)| Ok((name.clone(), class.with_labels(name, value, &place)?)));
            let own = Args {
                unknown_unpacked: args.unknown_unpacked.clone(),
                ..Args::named(own.collect::<Result<_>>()?)
            };
            match thread.call(initializer, own)? {
                Value::None => {}
                changes if changes.as_unknown().is_some() => args.unknown_unpacked.push(changes),
                changes => changes
                    .entries()?
                    .into_iter()
                    .try_for_each(|(name, value)| name.text().map(|name| args.set(&name, value)))?,
            }
        }
        for (name, attr) in self
            .label_defaults
            .iter()
            .filter_map(|index| self.attrs.get_index(*index))
        {
            if matches!(attr.default, Value::Function(_)) && args.get(name).unless_none().is_none()
            {
                let computed = self.call_with_attributes(thread, &attr.default, args)?;
                args.set(name, computed);
            }
        }
        Ok(())
    }

    /// Calls a function whose parameters are named after attributes.
    fn call_with_attributes(
        &self,
        thread: &mut Thread,
        callback: &Value,
        args: &Args,
    ) -> Result<Value> {
        let Value::Function(function) = callback else {
            bail!("got {}, but want a function", callback.type_name())
        };
        let place = Build::of(thread)?.place.clone();
        let attribute = |name: &Name| self.with_labels(name, &self.value(args, name), &place);
        thread.call(
            callback,
            Args::positional(
                function
                    .parameters()
                    .iter()
                    .map(attribute)
                    .collect::<Result<Vec<_>>>()?,
            ),
        )
    }

    /// An attribute's value as the rule's own callbacks see it.
    fn with_labels(&self, name: &str, value: &Value, place: &LabelContext) -> Result<Value> {
        self.kind_of(name)
            .map_labels(value, &|label| Label::convert(label, place), Value::list)
    }

    fn value(&self, args: &Args, name: &str) -> Value {
        let given = args
            .get(name)
            .unless_none()
            .or(args.unknown_unpacked.first())
            .cloned();
        given
            .or_else(|| self.attrs.get(name).map(Attr::unset))
            .unwrap_or_else(|| match name {
                "tags" | "features" => Value::list(Vec::new()),
                _ => Value::None,
            })
    }

    /// The names of the implicit outputs.
    pub fn outputs(&self, thread: &mut Thread, args: &Args) -> Result<Vec<Value>> {
        let Some(outputs) = self.source.args.get("outputs").unless_none() else {
            return Ok(Vec::new());
        };
        let outputs = if let Value::Function(_) = outputs {
            self.call_with_attributes(thread, outputs, args)?
        } else {
            outputs.clone()
        };
        let templates = outputs
            .entries()
            .map(|entries| entries.into_iter().map(|(_, template)| template).collect());
        let mut names = Vec::new();
        for template in templates
            .or_else(|_| outputs.items())
            .unwrap_or_else(|_| vec![outputs.clone()])
        {
            match template
                .text()
                .and_then(|template| self.expand(&template, args))
            {
                Ok(expanded) => names.extend(expanded.into_iter().map(Value::string)),
                Err(_) => names.push(Provenance::of("output", [&template])?.into_unknown("string")),
            }
        }
        Ok(names)
    }

    /// Fills in `%{attribute}`. A label gives its name with no extension, and a list gives one name for each item.
    fn expand(&self, template: &str, args: &Args) -> Result<Vec<String>> {
        let Some((before, (name, after))) = template
            .split_once("%{")
            .and_then(|(a, b)| Some((a, b.split_once('}')?)))
        else {
            return Ok(vec![template.to_owned()]);
        };
        let value = self.value(args, name);
        let mut names = Vec::new();
        for item in value.items().unwrap_or_else(|_| vec![value.clone()]) {
            let text = if self.kind_of(name) == AttrKind::Text {
                item.text()?.into_owned()
            } else {
                let label = Label::resolve(&item, &self.source.place)?;
                let file = crate::label::split(&label).2;
                file.rsplit_once('.')
                    .map_or(file, |(stem, _)| stem)
                    .to_owned()
            };
            let rests = crate::starlark::budget::nested(|| self.expand(after, args))?;
            crate::starlark::budget::charge_steps(rests.len())?;
            names.extend(rests.iter().map(|rest| [before, &text, rest].concat()));
        }
        Ok(names)
    }
}

impl Object for RuleClass {
    fn type_name(&self) -> &'static str {
        "rule"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        self.source.digest(digest)
    }

    fn write(&self, out: &mut Vec<u8>, _: Style) -> Result<()> {
        let is_native = self.model.is_some() && !self.source.place.is_model();
        out.push_str(format!(
            "<{}rule {}>",
            if is_native { "built-in " } else { "" },
            self.name()
        ));
        Ok(())
    }

    fn assigned_to_global(&self, name: &Name) {
        self.source.assigned_to_global(name);
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        targets::declare(thread, &self, args).map(|()| Value::None)
    }
}
