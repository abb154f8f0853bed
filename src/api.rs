//! The library's public face.

#![warn(missing_docs)]

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::affected::Reason;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::git::{Repository, Revisions, name_of};
use crate::plan::{AffectedTarget, Limits};
use crate::project::{Filter, Options, Project, Request};
use crate::store::Location;

/// Which tests to find. It reads the workspace's `tapsel.toml`, and none of tapsel's variables.
#[derive(Clone)]
pub struct Selector {
    folder: PathBuf,
    request: Request,
    store: Option<String>,
    flags: Limits,
    allows_empty: bool,
}

/// The affected tests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// In the order worth running.
    pub tests: Vec<Test>,
    /// Those that a limit left out.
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
    /// It ranks the tests of one selection, and is no probability.
    pub score: f64,
    /// What lies on the way from the change.
    pub reason: Reason,
    /// The nearest changed path, from the root of the git repository.
    pub cause: String,
}

impl Selector {
    /// For the workspace that `folder` is in. The change is all since the remote's default branch, with the work tree.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        let request = Request::Revisions(Revisions::Default);
        Self {
            folder: folder.as_ref().into(),
            request,
            store: None,
            flags: Limits::default(),
            allows_empty: false,
        }
    }

    /// Takes the change from `REV`, `A..B` or `A...B`, as the command line does.
    pub fn revisions(self, text: &str) -> Self {
        Self {
            request: Request::Revisions(Revisions::parse(Some(text))),
            ..self
        }
    }

    /// Accepts revisions that span no commit and no edit. Without this they are an error, except for a plain `HEAD`.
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

    /// Orders by the results at this path or `postgres://` URL, and not by those in the git directory.
    pub fn store(self, location: &str) -> Self {
        Self {
            store: Some(location.into()),
            ..self
        }
    }

    /// Defers the tests that are farther from the change.
    pub fn max_distance(self, edges: std::num::NonZeroU32) -> Self {
        Self {
            flags: Limits {
                max_distance: Some(edges.get()),
                ..self.flags
            },
            ..self
        }
    }

    /// Defers the least risky tests, so that the rest are expected to take this long in all.
    pub fn budget(self, time: Duration) -> Self {
        Self {
            flags: Limits {
                budget: Some(time.as_secs_f64()),
                ..self.flags
            },
            ..self
        }
    }

    /// Finds the tests. After an error, run them all.
    pub fn select(&self) -> Result<Selection, Error> {
        let folder = dunce::canonicalize(&self.folder).context(
            ErrorKind::Io,
            format!("cannot enter {}", self.folder.display()),
        )?;
        let options = Options {
            store: self.store.as_ref().map(|it| Location::parse(it, &folder)),
            allow_empty: self.allows_empty,
            ..Options::default()
        };
        let project = Project::open(
            Repository::discover(&folder)?,
            &folder,
            self.request()?,
            &options,
        )?;
        let configured = Limits::configured(&project.change_settings.config)?;
        let (max_distance, budget) = (
            self.flags.max_distance.or(configured.max_distance),
            self.flags.budget.or(configured.budget),
        );
        let (analysis, outlook) = project.look_ahead(
            Limits {
                max_distance,
                budget,
                ..configured
            },
            &|| {},
        )?;
        let plan = outlook.plan(analysis.sorted_picks(&Filter::default()))?;
        let test = |AffectedTarget {
                        label,
                        distance,
                        score,
                        reason,
                        cause,
                        ..
                    }: AffectedTarget| Test {
            label: label.into(),
            distance,
            score,
            reason,
            cause: cause.into(),
        };
        let warnings = analysis.warnings.iter().chain(&outlook.warning).cloned();
        let warnings = warnings.chain(project.announce(&plan, true)).collect();
        let [tests, deferred] =
            [plan.tests, plan.deferred].map(|picks| picks.into_iter().map(test).collect());
        Ok(Selection {
            tests,
            deferred,
            warnings,
        })
    }

    /// With paths as git spells them, since any other spelling would select nothing.
    fn request(&self) -> Result<Request> {
        let Request::Files(paths) = &self.request else {
            return Ok(self.request.clone());
        };
        let spelt = paths.iter().map(|path| {
            let outside =
                || Error::request(format!("{path} is not a path from the repository's root"));
            name_of(Path::new(path)).ok_or_else(outside)
        });
        spelt.collect::<Result<_>>().map(Request::Files)
    }
}
