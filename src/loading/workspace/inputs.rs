//! Builds the hubs: what each one's definition is made of, and which files and targets it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::declarations::Declarations;
use super::manifests::Manifest;
use super::{FAMILIES, Setup, Workspace};
use crate::git::{self, Entry};
use crate::label::{self, Written};
use crate::loading::builtins::Label;
use crate::loading::draft::{Draft, Slot};
use crate::loading::layout::{Place, is_pseudo};
use crate::loading::loader::Behind;
use crate::loading::{Input, Kind, Loader, Note, Package, hubs};
use crate::pattern::Glob;
use crate::starlark::{Dialect, Digest, Facts, Mention, Program, Source, Value, budget};

/// Repositories are fetched before anything is built, so such a label that names no file is a mistake and no target.
const ONLY_FILES: [&str; 3] = [".patch", ".diff", ".lock"];

pub struct Hubs {
    pub loader: Arc<Loader>,
    pub setup: Setup,
    pub note: Option<Note>,
    /// The hub that gets the edges to the main repository's targets, if not the one that names them.
    pub user: Option<String>,
    draft: Draft,
    inputs: BTreeSet<Input>,
    /// Paths that a hub has read already.
    seen: HashSet<(Slot, String)>,
}

/// Whose labels the plain ones in a `.bzl` file are, such as `"//a:b"`.
#[derive(Clone, Copy, PartialEq)]
pub enum Plain {
    Main,
    /// The file serves an external repository's BUILD files.
    External,
}

impl Hubs {
    pub fn new(declarations: &Declarations) -> Self {
        let loader = declarations.loader.clone();
        let setup = Setup { layout: loader.layout.as_ref().clone(), ..Setup::default() };
        let (draft, inputs) = (Draft::new(hubs::PACKAGE), declarations.inputs.clone());
        let mut hubs = Self { loader, setup, note: None, user: None, draft, inputs, seen: HashSet::default() };
        hubs.draft.add(hubs::SETTINGS, Kind::GlobalHub, 0);
        hubs.draft.add(hubs::EVERY_TOOLCHAIN, Kind::ToolchainHub, 0);
        hubs.draft.add(hubs::ANY_TOOLCHAIN, Kind::ToolchainHub, 0);
        for family in FAMILIES.map(hubs::toolchain) {
            hubs.draft.add(&family, Kind::ToolchainHub, 0);
            hubs.link(hubs::ANY_TOOLCHAIN, &family);
        }
        let always = [
            hubs::repository("bazel_tools"),
            hubs::repository("platforms"),
            hubs::repository("local_config_platform"),
            hubs::packages("go"),
            hubs::packages("maven"),
        ];
        for hub in always.iter().map(String::as_str).chain([hubs::MODULES, hubs::WORKSPACE_REPOSITORIES]) {
            hubs.hub(hub);
        }
        hubs.link(hubs::OWN_REPOSITORIES, hubs::WORKSPACE_REPOSITORIES);
        hubs.link(hubs::EXTERNAL_TARGETS, hubs::ANY_TOOLCHAIN);
        hubs.link(hubs::ANY_REPOSITORY, &hubs::area(&hubs::repository("")));
        // Such a file decides what the packages are, which only comparing two revisions can narrow.
        for name in [".bazelignore", "MODULE.bazel.lock"].into_iter().chain(super::MARKERS) {
            hubs.defined_in(if name == ".bazelignore" { hubs::SETTINGS } else { hubs::MODULES }, &hubs.in_root(name));
        }
        hubs
    }

    pub fn in_root(&self, path: &str) -> String {
        label::join(&self.loader.layout.sites[0].folder, path)
    }

    /// Declares a hub, unless it exists.
    pub fn hub(&mut self, hub: &str) -> Slot {
        if self.draft.node(hubs::display(hub)).is_none() {
            self.draft.add(hub, Kind::ExternalHub, 0)
        } else {
            self.draft.slot(hub)
        }
    }

    /// Makes `digest` a part of the hub's definition.
    pub fn mix(&mut self, hub: &str, digest: u64) {
        let kind = self.draft.node(hubs::display(hub)).map_or(Kind::ExternalHub, |node| node.kind);
        self.draft.add(hub, kind, digest);
    }

    pub fn link(&mut self, hub: &str, dependency: &str) {
        let slot = self.hub(hub);
        self.draft.depend(slot, dependency);
    }

    fn uses(&mut self, hub: &str, target: &str) {
        self.link(self.user.clone().as_deref().unwrap_or(hub), target);
    }

    pub fn defined_in(&mut self, hub: &str, path: &str) {
        self.setup.sources.push((path.to_owned(), hub.to_owned()));
    }

    pub fn watch(&mut self, hub: &str, pattern: String) {
        self.setup.watches.push((pattern, hub.to_owned()));
    }

    /// The hub gets an unknown, or a known value as if it were one.
    pub fn take_in(&mut self, hub: &str, facts: &Facts, place: &Place) {
        self.mix(hub, facts.digest);
        for mention in facts.mentions() {
            match mention {
                Mention::Text(text) => self.name(hub, &text, place),
                Mention::Prefix(text) if label::points_somewhere(&text) => {
                    self.uses(hub, &hubs::without_tests(&place.area(&text)))
                }
                _ => {}
            }
        }
        self.link_origins(hub, facts, place);
    }

    pub fn link_origins(&mut self, hub: &str, facts: &Facts, place: &Place) {
        let slot = self.hub(hub);
        self.draft.depend_on_origins(slot, facts, place);
    }

    /// A string that the hub is given. It may be a label, the path of a file, or the text of a BUILD file.
    pub fn name(&mut self, hub: &str, text: &str, place: &Place) {
        // An argument for a tool, such as `--constraint=py/limits.txt`.
        let value = text.strip_prefix("--").and_then(|flag| label::normalize("", flag.split_once(['=', ' '])?.1));
        if let Some(path) = value {
            self.file(hub, &self.in_root(&path));
        }
        match Written::parse(text).filter(|_| !text.contains(['"', '(', '{', '%'])) {
            Some(written)
                if written.package.is_some() && matches!(written.name, "all" | "*" | "all-targets" | "...") =>
            {
                self.uses(hub, &hubs::without_tests(&place.area(text)));
            }
            Some(written) if label::looks_like_label(text) => self.label(hub, &place.canonical(written), Plain::Main),
            Some(written) if text.contains(['.', '/']) && text != "." && !text.contains(' ') => {
                if let Some(path) = place.layout.path_of(&place.canonical(written)) {
                    self.file(hub, &path);
                }
            }
            _ if Written::parse(text).is_some() && self.files_like(hub, text, place) => {}
            _ if text.starts_with("//") && !text.contains(char::is_whitespace) => {
                if text.split(['{', '%']).next().is_some_and(label::points_somewhere) {
                    self.link(hub, &hubs::without_tests(&place.area(text)));
                }
            }
            _ => self.scan(hub, text.as_bytes()),
        }
    }

    /// Reads the files that a template such as `//deps/{}:BUILD.in` may name, and says whether there are any.
    fn files_like(&mut self, hub: &str, template: &str, place: &Place) -> bool {
        let path = place.resolve(template).ok().filter(|_| label::points_somewhere(template));
        let Some(path) = path.and_then(|label| place.layout.path_of(&label)) else { return false };
        let pieces = path.replace("%s", "{}");
        let pattern: String = pieces
            .split('{')
            .map(|piece| piece.split_once('}').map_or(piece.into(), |(_, rest)| format!("*{rest}")))
            .collect();
        let folder = label::parent(pattern.split('*').next().unwrap_or_default());
        if folder.is_empty() || !label::file_name(&pattern).contains('.') {
            return false;
        }
        let entry = self.probe(folder);
        let files = entry.map(|entry| self.walk(folder, entry)).unwrap_or_default();
        files.iter().filter(|(path, _)| Glob::new(&pattern).matches(path) && self.file(hub, path)).count() > 0
    }

    fn walk(&self, path: &str, entry: Entry) -> Vec<(String, Entry)> {
        let (mut pending, mut files) = (vec![(path.to_owned(), entry)], Vec::new());
        while let Some((path, entry)) = pending.pop().filter(|_| budget::step(1).is_ok()) {
            if entry.kind == git::Kind::Folder {
                let listing = self.loader.or_note_failure(self.loader.tree.listing(entry.id));
                pending.extend(listing.iter().map(|inner| (label::join(&path, &inner.name), inner.clone())));
            } else if entry.kind.is_file() {
                files.push((path, entry));
            }
        }
        files
    }

    /// A file counts by its content, and anything else as a target.
    fn label(&mut self, hub: &str, label: &str, plain: Plain) {
        let layout = self.loader.layout.clone();
        match layout.path_of(label) {
            _ if is_pseudo(label) => {}
            Some(path) if path.ends_with(".bzl") => {
                if self.is_new(hub, &path) {
                    let behind = self.loader.behind(vec![label.to_owned()]);
                    self.mix(hub, behind.digest());
                    self.code(hub, &behind, plain);
                }
            }
            Some(path) if self.file(hub, &path) || ONLY_FILES.iter().any(|end| path.ends_with(end)) => {}
            Some(path) => {
                let (_, package, name) = label::split(label);
                // `//a/b` is the target `b`, and hardly ever the folder `a/b/b`.
                if plain == Plain::Main && name != label::file_name(package) {
                    self.folder(hub, &path);
                }
                let slot = self.hub(self.user.clone().as_deref().unwrap_or(hub));
                self.draft.depend_on_text(slot, &Label::unambiguous(label), &Place::of(&layout, label));
            }
            None => self.uses(hub, &layout.node(label)),
        }
    }

    /// The hub runs this code, and so may read whatever it names.
    pub fn code(&mut self, hub: &str, behind: &Behind, plain: Plain) {
        self.runs(hub, behind);
        for (program, place) in behind.programs() {
            let source = &program.source.text;
            let is_constant = |start: &u8| *start == b'_' || start.is_ascii_uppercase();
            let computes_labels = source.split_str("Label(").skip(1).any(|rest| rest.first().is_some_and(is_constant));
            for literal in &program.literals {
                let text = literal.text.to_str_lossy();
                match place.resolve(&text) {
                    Ok(label) if literal.is_label && !text.contains(['{', '%']) && label::looks_like_label(&text) => {
                        self.label(hub, &label, plain)
                    }
                    _ if literal.is_label || plain == Plain::Main => self.name(hub, &text, place),
                    _ if computes_labels && label::looks_like_label(&text) => self.name(hub, &text, place),
                    _ => self.scan(hub, &literal.text),
                }
            }
        }
    }

    /// Only the files count, since what they compute is hashed by value.
    pub fn runs(&mut self, hub: &str, behind: &Behind) {
        behind.inputs.iter().for_each(|input| self.defined_in(hub, &input.path));
        self.inputs.extend(behind.inputs.iter().cloned());
    }

    fn is_new(&mut self, hub: &str, path: &str) -> bool {
        let slot = self.hub(hub);
        self.seen.insert((slot, path.to_owned()))
    }

    fn probe(&mut self, path: &str) -> Option<Entry> {
        let (entry, input) = self.loader.probe(path);
        self.inputs.insert(input);
        entry
    }

    /// A file that becomes a BUILD file, whatever it is called.
    pub fn build_file(&mut self, hub: &str, label: &str) {
        let text = self.loader.layout.path_of(label).map(|path| self.text(&path));
        self.scan(hub, &text.unwrap_or_default());
    }

    /// Empty if there is no such file.
    pub fn text(&mut self, path: &str) -> Vec<u8> {
        self.loader.text(path, &mut self.inputs).unwrap_or_default()
    }

    /// Reads a file, and says whether there is one.
    pub fn file(&mut self, hub: &str, path: &str) -> bool {
        let (entry, input) = self.loader.probe(path);
        // A folder's id changes with every edit inside it, which is nothing to a hub that wants a file.
        if entry.as_ref().is_none_or(|entry| entry.kind != git::Kind::Folder) {
            self.inputs.insert(input);
        }
        let entry = entry.filter(|entry| entry.kind != git::Kind::Folder);
        if let Some(entry) = entry.as_ref().filter(|_| self.is_new(hub, path)) {
            let digest = budget::nested(|| Ok(self.content(hub, path, entry))).unwrap_or_default();
            self.mix(hub, Digest::of((path, entry.kind, digest.unwrap_or(entry.fingerprint()))));
            self.defined_in(hub, path);
        }
        entry.is_some()
    }

    /// Follows what a file names. Returns a hash that leaves out comments, for the formats where they are known.
    fn content(&mut self, hub: &str, path: &str, entry: &Entry) -> Option<u64> {
        let name = label::file_name(path);
        let is_starlark = name.to_uppercase().split(['.', '-', '_']).any(|part| part == "BUILD")
            || name.starts_with("WORKSPACE")
            || name.ends_with(".bazel");
        let may_name_labels = [".patch", ".diff", ".tpl", ".tmpl", ".bzl"].iter().any(|end| name.ends_with(end));
        let manifest = Manifest::at(path);
        let is_read = entry.kind.is_file() && (is_starlark || may_name_labels || manifest.is_some());
        let text = is_read.then(|| self.loader.read(entry))?;
        if let Some(manifest) = manifest {
            return self.manifest(hub, manifest, path, &text.to_str_lossy());
        }
        if !name.starts_with("WORKSPACE") && !name.ends_with("MODULE.bazel") {
            // A patch takes away the lines that start with `-`.
            text.lines().filter(|line| !line.starts_with(b"-")).for_each(|line| self.scan(hub, line));
        }
        let compile = || Program::compile(Source { path: path.into(), text }, Dialect::Build, &|_| Some(Value::None));
        is_starlark.then(|| budget::metered(compile).0.ok().map(|program| program.digest()))?
    }

    /// Reads a folder, if there is one. Its BUILD and `.bzl` files may name targets of the main repository.
    pub fn folder(&mut self, hub: &str, path: &str) {
        let Some(entry) = self.probe(path).filter(|entry| !entry.kind.is_file() && self.is_new(hub, path)) else {
            return;
        };
        self.mix(hub, entry.fingerprint());
        self.watch(hub, label::join(path, "**"));
        for (_, file) in self.walk(path, entry) {
            if file.name.starts_with("BUILD") || file.name.ends_with(".bzl") {
                self.scan(hub, &self.loader.read(&file));
            }
        }
    }

    /// Finds the labels that name a repository, which are the only way out of an external one.
    fn scan(&mut self, hub: &str, text: &[u8]) {
        let place = Place::of(&self.loader.layout, "//:");
        for at in text.find_iter("@").filter(|at| matches!(text[..*at].last(), None | Some(b'"' | b'\'' | b' '))) {
            let word = &text[at..];
            let word = word[..word.find_byteset(b"\"'\\) \t\r\n").unwrap_or(word.len())].to_str_lossy();
            let is_quoted = at > 0 && text[at - 1] != b' ';
            match place.resolve(&word) {
                _ if !is_quoted && !word.contains("//") => {}
                Ok(label) if !word.contains(['{', '%']) => {
                    drop(budget::nested(|| Ok(self.label(hub, &label, Plain::External))))
                }
                _ if word.split(['{', '%']).next().is_some_and(label::points_somewhere) => {
                    self.uses(hub, &hubs::without_tests(&place.area(&word)))
                }
                _ => {}
            }
        }
    }

    pub fn finish(mut self) -> Workspace {
        for list in [&mut self.setup.sources, &mut self.setup.watches] {
            list.sort_unstable();
            list.dedup();
        }
        let hubs = Package { inputs: self.inputs.into_iter().collect(), note: self.note, ..self.draft.finish() };
        Workspace { setup: self.setup, hubs }
    }
}
