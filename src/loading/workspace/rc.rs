//! `.bazelrc` with its imports, and the files that choose Bazel's release.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::declarations::Declarations;
use super::inputs::Hubs;
use super::scripts::Scripts;
use crate::error::Error;
use crate::label::{self, Written};
use crate::loading::builtins::{Definition, Label};
use crate::loading::layout::LabelContext;
use crate::loading::{Input, Loader, hubs};
use crate::starlark::{Digest, Object, Value, budget};

/// The commands whose flags `bazel test` or `bazel coverage` gets.
const COMMANDS: [&str; 6] = ["startup", "always", "common", "build", "test", "coverage"];
const MAX_IMPORTS: usize = 1000;

#[derive(Default)]
pub struct Flags {
    /// The command, which may name a configuration, and one word, for each word in order.
    words: Vec<(String, String)>,
    files: Vec<String>,
    /// Of all those files, each as often as it was imported.
    bytes: usize,
    /// What `.bazelversion` and `.bazeliskrc` say.
    release: Vec<String>,
    scripts: Scripts,
    /// Whether the file that is being read counts only if `--bazelrc` names it.
    is_optional: bool,
}

impl Flags {
    pub fn read(loader: &Loader, inputs: &mut BTreeSet<Input>) -> Flags {
        let (mut flags, root) = (Flags::default(), &loader.layout.sites[0].folder);
        flags.import(loader, &label::join(root, ".bazelrc"), &[], inputs);
        for name in [".bazeliskrc", ".bazelversion"] {
            let text = flags.text(loader, &label::join(root, name), inputs);
            flags.release.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty() && !line.starts_with('#'))
                    .map(String::from),
            );
        }
        flags.scripts = Scripts::find(loader, &flags.release, inputs);
        flags.is_optional = true;
        for path in flags.scripts.rc_files.clone() {
            flags.import(loader, &path, &[], inputs);
        }
        flags
    }

    fn text(&mut self, loader: &Loader, path: &str, inputs: &mut BTreeSet<Input>) -> String {
        self.files.push(path.to_owned());
        let text = loader.text(path, inputs).unwrap_or_default();
        self.bytes += text.len();
        text.to_str_lossy()
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
    }

    /// `chain` holds the files that are waiting for this one.
    fn import(
        &mut self,
        loader: &Loader,
        path: &str,
        chain: &[&str],
        inputs: &mut BTreeSet<Input>,
    ) {
        if self.is_optional && self.files.iter().any(|file| file == path) {
            return;
        }
        if chain.contains(&path) {
            return self.words.push(("import loop".into(), path.into()));
        }
        if self.files.len() > MAX_IMPORTS || self.bytes > budget::MAX_FILE_BYTES {
            let what = format!(
                ".bazelrc imports more than {MAX_IMPORTS} files or {} MiB",
                budget::MAX_FILE_BYTES >> 20
            );
            return loader.or_note_failure(Err(
                Error::past_limit(what).hint(format!("import less ahead of {path}"))
            ));
        }
        let chain = [chain, &[path]].concat();
        for line in self.text(loader, path, inputs).replace("\\\n", "").lines() {
            let words = split(line);
            match &words[..] {
                [import, .., file] if import == "import" || import.starts_with("try-import") => {
                    // The condition of `try-import-if-bazel-version` is a setting too.
                    self.words.extend(
                        words[1..words.len() - 1]
                            .iter()
                            .map(|word| (import.clone(), word.clone())),
                    );
                    let path = in_workspace(&loader.layout.sites[0].folder, file);
                    if let Some(path) = path {
                        let is_missing = import == "import" && loader.probe(&path).0.is_none();
                        self.words
                            .extend(is_missing.then(|| (import.clone(), path.clone())));
                        self.import(loader, &path, &chain, inputs);
                    }
                }
                [command, flags @ ..]
                    if COMMANDS.contains(&command.split(':').next().unwrap_or_default()) =>
                {
                    // Like those of a configuration, the flags of an optional file hold in some runs only.
                    let command = if self.is_optional {
                        format!("{command}:--bazelrc")
                    } else {
                        command.clone()
                    };
                    self.words
                        .extend(flags.iter().map(|flag| (command.clone(), flag.clone())));
                }
                _ => {}
            }
        }
    }

    /// Each flag's command, name and value. A flag and its value may be two words. A line may also hold target patterns,
    /// which say what to run, and are no input of it.
    fn all(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.words
            .iter()
            .enumerate()
            .filter_map(|(index, (command, word))| {
                let flag = word
                    .strip_prefix("--")
                    .or(word.strip_prefix('-').filter(|short| short.len() == 1));
                let flag = flag.filter(|flag| !flag.is_empty() && *flag != "-")?;
                let takes_patterns = flag.starts_with("extra_");
                let is_value = |next: &&str| {
                    !next.starts_with('-') && (takes_patterns || !next.contains("/..."))
                };
                let next = self
                    .words
                    .get(index + 1)
                    .map(|(_, next)| next.as_str())
                    .filter(is_value);
                let (name, value) = flag
                    .split_once('=')
                    .unwrap_or((flag, next.unwrap_or_default()));
                Some((command.as_str(), name, value))
            })
    }

    /// The values of a flag that holds whatever `--config` says.
    fn always<'f>(&'f self, flag: &'f str) -> impl Iterator<Item = &'f str> {
        self.all()
            .filter(move |(command, name, _)| {
                *name == flag && !command.contains(':') && *command != "coverage"
            })
            .map(|(.., value)| value)
    }

    /// The configurations that every run has, because the rc file itself turns them on.
    fn default_configs(&self) -> BTreeSet<&str> {
        let mut configs = BTreeSet::new();
        loop {
            let known = configs.len();
            for (command, name, value) in self.all() {
                if name == "config" && holds_in_every_run(command, &configs) {
                    configs.insert(value);
                }
            }
            if configs.len() == known {
                return configs;
            }
        }
    }

    /// The packages that `--deleted_packages` names on the lines whose command is accepted.
    fn packages_deleted_by(&self, accepts: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let mut packages = BTreeSet::new();
        for (command, name, list) in self.all() {
            if name != "deleted_packages" || !accepts(command) {
                continue;
            }
            for package in list.split(',').filter(|package| !package.is_empty()) {
                packages.insert(label::canonical("", package.trim_start_matches("//"), ""));
            }
        }
        packages
    }

    /// The packages that every run deletes.
    pub fn deleted_packages(&self) -> Vec<String> {
        let configs = self.default_configs();
        Vec::from_iter(self.packages_deleted_by(|command| holds_in_every_run(command, &configs)))
    }

    /// The packages that some runs delete and others keep.
    pub fn optional_packages(&self) -> BTreeSet<String> {
        let mut packages = self.packages_deleted_by(|_| true);
        for package in self.deleted_packages() {
            packages.remove(&package);
        }
        packages
    }

    pub fn extra_toolchains(&self) -> impl Iterator<Item = &str> {
        self.all()
            .filter(|(_, name, _)| *name == "extra_toolchains")
            .flat_map(|(.., list)| list.split(','))
    }

    /// Modules and repositories that a flag points at a folder of the tree.
    pub fn overrides(&self, root: &str) -> impl Iterator<Item = (String, String)> {
        let overrides = self
            .always("override_module")
            .chain(self.always("override_repository"))
            .chain(self.always("inject_repository"));
        overrides.filter_map(move |value| {
            let (name, path) = value.split_once('=')?;
            // A module's repository goes by its canonical name here.
            Some((
                name.trim_end_matches(['+', '~']).to_owned(),
                in_workspace(root, path)?,
            ))
        })
    }

    /// Where the release is not named, it is taken to be an earlier one.
    fn is_at_least(&self, major: u32) -> bool {
        let named = |line: &String| {
            line.trim_start_matches("USE_BAZEL_VERSION=")
                .split('.')
                .next()?
                .parse::<u32>()
                .ok()
        };
        self.release
            .iter()
            .find_map(named)
            .is_some_and(|named| named >= major)
    }

    /// A switch whose default turned with Bazel 8.
    fn switch(&self, name: &str, from_8: bool) -> bool {
        let set = self
            .all()
            .filter(|(command, ..)| !command.contains(':'))
            .filter_map(|(_, flag, value)| match flag.strip_suffix(name)? {
                "" => Some(!matches!(
                    &*value.to_lowercase(),
                    "false" | "f" | "0" | "no" | "n"
                )),
                "no" => Some(false),
                _ => None,
            });
        set.last().unwrap_or(self.is_at_least(8) == from_8)
    }

    pub fn reads_workspace_file(&self) -> bool {
        self.switch("enable_workspace", false)
    }

    pub fn rules_must_be_loaded(&self) -> bool {
        self.is_at_least(9)
            && self
                .always("incompatible_autoload_externally")
                .all(str::is_empty)
    }

    pub fn globs_must_match(&self) -> bool {
        self.switch("incompatible_disallow_empty_glob", true)
    }
}

/// Whether the flags after a command such as `build:ci` hold in every run of tests that has these configurations.
fn holds_in_every_run(command: &str, configs: &BTreeSet<&str>) -> bool {
    match command.split_once(':') {
        Some((command, config)) => command != "coverage" && configs.contains(config),
        None => command != "coverage",
    }
}

/// Makes the launchers, and all that they use, a part of the settings.
fn add_launchers(hubs: &mut Hubs, scripts: &Scripts, place: &LabelContext) {
    for launcher in &scripts.launchers {
        hubs.watch(hubs::SETTINGS, launcher.to_string());
    }
    for file in &scripts.files {
        hubs.file(hubs::SETTINGS, file);
    }
    for directory in &scripts.directories {
        hubs.watch(hubs::SETTINGS, directory.join("*").to_string());
    }
    for label in &scripts.labels {
        hubs.name(hubs::SETTINGS, label, place);
    }
}

/// `--flag=value` and `--flag value` mean the same.
fn spelled_apart(word: &str) -> impl Iterator<Item = &str> {
    word.splitn(if word.starts_with("--") { 2 } else { 1 }, '=')
}

/// Splits a line as Bazel does, where a backslash escapes inside either kind of quote.
fn split(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote, mut characters) =
        (Vec::new(), String::new(), None, line.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.extend(characters.next()),
            ('#', None) => break,
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            (_, None) if character.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words
        .into_iter()
        .chain([word])
        .filter(|word| !word.is_empty())
        .collect()
}

fn in_workspace(root: &str, path: &str) -> Option<String> {
    label::normalize(
        root,
        path.split_once("%workspace%/")
            .map_or(path, |(_, path)| path),
    )
}

pub fn add(hubs: &mut Hubs, declarations: &Declarations) {
    let (place, flags) = (
        LabelContext::of(&hubs.loader.layout, "//:"),
        &declarations.flags,
    );
    let root = &place.layout.sites[0].folder;
    let words = flags
        .words
        .iter()
        .flat_map(|(command, word)| spelled_apart(word).map(move |part| (command, part)));
    hubs.mix(
        hubs::SETTINGS,
        Digest::of((words.collect::<Vec<_>>(), &flags.release)),
    );
    flags
        .files
        .iter()
        .for_each(|path| hubs.defined_in(hubs::SETTINGS, path));
    // Bazel and its launchers read these without being told to.
    add_launchers(hubs, &flags.scripts, &place);
    hubs.watch_anywhere(hubs::SETTINGS, "PROJECT.scl");
    let mappings = flags
        .all()
        .filter(|(_, name, _)| *name == "platform_mappings")
        .map(|(.., path)| path);
    mappings
        .chain(["platform_mappings"])
        .for_each(|path| add_mappings(hubs, path, &place));
    for (command, name, value) in flags
        .all()
        .filter(|(_, name, _)| !["extra_toolchains", "deleted_packages"].contains(name))
    {
        let name = name
            .strip_prefix("no")
            .filter(|rest| label::looks_like_label(rest))
            .unwrap_or(name);
        let is_configured_override =
            (name.starts_with("override_") || name == "inject_repository") && command.contains(':');
        // Bazel's own flags that match labels depend on none.
        let is_filter = !label::looks_like_label(name)
            && (name.contains("filter") || name.contains("per_file"));
        for word in value.split([' ', ',', '=']).chain([name]) {
            if let Some((file, aspect)) = word.split_once('%').filter(|_| name == "aspects") {
                add_aspect(hubs, file, aspect, &place);
            } else if word == name && is_in_module(word, declarations, &place) {
                // Any change to the module reaches every rule. What its targets are built from matters only to them.
            } else if !is_filter && label::looks_like_label(word) {
                hubs.name(hubs::SETTINGS, word, &place);
            } else if !is_filter && is_label_from_root(hubs, name, word) {
                hubs.name(hubs::SETTINGS, &format!("//{word}"), &place);
            } else if let Some(path) = in_workspace(root, without_shell_folder(word))
                .filter(|path| path != root && !path.contains(['*', '?']))
            {
                let is_folder = matches!(name, "vendor_dir" | "registry") && word != name
                    || is_configured_override && word.contains('/');
                hubs.watch(
                    hubs::SETTINGS,
                    if is_folder {
                        label::join(&path, "**")
                    } else {
                        path
                    },
                );
            }
        }
    }
}

/// Whether a word is a label in a module that is not in the tree.
fn is_in_module(word: &str, declarations: &Declarations, place: &LabelContext) -> bool {
    let label = place.resolve(word).unwrap_or_default();
    let Some(repository) = place.layout.external(&label) else {
        return false;
    };
    let calls = declarations
        .module_files
        .iter()
        .flat_map(|file| &file.calls);
    let mut modules = calls
        .filter(|call| call.function == "bazel_dep")
        .filter_map(|call| call.text("name"));
    modules.any(|name| place.layout.repository_of(&name) == repository)
}

/// A shell runs the status command, which may start with `$PWD/`, `$(pwd)/` or the like.
fn without_shell_folder(word: &str) -> &str {
    word.split_once('/')
        .filter(|(folder, _)| folder.contains(['$', ')', '`']))
        .map_or(word, |(_, path)| path)
}

/// Whether a word is a label without its `//`, as in `--platforms=tools:linux`.
fn is_label_from_root(hubs: &mut Hubs, flag: &str, word: &str) -> bool {
    match word.split_once(':') {
        Some((package, _)) => {
            Written::parse(package).is_some() && hubs.is_package(&hubs.in_root(package))
        }
        None => word != flag && (flag.ends_with("platform") || flag.ends_with("platforms")),
    }
}

/// A file of platforms, and of the flags that go with them.
fn add_mappings(hubs: &mut Hubs, path: &str, place: &LabelContext) {
    let path = hubs.in_root(path);
    let words: Vec<String> = hubs
        .text(&path)
        .to_str_lossy()
        .lines()
        .flat_map(split)
        .collect();
    hubs.defined_in(hubs::SETTINGS, &path);
    hubs.mix(hubs::SETTINGS, Digest::of(&words));
    for word in words
        .iter()
        .flat_map(|word| word.trim_start_matches('-').split('='))
    {
        hubs.name(hubs::SETTINGS, word, place);
    }
}

/// The file may be a label or a path.
fn add_aspect(hubs: &mut Hubs, file: &str, name: &str, place: &LabelContext) {
    let as_label = || label::canonical("", label::parent(file), label::file_name(file));
    let label = place
        .resolve(file)
        .ok()
        .filter(|_| file.contains(':'))
        .unwrap_or_else(as_label);
    let behind = hubs.loader.behind(vec![label.clone()]);
    let aspect = hubs
        .loader
        .module(&label, None, &mut Vec::new())
        .ok()
        .flatten()
        .and_then(|module| module.exported(name));
    let mut needs = Vec::new();
    let read = || {
        let aspect = aspect.as_ref().and_then(Value::downcast::<Definition>)?;
        let mut digest = Digest::default();
        aspect
            .digest(&mut digest)
            .and_then(|()| aspect.needs(&mut needs))
            .ok()
            .map(|()| digest.into_provenance())
    };
    let Some(facts) = budget::with_new_budget(read) else {
        return hubs.name(hubs::SETTINGS, &Label::unambiguous(&label), place);
    };
    hubs.runs(hubs::SETTINGS, &behind);
    hubs.mix(hubs::SETTINGS, facts.digest);
    hubs.link_origins(hubs::SETTINGS, &facts, place);
    needs
        .iter()
        .for_each(|need| hubs.link(hubs::SETTINGS, need));
}
