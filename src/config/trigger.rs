//! Triggers: dependencies that Bazel is not told of.
//!
//! A test may read a file that it does not declare, such as a deployment's configuration. A trigger
//! says that a change to certain paths affects certain targets.

use serde::Deserialize;

use crate::label::{Label, RepoPath};
use crate::pattern::{Glob, Scope};

/// One entry of `[[triggers]]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    /// Globs, from the workspace's root. One that matches a directory covers all that is in it.
    pub paths: Vec<String>,
    /// Target patterns, some of which may start with `-`.
    pub targets: Vec<String>,
}

impl Trigger {
    /// The paths, without the `./` or `/` that people put before or after them.
    pub(super) fn globs(&self) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .map(|path| path.trim().trim_start_matches("./").trim_matches('/'))
    }

    /// Whether a change to a path fires the trigger. The path is from the workspace's root.
    pub fn fires_on(&self, path: &str) -> bool {
        self.globs().any(|glob| {
            let glob = Glob::new(glob).with_dotfiles();
            RepoPath::new(path)
                .ancestors()
                .any(|path| glob.matches(path))
        })
    }

    /// Whether a change to something inside a directory could fire the trigger.
    pub fn may_fire_in(&self, directory: &str) -> bool {
        let may_enter = |glob| Glob::new(glob).with_dotfiles().may_enter(directory);
        directory.is_empty() || self.globs().any(may_enter)
    }

    /// Whether one of the trigger's targets is this very label, and not a wildcard around it.
    pub fn names(&self, label: &str) -> bool {
        let Ok(scope) = Scope::parse(&self.targets, "") else {
            return false;
        };
        scope.named_labels().any(|named| named == Label::new(label))
    }
}
