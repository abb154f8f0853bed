//! Says which names each kind of file has without loading them.

use std::sync::{Arc, OnceLock};

use super::definitions::{self, Namespace};
use super::native::{self, Native};
use super::{attrs, macros, model_functions, rules};
use crate::label::Label;
use crate::loading::context::LabelContext;
use crate::loading::conventions::{BazelConventions, compile};
use crate::loading::models::ModelSource;
use crate::loading::values::LABEL_FUNCTION;
use crate::repos::{Release, RepoTable};
use crate::starlark::{
    Builtin, Dialect, Module, Result, Struct, Thread, Unknown, Value, budget, universe,
};

/// Bazel's own symbols that only rule implementations look into, apart from the providers that are
/// named `...Info`. They are unknown here.
const ANALYSIS_SYMBOLS: &[&str] = &[
    "Actions",
    "PackageSpecificationProvider",
    "ProguardSpecProvider",
    "PyCcLinkParamsProvider",
    "cc_proto_aspect",
    "proto_common_do_not_use",
    "py_internal",
    "proto",
    "android_data",
    "android_common",
    "apple_common",
    "cc_common",
    "coverage_common",
    "java_common",
    "platform_common",
];

/// The predeclared names of one workspace's files.
pub struct Predeclared {
    repos: Arc<RepoTable>,
    /// `models/native.bzl`, which describes the rules that are built into Bazel.
    native_rules: OnceLock<Arc<Module>>,
}

impl Predeclared {
    pub fn new(repos: Arc<RepoTable>) -> Self {
        Self {
            repos,
            native_rules: OnceLock::new(),
        }
    }

    /// Returns what a name means in a BUILD file.
    pub fn in_build_file(&self, name: &str) -> Option<Value> {
        native::member(self.native_rules(), name).or_else(|| in_every_file(name))
    }

    /// Returns what a name means in a `.bzl` file.
    pub fn in_bzl(&self, name: &str) -> Option<Value> {
        Some(match name {
            "native" => self.native(self.repos.rules_must_be_loaded, self.repos.native_release),
            "attr" => Struct::namespace(attrs::FUNCTIONS),
            "config" => Struct::namespace(definitions::CONFIG_FUNCTIONS),
            "config_common" | "testing" => Value::object(Namespace(name.into())),
            "rule" => Value::Builtin(&rules::RULE),
            "macro" => Value::Builtin(&macros::MACRO),
            _ if ANALYSIS_SYMBOLS.contains(&name) || name.ends_with("Info") => {
                Unknown::symbol("", name)
            }
            _ if let Some(value) = in_every_file(name) => value,
            _ => Value::Builtin(Builtin::find(definitions::FUNCTIONS, name)?),
        })
    }

    /// Returns what a name means in the model at `context`.
    pub fn in_model(&self, context: &LabelContext, name: &str) -> Option<Value> {
        // Models build on the rules of languages, whichever release of Bazel is in use.
        if name == "native" {
            return Some(self.native(false, None));
        }
        only_in_models(context, name).or_else(|| self.in_bzl(name))
    }

    fn native(&self, lacks_languages: bool, release: Option<Release>) -> Value {
        Value::object(Native {
            rules: self.native_rules().clone(),
            lacks_languages,
            release,
        })
    }

    fn native_rules(&self) -> &Arc<Module> {
        self.native_rules.get_or_init(|| {
            self.evaluate_native_rules()
                .unwrap_or_else(|error| panic!("the native rules' model is embedded: {error}"))
        })
    }

    fn evaluate_native_rules(&self) -> Result<Arc<Module>> {
        let context = LabelContext::of(&self.repos, Label::new("//:"));
        let predeclared = |name: &str| only_in_models(&context, name).or_else(|| universe(name));
        let source = ModelSource::embedded("native.bzl").into();
        let program = compile(source, Dialect::Bzl, &predeclared)?;
        budget::with_new_budget(|| {
            Thread::new(&mut (), &BazelConventions).run(&program, Vec::new(), context)
        })
    }
}

/// Returns the value of a name that all of Bazel's files have.
pub fn in_every_file(name: &str) -> Option<Value> {
    match name {
        "Label" => Some(Value::Builtin(&LABEL_FUNCTION)),
        _ => universe(name),
    }
}

fn only_in_models(context: &LabelContext, name: &str) -> Option<Value> {
    match name {
        "REPOSITORY" => Some(Value::string(format!("@@{}", context.repo()))),
        _ => Builtin::find(model_functions::FUNCTIONS, name).map(Value::Builtin),
    }
}
