//! The library's public face.
//!
//! A [`Selector`] does what `tapsel affected` does. Its types are apart from the inner ones, so
//! that those can change while these stay.

#![warn(missing_docs)]

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::affected::Reason;
use crate::config::{BazelRun, ConfigNames};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::git::{Repository, Revisions, name_of};
use crate::plan::{AffectedTarget, Limits};
use crate::project::{Filter, Options, Project, Request};
use crate::store::Location;

/// Which tests to find. It reads the workspace's `tapsel.toml`, and none of tapsel's variables.
#[derive(Clone)]
pub struct Selector {
    directory: PathBuf,
    request: Request,
    store: Option<String>,
    /// The limits that were set here, which win over those of `tapsel.toml`.
    limits: Limits,
    allows_empty: bool,
    configs: Option<Vec<String>>,
    platform: Option<String>,
    bazel_flags: Vec<String>,
}

/// The affected tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The tests to run, in the order worth running.
    pub tests: Vec<Test>,
    /// The tests that a limit left out.
    pub deferred: Vec<Test>,
    /// What a person should be told, such as that the store could not be read.
    pub warnings: Vec<String>,
}

/// An affected test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Test {
    /// Its label, or `//pkg:all` for a package whose tests are not all known.
    pub label: String,
    /// The fewest dependency edges from a changed file.
    pub distance: u32,
    /// A number that ranks the tests of one selection. It is no probability.
    pub score: f64,
    /// What lies on the way from the change.
    pub reason: Reason,
    /// The nearest changed path, from the root of the git repository.
    pub cause: String,
}

impl Selector {
    /// Makes a selector for the workspace that `directory` is in. The change is all since the
    /// remote's default branch, with the work tree.
    pub fn new(directory: impl AsRef<Path>) -> Self {
        let request = Request::Revisions(Revisions::Default);
        Self {
            directory: directory.as_ref().into(),
            request,
            store: None,
            limits: Limits::default(),
            allows_empty: false,
            configs: None,
            platform: None,
            bazel_flags: Vec::new(),
        }
    }

    /// Takes the change from `REV`, `A..B` or `A...B`, as the command line does.
    pub fn revisions(self, text: &str) -> Self {
        Self {
            request: Request::Revisions(Revisions::parse(Some(text))),
            ..self
        }
    }

    /// Accepts revisions that span no commit and no edit. Without this they are an error, except
    /// for a plain `HEAD`.
    pub fn allow_empty(self) -> Self {
        Self {
            allows_empty: true,
            ..self
        }
    }

    /// Acts as if these files had changed. The paths are from the root of the git repository.
    pub fn files(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            request: Request::Files(paths.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Orders by the results at this path or `postgres://` URL, and not by those in the git
    /// directory.
    pub fn store(self, location: &str) -> Self {
        Self {
            store: Some(location.into()),
            ..self
        }
    }

    /// Names the only `--config`s that can be in use, besides those that the rc files turn on.
    pub fn configs(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.configs = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Selects for one target platform: `host`, a label, or `OS/CPU` by their names in `@platforms`.
    pub fn platform(mut self, platform: &str) -> Self {
        self.platform = Some(platform.into());
        self
    }

    /// Gives the flags with which Bazel will run the tests, word by word.
    pub fn bazel_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.bazel_flags = flags.into_iter().map(Into::into).collect();
        self
    }

    /// Defers the tests that are farther from the change.
    pub fn max_distance(mut self, edges: std::num::NonZeroU32) -> Self {
        self.limits.max_distance = Some(edges.get());
        self
    }

    /// Defers the least risky tests, so that the rest are expected to take this long in all.
    pub fn budget(mut self, time: Duration) -> Self {
        self.limits.budget = Some(time.as_secs_f64());
        self
    }

    /// Finds the tests. After an error, run them all.
    pub fn select(&self) -> Result<Selection, Error> {
        let project = self.open_project()?;
        let mut limits = Limits::configured(&project.change_settings.config)?;
        limits.max_distance = self.limits.max_distance.or(limits.max_distance);
        limits.budget = self.limits.budget.or(limits.budget);
        let (analysis, inputs) = project.analyze_for_plan(limits, &|| {})?;
        let plan = inputs.plan(analysis.sorted_targets(&Filter::default()))?;

        let mut warnings = analysis.warnings.clone();
        if let Some(warning) = inputs.warning {
            warnings.push(warning);
        }
        warnings.extend(project.note_plan(&plan, true));
        Ok(Selection {
            tests: plan.tests.into_iter().map(Test::new).collect(),
            deferred: plan.deferred.into_iter().map(Test::new).collect(),
            warnings,
        })
    }

    fn open_project(&self) -> Result<Project> {
        let doing = format!("cannot enter {}", self.directory.display());
        let directory = dunce::canonicalize(&self.directory).context(ErrorKind::Io, doing)?;
        let options = Options {
            store: self
                .store
                .as_ref()
                .map(|text| Location::parse(text, &directory)),
            allow_empty: self.allows_empty,
            run: self.run()?,
            ..Options::default()
        };
        let repository = Repository::discover(&directory)?;
        Project::open(repository, &directory, self.request()?, &options)
    }

    /// Checks what was said of the Bazel run.
    fn run(&self) -> Result<BazelRun> {
        let mut run = BazelRun::default().with_flags(&self.bazel_flags);
        if let Some(names) = &self.configs {
            run.configs = Some(ConfigNames::try_from(names.clone()).map_err(Error::usage)?);
        }
        if let Some(text) = &self.platform {
            let invalid = |hint| Error::usage(format!("`{text}` is not a platform")).hint(hint);
            run.platform = Some(text.parse().map_err(invalid)?);
        }
        Ok(run)
    }

    /// Returns the request with its paths as git spells them, since any other spelling would select
    /// nothing.
    fn request(&self) -> Result<Request> {
        let Request::Files(paths) = &self.request else {
            return Ok(self.request.clone());
        };
        let mut git_paths = Vec::new();
        for path in paths {
            let Some(git_path) = name_of(Path::new(path)) else {
                let message = format!("{path} is not a path from the repository's root");
                return Err(Error::usage(message));
            };
            git_paths.push(git_path);
        }
        Ok(Request::Files(git_paths))
    }
}

impl Test {
    fn new(target: AffectedTarget) -> Self {
        Self {
            label: target.label.into(),
            distance: target.distance,
            score: target.score,
            reason: target.reason,
            cause: target.cause.into(),
        }
    }
}
