//! Works out which repositories, and so which targets, each call in a module or WORKSPACE file bears on.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::calls::{Call, Proxy, Recording};
use super::declarations::Declarations;
use super::ecosystems::{Ecosystem, family};
use super::inputs::Hubs;
use super::names::Plain;
use super::own_code::FileAccess;
use crate::label;
use crate::loading::builtins::Definition;
use crate::loading::layout::LabelContext;
use crate::loading::{LocalRepo, Note, hubs, models};
use crate::pattern::TargetPattern;
use crate::starlark::{Digest, Error, ErrorKind, OptionalArg, Provenance, Result, Value, budget};

struct Reader<'r> {
    hubs: &'r mut Hubs,
    declarations: &'r Declarations,
    /// The extensions whose own definition has been read, by file and name.
    extensions: HashMap<(String, String), FileAccess>,
    /// Repositories whose toolchains are of a known family.
    of_a_family: HashSet<String>,
    registered_repositories: Vec<String>,
}

pub fn add(hubs: &mut Hubs, declarations: &Declarations) {
    let (extensions, of_a_family, registered_repositories) = Default::default();
    let mut reader = Reader {
        hubs,
        declarations,
        extensions,
        of_a_family,
        registered_repositories,
    };
    let main = LabelContext::of(&declarations.loader.layout, "//:");
    for pattern in declarations.flags.extra_toolchains() {
        reader.register(pattern, &main);
    }
    for (name, _) in declarations.flags.overrides(&main.layout.sites[0].folder) {
        reader.in_tree(main.layout.repository_of(&name), &main);
    }
    let files = [
        (&declarations.module_files, false),
        (&declarations.workspace_files, true),
        (&declarations.repo_files, false),
    ];
    for (file, is_workspace_file) in files
        .into_iter()
        .flat_map(|(files, flag)| files.iter().map(move |file| (file, flag)))
    {
        let place = LabelContext::of(
            &declarations.loader.layout,
            &label::canonical(label::split(&file.label).0, "", ""),
        );
        // A call that cannot be followed is no reason to lose those after it.
        let errors = file
            .calls
            .iter()
            .filter_map(|call| reader.call(call, file, &place, is_workspace_file).err());
        let error = budget::with_new_budget(|| errors.reduce(|first, _| first));
        reader.rest(
            file,
            &place,
            file.failure.clone().or(error),
            is_workspace_file,
        );
    }
    for repository in reader
        .registered_repositories
        .iter()
        .filter(|name| !reader.of_a_family.contains(*name))
    {
        reader
            .hubs
            .link(hubs::EVERY_TOOLCHAIN, &hubs::repository(repository));
    }
}

impl Reader<'_> {
    /// What could not be followed may change any repository, and register any toolchain.
    fn rest(
        &mut self,
        file: &Recording,
        place: &LabelContext,
        failure: Option<Error>,
        is_workspace_file: bool,
    ) {
        self.hubs.runs(hubs::MODULES, &file.behind);
        self.hubs.defined_in(hubs::MODULES, &file.path);
        file.unknown_calls
            .iter()
            .for_each(|call| self.hubs.take_in(hubs::MODULES, call, place));
        let Some(failure) = failure else { return };
        let code = file.program.as_ref().map_or(
            self.hubs.loader.probe(&file.path).1.fingerprint,
            |program| program.digest(),
        );
        self.hubs
            .mix(hubs::MODULES, Digest::of((code, file.behind.digest())));
        self.hubs.code(hubs::MODULES, &file.behind, Plain::Main);
        for literal in file.program.iter().flat_map(|program| &program.literals) {
            self.hubs.name(
                hubs::MODULES,
                &String::from_utf8_lossy(&literal.text),
                place,
            );
        }
        // A WORKSPACE file that calls `fail` is there to say that it is not used.
        if !(is_workspace_file && failure.kind() == ErrorKind::Fail) {
            self.hubs.note.get_or_insert(Note::of(&failure));
        }
    }

    fn call(
        &mut self,
        call: &Call,
        file: &Recording,
        place: &Arc<LabelContext>,
        is_workspace_file: bool,
    ) -> Result<()> {
        let facts = call.facts()?;
        match call.function.as_str() {
            _ if self.declarations.mirror(call, place).is_some() => {
                let definition = self.declarations.definition(&call.subject, place);
                self.hubs.mix(
                    hubs::MODULES,
                    Provenance::of("", &definition)?.combine(&facts).digest,
                );
                let code = definition
                    .as_ref()
                    .and_then(Value::downcast::<Definition>)
                    .map(|code| code.place.label());
                self.hubs.runs(
                    hubs::MODULES,
                    &self.declarations.loader.behind(Vec::from_iter(code)),
                );
            }
            _ if let Some((name, folder)) = self.declarations.local_repository(call, place) => {
                self.hubs.mix(hubs::MODULES, facts.digest);
                self.in_tree(&name, place);
                // The layout has one folder for a name, and Bazel may take another declaration's.
                let is_taken = |site: &LocalRepo| {
                    site.folder == folder && ["", &name].contains(&site.repository.as_str())
                };
                if !place.layout.sites.iter().any(is_taken) {
                    self.hubs.folder(hubs::MODULES, &folder);
                }
            }
            "module" => {
                let mut digest = Digest::default();
                Definition::digest_args(&call.args, &mut digest, &["version"])?;
                self.hubs.mix(hubs::MODULES, digest.finish_and_reset());
                self.hubs
                    .mix(&hubs::repository(hubs::MODULE_VERSION), facts.digest);
            }
            "bazel_dep" => {
                self.hubs.mix(hubs::MODULES, facts.digest);
                self.hubs.hub(&hubs::repository(
                    place
                        .layout
                        .repository_of(&call.text("name").unwrap_or_default()),
                ));
            }
            "include" => self.hubs.needs_package(
                hubs::MODULES,
                &place.resolve(&call.args.bind(["label"], [])?.0[0].text()?)?,
            ),
            "ignore_directories" => {}
            "repo" => self.hubs.take_in(hubs::SETTINGS, &facts, place),
            "bind" => self
                .hubs
                .take_in(hubs::WORKSPACE_REPOSITORIES, &facts, place),
            "register_toolchains" => {
                call.condition.iter().for_each(|condition| {
                    self.hubs.take_in(hubs::EVERY_TOOLCHAIN, condition, place)
                });
                patterns(call)?
                    .iter()
                    .for_each(|pattern| self.register(pattern, place));
            }
            "register_execution_platforms" => {
                self.hubs.mix(hubs::EVERY_TOOLCHAIN, facts.digest);
                patterns(call)?.iter().for_each(|pattern| {
                    self.hubs
                        .link(hubs::EVERY_TOOLCHAIN, &place.area(&absolute(pattern)))
                });
            }
            "tag" => self.tag(call, file, place)?,
            "use_repo" => self.use_repo(call, place)?,
            "repository" | "new_local_repository" if let Some(name) = call.text("name") => {
                self.repository(&name, call, file, place, is_workspace_file)?;
            }
            // Overrides, and all else that can move other modules.
            function => {
                self.hubs.files_by_role(hubs::MODULES, call, place);
                self.hubs.take_in(hubs::MODULES, &facts, place);
                if matches!(function, "inject_repo" | "override_repo") {
                    call.args
                        .values()
                        .filter_map(|name| name.text().ok())
                        .for_each(|name| self.hubs.link(hubs::MODULES, &hubs::repository(&name)));
                }
            }
        }
        Ok(())
    }

    /// External repositories may be built from one in the tree, as they would from the one that it replaces.
    fn in_tree(&mut self, name: &str, place: &LabelContext) {
        if !name.is_empty() && place.layout.site(name).is_some() {
            let area = hubs::without_tests(&hubs::area(&format!("@{name}//")));
            self.hubs.link(
                &family(&place.layout, name).map_or(hubs::EXTERNAL_TARGETS.into(), hubs::toolchain),
                &area,
            );
        }
    }

    fn register(&mut self, pattern: &str, place: &LabelContext) {
        let (repository, rest) = match pattern
            .strip_prefix('@')
            .map(|rest| rest.split_once("//").ok_or(rest))
        {
            Some(Ok((name, rest))) => (place.repository_named(name), rest.to_owned()),
            Some(Err(name)) => (
                place.repository_named(name),
                format!(":{}", name.trim_start_matches('@')),
            ),
            None => (
                place.repository.as_str(),
                pattern.trim_start_matches("//").to_owned(),
            ),
        };
        let canonical = format!("@{repository}//{rest}");
        if place.layout.site(repository).is_some() && TargetPattern::parse(&canonical, "").is_ok() {
            return self.hubs.setup.toolchains.push(canonical);
        }
        // Its place among the others decides which toolchain wins.
        self.hubs.mix(
            hubs::EVERY_TOOLCHAIN,
            Digest::of((pattern, &self.hubs.setup.toolchains)),
        );
        self.registered_repositories.push(repository.to_owned());
    }

    /// The hub of an extension, and how its code roams if it is the workspace's own.
    fn extension(
        &mut self,
        subject: &Value,
        place: &Arc<LabelContext>,
    ) -> Result<(String, FileAccess)> {
        let proxy = subject
            .downcast::<Proxy>()
            .ok_or_else(|| subject.type_error("an extension"))?;
        let (hub, file) = (hubs::extension(&proxy.name), place.resolve(&proxy.file)?);
        let (key, mut roaming) = (
            (file.clone(), proxy.name.to_string()),
            FileAccess::default(),
        );
        if let Some(roaming) = self.extensions.get(&key) {
            return Ok((hub, *roaming));
        }
        self.hubs.hub(&hub);
        self.hubs.link(&hubs::used_by(&hub), &hub);
        match (
            place.layout.external(&file),
            Ecosystem::of_extension(&proxy.name),
        ) {
            (None, _) => {
                let code = self.declarations.definition(subject, place);
                roaming = self.hubs.for_user(Some(hubs::used_by(&hub)), |hubs| {
                    hubs.own_code(&hub, &file, code)
                })?;
                self.hubs.link(hubs::OWN_REPOSITORIES, &hub);
            }
            (Some(module), Some(ecosystem)) => {
                self.hubs.link(&hubs::packages(ecosystem.name), &hub);
                // Gazelle is itself built from the Go modules that it resolves.
                if ecosystem.name == "go" {
                    self.hubs.link(&hubs::repository(module), &hub);
                }
            }
            // A module registers the toolchains that its own extensions make.
            (Some(module), None) => {
                match family(&place.layout, module) {
                    Some(family) => self
                        .hubs
                        .link(&hubs::toolchain(family), &hubs::used_by(&hub)),
                    None => self.hubs.link(hubs::MODULES, &hub),
                }
                self.hubs
                    .link(&hubs::repository(module), &hubs::used_by(&hub));
            }
        }
        self.extensions.insert(key, roaming);
        Ok((hub, roaming))
    }

    fn tag(&mut self, call: &Call, file: &Recording, place: &Arc<LabelContext>) -> Result<()> {
        let (hub, roaming) = self.extension(&call.subject, place)?;
        self.hubs
            .mix(&hub, Provenance::of_value(&call.subject)?.digest);
        let proxy = call
            .subject
            .downcast::<Proxy>()
            .ok_or_else(|| call.subject.type_error("an extension"))?;
        let is_own = place
            .layout
            .external(&place.resolve(&proxy.file)?)
            .is_none();
        let ecosystem = Ecosystem::of_extension(&proxy.name);
        let is_used = |name: &String| {
            file.named("use_repo")
                .any(|call| call.args.positional.contains(&Value::string(name)))
        };
        // The targets that a tag names are for the repository of its name, if there is one.
        let user = match call.text("name").filter(is_used) {
            Some(name) if is_own => Some(hubs::repository(&name)),
            _ => (is_own || ecosystem.is_none()).then(|| hubs::used_by(&hub)),
        };
        self.hubs.for_user(user, |hubs| {
            hubs.arguments(&hub, call, place, ecosystem, &file.path)?;
            hubs.roam_from_call(&hub, roaming, call, place)
        })
    }

    fn use_repo(&mut self, call: &Call, place: &Arc<LabelContext>) -> Result<()> {
        let Some((extension, names)) = call.args.positional.split_first() else {
            return Ok(());
        };
        let (hub, _) = self.extension(extension, place)?;
        let file = extension
            .downcast::<Proxy>()
            .and_then(|proxy| place.resolve(&proxy.file).ok())
            .unwrap_or_default();
        let has_family = place
            .layout
            .external(&file)
            .is_some_and(|module| family(&place.layout, module).is_some());
        let renamed = call
            .args
            .named
            .iter()
            .map(|(name, original)| (Value::string(name.as_bytes()), original));
        for (name, original) in names.iter().map(|name| (name.clone(), name)).chain(renamed) {
            let repository = hubs::repository(&name.text()?);
            let symbols = hubs::symbols(&repository);
            self.hubs.hub(&hubs::repository_name(&name.text()?));
            self.hubs
                .mix(&symbols, Provenance::of("", [extension, original])?.digest);
            self.hubs.link(&symbols, &hub);
            self.hubs.link(&repository, &symbols);
            self.hubs.link(&repository, &hubs::used_by(&hub));
            self.of_a_family.extend(
                has_family
                    .then(|| name.text().map(Into::into))
                    .transpose()?,
            );
        }
        Ok(())
    }

    fn repository(
        &mut self,
        name: &str,
        call: &Call,
        file: &Recording,
        place: &Arc<LabelContext>,
        is_workspace_file: bool,
    ) -> Result<()> {
        let (hub, rule) = (
            hubs::repository(name),
            self.declarations.definition(&call.subject, place),
        );
        self.hubs.hub(&hubs::repository_name(name));
        let definition = rule.as_ref().and_then(Value::downcast::<Definition>);
        let model = definition.filter(|definition| definition.place.is_model());
        let proxy_file = call
            .subject
            .downcast::<Proxy>()
            .map(|proxy| place.resolve(&proxy.file))
            .transpose()?;
        let rule_file = definition
            .map(|definition| definition.place.label())
            .or(proxy_file);
        let ecosystem =
            model.and_then(|model| Ecosystem::named(&model.args.get("packages")?.text().ok()?));
        let visible = if is_workspace_file {
            hubs::WORKSPACE_REPOSITORIES
        } else {
            hubs::OWN_REPOSITORIES
        };
        self.hubs
            .arguments(&hub, call, place, ecosystem, &file.path)?;
        self.hubs.mix(&hub, call.unknown_before as u64);
        match rule_file {
            Some(rule_file) if place.layout.external(&rule_file).is_none() => {
                let roaming = self.hubs.own_code(&hub, &rule_file, rule.clone())?;
                self.hubs.roam_from_call(&hub, roaming, call, place)?;
            }
            rule_file => {
                self.hubs
                    .mix(&hub, Provenance::of_value(&call.subject)?.digest);
                rule_file
                    .into_iter()
                    .for_each(|rule_file| self.hubs.link(&hub, &place.layout.node(&rule_file)));
                let has_build_file = ["build_file", "build_file_content"]
                    .iter()
                    .any(|name| call.args.get(name).unless_none().is_some());
                if ecosystem.is_none()
                    && !has_build_file
                    && model.is_none_or(|model| model.args.get("plain").is_none())
                {
                    self.hubs.link(&hub, visible);
                }
            }
        }
        self.hubs.link(
            &ecosystem.map_or(visible.into(), |ecosystem| hubs::packages(ecosystem.name)),
            &hub,
        );
        // Packages load from a ruleset without naming its targets, and Bazel's own rules need some of them.
        let is_ruleset =
            is_workspace_file && (models::ruleset(name).is_some() || name == "platforms");
        // Labels lead to the folder that has this name too, and so never to this hub.
        if is_ruleset || place.layout.site(name).is_some() {
            self.hubs.take_in(hubs::MODULES, &call.facts()?, place);
        }
        if let Some(family) = family(&place.layout, name).filter(|_| is_workspace_file) {
            self.hubs.link(&hubs::toolchain(family), &hub);
        }
        Ok(())
    }
}

fn patterns(call: &Call) -> Result<Vec<String>> {
    call.args
        .require_known()?
        .positional
        .iter()
        .map(|pattern| Ok(pattern.text()?.into()))
        .collect()
}

/// Spells out `//a` as `//a:`, so that it means the package and no more.
fn absolute(pattern: &str) -> String {
    [
        pattern,
        if pattern.contains(':') || pattern.ends_with("...") {
            ""
        } else {
            ":"
        },
    ]
    .concat()
}
