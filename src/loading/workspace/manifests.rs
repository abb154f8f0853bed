//! The files of package managers, which can name other files and folders by relative path.

use super::cargo::{CrateUse, Crates};
use super::contents::Format;
use super::inputs::Hubs;
use crate::label::{self, RepoPath};
use crate::starlark::Digest;

#[derive(Clone, Copy, Debug)]
pub enum Manifest {
    Requirements,
    GoModule,
    GoWork,
    Cargo,
    PnpmLock,
}

impl Manifest {
    pub fn at(path: &str) -> Option<Manifest> {
        match label::file_name(path) {
            "go.mod" => Some(Self::GoModule),
            "go.work" => Some(Self::GoWork),
            "Cargo.toml" => Some(Self::Cargo),
            "pnpm-lock.yaml" => Some(Self::PnpmLock),
            name if name.ends_with(".txt") || name.ends_with(".in") => {
                path.contains("requirements").then_some(Self::Requirements)
            }
            _ => None,
        }
    }

    /// The words that are no comment, for the formats that are only words.
    fn words(self, text: &str) -> Option<Vec<&str>> {
        let comment = match self {
            Self::Requirements => "#",
            Self::GoModule | Self::GoWork => "//",
            Self::Cargo | Self::PnpmLock => return None,
        };
        let lines = text.lines().map(|line| {
            line.split_whitespace()
                .take_while(|word| !word.starts_with(comment))
        });
        Some(lines.flatten().collect())
    }

    /// What may be a path from the manifest's folder.
    fn paths(self, text: &str, words: &[&str]) -> Vec<String> {
        match self {
            Self::Requirements | Self::GoModule => words
                .iter()
                .copied()
                .filter(|word| word.starts_with('.'))
                .map(String::from)
                .collect(),
            Self::GoWork => {
                let members = words
                    .iter()
                    .flat_map(|word| ["go.mod", "go.sum"].map(|name| label::join(word, name)));
                let replacements = words
                    .windows(2)
                    .filter(|pair| pair[0] == "=>")
                    .map(|pair| pair[1].to_owned());
                members.chain(replacements).collect()
            }
            Self::Cargo => Vec::new(),
            Self::PnpmLock => {
                let words = text.split(|character: char| {
                    character.is_whitespace() || "\"',{}()".contains(character)
                });
                words.filter_map(pnpm_path).map(String::from).collect()
            }
        }
    }
}

impl Hubs {
    /// Reads what a manifest names. Returns a hash that leaves out comments, for the formats where they are known.
    pub(super) fn manifest(
        &mut self,
        hub: &str,
        manifest: Manifest,
        path: &str,
        text: &str,
    ) -> Option<u64> {
        let (words, folder) = (manifest.words(text), label::parent(path));
        if let (Manifest::Requirements, Some(words)) = (manifest, &words) {
            for other in
                included_requirements(words).filter_map(|other| label::normalize(folder, other))
            {
                self.file_as(hub, &other, Format::Manifest(manifest));
            }
        }
        if let Manifest::Cargo = manifest {
            self.path_dependencies(hub, RepoPath::new(folder));
        }
        let paths = manifest.paths(text, words.as_deref().unwrap_or_default());
        for other in paths
            .iter()
            .filter_map(|other| label::normalize(folder, other))
        {
            self.file_or_folder(hub, &other);
        }
        words.map(Digest::of)
    }

    /// Reads every crate that the Cargo workspace around `directory` reaches by path.
    fn path_dependencies(&mut self, hub: &str, directory: &RepoPath) {
        let loader = self.loader.clone();
        let mut crates = Crates::new(&loader);
        let root = crates.workspace_of(directory);
        let mut pending = vec![CrateUse::Member(directory.to_owned())];
        if self.is_new(hub, &format!("{root} as a Cargo workspace")) {
            pending.extend(crates.named_by_root(&root));
        }
        while let Some(next) = pending.pop() {
            match &next {
                CrateUse::Member(path) if self.is_new(hub, &format!("{path} as a member")) => {
                    // Those below the hub's own manifest are watched already.
                    if !path.is_within(directory) {
                        self.watch(hub, path.join("Cargo.toml").to_string());
                    }
                }
                CrateUse::Copied(path) if self.is_new(hub, &format!("{path} as a copy")) => {
                    self.folder(hub, path);
                    // It may inherit from the manifest of another workspace.
                    let manifest = crates.workspace_of(path).join("Cargo.toml");
                    self.watch(hub, manifest.to_string());
                }
                _ => continue,
            }
            pending.extend(crates.used_by(&next, &root));
        }
        self.inputs.extend(crates.inputs);
    }
}

/// The values of pip's `-r` and `-c`, in the same word or the next.
fn included_requirements<'t>(words: &[&'t str]) -> impl Iterator<Item = &'t str> {
    words.iter().enumerate().filter_map(|(at, word)| {
        match ["--requirement", "--constraint", "-r", "-c"]
            .iter()
            .find_map(|flag| word.strip_prefix(flag))?
        {
            "" => words.get(at + 1).copied(),
            value => Some(value.trim_start_matches('=')),
        }
    })
}

/// A patch, or a package that is copied from the tree, as in `ms@file:tools/ms.tgz:`.
fn pnpm_path(word: &str) -> Option<&str> {
    let copied = word
        .split_once("file:")
        .map(|(_, path)| path.trim_end_matches(':'));
    copied
        .or(word.ends_with(".patch").then_some(word))
        .filter(|path| !matches!(*path, "" | "."))
}
