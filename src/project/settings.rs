//! Reads `tapsel.toml` and the models that it names, and keeps a change from weakening its own
//! selection with them.
//!
//! The settings are files like any other, so the change under test can edit them. Where they differ
//! between its base and its head, each setting takes the safer value: the one that selects more. A
//! change to the settings therefore narrows only the changes that come after it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;

use crate::config::{self, Config, ConfigNames, Ignored, Quarantine, Trigger};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::git::{Extent, Tree};
use crate::label::{RepoPath, RepoPathBuf};
use crate::plan::Limits;
use crate::starlark::budget::MAX_FILE_BYTES;

/// The text of each of the user's models, by the name of the module or repository that it stands
/// for.
pub type Models = BTreeMap<String, Vec<u8>>;

/// Where files are read: in the work tree if there is one and it has the file, and otherwise in a
/// commit's tree.
///
/// The commit supplies what a sparse or bare clone does not have on disk.
#[derive(Clone, Copy)]
pub struct FileSource<'f> {
    pub work_dir: Option<&'f Path>,
    pub tree: &'f Tree,
}

impl<'f> FileSource<'f> {
    /// A source that ignores the work tree.
    pub fn committed(tree: &'f Tree) -> Self {
        Self {
            work_dir: None,
            tree,
        }
    }

    /// Returns the file's content, or `None` if there is no such file.
    fn read(self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        if let Some(work_dir) = self.work_dir
            && let Ok(real_path) = dunce::canonicalize(work_dir.join(path))
            // A symbolic link must not lead out of the repository.
            && real_path.starts_with(work_dir)
            && real_path.is_file()
        {
            let doing = format!("cannot read {path}");
            let size = real_path.metadata().context(ErrorKind::Io, &doing)?.len();
            Extent::check_size(path, size as usize, MAX_FILE_BYTES)?;
            return Ok(Some(
                std::fs::read(real_path).context(ErrorKind::Io, doing)?,
            ));
        }
        match self.tree.resolve(path)? {
            Some((_, entry)) if entry.kind.is_file() => {
                Ok(Some(self.tree.read(&entry, MAX_FILE_BYTES)?))
            }
            _ => Ok(None),
        }
    }
}

/// `tapsel.toml` and the models that it names, as one revision has them.
#[derive(Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub models: Models,
}

impl Settings {
    /// Reads the settings of the workspace at `root`. With no `tapsel.toml` they are the defaults.
    pub fn read(source: FileSource, root: &RepoPath) -> Result<Self> {
        let Some(text) = source.read(&root.join(config::FILE_NAME))? else {
            return Ok(Self::default());
        };
        let config = Config::parse(&text)?;
        let mut models = Models::new();
        for (name, path) in &config.models {
            let text = match root.resolve(path) {
                Some(path) => source.read(&path)?,
                None => None,
            };
            let Some(text) = text else {
                let message = format!(
                    "{} names the model {path}, which is not in the repository",
                    config::FILE_NAME
                );
                return Err(Error::config(message).hint("write its path from the workspace's root"));
            };
            models.insert(model_name(name).to_owned(), text);
        }
        Ok(Self { config, models })
    }
}

/// The settings on one side of a change.
enum Side {
    Known(Box<Settings>),
    /// They cannot be used. This holds the text of `tapsel.toml`, if that could be read.
    Invalid(Option<Vec<u8>>),
}

impl Side {
    /// Reads a commit's settings. A mistake in them is no error, since an old commit cannot be
    /// mended.
    fn of_commit(tree: &Tree, root: &RepoPath) -> Result<Self> {
        let source = FileSource::committed(tree);
        match Settings::read(source, root) {
            Ok(settings) => Ok(Self::Known(Box::new(settings))),
            Err(error) if matches!(error.kind, ErrorKind::Config | ErrorKind::Limit) => {
                let text = source.read(&root.join(config::FILE_NAME));
                Ok(Self::Invalid(text.ok().flatten()))
            }
            Err(error) => Err(error),
        }
    }
}

/// The settings under which one change is analysed.
#[derive(Clone)]
pub struct ChangeSettings {
    /// The current `tapsel.toml`, with the safer value of each setting that the change edits.
    pub config: Config,
    /// The current models. One that the change edits is replaced by [`config::UNTRUSTED_MODEL`].
    pub models: Models,
    /// If the change edits a model: the models at its head, and then those at its base if they are
    /// known.
    pub model_versions: Vec<Models>,
    /// The entries of `ignore` that the base of the change has.
    pub ignored_by_base: Vec<Ignored>,
    /// Tells the user which settings were overruled.
    pub warnings: Vec<String>,
}

impl ChangeSettings {
    /// The settings for a change that does not edit them.
    pub fn unchanged(current: &Settings) -> Self {
        Self {
            config: current.config.clone(),
            models: current.models.clone(),
            model_versions: Vec::new(),
            ignored_by_base: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The settings for the change from the commit `base` to the work tree, which has the `current`
    /// settings.
    pub fn since(current: &Settings, base: &Tree, root: &RepoPath) -> Result<Self> {
        let head = Side::Known(Box::new(current.clone()));
        Ok(Self::reconcile(
            current,
            &Side::of_commit(base, root)?,
            &head,
        ))
    }

    /// The settings for the change between two commits, neither of which need have the `current`
    /// settings.
    pub fn between(current: &Settings, base: &Tree, head: &Tree, root: &RepoPath) -> Result<Self> {
        let base = Side::of_commit(base, root)?;
        let head = Side::of_commit(head, root)?;
        Ok(Self::reconcile(current, &base, &head))
    }

    /// The settings for a change that is given as a list of paths, so that no old content is known.
    pub fn of_named_files(current: &Settings, paths: &[RepoPathBuf], root: &RepoPath) -> Self {
        let is_named = |file: &RepoPath| paths.iter().any(|path| file.is_within(path));
        let mut settings = Self::unchanged(current);
        let is_config_named = is_named(&root.join(config::FILE_NAME));
        if is_config_named {
            settings.select_everything("is among the named files");
        }
        let mut edited = BTreeSet::new();
        for (name, path) in &current.config.models {
            if is_config_named || root.resolve(path).is_some_and(|path| is_named(&path)) {
                edited.insert(model_name(name));
            }
        }
        settings.distrust_models(&edited, &[&current.models]);
        settings
    }

    /// Combines the `current` settings with those on the two sides of a change.
    fn reconcile(current: &Settings, base: &Side, head: &Side) -> Self {
        let mut settings = Self::unchanged(current);
        // Triggers, tags and lanes only ever add tests, so those of both sides count, whether or not
        // they differ.
        for side in [base, head] {
            if let Side::Known(side) = side {
                settings.config.add_triggers_and_tags(&side.config);
                let lanes = &mut settings.config.milestone.lanes;
                *lanes = lanes.union(&side.config.milestone.lanes);
            }
        }
        match (base, head) {
            (Side::Known(base), Side::Known(head)) => {
                settings.ignored_by_base = base.config.ignore.clone();
                settings.overrule_config(&base.config, &head.config);
                let edited = edited_models(&base.models, &head.models);
                settings.distrust_models(&edited, &[&head.models, &base.models]);
            }
            (Side::Invalid(old), Side::Invalid(new)) if old == new => {}
            (Side::Invalid(_), _) => {
                settings.select_everything("cannot be used as the base has it");
                let all = current.models.keys().map(String::as_str).collect();
                settings.distrust_models(&all, &[&current.models]);
            }
            (_, Side::Invalid(_)) => {
                settings.select_everything("cannot be used as the head has it")
            }
        }
        settings
    }

    /// Takes the safer limits if the change edits any, and says what is applied in place of the
    /// head's settings.
    fn overrule_config(&mut self, base: &Config, head: &Config) {
        let mut overruled = Vec::new();
        // An invalid policy in the current file is left for the command to report.
        if let Ok(current_limits) = Limits::configured(&self.config) {
            let base_limits = Limits::configured(base).unwrap_or_default();
            let head_limits = Limits::configured(head).unwrap_or_default();
            if base_limits != head_limits {
                let safer = current_limits.safer(&head_limits.safer(&base_limits));
                safer.write_to(&mut self.config);
                overruled = describe_overruled(&current_limits, &safer);
            }
        }
        if base.configs != head.configs {
            let both = ConfigNames::either(base.configs.as_ref(), head.configs.as_ref());
            let safer = ConfigNames::either(self.config.configs.as_ref(), both.as_ref());
            if safer != self.config.configs {
                overruled.push(match &safer {
                    Some(names) => format!("configs = {names}"),
                    None => "any config".into(),
                });
                self.config.configs = safer;
            }
        }
        if base
            .triggers
            .iter()
            .any(|trigger| !head.triggers.contains(trigger))
        {
            overruled.push("the base's triggers too".into());
        }
        let is_on_one_side =
            |entry: &mut Ignored| base.ignore.contains(entry) != head.ignore.contains(entry);
        for entry in self.config.ignore.extract_if(.., is_on_one_side) {
            overruled.push(format!("{entry} is not ignored"));
        }
        overruled.extend(self.overrule_quarantine(base, head));
        let head_tags = &head.always_run_tags;
        if base
            .always_run_tags
            .iter()
            .any(|tag| !head_tags.contains(tag))
        {
            overruled.push("the base's always_run_tags too".into());
        }
        if !overruled.is_empty() {
            self.warnings.push(format!(
                "this change edits {}, so the safer of the old and new settings apply to it: {}",
                config::FILE_NAME,
                overruled.join(", ")
            ));
        }
    }

    /// Keeps in quarantine only the tests that are there on both sides, if the change edits the
    /// list. Returns a note on each entry that does not hold in full.
    fn overrule_quarantine(&mut self, base: &Config, head: &Config) -> Vec<String> {
        let mut notes = Vec::new();
        if base.quarantine == head.quarantine {
            return notes;
        }
        let on_both_sides = base.quarantine.intersection(&head.quarantine);
        for pattern in self.config.quarantine.patterns() {
            if !on_both_sides.covers(pattern) {
                notes.push(format!("{pattern} is not in quarantine yet"));
            }
        }
        self.config.quarantine = self.config.quarantine.intersection(&on_both_sides);
        notes
    }

    /// Selects and keeps every test, because `tapsel.toml` may have held any trigger. `why`
    /// completes the warning.
    fn select_everything(&mut self, why: &str) {
        Limits::default().write_to(&mut self.config);
        self.config.configs = None;
        self.config.ignore.clear();
        self.config.quarantine = Quarantine::default();
        self.config.triggers.push(Trigger {
            paths: vec!["**".into()],
            targets: vec!["//...".into()],
        });
        self.warnings.push(format!(
            "{} {why}, so its triggers are not known, and every test is selected",
            config::FILE_NAME
        ));
    }

    /// Makes the symbols of the `edited` models unknown, and keeps the `versions` to be consulted
    /// for their edges.
    fn distrust_models(&mut self, edited: &BTreeSet<&str>, versions: &[&Models]) {
        if edited.is_empty() {
            return;
        }
        for name in edited {
            self.models
                .insert((*name).to_owned(), config::UNTRUSTED_MODEL.to_vec());
            self.warnings.push(format!(
                "this change edits the model of {name}, so the packages that use it count as unsure"
            ));
        }
        self.model_versions = versions.iter().copied().cloned().collect();
    }
}

/// The name of a module or repository, which `tapsel.toml` may spell with `@`.
fn model_name(key: &str) -> &str {
    key.trim_start_matches('@')
}

/// The names of the models that were added, removed or edited.
fn edited_models<'m>(base: &'m Models, head: &'m Models) -> BTreeSet<&'m str> {
    let mut edited = BTreeSet::new();
    for name in base.keys().chain(head.keys()) {
        let is_same = match (base.get(name), head.get(name)) {
            // git may have converted the line ends on checkout.
            (Some(old), Some(new)) => old.lines().eq(new.lines()),
            _ => false,
        };
        if !is_same {
            edited.insert(name.as_str());
        }
    }
    edited
}

/// Describes each limit in `applied` that is not the one that was `wanted`.
fn describe_overruled(wanted: &Limits, applied: &Limits) -> Vec<String> {
    let describe = |name: &str, value: Option<String>| match value {
        Some(value) => format!("{name} = {value}"),
        None => format!("no {name}"),
    };
    let mut descriptions = Vec::new();
    if applied.max_distance != wanted.max_distance {
        let edges = applied.max_distance.map(|edges| edges.to_string());
        descriptions.push(describe("max_distance", edges));
    }
    if applied.budget != wanted.budget {
        let seconds = applied.budget.map(|seconds| format!("{seconds}s"));
        descriptions.push(describe("budget", seconds));
    }
    if applied.recall != wanted.recall {
        let share = applied.recall.map(|share| share.to_string());
        descriptions.push(describe("recall", share));
    }
    if applied.policy != wanted.policy {
        descriptions.push(format!("policy = {}", applied.policy));
    }
    descriptions
}
