//! Works out what the user's rc files and command line tell `bazel test`, before it is started.
//!
//! tapsel adds flags of its own, and Bazel keeps only the last value of each. So tapsel must know
//! the values that it would override. The rc files are those on disk, as Bazel reads them: the
//! system's, the workspace's, the home directory's, and those that `--bazelrc` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::program::Bazel;
use super::startup::{DefaultRcFile, Verb};
use crate::bazelrc::{self, Arguments, ImportKind, Line};

/// A bound on the files that are read and on the configs that are expanded, since each can name
/// others many times over.
const MAX_EXPANSIONS: usize = 1000;

pub(super) const BINARY_EVENT_FILE: &str = "build_event_binary_file";
const EVENT_FILES: [&str; 3] = [
    BINARY_EVENT_FILE,
    "build_event_json_file",
    "build_event_text_file",
];
/// The flags by which Bazel leaves out tests, even those that are named.
const TEST_FILTERS: [&str; 4] = [
    "test_tag_filters",
    "test_size_filters",
    "test_timeout_filters",
    "test_lang_filters",
];

/// The flags and target patterns that a `bazel test` gets from the user, with configs expanded.
#[derive(Clone, Debug, Default)]
pub struct TestFlags {
    /// Flags and their values, in the order in which Bazel applies them.
    words: Vec<String>,
    /// The target patterns of the rc files. One that directly follows a flag with no `=` is not
    /// among them, since it may be that flag's value.
    pub patterns: Vec<String>,
    /// The configs that were expanded.
    pub configs: BTreeSet<String>,
    /// Whether Bazel may get other flags than these: from a wrapper script, from an import that
    /// depends on Bazel's version, or from an rc file that `BAZELRC` names.
    pub is_uncertain: bool,
    pub named: NamedRcFiles,
}

/// The rc files that Bazel reads only because a startup option names them, with their imports.
#[derive(Clone, Debug, Default)]
pub struct NamedRcFiles {
    /// Their paths, whether or not they exist.
    pub paths: Vec<PathBuf>,
    /// Their lines for the command, under any config.
    pub lines: Vec<Arguments>,
}

impl TestFlags {
    /// Reads the rc files, and puts `command_line` after them. A file that cannot be read counts as
    /// empty, since Bazel will report it.
    pub fn read(bazel: &Bazel, verb: Verb, command_line: &[String]) -> TestFlags {
        let mut reader = RcReader::new(&bazel.workspace);
        let startup = &bazel.startup;
        if startup.reads(DefaultRcFile::System) {
            reader.read(&system_rc_file());
        }
        if startup.reads(DefaultRcFile::Workspace) {
            reader.read(&bazel.workspace.join(".bazelrc"));
        }
        if startup.reads(DefaultRcFile::Home)
            && let Some(home) = env::home_dir()
        {
            reader.read(&home.join(".bazelrc"));
        }
        reader.default_paths = Some(std::mem::take(&mut reader.named.paths));
        for path in startup.named_rc_files() {
            reader.read(&bazel.workspace.join(path));
        }

        let mut flags = expand(&reader.lines, verb, command_line);
        flags.named = reader.named;
        let commands = verb.rc_commands().concat();
        let is_for_verb = |line: &Arguments| commands.contains(&line.command.as_str());
        flags.named.lines.retain(is_for_verb);
        flags.is_uncertain = reader.has_conditional_import
            || bazel.is_wrapped()
            || env::var_os("BAZELRC").is_some_and(|paths| !paths.is_empty());
        flags
    }

    /// Takes the flags that Bazel itself reports, which need no expansion.
    pub(super) fn from_reported(words: Vec<String>) -> TestFlags {
        TestFlags {
            words,
            ..TestFlags::default()
        }
    }

    /// The value that Bazel uses for a flag, whose name has no dashes. `None` if it is unset or empty.
    pub fn value(&self, name: &str) -> Option<&str> {
        let mut last = "";
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--") else {
                continue;
            };
            // Some flags still answer to the name that they had as experiments.
            let flag = flag.strip_prefix("experimental_").unwrap_or(flag);
            match flag.split_once('=') {
                Some((found, value)) if found == name => last = value,
                None if flag == name => last = words.next()?,
                _ => {}
            }
        }
        if last.is_empty() { None } else { Some(last) }
    }

    /// Whether the flags name a file of build events, which each invocation writes anew.
    pub fn names_event_file(&self) -> bool {
        EVENT_FILES.iter().any(|name| self.value(name).is_some())
    }

    /// The flags that make Bazel leave out tests, each as `--name=value`.
    pub fn test_filters(&self) -> Vec<String> {
        let mut filters = Vec::new();
        for name in TEST_FILTERS {
            if let Some(value) = self.value(name) {
                filters.push(format!("--{name}={value}"));
            }
        }
        filters
    }

    /// Whether the rc files name targets to test, which every invocation then tests.
    pub fn adds_targets(&self) -> bool {
        self.patterns.iter().any(|it| !it.starts_with('-'))
    }
}

fn system_rc_file() -> PathBuf {
    match env::var_os("ProgramData") {
        Some(directory) if cfg!(windows) => Path::new(&directory).join("bazel.bazelrc"),
        _ => "/etc/bazel.bazelrc".into(),
    }
}

/// Collects the lines of rc files, with each import replaced by the lines of its file.
struct RcReader<'w> {
    workspace: &'w Path,
    lines: Vec<Arguments>,
    has_conditional_import: bool,
    /// The files that are being read, the outermost first.
    open_files: Vec<PathBuf>,
    files_read: usize,
    /// The files that Bazel reads with no `--bazelrc`, once all of those have been read.
    default_paths: Option<Vec<PathBuf>>,
    /// All files that were asked for, besides those in `default_paths`.
    named: NamedRcFiles,
}

impl<'w> RcReader<'w> {
    fn new(workspace: &'w Path) -> Self {
        Self {
            workspace,
            lines: Vec::new(),
            has_conditional_import: false,
            open_files: Vec::new(),
            files_read: 0,
            default_paths: None,
            named: NamedRcFiles::default(),
        }
    }

    fn read(&mut self, path: &Path) {
        let is_cycle = self.open_files.iter().any(|open| open == path);
        if is_cycle || self.files_read >= MAX_EXPANSIONS {
            return;
        }
        let mut default_paths = self.default_paths.iter().flatten();
        let is_default = default_paths.any(|default| default == path);
        if !is_default {
            self.named.paths.push(path.to_owned());
        }
        if !path.is_file() {
            return;
        }
        let Ok(bytes) = fs::read(path) else {
            return;
        };
        self.files_read += 1;
        self.open_files.push(path.to_owned());
        for line in bazelrc::parse(&String::from_utf8_lossy(&bytes)) {
            match line {
                Line::Arguments(arguments) => {
                    if self.default_paths.is_some() && !is_default {
                        self.named.lines.push(arguments.clone());
                    }
                    self.lines.push(arguments);
                }
                Line::Import(import) if matches!(import.kind, ImportKind::IfVersion(_)) => {
                    self.has_conditional_import = true;
                }
                Line::Import(import) => {
                    // Bazel runs in the workspace, so a relative path starts there too.
                    let path = import.path.trim_start_matches("%workspace%/");
                    self.read(&self.workspace.join(path));
                }
            }
        }
        self.open_files.pop();
    }
}

/// Applies the rc lines that have no config and then the command line, as Bazel does.
fn expand(lines: &[Arguments], verb: Verb, command_line: &[String]) -> TestFlags {
    let mut expander = ConfigExpander {
        lines,
        verb,
        flags: TestFlags::default(),
        open_configs: Vec::new(),
        configs_expanded: 0,
    };
    expander.add_lines(None);
    expander.add_words(command_line);
    expander.flags
}

/// Builds [`TestFlags`], with each `--config` replaced by its lines where it stands.
struct ConfigExpander<'l> {
    lines: &'l [Arguments],
    verb: Verb,
    flags: TestFlags,
    /// The configs that are being expanded, the outermost first.
    open_configs: Vec<&'l str>,
    configs_expanded: usize,
}

impl<'l> ConfigExpander<'l> {
    fn add_config(&mut self, config: &'l str) {
        if self.open_configs.contains(&config) || self.configs_expanded >= MAX_EXPANSIONS {
            return;
        }
        self.configs_expanded += 1;
        self.flags.configs.insert(config.to_owned());
        self.open_configs.push(config);
        self.add_lines(Some(config));
        self.open_configs.pop();
    }

    fn add_lines(&mut self, config: Option<&str>) {
        for commands in self.verb.rc_commands() {
            for line in self.lines {
                if commands.contains(&line.command.as_str()) && line.config.as_deref() == config {
                    self.add_words(&line.words);
                }
            }
        }
    }

    fn add_words(&mut self, words: &'l [String]) {
        let mut may_be_value = false;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "--" {
                self.flags.patterns.extend(words.cloned());
                return;
            }
            if word == "--config" {
                if let Some(config) = words.next() {
                    self.add_config(config);
                }
                may_be_value = false;
                continue;
            }
            if let Some(config) = word.strip_prefix("--config=") {
                self.add_config(config);
            } else if enables_platform_config(word) {
                // Rust and Bazel have the same names for operating systems.
                self.add_config(env::consts::OS);
            } else if word.starts_with('-') || may_be_value {
                self.flags.words.push(word.clone());
            } else {
                self.flags.patterns.push(word.clone());
            }
            may_be_value = word.starts_with('-') && !word.contains('=');
        }
    }
}

fn enables_platform_config(word: &str) -> bool {
    let value = word.strip_prefix("--enable_platform_specific_config");
    matches!(value, Some("" | "=true" | "=1" | "=yes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(rc_file: &str, command_line: &str) -> TestFlags {
        let workspace = tempfile::tempdir().unwrap();
        let path = workspace.path().join(".bazelrc");
        fs::write(&path, rc_file).unwrap();
        let mut reader = RcReader::new(workspace.path());
        reader.read(&path);
        expand(
            &reader.lines,
            Verb::Test,
            &bazelrc::split_words(command_line),
        )
    }

    #[test]
    fn the_last_value_in_bazels_order_wins() {
        let platform = format!(
            "common --enable_platform_specific_config\nbuild:{} --f=host",
            env::consts::OS
        );
        for (rc_file, command_line, expected) in [
            ("test --f=test\ncommon --f=common", "", Some("test")),
            ("test --f -a,-b\nquery --f=query", "", Some("-a,-b")),
            ("test:ci --f=ci", "", None),
            ("test:ci --f=ci", "--f=typed --config ci", Some("ci")),
            ("test:ci --f=ci", "--config=ci --f=typed", Some("typed")),
            ("test --config=a\nbuild:a --f=a --config=a", "", Some("a")),
            ("test --f=rc\nimport %workspace%/.bazelrc", "--f=", None),
            (&platform, "", Some("host")),
        ] {
            let flags = flags(rc_file, command_line);
            assert_eq!(flags.value("f"), expected, "{rc_file} {command_line}");
        }
    }

    #[test]
    fn patterns_are_told_from_values() {
        let rc_file = "build --platforms //p:linux\ntest //a:t --k=v -- -//b/...\ntest:off //c:t";
        assert_eq!(flags(rc_file, "").patterns, ["//a:t", "-//b/..."]);
    }
}
