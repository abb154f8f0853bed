//! How Bazel is started: the program, its startup options, and the command that gets the targets.
//!
//! Startup options stand before the command. tapsel passes them on as they are, and reads only
//! those that choose rc files, since it must know the flags in those.

use std::path::PathBuf;

/// The value of `--bazelrc` after which Bazel ignores all others.
const NO_MORE_RC_FILES: &str = "/dev/null";

/// The Bazel program and the user's startup options.
#[derive(Clone, Debug, Default)]
pub struct Startup {
    pub program: PathBuf,
    /// Each is one word, such as `--bazelrc=ci.bazelrc`.
    pub options: Vec<String>,
}

/// A command of Bazel that takes the selected targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    #[default]
    Test,
    Coverage,
    /// Builds tests, and runs none.
    Build,
}

/// The rc files that Bazel reads by itself, unless a startup option turns one off.
#[derive(Clone, Copy)]
pub(super) enum DefaultRcFile {
    System,
    Workspace,
    Home,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Coverage => "coverage",
            Self::Build => "build",
        }
    }

    /// The commands whose rc lines this one gets, in the order in which Bazel applies them.
    pub(super) fn rc_commands(self) -> &'static [&'static [&'static str]] {
        const ALL: [&[&str]; 4] = [&["always", "common"], &["build"], &["test"], &["coverage"]];
        match self {
            Self::Build => &ALL[..2],
            Self::Test => &ALL[..3],
            Self::Coverage => &ALL,
        }
    }
}

impl Startup {
    /// The last setting of a boolean option, if it has one.
    fn switch(&self, name: &str) -> Option<bool> {
        let mut last = None;
        for option in &self.options {
            let option = option.trim_start_matches('-');
            if option == name {
                last = Some(true);
            } else if option.strip_prefix("no") == Some(name) {
                last = Some(false);
            }
        }
        last
    }

    fn ignores_all_rc_files(&self) -> bool {
        self.switch("ignore_all_rc_files") == Some(true)
    }

    pub(super) fn reads(&self, file: DefaultRcFile) -> bool {
        let name = match file {
            DefaultRcFile::System => "system_rc",
            DefaultRcFile::Workspace => "workspace_rc",
            DefaultRcFile::Home => "home_rc",
        };
        !self.ignores_all_rc_files() && self.switch(name) != Some(false)
    }

    /// Whether Bazel reads the `.bazelrc` of the workspace.
    pub fn reads_workspace_rc(&self) -> bool {
        self.reads(DefaultRcFile::Workspace)
    }

    /// The values of `--bazelrc` that Bazel reads, in order.
    pub(super) fn named_rc_files(&self) -> Vec<&str> {
        if self.ignores_all_rc_files() {
            return Vec::new();
        }
        let options = self.options.iter();
        options
            .filter_map(|option| option.strip_prefix("--bazelrc="))
            .take_while(|path| *path != NO_MORE_RC_FILES)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn startup(options: &str) -> Startup {
        Startup {
            options: options.split(' ').map(String::from).collect(),
            ..Startup::default()
        }
    }

    #[test]
    fn options_choose_the_rc_files() {
        let named = startup("--bazelrc=a --batch --bazelrc=b --bazelrc=/dev/null --bazelrc=c");
        assert_eq!(named.named_rc_files(), ["a", "b"]);
        assert!(named.reads_workspace_rc());
        assert!(!startup("--workspace_rc --noworkspace_rc").reads_workspace_rc());
        let none = startup("--bazelrc=a --ignore_all_rc_files");
        assert!(none.named_rc_files().is_empty() && !none.reads(DefaultRcFile::Home));
    }
}
