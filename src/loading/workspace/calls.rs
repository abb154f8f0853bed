//! Records the calls that MODULE.bazel, WORKSPACE and REPO.bazel files make.

use std::sync::Arc;

use crate::loading::Loader;
use crate::loading::builtins::{self, AttrKind};
use crate::loading::conventions::BazelConventions;
use crate::loading::layout::LabelContext;
use crate::loading::loader::{TransitiveLoads, loaded_labels};
use crate::starlark::{
    Args, Dialect, Digest, Error, Map, Name, Object, OptionalArg, Program, Provenance, Result,
    Source, Thread, Value, budget,
};

#[derive(Default)]
pub struct Calls(pub Vec<Call>);

#[derive(Clone)]
pub struct Call {
    /// The function's name. It is `repository` for a repository rule, and `tag` for an extension's tag.
    pub function: Name,
    /// The repository rule or the tag.
    pub subject: Value,
    pub args: Args,
    /// How many unknown macros ran before it. In a WORKSPACE file, that decides whose repository wins.
    pub unknown_before: usize,
    /// The unknowns that decide whether it is made at all.
    pub condition: Option<Arc<Provenance>>,
}

/// One file's calls, as far as it ran.
pub struct Recording {
    pub path: String,
    /// The file's canonical label.
    pub label: String,
    pub calls: Vec<Call>,
    pub unknown_calls: Vec<Provenance>,
    pub program: Option<Program>,
    pub behind: Arc<TransitiveLoads>,
    pub failure: Option<Error>,
}

/// Any function that these files do not define. A newer Bazel may have more, and each counts as a change.
struct Recorder(Name);

/// What `use_extension` and `use_repo_rule` return.
#[derive(Clone)]
pub struct Proxy {
    pub file: String,
    pub name: Name,
    pub tag: Option<Name>,
    /// Those of `dev_dependency` and `isolate` that are on.
    switches: [bool; 2],
}

impl Recording {
    pub fn of(loader: &Loader, label: &str, source: Source) -> Recording {
        let (path, place, mut calls) = (
            source.path.clone(),
            LabelContext::of(&loader.layout, label),
            Calls::default(),
        );
        let predeclared = |name: &str| match name {
            "__workspace_dir__" => Some(Value::string(".")),
            _ => builtins::shared(name).or_else(|| Some(Value::object(Recorder(name.into())))),
        };
        let program = budget::with_new_budget(|| {
            Program::compile(source, Dialect::Build, &BazelConventions, &predeclared)
        });
        let behind = loader.behind(
            program
                .as_ref()
                .map(|program| loaded_labels(program, &place))
                .unwrap_or_default(),
        );
        let mut thread = Thread::new(&mut calls, &BazelConventions);
        let outcome = budget::with_new_budget(|| {
            let program = program.as_ref().map_err(Error::clone)?;
            thread.run(
                program,
                loader.symbols(program, &place, &mut Vec::new())?,
                place.clone(),
            )
        });
        let unknown_calls = thread
            .unknown_calls
            .into_iter()
            .map(|call| call.provenance)
            .collect();
        Recording {
            path,
            label: label.into(),
            calls: calls.0,
            unknown_calls,
            program: program.ok(),
            behind,
            failure: outcome.err(),
        }
    }

    pub fn named<'r>(&'r self, function: &'r str) -> impl Iterator<Item = &'r Call> {
        self.calls
            .iter()
            .filter(move |call| call.function == function)
    }
}

impl Call {
    /// An argument that is a known string.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.args.get(name).unless_none()?.text().ok()?.into())
    }

    pub fn facts(&self) -> Result<Provenance> {
        let mut digest = Digest::collecting_text();
        digest.add(&self.function);
        builtins::Definition::digest_args(&self.args, &mut digest, &[])?;
        digest.add_values(&self.args.unknown_unpacked)?;
        self.condition
            .iter()
            .try_for_each(|condition| digest.add_provenance(condition))?;
        Ok(digest.into_provenance())
    }
}

impl Calls {
    pub fn record(
        thread: &mut Thread,
        function: &str,
        subject: Value,
        args: &Args,
    ) -> Result<Value> {
        // The caller may go on to change its lists.
        let copy = |value: &Value| {
            AttrKind::Text.map_labels(value, &|label| Ok(label.clone()), Value::list)
        };
        let named = args
            .named
            .iter()
            .map(|(name, value)| Ok((name.clone(), copy(value)?)))
            .collect::<Result<_>>()?;
        let (unknown_before, condition) = (thread.unknown_calls.len(), thread.path_condition());
        let calls = thread
            .host::<Calls>()
            .ok_or_else(|| Error::runtime("this can only be called from a WORKSPACE file"))?;
        budget::record_bytes(budget::CONTAINER_BYTES);
        let args = Args {
            named,
            ..args.clone()
        };
        calls.0.push(Call {
            function: function.into(),
            subject,
            args,
            unknown_before,
            condition,
        });
        Ok(Value::None)
    }

    /// The members of `native` that only WORKSPACE macros can call.
    pub fn in_workspace_macros(name: &str) -> Option<Value> {
        let is_one =
            name == "bind" || name.starts_with("register_") || name.ends_with("_repository");
        is_one.then(|| Value::object(Recorder(name.into())))
    }

    /// `existing_rules`, or `existing_rule` with a name. What may not exist is left out, so that the code goes on to
    /// declare what it would in its place.
    pub fn existing(&self, name: Option<&Value>) -> Result<Value> {
        budget::charge_steps(self.0.len() / 8)?;
        let rule =
            |name: &Value| Value::dict(Map::from_iter([(Value::string("name"), name.clone())]));
        let certain = self.0.iter().filter(|call| call.condition.is_none());
        let mut names = certain
            .filter_map(|call| call.args.get("name"))
            .filter(|name| name.bytes().is_ok());
        Ok(match name {
            Some(wanted) => names
                .find(|name| *name == wanted)
                .map(rule)
                .unwrap_or_default(),
            None => Value::dict(names.map(|name| (name.clone(), rule(name))).collect()),
        })
    }
}

impl Object for Recorder {
    fn type_name(&self) -> &'static str {
        "builtin_function_or_method"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add(&self.0);
        Ok(())
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        let names = match self.0.as_str() {
            "use_extension" => ["extension_bzl_file", "extension_name"],
            "use_repo_rule" => ["repo_rule_bzl_file", "repo_rule_name"],
            function => return Calls::record(thread, function, Value::None, &args),
        };
        let [file, name] = [0, 1].map(|position| {
            args.argument(position, names[position])
                .unwrap_or(&Value::None)
                .text()
        });
        let switches = [
            args.get("dev_dependency").truth_or_false()?,
            args.get("isolate").truth_or_false()?,
        ];
        Ok(Value::object(Proxy {
            file: file?.into(),
            name: name?.into(),
            tag: None,
            switches,
        }))
    }
}

impl Object for Proxy {
    fn type_name(&self) -> &'static str {
        "module_extension_proxy"
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add((&self.file, &self.name, &self.tag, self.switches));
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        Some(Value::object(Proxy {
            tag: Some(name.into()),
            ..self.clone()
        }))
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        Calls::record(
            thread,
            if self.tag.is_some() {
                "tag"
            } else {
                "repository"
            },
            Value::Object(self),
            &args,
        )
    }
}
