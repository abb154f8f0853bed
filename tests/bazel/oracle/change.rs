//! A scenario as Bazel can take it: two trees, and the flags of the runs that it selects for.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::case::Case;
use crate::repo::Repo;
use crate::tree::{self, File, Tree};

/// Text that could make Bazel reach for a server. `offline-bazel` stops only its downloads.
static NAMES_A_SERVER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\w://[\w.]|git_override|git_repository|--(remote|bes)_(cache|executor|backend)")
        .unwrap()
});
/// The start of a line in an rc file, with its command and its config.
static RC_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\s*(build|test|common|startup)(?::([\w-]+))?\s").unwrap());

/// A line in an rc file that ends with a wildcard for the command to build.
static RC_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(test|build)\S* (.* )?(--|--build_tests_only) //\S*\.\.\.").unwrap()
});

pub struct Change {
    pub base: Tree,
    pub head: Tree,
    /// Flags that every run has.
    pub flags: Vec<String>,
    /// The `--config`s that a run may have, each of which is tried alone.
    pub configs: BTreeSet<String>,
}

impl Change {
    /// Plays a scenario's steps, or says why Bazel cannot judge it.
    pub fn of(case: &Case) -> Result<Self, String> {
        if case.error.is_some() {
            return Err("it expects an error".into());
        }
        let arguments = case.arguments();
        let revisions = match arguments.first() {
            Some(first) if first == "--files" => return Err("it names files, not a change".into()),
            Some(first) if !first.is_empty() && !first.starts_with('-') => first,
            _ => return Err("it names no revision".into()),
        };
        let repo = Repo::from(&case.script());
        let root = case.root.as_deref().unwrap_or_default();
        let (base, head) =
            check_out(&repo, revisions, root).ok_or("git cannot check out both of its trees")?;
        let mut change = Self {
            configs: defined_configs(&head),
            base,
            head,
            flags: Vec::new(),
        };
        change.apply_options(&arguments[1..])?;
        for tree in [&mut change.base, &mut change.head] {
            adapt(tree)?;
        }
        Ok(change)
    }

    /// Whether a C++ header differs. `aquery` does not count those among an action's inputs.
    pub fn touches_header(&self) -> bool {
        let mut paths = self.base.keys().chain(self.head.keys());
        paths.any(|path| path.ends_with(".h") && self.base.get(path) != self.head.get(path))
    }

    /// Turns the options of `tapsel affected` into Bazel's flags.
    fn apply_options(&mut self, options: &[String]) -> Result<(), String> {
        let mut words = options.iter().flat_map(|option| split_option(option));
        while let Some(word) = words.next() {
            match word {
                "--builds" | "--allow-empty" => {}
                "--max-distance" => drop(words.next()),
                "--configs" => {
                    let names: Vec<_> = words.next().unwrap().split(',').collect();
                    self.configs
                        .retain(|config| names.contains(&config.as_str()));
                }
                "--platform" => self.choose_platform(words.next().unwrap()),
                "--" => {
                    let rest = options.iter().skip_while(|option| *option != "--").skip(1);
                    self.flags.extend(rest.cloned());
                    self.configs.clear();
                    break;
                }
                _ => return Err("it filters the selection".into()),
            }
        }
        if self
            .flags
            .iter()
            .any(|flag| flag.starts_with("//") || flag.starts_with("-//"))
        {
            return Err("it filters the selection".into());
        }
        if NAMES_A_SERVER.is_match(&self.flags.join(" ")) {
            return Err("it names a server".into());
        }
        Ok(())
    }

    fn choose_platform(&mut self, name: &str) {
        let label = match name.split_once('/') {
            None if name == "host" => "@bazel_tools//tools:host_platform",
            Some((os, cpu)) if !name.contains("//") => {
                let text = format!(
                    "platform(name = 'chosen', constraint_values = \
                     ['@platforms//os:{os}', '@platforms//cpu:{cpu}'])"
                );
                for tree in [&mut self.base, &mut self.head] {
                    tree.insert("chosen/BUILD".into(), File::Text(text.clone()));
                }
                "//chosen"
            }
            _ => name,
        };
        self.flags.push(format!("--platforms={label}"));
    }
}

/// Splits `--option=value` into its two words.
fn split_option(option: &str) -> impl Iterator<Item = &str> {
    option.splitn(2, '=')
}

/// Returns the workspace's files before and after a change, which is spelt as tapsel takes it.
fn check_out(repo: &Repo, revisions: &str, root: &str) -> Option<(Tree, Tree)> {
    let (base, head) = match revisions.split_once("..") {
        None => (format!("$(git merge-base {revisions} HEAD)"), None),
        Some((base, head)) => {
            let [base, last] = [base, head.trim_start_matches('.')].map(|revision| {
                if revision.is_empty() {
                    "HEAD"
                } else {
                    revision
                }
            });
            if head.starts_with('.') {
                (format!("$(git merge-base {base} {last})"), Some(last))
            } else {
                (base.to_owned(), Some(last))
            }
        }
    };
    Some((
        copy_of(repo, Some(&base), root)?,
        copy_of(repo, head, root)?,
    ))
}

/// Returns the workspace's files at a revision, or in the work tree.
fn copy_of(repo: &Repo, revision: Option<&str>, root: &str) -> Option<Tree> {
    let switch = match revision {
        Some(revision) => format!(
            "git checkout -qf {revision}^{{commit}} && git clean -qffd && \
             {{ [ ! -f .gitmodules ] || git submodule -q update --init --force; }}"
        ),
        None => "{ ! git submodule status | grep -q ^- || git submodule -q update --init; }".into(),
    };
    // The copy is whole, though the checkout that tapsel sees may be sparse.
    let directory = repo.sh(&format!(
        r#"top=$(git rev-parse --show-toplevel) && [ -d "$top/.git" ] &&
        copy=$(mktemp -d -p "$HOME") && cp -a "$top/." "$copy" && cd "$copy" &&
        {{ [ ! -f .git/info/sparse-checkout ] || git sparse-checkout disable; }} &&
        {switch} && cd "./{root}" && pwd || true"#
    ));
    Some(tree::read(Path::new(directory.lines().last()?)))
}

fn is_rc_file(path: &str) -> bool {
    path.ends_with("rc")
}

/// Returns the names of the configs that a tree's rc files define.
pub fn defined_configs(tree: &Tree) -> BTreeSet<String> {
    let mut configs = BTreeSet::new();
    for (path, file) in tree {
        if let File::Text(text) = file
            && is_rc_file(path)
        {
            let names = RC_LINE.captures_iter(text).filter_map(|line| line.get(2));
            configs.extend(names.map(|name| name.as_str().to_owned()));
        }
    }
    configs
}

/// Makes `aquery` read the rc lines of `test`, or says why Bazel must not see this tree.
fn adapt(tree: &mut Tree) -> Result<(), String> {
    for (path, file) in tree {
        let (File::Text(text) | File::Executable(text)) = file else {
            continue;
        };
        if NAMES_A_SERVER.is_match(text) {
            return Err("it names a server".into());
        }
        if !is_rc_file(path) {
            continue;
        }
        if RC_LINE
            .captures_iter(text)
            .any(|line| &line[1] == "startup")
        {
            return Err("its startup options need another Bazel server".into());
        }
        if RC_PATTERN.is_match(text) {
            return Err("its rc file holds target patterns, which `aquery` refuses".into());
        }
        let adapted = RC_LINE.replace_all(text, |line: &regex::Captures| match &line[1] {
            "test" => line[0].replacen("test", "aquery", 1),
            _ => line[0].to_owned(),
        });
        *text = adapted.into_owned();
    }
    Ok(())
}
