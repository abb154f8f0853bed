//! The state of a package while its BUILD file runs.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::label::Label;
use crate::loading::builder::{PackageBuilder, Slot};
use crate::loading::context::LabelContext;
use crate::loading::files::PackageFiles;
use crate::loading::reader::TreeReader;
use crate::package::{ExternalMacro, Input, NodeKeyBuf, RuleInfo, Visibility};
use crate::starlark::{Args, Digest, Error, Name, Provenance, Result, Thread, Value};

/// All that builtins can read and change while a BUILD file runs.
pub struct PackageState {
    pub reader: Arc<TreeReader>,
    /// The BUILD file's place in the workspace.
    pub context: Arc<LabelContext>,
    pub files: PackageFiles,
    pub builder: PackageBuilder,
    pub defaults: PackageDefaults,
    /// What was read other than through `load`, such as a lock file.
    pub inputs: Vec<Input>,

    /// What `existing_rules` shows. It is kept only if the package may ask.
    pub existing_rules: Option<ExistingRules>,
    /// Whether Bazel's `existing_rules` may show more, since a model's macro may leave out targets.
    pub omits_rules: bool,
    /// What the macros of models were given. The targets that they leave out may use any of it.
    pub model_arguments: Vec<Value>,

    /// The package that defines each symbolic macro that is running. It decides what the macro's
    /// targets may see.
    pub macro_packages: Vec<Name>,
    /// The calls of finalizers: symbolic macros that run after the rest of the BUILD file.
    pub finalizers: Vec<MacroInvocation>,
    /// Whether they have started. `existing_rules` does not show what they declare.
    pub is_finalizing: bool,

    /// The suites that list no tests, and so hold those of the package.
    pub open_suites: Vec<Slot>,
    /// The targets of models' macros that Bazel is given by name, and that build the helpers which
    /// they depend on.
    pub helper_owners: Vec<Slot>,
    /// The unknown rules that may be tests.
    pub possible_tests: Vec<Slot>,
    /// Why the first rule whose name, existence or outputs are unknown is so.
    pub why_rule_is_unknown: Option<String>,
    /// The calls that may have declared anything.
    pub unsure_calls: Vec<UnsureCall>,
    /// The macros with no model that those call.
    pub unknown_macros: Vec<ExternalMacro>,

    /// The hash of the target that is being declared. Each target reuses its memory.
    pub digest: Digest,
    /// That target's class, size and tags, whose memory is reused in the same way.
    pub rule_info: RuleInfo,
}

/// What `package()` and `licenses()` set for the targets that follow.
#[derive(Default)]
pub struct PackageDefaults {
    /// A hash of all but the visibility.
    pub digest: u64,
    /// The nodes that those settings name, such as licences.
    pub metadata: Vec<NodeKeyBuf>,
    pub visibility: Option<Value>,
    pub visibility_digest: u64,
    /// The visibility of rules, unless the package sets none or it cannot be compared.
    pub comparable_visibility: Option<Visibility>,
    /// Whether `default_testonly` may be set.
    pub may_set_testonly: bool,
    /// The package groups in the visibility.
    pub visibility_groups: Vec<NodeKeyBuf>,
}

/// The rules so far, as `existing_rules` shows them.
#[derive(Default)]
pub struct ExistingRules {
    /// A dict of attributes for each rule's name.
    pub by_name: IndexMap<Name, Value, RandomState>,
    /// The attributes that the package's code looks up with `get`.
    pub asked_attributes: Vec<Name>,
}

/// A call that tapsel cannot follow, such as one of a macro that has no model.
pub struct UnsureCall {
    /// The reason, as a clause for users.
    pub why: String,
    /// The `name` that it was given, if that is known.
    pub name: Option<Name>,
    /// All that it was given.
    pub provenance: Provenance,
}

/// A call of a symbolic macro that is ready to run.
pub struct MacroInvocation {
    pub implementation: Value,
    /// The package that defines the macro.
    pub package: Name,
    pub args: Args,
}

impl PackageState {
    /// Starts the package of the BUILD file at `context`.
    pub fn new(
        reader: Arc<TreeReader>,
        context: Arc<LabelContext>,
        builder: PackageBuilder,
        mut files: PackageFiles,
    ) -> Self {
        files.sort();
        Self {
            reader,
            context,
            files,
            builder,
            defaults: PackageDefaults::default(),
            inputs: Vec::new(),
            existing_rules: None,
            omits_rules: false,
            model_arguments: Vec::new(),
            macro_packages: Vec::new(),
            finalizers: Vec::new(),
            is_finalizing: false,
            open_suites: Vec::new(),
            helper_owners: Vec::new(),
            possible_tests: Vec::new(),
            why_rule_is_unknown: None,
            unsure_calls: Vec::new(),
            unknown_macros: Vec::new(),
            digest: Digest::default(),
            rule_info: RuleInfo::default(),
        }
    }

    /// Notes the external symbols that a callee which is unknown may be.
    pub fn note_unknown_macros(&mut self, callee: &Provenance, name: Option<&Name>) {
        for (file, symbol) in callee.unknown_symbols() {
            if !file.starts_with('@') {
                continue;
            }
            let called = ExternalMacro {
                repo: Label::new(&file).repo().to_owned(),
                symbol: symbol.to_string(),
                is_given_name: name.is_some(),
            };
            if !self.unknown_macros.contains(&called) {
                self.unknown_macros.push(called);
            }
        }
    }

    /// Returns the state of the package that a thread evaluates. It fails in a `.bzl` file's top
    /// level.
    pub fn of<'t>(thread: &'t mut Thread) -> Result<&'t mut PackageState> {
        let message = "this can only be called while a BUILD file is evaluated";
        thread.host().ok_or_else(|| Error::runtime(message))
    }
}

impl MacroInvocation {
    /// Runs the macro's implementation.
    pub fn run(self, thread: &mut Thread) -> Result<()> {
        PackageState::of(thread)?.macro_packages.push(self.package);
        let outcome = thread.call(&self.implementation, self.args);
        PackageState::of(thread)?.macro_packages.pop();
        outcome.map(drop)
    }
}
