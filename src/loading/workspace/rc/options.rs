//! Answers what the flags mean for loading: which packages exist, which repositories are in the
//! tree, and which of Bazel's behaviours are on.

use std::collections::BTreeSet;

use super::files::{RcFiles, path_in_workspace};
use crate::bazelrc::Flag;
use crate::label::{PackageIdBuf, RepoName, RepoPath, RepoPathBuf};
use crate::repos::Release;

/// The flags that replace a module or a repository by a directory.
const OVERRIDE_FLAGS: [&str; 3] = [
    "override_module",
    "override_repository",
    "inject_repository",
];

/// A module or a repository that a flag replaces by a directory of the tree.
pub struct RepoOverride<'f> {
    /// The name of the module, or of a repository that is no module.
    pub module: &'f str,
    pub directory: RepoPathBuf,
}

impl RcFiles {
    /// Each use of a flag, in whichever runs it holds.
    pub fn flags_named<'f>(&'f self, name: &'f str) -> impl Iterator<Item = &'f Flag> {
        self.flags.iter().filter(move |flag| flag.name == name)
    }

    /// The values of a flag on the lines that no `--config` has to turn on.
    fn unconditional_values<'f>(&'f self, name: &'f str) -> impl Iterator<Item = &'f str> {
        self.flags_named(name)
            .filter(|flag| flag.scope.holds_with(&BTreeSet::new()))
            .map(|flag| flag.value.as_str())
    }

    /// The configs that every run has, because a line such as `build --config=strict` turns them
    /// on, directly or through another config.
    fn default_configs(&self) -> BTreeSet<&str> {
        let mut configs = BTreeSet::new();
        loop {
            let count_before = configs.len();
            for flag in self.flags_named("config") {
                if flag.scope.holds_with(&configs) {
                    configs.insert(&flag.value);
                }
            }
            if configs.len() == count_before {
                return configs;
            }
        }
    }

    /// The packages that every run deletes.
    pub fn deleted_packages(&self) -> BTreeSet<PackageIdBuf> {
        let configs = self.default_configs();
        self.flags_named("deleted_packages")
            .filter(|flag| flag.scope.holds_with(&configs))
            .flat_map(packages_in)
            .collect()
    }

    /// The packages that some runs delete and others keep.
    pub fn optional_packages(&self) -> BTreeSet<PackageIdBuf> {
        let always_deleted = self.deleted_packages();
        self.flags_named("deleted_packages")
            .flat_map(packages_in)
            .filter(|package| !always_deleted.contains(package))
            .collect()
    }

    /// The target patterns that `--extra_toolchains` registers in any run.
    pub fn extra_toolchains(&self) -> impl Iterator<Item = &str> {
        self.flags_named("extra_toolchains")
            .flat_map(|flag| flag.value.split(','))
    }

    /// The overrides that every run has, as in `--override_module=dep=%workspace%/vendor/dep`.
    pub fn overrides(&self) -> Vec<RepoOverride<'_>> {
        let mut overrides = Vec::new();
        for flag in OVERRIDE_FLAGS {
            for value in self.unconditional_values(flag) {
                if let Some((name, path)) = value.split_once('=')
                    && let Some(directory) = path_in_workspace(&self.root, path)
                {
                    // `--override_repository` knows a module by its canonical name: `dep+`.
                    let module = name.trim_end_matches(['+', '~']);
                    overrides.push(RepoOverride { module, directory });
                }
            }
        }
        overrides
    }

    /// Whether Bazel reads the WORKSPACE file.
    pub fn reads_workspace_file(&self) -> bool {
        self.switch("enable_workspace")
            .unwrap_or(!self.is_release_at_least(8))
    }

    /// Whether any run may read the WORKSPACE file. Bazel 9 cannot, but a flag that asks for the
    /// file shows that some runs use an earlier release.
    pub fn may_read_workspace_file(&self) -> bool {
        !self.is_release_at_least(9)
            || self.flags_named("enable_workspace").any(Flag::is_on)
            || !self.flags_named("enable_bzlmod").all(Flag::is_on)
    }

    /// Whether a glob that matches nothing is an error unless it allows that.
    pub fn globs_must_match(&self) -> bool {
        self.switch("incompatible_disallow_empty_glob")
            .unwrap_or(self.is_release_at_least(8))
    }

    /// Whether the rules of languages, such as `cc_test`, are not built in.
    pub fn rules_must_be_loaded(&self) -> bool {
        let mut autoloads = self.unconditional_values("incompatible_autoload_externally");
        self.is_release_at_least(9) && autoloads.all(str::is_empty)
    }

    /// The release that decides which members `native` has, if it is given in full. The flags for
    /// autoloading add and remove members.
    pub fn native_release(&self) -> Option<Release> {
        if self.flags.iter().any(|flag| flag.name.contains("autoload")) {
            return None;
        }
        // Bazelisk's other settings have an equals sign, and a version has none.
        let lines = self.release_lines.iter();
        let mut versions = lines.map(|line| line.trim_start_matches("USE_BAZEL_VERSION="));
        let mut numbers = versions.find(|version| !version.contains('='))?.split('.');
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        // A candidate or a rolling release has more than a patch number here.
        numbers.next()?.parse::<u32>().ok()?;
        Some(Release { major, minor })
    }

    /// The last setting of a boolean flag outside any config, if it has one.
    fn switch(&self, name: &str) -> Option<bool> {
        let uses = self.flags_named(name);
        let last = uses.filter(|flag| !flag.scope.is_conditional()).last()?;
        Some(last.is_on())
    }

    /// Whether the release of Bazel is known to have at least this major version. One that is not
    /// given as a number, such as `latest`, is taken to be earlier.
    fn is_release_at_least(&self, major: u32) -> bool {
        self.major_release().is_some_and(|named| named >= major)
    }

    /// The major version of Bazel, if the release is given as a number.
    pub fn major_release(&self) -> Option<u32> {
        let mut lines = self.release_lines.iter();
        lines.find_map(|line| major_version(line))
    }
}

/// The major version in a line such as `8.1.0` or `USE_BAZEL_VERSION=8.x`.
fn major_version(line: &str) -> Option<u32> {
    let version = line.trim_start_matches("USE_BAZEL_VERSION=");
    version.split('.').next()?.parse().ok()
}

/// The packages in a flag such as `--deleted_packages=a/b,//c`.
fn packages_in(flag: &Flag) -> impl Iterator<Item = PackageIdBuf> {
    let paths = flag.value.split(',').filter(|path| !path.is_empty());
    paths.map(|path| RepoName::MAIN.package(RepoPath::new(path.trim_start_matches("//"))))
}
