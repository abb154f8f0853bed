//! Works out which commit, branch and work tree imported results are of.
//!
//! The user's word comes first, then the metadata in the build events, then what is checked out. Neither a repository
//! nor a workspace is needed until a file leaves its commit open.

use std::cell::OnceCell;
use std::path::Path;

use super::options::ImportOptions;
use crate::bazel::LOCK_FILE;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::project::{Checkout, Project};
use crate::results::bep::{Invocation, SourceMetadata};
use crate::results::{Run, is_commit_id};

/// The length to which git abbreviates an id, at the least.
const MIN_ID_LENGTH: usize = 7;

/// Where the results of one file or one invocation are from.
pub struct Origin {
    /// The commit, the branch and the edits. The other fields are for the reader to fill in.
    pub run: Run,
    /// If nothing named the commit, the Unix time since which the checkout has been as it is.
    /// Older results may be of something else.
    pub assumed_since: Option<i64>,
}

/// Finds origins, and looks at the checkout at most once.
pub struct OriginFinder<'o> {
    options: &'o ImportOptions,
    repository: Option<&'o Repository>,
    project: Option<&'o Project>,
    checkout: OnceCell<Option<Checkout>>,
    /// The Unix time at which HEAD last moved or a tracked file was last written.
    last_touched: OnceCell<i64>,
}

impl<'o> OriginFinder<'o> {
    pub fn new(
        options: &'o ImportOptions,
        repository: Option<&'o Repository>,
        project: Option<&'o Project>,
    ) -> Self {
        Self {
            options,
            repository,
            project,
            checkout: OnceCell::new(),
            last_touched: OnceCell::new(),
        }
    }

    /// Finds the origin of the file at `path`. `events` is its invocation, if it holds build events.
    pub fn find(&self, path: &Path, events: Option<&Invocation>) -> Result<Origin> {
        let metadata = events.map(|events| &events.metadata);
        let named_commit = self.options.commit.as_deref();
        let mut origin = match named_commit.or(metadata.and_then(SourceMetadata::commit)) {
            Some(name) => self.of_named_commit(name, events)?,
            None => self.of_checkout(path)?,
        };
        let run = &mut origin.run;

        let stated_dirty = metadata.and_then(SourceMetadata::is_dirty);
        let is_dirty = self.options.is_dirty || stated_dirty.unwrap_or(run.is_dirty());
        // The files may have changed since the run, so their present fingerprint proves nothing.
        run.edits.clear();
        if is_dirty {
            run.edits.push_str(Run::UNKNOWN_EDITS);
        }
        let named_branch = self.options.branch.as_deref();
        if let Some(branch) = named_branch.or(metadata.and_then(SourceMetadata::branch)) {
            run.branch = branch.to_owned();
        }
        Ok(origin)
    }

    fn of_named_commit(&self, name: &str, events: Option<&Invocation>) -> Result<Origin> {
        let commit = self.resolve(name)?;
        // If the results may come from this very work tree, it tells the branch and whether files were edited.
        let run = if self.may_be_from_here(events)
            && let Some(checkout) = self.checkout()
            && checkout.commit.id.to_string() == commit
        {
            checkout.run()
        } else {
            Run {
                commit,
                ..Run::default()
            }
        };
        Ok(Origin {
            run,
            assumed_since: None,
        })
    }

    fn of_checkout(&self, path: &Path) -> Result<Origin> {
        let Some(checkout) = self.checkout() else {
            let message = format!("{} does not say which commit it is of", path.display());
            return Err(Error::input(message)
                .hint("name it with --commit, or give Bazel --build_metadata=COMMIT_SHA=..."));
        };
        Ok(Origin {
            run: checkout.run(),
            assumed_since: Some(checkout.commit.time.max(self.last_touched())),
        })
    }

    /// Whether nothing says that the tests ran in another directory than this workspace.
    fn may_be_from_here(&self, events: Option<&Invocation>) -> bool {
        match events {
            Some(events) if !events.id.is_empty() => {
                let here = self.project.and_then(Project::work_dir);
                dunce::canonicalize(&events.workspace).ok() == here
            }
            _ => true,
        }
    }

    /// Returns what is checked out, if there is a repository with a commit.
    fn checkout(&self) -> Option<&Checkout> {
        let checkout = self.checkout.get_or_init(|| match self.project {
            Some(project) => project.checkout().ok(),
            None => Checkout::of(self.repository?).ok(),
        });
        // Before the first commit, HEAD is a placeholder with no time.
        checkout
            .as_ref()
            .filter(|checkout| checkout.commit.time > 0)
    }

    fn last_touched(&self) -> i64 {
        *self.last_touched.get_or_init(|| match self.repository {
            Some(repository) => repository.last_touched(LOCK_FILE).unwrap_or(0),
            None => 0,
        })
    }

    /// Returns the whole id of a revision. A commit that this clone lacks keeps the name that it was given.
    fn resolve(&self, name: &str) -> Result<String> {
        if let Some(repository) = self.repository {
            // Ids and the names of builds have digits. Without any, the user has mistyped a branch.
            let is_typed_revision =
                self.options.commit.is_some() && !name.contains(|it: char| it.is_ascii_digit());
            match repository.commit(name) {
                Ok(commit) => return Ok(commit.id.to_string()),
                Err(error) if is_typed_revision => return Err(error),
                Err(_) => {}
            }
        }
        if name.trim().is_empty() {
            return Err(Error::usage("--commit is empty").hint("name a commit"));
        }
        Ok(name.into())
    }

    /// Returns the whole id for one that is shortened or in capitals, and nothing for any other name.
    ///
    /// Left as it is, such an id would pass for the name of a build that is no commit.
    pub fn expand_commit_id(&self, name: &str) -> Option<String> {
        if name.len() < MIN_ID_LENGTH || !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let prefix = name.to_ascii_lowercase();
        let id = if is_commit_id(name) {
            prefix.clone()
        } else {
            self.repository?.commit(&prefix).ok()?.id.to_string()
        };
        // A branch may have a name that looks like an id.
        if !id.starts_with(&prefix) || id == name {
            return None;
        }
        Some(id)
    }
}
