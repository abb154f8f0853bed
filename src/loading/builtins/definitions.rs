//! The functions with which a `.bzl` file defines things for Bazel's later phases.

use super::rules::ANALYSIS_TEST;
use crate::loading::context::LabelContext;
use crate::loading::values::DefinitionKind::{
    Aspect, ModuleExtension, Other, Provider, RepositoryRule, TagClass, Transition,
};
use crate::loading::values::{
    Definition, EXEC_TRANSITION, LabelValue, LoadVisibility, TARGET_TRANSITION,
};
use crate::starlark::{
    Args, Builtin, Digest, Name, Object, OptionalArg, Result, Struct, Thread, Unknown, Value,
};

/// Makes a function that only keeps its arguments, as a [`Definition`] of the given kind.
macro_rules! definer {
    ($name:literal, $kind:expr) => {
        Builtin::new($name, |thread, _, args| {
            Definition::value(thread, $kind, args)
        })
    };
}

pub static FUNCTIONS: &[Builtin] = &[
    definer!("aspect", Aspect),
    definer!("transition", Transition),
    definer!("analysis_test_transition", Transition),
    definer!("exec_transition", Transition),
    definer!("exec_group", Other("exec_group")),
    definer!("subrule", Other("Subrule")),
    definer!("configuration_field", Other("LateBoundDefault")),
    definer!("repository_rule", RepositoryRule),
    definer!("module_extension", ModuleExtension),
    definer!("tag_class", TagClass),
    Builtin::new("provider", provider),
    Builtin::new("visibility", visibility),
];

/// The functions of `config`.
pub static CONFIG_FUNCTIONS: &[Builtin] = &[
    definer!("bool", Other("bool setting")),
    definer!("int", Other("int setting")),
    definer!("string", Other("string setting")),
    definer!("string_list", Other("string_list setting")),
    definer!("string_set", Other("string_set setting")),
    definer!("exec", Other(EXEC_TRANSITION)),
    definer!("none", Other("no transition")),
    definer!("target", Other(TARGET_TRANSITION)),
];

static TOOLCHAIN_TYPE: Builtin = Builtin::new("toolchain_type", toolchain_type);

/// Carries out `provider(...)`. With `init`, it also returns the raw constructor.
fn provider(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    // A positional argument is documentation, and so are the values of `fields`. Neither is kept,
    // so that editing them changes nothing.
    let mut kept = Args::named(args.named.clone());
    if let Some(Ok(names)) = args.get("fields").map(Value::items) {
        kept.set("fields", Value::list(names));
    }
    let provider = Definition::value(thread, Provider, &kept)?;
    if args.get("init").unless_none().is_none() {
        return Ok(provider);
    }
    let raw_constructor = Definition::value(thread, Provider, &Args::default())?;
    Ok(Value::tuple(vec![provider, raw_constructor]))
}

/// Carries out `visibility(...)`, which takes one package specification or a list of them.
fn visibility(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let given = args.single()?;
    let packages = match given.texts() {
        Ok(packages) => packages,
        Err(_) => vec![given.text()?.into_owned()],
    };
    if let Some(visibility) = thread.host::<LoadVisibility>() {
        visibility.packages = Some(packages);
    }
    Ok(Value::None)
}

/// Carries out `config_common.toolchain_type(...)`.
fn toolchain_type(thread: &mut Thread, _: &Value, args: &Args) -> Result<Value> {
    let ([name], _) = args.bind(["name"], ["mandatory"])?;
    let context = thread.context::<LabelContext>()?;
    let label = LabelValue::convert(name, &context)?;
    let mandatory = args.get("mandatory").unwrap_or(&Value::Bool(true));
    Ok(Struct::of(vec![
        ("toolchain_type".into(), label),
        ("mandatory".into(), mandatory.clone()),
    ]))
}

/// One of Bazel's namespaces, by its name. All of its members but one are unknown.
pub struct Namespace(pub Name);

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
            ("testing", "analysis_test") => Value::Builtin(&ANALYSIS_TEST),
            _ => Unknown::symbol("", &format!("{}.{name}", self.0)),
        })
    }
}
