//! The functions of BUILD files, which `.bzl` files reach through `native`.

use std::sync::Arc;

use super::{AttrKind, Label, existing};
use crate::loading::attributes::Reader;
use crate::loading::build_file::Build;
use crate::loading::files::glob;
use crate::loading::layout::{LabelContext, is_pseudo, parse, target_name};
use crate::loading::refusals::{RULE_NOT_LOADED, has_left_bazel};
use crate::loading::workspace::Calls;
use crate::loading::{Kind, hubs};
use crate::pattern::Glob;
use crate::starlark::Effect::Builds;
use crate::starlark::{
    Args, Builtin, Digest, Module, Object, OptionalArg, Provenance, Result, Thread, Unknown, Value,
    bail,
};

pub struct Native {
    pub rules: Arc<Module>,
    /// Whether the rules of languages have to come from their rulesets.
    pub lacks_languages: bool,
}

/// A rule that this release of Bazel does not have. It still declares its target, as the mended call would.
struct Unloaded(Value);

static FUNCTIONS: &[Builtin] = &[
    Builtin::new("glob", |thread, _, args| {
        or_any_file(glob_files(Build::of(thread)?, args), args)
    }),
    Builtin::new("subpackages", |thread, _, args| {
        let ([include], [exclude, _]) = args.bind(["include"], ["exclude", "allow_empty"])?;
        let found = glob(
            &[&Build::of(thread)?.files.subpackages],
            &include.texts()?,
            &patterns(exclude)?,
        )?;
        Ok(Value::strings(
            found.into_iter().map(|path| path.as_bytes()),
        ))
    }),
    Builtin::new("package", |thread, _, args| {
        package(Build::of(thread)?, args)
    }),
    Builtin::new("licenses", |thread, _, args| {
        package(
            Build::of(thread)?,
            &Args::named(vec![("licenses".into(), args.single()?.clone())]),
        )
    }),
    Builtin::new("exports_files", |thread, _, args| {
        exports_files(Build::of(thread)?, args)
    }),
    Builtin::new("package_group", |thread, _, args| {
        package_group(Build::of(thread)?, args)
    }),
    Builtin::new("package_name", |thread, _, _| {
        Ok(Value::string(place(thread)?.package.as_bytes()))
    }),
    Builtin::new("repo_name", |thread, _, _| {
        Ok(Value::string(place(thread)?.repository.as_bytes()))
    }),
    Builtin::new("repository_name", |thread, _, _| {
        Ok(Value::string(format!("@{}", place(thread)?.repository)))
    }),
    Builtin::with(
        "package_relative_label",
        Builds("Label"),
        |thread, _, args| Label::convert(args.bind(["input"], [])?.0[0], &*place(thread)?),
    ),
    Builtin::new("module_name", |_, _, _| {
        Ok(Unknown::symbol("", "module_name"))
    }),
    Builtin::new("module_version", |_, _, _| {
        Ok(Unknown::symbol(
            &format!("@{}//:version", hubs::MODULE_VERSION),
            "module_version",
        ))
    }),
    Builtin::new("package_default_visibility", |thread, _, _| {
        Ok(Value::list(
            Build::of(thread)?
                .defaults
                .visibility_list
                .as_ref()
                .map_or(Ok(Vec::new()), Value::items)?,
        ))
    }),
    Builtin::new("existing_rule", |thread, _, args| {
        existing::rules(thread, Some(args.bind(["name"], [])?.0[0]))
    }),
    Builtin::new("existing_rules", |thread, _, _| {
        existing::rules(thread, None)
    }),
];

pub fn member(rules: &Module, name: &str) -> Option<Value> {
    Builtin::find(FUNCTIONS, name)
        .map(Value::Builtin)
        .or_else(|| rules.exported(name).filter(|_| !name.starts_with('_')))
}

impl Object for Native {
    fn type_name(&self) -> &'static str {
        "native"
    }

    fn digest(&self, _: &mut Digest) -> Result<()> {
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "bazel_version" => Some(Unknown::symbol("", name)),
            _ if self.lacks_languages && has_left_bazel(name) => {
                self.rules.exported(name).map(Unloaded).map(Value::object)
            }
            _ => member(&self.rules, name).or_else(|| Calls::in_workspace_macros(name)),
        }
    }

    /// Only what every release has is sure.
    fn knows_field(&self, name: Option<&str>) -> bool {
        let is_lasting =
            |name: &&str| !has_left_bazel(name) && *name != "package_default_visibility";
        name.filter(is_lasting)
            .is_some_and(|name| member(&self.rules, name).is_some())
    }
}

impl Object for Unloaded {
    fn type_name(&self) -> &'static str {
        self.0.type_name()
    }

    fn digest(&self, digest: &mut Digest) -> Result<()> {
        digest.add_value(&self.0)
    }

    fn call(self: Arc<Self>, thread: &mut Thread, args: Args) -> Result<Value> {
        Build::of(thread)?.draft.refuse(RULE_NOT_LOADED);
        thread.call(&self.0, args)
    }
}

fn place(thread: &mut Thread) -> Result<Arc<LabelContext>> {
    Ok(Build::of(thread)?.place.clone())
}

fn patterns(list: Option<&Value>) -> Result<Vec<String>> {
    list.unless_none().map_or(Ok(Vec::new()), Value::texts)
}

/// A glob with unknown patterns may find any file of the package.
fn or_any_file(found: Result<Value>, args: &Args) -> Result<Value> {
    found.or_else(|error| match error.kind() {
        crate::starlark::ErrorKind::Unknown => Ok(Provenance::of("glob", args.values())?
            .without_text()
            .with_unknown_text(true)
            .into_unknown("list")),
        _ => Err(error),
    })
}

fn glob_files(build: &Build, args: &Args) -> Result<Value> {
    let ([], [include, exclude, only_files, allow_empty]) = args.bind(
        [],
        ["include", "exclude", "exclude_directories", "allow_empty"],
    )?;
    let (include, files) = (patterns(include)?, &build.files);
    let folders = if only_files.map_or(Ok(true), Value::truth)? {
        &[]
    } else {
        &files.folders[..]
    };
    let found = glob(&[&files.files, folders], &include, &patterns(exclude)?)?;
    // A file of a subpackage is found only by the runs of Bazel that delete that package.
    let depends_on_run = !build.place.layout.optional_packages.is_empty()
        && found.iter().any(|path| files.is_in_subpackage(path));
    // As a label, a name that starts with `@` would mean a repository.
    let found = Value::list(
        found
            .iter()
            .map(|path| {
                Value::string([if path.starts_with('@') { ":" } else { "" }, path].concat())
            })
            .collect(),
    );
    let is_entered = |folder: &&crate::starlark::Name| {
        include
            .iter()
            .any(|pattern| Glob::new(pattern).may_enter(folder))
    };
    let unlisted = Value::strings(
        files
            .unlisted
            .iter()
            .filter(is_entered)
            .map(|folder| format!(":{folder}")),
    );
    if unlisted.truth()? || depends_on_run {
        return Ok(Provenance::of("glob", [&found, &unlisted])?.into_unknown("list"));
    }
    if !found.truth()?
        && allow_empty
            .unless_none()
            .map_or(build.place.layout.globs_must_match, |allow| {
                allow.truth().is_ok_and(|allow| !allow)
            })
    {
        bail!("this glob matches nothing, and allow_empty is not True");
    }
    Ok(found)
}

fn package(build: &mut Build, args: &Args) -> Result<Value> {
    let rest = args.unknown_unpacked.iter().map(|value| ("**", value));
    for (name, value) in args
        .named
        .iter()
        .map(|(name, value)| (name.as_str(), value))
        .chain(rest)
    {
        let facts = Provenance::of(name, [value])?;
        let labels = facts
            .texts()
            .filter_map(|text| build.place.resolve(&text).ok());
        let nodes = labels
            .filter(|label| !is_pseudo(label))
            .map(|label| build.place.layout.node(&label));
        let defaults = &mut build.defaults;
        if name == "default_visibility" {
            (defaults.visibility, defaults.visibility_list) = (facts.digest, Some(value.clone()));
            defaults.groups.extend(nodes);
        } else {
            defaults.digest = defaults.digest.wrapping_add(facts.digest);
            let holds_labels = !matches!(name, "features" | "licenses" | "default_deprecation");
            defaults.licenses.extend(nodes.filter(|_| holds_labels));
        }
        defaults.licenses.extend(
            facts
                .unknown_symbol_files()
                .map(|file| build.place.layout.node(&file)),
        );
    }
    Ok(Value::None)
}

fn exports_files(build: &mut Build, args: &Args) -> Result<Value> {
    let ([names], [visibility, _]) = args.bind(["srcs"], ["visibility", "licenses"])?;
    let facts = Provenance::of_value(names)?;
    for name in facts.texts() {
        let Ok(name) = parse(&name).map(|written| written.name) else {
            continue;
        };
        let exists = build.files.is_file(name) || build.files.is_folder(name);
        if build
            .draft
            .node(name)
            .is_some_and(|node| node.kind != Kind::Source)
        {
            build.draft.refuse(name);
        } else if exists {
            let slot = build.draft.slot(name);
            let mut reader = Reader::new(&mut build.draft, &mut build.digest, &build.place, slot);
            reader.read(AttrKind::Condition, visibility.unwrap_or(&Value::None))?;
            reader.finish();
            build
                .draft
                .declare(slot, Kind::Source, "", build.digest.finish_and_reset());
        }
    }
    Ok(Value::None)
}

fn package_group(build: &mut Build, args: &Args) -> Result<Value> {
    let ([name], [packages, includes]) = args.bind(["name"], ["packages", "includes"])?;
    let slot = build.draft.slot(target_name(&name.text()?)?);
    let mut reader = Reader::new(&mut build.draft, &mut build.digest, &build.place, slot);
    reader.read(AttrKind::Text, packages.unwrap_or(&Value::None))?;
    reader.read(AttrKind::Condition, includes.unwrap_or(&Value::None))?;
    reader.finish();
    build
        .draft
        .declare(slot, Kind::Group, "", build.digest.finish_and_reset());
    Ok(Value::None)
}
