//! Follows the strings that a hub is given to the targets and files that they may name.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};

use super::contents::Format;
use super::inputs::Hubs;
use crate::error::Error;
use crate::label::{self, Written};
use crate::loading::builtins::Label;
use crate::loading::hubs;
use crate::loading::layout::{LabelContext, is_pseudo};
use crate::loading::loader::TransitiveLoads;
use crate::pattern::Glob;
use crate::starlark::{Fragment, Provenance, budget};

/// Repositories are fetched before anything is built, so such a label that names no file is a mistake and no target.
const ONLY_FILES: [&str; 3] = [".patch", ".diff", ".lock"];

static BIND: LazyLock<Finder> = LazyLock::new(|| Finder::new("//external:"));

/// Whose labels the plain ones in a `.bzl` file are, such as `"//a:b"`.
#[derive(Clone, Copy, PartialEq)]
pub enum Plain {
    Main,
    /// The file serves an external repository's BUILD files.
    External,
}

impl Hubs {
    /// The hub gets an unknown, or a known value as if it were one.
    pub fn take_in(&mut self, hub: &str, facts: &Provenance, place: &LabelContext) {
        self.mix(hub, facts.digest);
        for mention in facts.fragments() {
            match mention {
                Fragment::Text(text) => self.name(hub, &text, place),
                Fragment::Prefix(text) if label::points_somewhere(&text) => {
                    self.uses(hub, &hubs::without_tests(&place.area(&text)))
                }
                _ => {}
            }
        }
        self.link_origins(hub, facts, place);
    }

    pub fn link_origins(&mut self, hub: &str, facts: &Provenance, place: &LabelContext) {
        let slot = self.hub(hub);
        self.draft.depend_on_origins(slot, facts, place);
    }

    /// A string that the hub is given. It may be a label, the path of a file, or the text of a BUILD file.
    pub fn name(&mut self, hub: &str, text: &str, place: &LabelContext) {
        // An argument for a tool, such as `--constraint=py/limits.txt`.
        let value = text
            .strip_prefix("--")
            .and_then(|flag| label::normalize("", flag.split_once(['=', ' '])?.1));
        if let Some(path) = value {
            self.file(hub, &self.in_root(&path));
        }
        match Written::parse(text).filter(|_| !text.contains(['"', '(', '{', '%'])) {
            Some(written)
                if written.package.is_some()
                    && (label::WILDCARDS.contains(&written.name) || written.name == "...") =>
            {
                self.uses(hub, &hubs::without_tests(&place.area(text)));
            }
            Some(written) if label::looks_like_label(text) => {
                let label = place.canonical(written);
                self.label(hub, &label, Plain::Main);
                // A label that names its repository may be meant for another one's BUILD files, as a crate's `data` is.
                if written.repository.is_some() {
                    self.uses_file_as_target(hub, &label);
                }
            }
            Some(written) if text != "." && !text.contains(' ') => {
                if let Some(path) = place.layout.path_of(&place.canonical(written)) {
                    self.file(hub, &path);
                }
            }
            _ if Written::parse(text).is_some() && self.files_like(hub, text, place) => {}
            _ if text.starts_with("//") && !text.contains(char::is_whitespace) => {
                if label::points_somewhere(label::fixed_start(text)) {
                    self.link(hub, &hubs::without_tests(&place.area(text)));
                }
            }
            _ => self.scan(hub, text.as_bytes()),
        }
    }

    /// Reads the files that a template such as `//deps/{}:BUILD.in` may name, and says whether there are any.
    fn files_like(&mut self, hub: &str, template: &str, place: &LabelContext) -> bool {
        let path = place
            .resolve(template)
            .ok()
            .filter(|_| label::points_somewhere(template));
        let Some(path) = path.and_then(|label| place.layout.path_of(&label)) else {
            return false;
        };
        let pieces = path.replace("%s", "{}");
        let pattern: String = pieces
            .split('{')
            .map(|piece| {
                piece
                    .split_once('}')
                    .map_or(piece.into(), |(_, rest)| format!("*{rest}"))
            })
            .collect();
        let folder = label::parent(pattern.split('*').next().unwrap_or_default());
        if folder.is_empty() || !label::file_name(&pattern).contains('.') {
            return false;
        }
        let entry = self.probe(folder);
        let files = entry
            .map(|entry| self.walk(folder, entry))
            .unwrap_or_default();
        files
            .iter()
            .filter(|(path, _)| Glob::new(&pattern).matches(path) && self.file(hub, path))
            .count()
            > 0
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
                    self.runs(hub, &behind);
                    // The files that it names are for building the repository's targets, not for fetching it.
                    self.code(self.user.clone().as_deref().unwrap_or(hub), &behind, plain);
                }
            }
            Some(path) if self.file(hub, &path) => {
                self.needs_package(hub, label);
                if hub == hubs::SETTINGS || plain == Plain::External {
                    self.uses_file_as_target(hub, label);
                }
            }
            Some(path) if ONLY_FILES.iter().any(|end| path.ends_with(end)) => {}
            Some(path) => {
                let (_, package, name) = label::split(label);
                // The start of a label, as in `"//third_party:BUILD." + name`.
                if name.ends_with(['.', '-', '_']) && label::file_name(name) != "." {
                    self.watch(hub, format!("{path}*"));
                }
                // `//a/b` is the target `b`, and hardly ever the folder `a/b/b`.
                if plain == Plain::Main && name != label::file_name(package) {
                    self.folder(hub, &path);
                }
                let slot = self.hub(self.user.clone().as_deref().unwrap_or(hub));
                self.draft.depend_on_text(
                    slot,
                    &Label::unambiguous(label),
                    &LabelContext::of(&layout, label),
                );
            }
            None => self.uses(hub, &layout.node(label)),
        }
    }

    /// Depends on a file's target, so that it counts when the file is no longer exported or visible.
    fn uses_file_as_target(&mut self, hub: &str, label: &str) {
        let Some(path) = self.loader.layout.path_of(label) else {
            return;
        };
        let is_for_fetching =
            path.ends_with(".bzl") || ONLY_FILES.iter().any(|end| path.ends_with(end));
        if !is_for_fetching && Format::counts_every_edit(&path) && self.file(hub, &path) {
            self.uses(hub, label);
        }
    }

    /// Bazel finds a file by its label only in a package, so the BUILD file counts once it is gone.
    pub(super) fn needs_package(&mut self, hub: &str, label: &str) {
        let folder = self.loader.layout.path_of(label::package_of(label));
        if let Some(folder) = folder.filter(|folder| !self.is_package(folder)) {
            label::BUILD_FILES
                .iter()
                .for_each(|name| self.watch(hub, label::join(&folder, name)));
        }
    }

    /// The hub runs this code, and so may read whatever it names.
    pub fn code(&mut self, hub: &str, behind: &TransitiveLoads, plain: Plain) {
        self.runs(hub, behind);
        let makers: Vec<_> = behind
            .programs()
            .flat_map(|(program, _)| label_makers(&program.source.text))
            .collect();
        for (program, place) in behind.programs() {
            let source = &program.source.text;
            let is_constant = |start: &u8| *start == b'_' || start.is_ascii_uppercase();
            let computes_labels = source
                .split_str("Label(")
                .skip(1)
                .any(|rest| rest.first().is_some_and(is_constant));
            // A rule's toolchain type means this repository too, and by convention has such a name.
            let is_made_label = |text: &str| {
                computes_labels
                    || text.ends_with("toolchain_type")
                    || makers.iter().any(|maker| {
                        source.contains_str([maker, &b"(\""[..], text.as_bytes()].concat())
                    })
            };
            for literal in &program.literals {
                let text = literal.text.to_str_lossy();
                let is_whole_label = literal.is_reference
                    && !text.contains(['{', '%'])
                    && label::looks_like_label(&text);
                match is_whole_label.then(|| place.resolve(&text)) {
                    Some(Ok(label)) => self.label(hub, &label, plain),
                    _ if literal.is_reference || plain == Plain::Main && !is_word(&text) => {
                        self.name(hub, &text, place)
                    }
                    _ if label::looks_like_label(&text) && is_made_label(&text) => {
                        self.name(hub, &text, place)
                    }
                    _ => self.scan(hub, &literal.text),
                }
            }
        }
    }

    /// Finds the labels that name a repository or a `bind`, which are the only ways out of an external repository.
    pub(super) fn scan(&mut self, hub: &str, text: &[u8]) {
        if BIND.find(text).is_some() {
            self.uses(hub, hubs::WORKSPACE_REPOSITORIES);
        }
        let signs = memchr::memchr_iter(b'@', text);
        for at in signs.filter(|at| {
            matches!(
                text[..*at].last(),
                None | Some(b'"' | b'\'' | b' ' | b'|' | b',' | b'#')
            )
        }) {
            let place = LabelContext::of(&self.loader.layout, "//:");
            let word = &text[at..];
            let word =
                word[..word.find_byteset(b"\"'\\)|,# \t\r\n").unwrap_or(word.len())].to_str_lossy();
            let is_quoted = at > 0 && matches!(text[at - 1], b'"' | b'\'');
            match place.resolve(&word) {
                _ if !is_quoted && !word.contains("//") => {}
                Ok(label) if !word.contains(['{', '%']) => {
                    let follow = || {
                        self.label(hub, &label, Plain::External);
                        Ok(())
                    };
                    let followed = budget::nested(follow)
                        .map_err(|error| Error::workspace(format!("{label}: {error}")));
                    self.loader.or_note_failure(followed);
                }
                _ if label::points_somewhere(label::fixed_start(&word)) => {
                    self.uses(hub, &hubs::without_tests(&place.area(&word)))
                }
                _ => {}
            }
        }
    }
}

/// The names of the functions that pass a variable to `Label`, as `clean_dep` does.
fn label_makers(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    let calls = source.find_iter("Label(").filter(|at| {
        source
            .get(at + "Label(".len())
            .is_some_and(u8::is_ascii_lowercase)
    });
    calls.filter_map(|at| {
        source[..at]
            .rsplit_once_str("def ")?
            .1
            .split_str("(")
            .next()
    })
}

/// Code is full of these, such as the `BUILD` that it writes. They name no file of the package that the code is in.
fn is_word(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
