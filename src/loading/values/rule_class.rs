//! Rule classes, such as `cc_library`: what `rule()` defines, or a model describes with `target()`.

use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::attr::Attr;
use super::attr_kind::AttrKind;
use super::definition::Definition;
use super::digest::Words;
use crate::label::Label;
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::starlark::{Args, Digest, Name, Object, OptionalArg, Provenance, Result, Value};

/// The attributes of a rule, by name.
pub type Attrs = IndexMap<Name, Attr, RandomState>;

/// All that loading knows of a kind of rule.
pub struct RuleClass {
    /// The call that made it.
    pub definition: Definition,
    /// The attributes that are known, those of the parent included.
    pub attrs: Attrs,
    /// Whether the rule surely has no other attributes, apart from those that Bazel gives it.
    pub lists_all_attrs: bool,
    /// Whether it is a test, if that is known.
    pub is_test: Option<bool>,
    /// The rule that it extends.
    pub parent: Option<Arc<RuleClass>>,
    /// The attributes with which a modelled rule moves to another platform. It is `None` if the
    /// model does not say, and the rule may then have any transition.
    pub transition_attrs: Option<Vec<Name>>,
    /// What a model says that the rule depends on. A rule that was really evaluated has none.
    modelled: Option<ClassDependencies>,
    /// The positions in `attrs` of those whose default is a dependency, or computes one.
    label_defaults: Vec<usize>,
    mandatory: Vec<Name>,
    /// Worked out at the first call, when the file that defines the rule is complete.
    dependencies: OnceLock<Result<ClassDependencies>>,
}

/// What every target of a rule class depends on.
#[derive(Clone, Default)]
pub struct ClassDependencies {
    /// A hash of the rule's definition, with all the code that it reaches.
    pub digest: u64,
    pub always: Vec<NodeKeyBuf>,
    /// Further nodes, for the targets that depend on a target of an external repository.
    pub with_externals: Vec<NodeKeyBuf>,
    /// The string attributes that a transition reads. It can point a flag or the platform at a
    /// label in one.
    pub read_by_transitions: Vec<Name>,
    /// Whether its code, or that of its aspects, may read a target's `tags` or `visibility`.
    pub reads_metadata: bool,
}

impl RuleClass {
    /// Makes the class of a rule that has no parent, and may have more attributes than `attrs`.
    pub fn new(definition: Definition, attrs: Attrs, is_test: Option<bool>) -> Self {
        let mut label_defaults = Vec::new();
        let mut mandatory = Vec::new();
        for (position, (name, attr)) in attrs.iter().enumerate() {
            if attr.kind != AttrKind::Text && !attr.default.is_none() {
                label_defaults.push(position);
            }
            if attr.args.get("mandatory").truth_or_false().unwrap_or(false) {
                mandatory.push(name.clone());
            }
        }
        Self {
            definition,
            attrs,
            lists_all_attrs: false,
            is_test,
            parent: None,
            transition_attrs: None,
            modelled: None,
            label_defaults,
            mandatory,
            dependencies: OnceLock::new(),
        }
    }

    /// Marks the class as one that a model describes, with the dependencies that the model gives.
    pub fn modelled_with(mut self, dependencies: ClassDependencies) -> Self {
        self.modelled = Some(dependencies);
        self
    }

    /// Whether a model describes the rule, so that its real definition has not been seen.
    pub fn is_modelled(&self) -> bool {
        self.modelled.is_some()
    }

    /// Whether the rule is or was built into Bazel. The model of those rules counts as a file of
    /// the main repository.
    pub fn is_native(&self) -> bool {
        self.is_modelled() && !self.definition.context.is_model()
    }

    pub fn name(&self) -> &str {
        let name = self.definition.name();
        name.map_or("unexported rule", Name::as_str)
    }

    pub fn is_suite(&self) -> bool {
        self.name() == "test_suite"
    }

    /// Whether `bazel test` may run something for a target of this class.
    pub fn may_run_tests(&self) -> bool {
        self.is_test != Some(false) || self.is_suite()
    }

    /// Whether its targets get the package's default licences. Platforms and constraints have no
    /// such attribute, and the rules that describe licences opt out.
    pub fn takes_default_metadata(&self) -> bool {
        let is_exempt = matches!(
            self.name(),
            "constraint_setting"
                | "constraint_value"
                | "platform"
                | "_license"
                | "_license_kind"
                | "_package_info"
                | "_package_metadata"
        );
        !(self.is_modelled() && is_exempt)
    }

    /// The attributes that every target must set.
    pub fn mandatory(&self) -> &[Name] {
        &self.mandatory
    }

    /// Returns the kind of an attribute, which the class need not list.
    pub fn kind_of(&self, name: &str) -> AttrKind {
        if let Some(attr) = self.attrs.get(name) {
            return attr.kind;
        }
        AttrKind::of_common(name)
            .or_else(|| AttrKind::of_customary(name))
            .unwrap_or(AttrKind::Guess)
    }

    /// Whether leaving an attribute out is surely the same as giving it an empty list. A model does
    /// not list every default, and `package()` sets some.
    pub fn starts_empty(&self, name: &str) -> bool {
        let is_usually_empty = matches!(
            name,
            "tags" | "args" | "env" | "features" | "target_compatible_with" | "toolchains"
        ) || AttrKind::of_customary(name).is_some();
        match self.attrs.get(name) {
            Some(attr) => attr.default.is_none() && (is_usually_empty || !self.is_modelled()),
            None => is_usually_empty,
        }
    }

    /// The attributes whose default is a dependency, or a function that computes one.
    pub fn label_defaults(&self) -> impl Iterator<Item = (&Name, &Attr)> {
        let positions = self.label_defaults.iter();
        positions.filter_map(|position| self.attrs.get_index(*position))
    }

    /// The tags of a target that sets none. Bazel makes some of its own rules manual in this way.
    pub fn default_tags(&self) -> Option<&Value> {
        Some(&self.attrs.get("tags")?.default).unless_none()
    }

    /// Whether some attribute names generated files.
    pub fn has_output_attrs(&self) -> bool {
        let mut attrs = self.attrs.values();
        attrs.any(|attr| attr.kind == AttrKind::Output)
    }

    /// Returns the value that an attribute has in a call with these arguments.
    pub fn value_of(&self, name: &str, args: &Args) -> Value {
        let given = args.get(name).unless_none();
        // An unknown `**kwargs` may set any attribute.
        if let Some(value) = given.or(args.unknown_unpacked.first()) {
            return value.clone();
        }
        match self.attrs.get(name) {
            Some(attr) => attr.unset_value(),
            None if matches!(name, "tags" | "features") => Value::list(Vec::new()),
            None => Value::None,
        }
    }

    /// Returns what every target of this class depends on.
    pub fn dependencies(&self) -> Result<&ClassDependencies> {
        let dependencies = self.dependencies.get_or_init(|| self.find_dependencies());
        dependencies.as_ref().map_err(Clone::clone)
    }

    fn find_dependencies(&self) -> Result<ClassDependencies> {
        let mut digest = Digest::default();
        self.definition.digest(&mut digest)?;
        let code = digest.into_provenance();
        let mut found = match &self.modelled {
            Some(modelled) => modelled.clone(),
            None => self.dependencies_in_code()?,
        };
        found.digest = code.digest;

        let context = &self.definition.context;
        for file in code.unknown_symbol_files() {
            let file = Label::new(&file);
            found.always.push(context.repos.node_for_symbols(file));
        }
        if context.is_model() {
            let ruleset = ImplicitNode::repository(context.repo());
            found.always.push(ruleset.key());
        }
        found.always.sort_unstable();
        found.always.dedup();
        let external_inputs = ImplicitNode::ExternalBuildInputs.key();
        found.with_externals.push(external_inputs);
        Ok(found)
    }

    /// Returns what the arguments of `rule()` and the parent rule bring.
    fn dependencies_in_code(&self) -> Result<ClassDependencies> {
        let mut found = match &self.parent {
            Some(parent) => parent.dependencies()?.clone(),
            None => ClassDependencies::default(),
        };
        self.definition.add_dependencies(&mut found.always)?;

        let code = Words::of(self.definition.args.values())?;
        found.reads_metadata |= code.spells_out("tags") || code.spells_out("visibility");

        let on_attrs = self.attrs.values().filter_map(|attr| attr.args.get("cfg"));
        let transitions = Words::of(on_attrs.chain(self.definition.args.get("cfg")))?;
        for (name, attr) in &self.attrs {
            if attr.kind == AttrKind::Text && transitions.may_read_field(name) {
                found.read_by_transitions.push(name.clone());
                let default = Provenance::of_value(&attr.default)?;
                self.definition.add_flag_values(&default, &mut found.always);
            }
        }
        Ok(found)
    }
}
