//! Declares a target when a rule is called.

use std::hash::Hasher;
use std::sync::Arc;

use super::attributes::{AttributeReader, AttributeSummary};
use super::callbacks::{complete_args, implicit_outputs};
use super::constraints::ConstraintReader;
use super::existing::record_rule;
use super::first_party::cargo_members_in;
use super::helpers::ModelCall;
use super::metadata::{is_default, is_license_types, read_visibility, sorted_tags};
use super::mistakes::{has_left_bazel, wrong_attributes};
use super::state::{PackageDefaults, PackageState};
use super::tags::{Manual, read_rule_info};
use crate::loading::builder::Slot;
use crate::loading::context::{LabelContext, target_name};
use crate::loading::ecosystems::toolchain_node;
use crate::loading::values::{AttrKind, LabelValue, RuleClass, add_tested_flags};
use crate::package::{Configuration, ImplicitNode, NodeKeyBuf, NodeKind, Placeholder, Visibility};
use crate::starlark::{
    Args, Digest, Name, OptionalArg, Provenance, Result, Select, SelectPart, Thread, Unknown,
    Value, bail,
};

/// Carries out the call of a rule.
pub fn declare_target(thread: &mut Thread, class: &RuleClass, mut args: Args) -> Result<()> {
    if !args.positional.is_empty() {
        bail!("a rule takes only named arguments");
    }
    let model_call = ModelCall::current(thread);
    if let Some(model_call) = &model_call {
        model_call.pass_tags_on(class, &mut args);
    }
    complete_args(thread, class, &mut args)?;
    let outputs = implicit_outputs(thread, class, &args)?;
    let condition = thread.path_condition();
    let omits_rules = caller_may_omit_rules(thread);

    let state = PackageState::of(thread)?;
    state.omits_rules |= omits_rules;
    let call = RuleCall {
        class,
        name: TargetName::of(&args)?,
        args,
        outputs,
        condition,
        model_call,
    };
    call.declare(state)
}

/// Whether the code that is running is a model which may declare fewer targets than the real macro.
fn caller_may_omit_rules(thread: &Thread) -> bool {
    let Some(module) = thread.module() else {
        return false;
    };
    let context = module.context::<LabelContext>();
    context.is_some_and(LabelContext::is_model) && module.exported("SHOWS_EVERY_SOURCE").is_none()
}

/// One call of a rule, after the rule's callbacks have run.
struct RuleCall<'c> {
    class: &'c RuleClass,
    name: TargetName,
    args: Args,
    /// The names of the implicit outputs.
    outputs: Vec<Value>,
    /// The unknowns that decide whether the call is made at all.
    condition: Option<Arc<Provenance>>,
    model_call: Option<ModelCall>,
}

/// The `name` of a target.
enum TargetName {
    Known(Name),
    Unknown(Provenance),
}

impl TargetName {
    fn of(args: &Args) -> Result<Self> {
        let Some(name) = args.get("name").or(args.unknown_unpacked.first()) else {
            bail!("a rule needs a name");
        };
        if name.as_unknown().is_some() {
            return Ok(Self::Unknown(Provenance::of_value(name)?));
        }
        Ok(Self::Known(target_name(&name.text()?)?.into()))
    }

    fn known(&self) -> Option<&Name> {
        match self {
            Self::Known(name) => Some(name),
            Self::Unknown(_) => None,
        }
    }
}

impl RuleCall<'_> {
    fn declare(&self, state: &mut PackageState) -> Result<()> {
        let slot = self.claim_slot(state)?;
        let is_redeclared = state.builder.node(slot).is_some();
        for attribute in wrong_attributes(self.class, &self.args) {
            state.builder.note_mistake((self.name.known(), attribute));
        }
        let visibility = self.comparable_visibility(state);
        let summary = self.add_edges(state, slot, visibility.is_some())?;
        let mut digest = state.digest.finish_and_reset();
        let has_unknown_labels = summary.unknown.is_some();

        let manual = read_rule_info(self.class, &self.args, &mut state.rule_info)?;
        let kind = if is_redeclared || !self.is_certain(manual, has_unknown_labels) {
            NodeKind::UnknownRule
        } else {
            self.certain_kind()
        };
        state.rule_info.keeps_platform = kind != NodeKind::UnknownRule && self.keeps_platform();
        state.rule_info.may_feed_helpers = self.may_have_helpers();
        // Two calls may share the node of an unknown rule, which has room for one visibility.
        if kind == NodeKind::UnknownRule {
            digest = Digest::of((digest, &visibility));
        }
        state.rule_info.visibility = visibility.unwrap_or_default();
        let info = state.builder.rule_info_id(&state.rule_info);
        let declared_kind = match manual {
            Manual::Yes => kind.manual(),
            Manual::No | Manual::Unknown => kind,
        };
        state
            .builder
            .declare_rule(slot, declared_kind, info, digest);

        if kind == NodeKind::UnknownRule || self.has_unknown_outputs(has_unknown_labels) {
            self.explain_unknown_rule(state)?;
        }
        self.add_to_lists(state, slot, kind, manual);
        if is_redeclared {
            state.builder.forget_constraints(slot);
        } else if kind != NodeKind::UnknownRule {
            self.add_constraints(state, slot);
        }
        match self.name.known() {
            Some(name) => record_rule(state, name, self.class, &self.args),
            None => Ok(()),
        }
    }

    /// Returns the target's slot, and fails if its name is surely taken. Where one of two calls may
    /// not be made, they share a node.
    fn claim_slot(&self, state: &mut PackageState) -> Result<Slot> {
        let name = match &self.name {
            TargetName::Known(name) => name,
            TargetName::Unknown(unknown) => {
                let placeholder = Placeholder::UnnamedRule {
                    class: self.class.name(),
                    digest: unknown.digest,
                };
                return Ok(state.builder.slot(&placeholder.name()));
            }
        };
        let slot = state.builder.slot(name);
        if self.condition.is_none()
            && let Some(earlier) = state.builder.node(slot)
            && earlier.kind != NodeKind::UnknownRule
        {
            bail!("this package already has a target named `{name}`");
        }
        Ok(slot)
    }

    /// Returns the target's visibility, if it is known well enough to stay out of the digest.
    fn comparable_visibility(&self, state: &PackageState) -> Option<Visibility> {
        // A `config_setting` that sets none is public or private, by one of Bazel's flags.
        if self.class.name() == "config_setting" || !self.args.unknown_unpacked.is_empty() {
            return None;
        }
        if let Some(own) = self.args.get("visibility").unless_none() {
            return read_visibility(own, &state.context);
        }
        // A ruleset's macro may have a default of its own.
        if self.model_call.is_some() || self.class.is_modelled() && !self.class.is_native() {
            return None;
        }
        if state.defaults.visibility.is_none() || !state.macro_packages.is_empty() {
            return Some(Visibility::PRIVATE);
        }
        state.defaults.comparable_visibility.clone()
    }

    /// Returns the names of the arguments that make no difference to what is built.
    fn idle_arguments(&self, defaults: &PackageDefaults, has_visibility: bool) -> Vec<&Name> {
        let mut idle = Vec::new();
        for (name, value) in &self.args.named {
            let is_idle = match name.as_str() {
                "name" => false,
                "visibility" => has_visibility,
                "licenses" => self.class.is_native() && is_license_types(value),
                _ => {
                    self.model_call.is_none() && is_default(self.class, &self.args, name, defaults)
                }
            };
            if is_idle {
                idle.push(name);
            }
        }
        idle
    }

    /// Adds all edges of the target, and leaves the hash of its definition in the state's `digest`.
    /// That leaves out the visibility if the rule's information `has_visibility`.
    fn add_edges(
        &self,
        state: &mut PackageState,
        slot: Slot,
        has_visibility: bool,
    ) -> Result<AttributeSummary> {
        let idle = self.idle_arguments(&state.defaults, has_visibility);
        let mut reader = AttributeReader::new(state, slot);
        let mut own_digest = self.read_attributes(&mut reader, &idle)?;
        for output in &self.outputs {
            reader.read(AttrKind::Output, output)?;
        }
        let summary = reader.finish();
        if let Some(unknown) = &summary.unknown {
            for member in cargo_members_in(unknown, state) {
                state.builder.depend_on_text(slot, &member, &state.context);
            }
        }
        if let Some(condition) = &self.condition {
            let builder = &mut state.builder;
            builder.depend_on_symbols(slot, condition, &state.context);
            own_digest = own_digest.wrapping_add(condition.digest);
        }

        let from_class = self.class.dependencies()?;
        state.builder.depend_through_class(slot, &from_class.always);
        if summary.builds_externals {
            state
                .builder
                .depend_on_all(slot, &from_class.with_externals);
        }
        state.digest.add((own_digest, from_class.digest));
        self.add_package_defaults(state, slot, has_visibility);
        self.add_flags(state, slot);
        Ok(summary)
    }

    /// Makes a build setting depend on its flag, and a `config_setting` on those that it tests.
    fn add_flags(&self, state: &mut PackageState, slot: Slot) {
        let mut flags = Vec::new();
        if self.class.flag_type().is_some()
            && let Some(name) = self.name.known()
        {
            let label = state.builder.id().label(name);
            flags.push(ImplicitNode::Flag(label.into()).key());
        }
        if self.class.name() == "config_setting" {
            let values = self.class.value_of("values", &self.args);
            if !values.is_none() {
                add_tested_flags(&values, &mut flags);
            }
        }
        state.builder.depend_on_all(slot, &flags);
    }

    /// Applies what `package()` has set, as far as the target does not override it.
    fn add_package_defaults(&self, state: &mut PackageState, slot: Slot, has_visibility: bool) {
        let defaults = &state.defaults;
        let has_own_metadata =
            self.is_set("applicable_licenses") || self.is_set("package_metadata");
        if !has_own_metadata && self.class.takes_default_metadata() {
            state.builder.depend_on_all(slot, &defaults.metadata);
        }
        // The targets of a symbolic macro do not get the default visibility.
        let mut visibility_digest = 0;
        if !self.is_set("visibility") && state.macro_packages.is_empty() {
            let groups = &defaults.visibility_groups;
            state.builder.depend_on_all(slot, groups);
            if !has_visibility {
                visibility_digest = defaults.visibility_digest;
            }
        }
        let inherited = (defaults.digest, visibility_digest, &state.macro_packages);
        state.digest.add((inherited, has_visibility));
    }

    fn is_set(&self, attribute: &str) -> bool {
        self.args.get(attribute).unless_none().is_some()
    }

    /// Reads the arguments and the defaults that apply. Returns the sum of the hashes of all but
    /// the `idle` ones, which does not depend on their order.
    fn read_attributes(&self, reader: &mut AttributeReader, idle: &[&Name]) -> Result<u64> {
        let mut sum = 0_u64;
        for (name, value) in &self.args.named {
            let kind = self.class.kind_of(name);
            let configuration = self.class.configuration_of(name);
            let digest = if name == "tags"
                && let Some(sorted) = sorted_tags(value)
            {
                self.read_attribute(reader, name, kind, configuration, &sorted)?
            } else {
                self.read_attribute(reader, name, kind, configuration, value)?
            };
            if !idle.contains(&name) {
                sum = sum.wrapping_add(digest);
            }
        }
        for (name, attr) in self.class.label_defaults() {
            // A computed default is among the arguments by now.
            let is_computed = matches!(attr.default, Value::Function(_));
            if !is_computed && self.args.get(name).is_none_or(may_be_none) {
                // If the attribute is set, its default may well go unused.
                let mut configuration = Configuration::Other;
                if !self.is_set(name) {
                    configuration = self.class.configuration_of(name);
                }
                let digest =
                    self.read_attribute(reader, name, attr.kind, configuration, &attr.default)?;
                sum = sum.wrapping_add(digest);
            }
        }
        for unknown in &self.args.unknown_unpacked {
            let digest =
                self.read_attribute(reader, "**", AttrKind::Guess, Configuration::Other, unknown)?;
            sum = sum.wrapping_add(digest);
        }
        Ok(sum)
    }

    /// Reads one attribute and returns its hash. That is zero if it might as well be left out.
    fn read_attribute(
        &self,
        reader: &mut AttributeReader,
        name: &str,
        kind: AttrKind,
        configuration: Configuration,
        value: &Value,
    ) -> Result<u64> {
        let is_empty = matches!(value, Value::List(_) | Value::Tuple(_) | Value::Dict(_))
            && matches!(value.length(), Ok(0));
        if value.is_none() || is_empty && self.class.starts_empty(name) {
            return Ok(0);
        }
        reader.digest.write(name.as_bytes());
        reader.read_attribute(kind, configuration, value)?;
        let read_by_transitions = &self.class.dependencies()?.read_by_transitions;
        if read_by_transitions.iter().any(|read| read == name) {
            reader.read_labels_in_text(value)?;
        }
        Ok(reader.digest.finish_and_reset())
    }

    /// Returns the unknown that decides the target's name or whether it exists, if one does.
    fn deciding_unknown(&self) -> Option<&Provenance> {
        match &self.name {
            TargetName::Unknown(unknown) => Some(unknown),
            TargetName::Known(_) => self.condition.as_deref(),
        }
    }

    /// Whether it is known that the target exists, and what `bazel test` would run for it.
    fn is_certain(&self, manual: Manual, has_unknown_labels: bool) -> bool {
        let may_be_left_out = manual == Manual::Unknown && self.class.may_run_tests();
        let has_unknown_members = self.class.is_suite() && has_unknown_labels;
        self.deciding_unknown().is_none()
            && self.class.is_test.is_some()
            && !may_be_left_out
            && !has_unknown_members
    }

    /// Returns the kind of a target that [is certain](Self::is_certain), before tags count.
    fn certain_kind(&self) -> NodeKind {
        if self.class.name() == "toolchain_type" {
            NodeKind::ToolchainType
        } else if self.class.is_suite() {
            NodeKind::Suite
        } else if self.class.is_test == Some(true) {
            NodeKind::Test
        } else if self.is_named_by_model() {
            NodeKind::StandaloneHelper
        } else {
            NodeKind::Rule
        }
    }

    fn has_unknown_outputs(&self, has_unknown_labels: bool) -> bool {
        let mut outputs = self.outputs.iter();
        has_unknown_labels && self.class.has_output_attrs()
            || outputs.any(|output| output.as_unknown().is_some())
    }

    /// Makes this target the reason for which the package is unsure, unless it has one.
    fn explain_unknown_rule(&self, state: &mut PackageState) -> Result<()> {
        if state.why_rule_is_unknown.is_none() {
            let origin = match self.deciding_unknown() {
                Some(unknown) => describe_origin(unknown),
                None => describe_origin(&Provenance::of("", self.args.values())?),
            };
            state.why_rule_is_unknown = Some(format!("its targets depend on {origin}"));
        }
        Ok(())
    }

    /// Adds the target to each list of those that need more work once the BUILD file has run.
    fn add_to_lists(&self, state: &mut PackageState, slot: Slot, kind: NodeKind, manual: Manual) {
        // A rule that is no model's may be an analysis test, which builds none of its dependencies.
        let builds_dependencies =
            self.class.is_modelled() && matches!(kind, NodeKind::Rule | NodeKind::Test);
        if self.model_call.is_some() && builds_dependencies && manual == Manual::No {
            state.helper_owners.push(slot);
        }
        if kind == NodeKind::UnknownRule && self.class.may_run_tests() && manual != Manual::Yes {
            state.possible_tests.push(slot);
        }
        if self.class.is_suite() && matches!(self.args.get("tests").truth_or_false(), Ok(false)) {
            state.open_suites.push(slot);
        }
        if self.class.name() == "toolchain" {
            let reaches = self.node_of_toolchain_type(&state.context);
            state.builder.add_toolchain(slot, reaches);
        }
    }

    /// Whether the target is surely configured for the platform that its user asks for. The real
    /// macro behind a model's may wrap its rules in transitions.
    fn keeps_platform(&self) -> bool {
        self.model_call.is_none() && self.class.keeps_platform(&self.args)
    }

    /// Whether Bazel may declare more for this call than tapsel does. It does not for a rule whose
    /// code is in the tree, or for one that every release has built in.
    fn may_have_helpers(&self) -> bool {
        let class = self.class;
        self.model_call.is_some()
            || class.parent.is_some()
            || class.definition.context.is_model()
            || class.is_native() && has_left_bazel(class.name())
    }

    /// Records what the target says about platforms.
    fn add_constraints(&self, state: &mut PackageState, slot: Slot) {
        let reader = ConstraintReader {
            class: self.class,
            args: &self.args,
            context: &state.context,
        };
        if let Some(definition) = reader.definition() {
            state.builder.add_constraints(slot, definition);
        }
        // The real macro behind a model's need not pass the attribute on to its other targets.
        if !self.is_named_by_model()
            && let Some(compatibility) = reader.compatibility()
        {
            state.builder.add_constraints(slot, compatibility);
        }
    }

    /// Whether a model's macro declares the target under another name than its caller gave.
    fn is_named_by_model(&self) -> bool {
        match (&self.model_call, self.name.known()) {
            (Some(model_call), Some(name)) => !model_call.has_name(name),
            _ => false,
        }
    }

    /// Returns the node through which this `toolchain` target reaches rules once it is registered.
    fn node_of_toolchain_type(&self, context: &LabelContext) -> NodeKeyBuf {
        if let Some(value) = self.args.get("toolchain_type")
            && let Ok(toolchain_type) = LabelValue::resolve(value, context)
        {
            return toolchain_node(&context.repos, &toolchain_type);
        }
        ImplicitNode::UnknownToolchain.key()
    }
}

/// Whether an attribute may be `None` in some configuration, and so fall back to its default.
fn may_be_none(value: &Value) -> bool {
    let Some(select) = value.downcast::<Select>() else {
        return matches!(value.type_name(), "NoneType" | "select" | Unknown::ANY_TYPE);
    };
    select.parts.iter().any(|part| match part {
        SelectPart::Branches(branches) => branches.iter().any(|(_, value)| value.is_none()),
        SelectPart::Plain(_) => false,
    })
}

/// Names the symbols that an unknown comes from, for a message.
pub fn describe_origin(unknown: &Provenance) -> String {
    let mut names = Vec::new();
    for (file, symbol) in unknown.unknown_symbols() {
        names.push(if file.is_empty() {
            symbol.to_string()
        } else {
            format!("{symbol} from {file}")
        });
    }
    match &names[..] {
        [] => "a value that is unknown".into(),
        [first, second, _, ..] => format!("{first}, {second} or others"),
        _ => names.join(" or "),
    }
}
