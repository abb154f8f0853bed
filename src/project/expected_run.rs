//! Tells the selection what the rc files on disk say about the run that it is for.
//!
//! The graph knows the rc files of the tree. Bazel may read others: the system's, the user's, and
//! those that a startup option names. They can turn on configs and name targets, so a selection that
//! left them out could miss tests.

use std::path::Path;

use super::open::Project;
use crate::bazel::{Bazel, Startup, TestFlags, Verb};
use crate::bazelrc;
use crate::config::Trigger;
use crate::git::name_of;
use crate::label::RepoPath;
use crate::loading::is_named_like_rc_file;

/// How Bazel is going to be started on the selected targets.
pub struct ExpectedRun {
    pub startup: Startup,
    pub verb: Verb,
    /// Whether that happens on this machine. Another may have other rc files.
    pub is_here: bool,
}

impl Project {
    /// Selects for this run from here on. Returns a warning if the graph may not fit it.
    pub fn expect_run(&mut self, expected: &ExpectedRun) -> Option<String> {
        if !expected.is_here && expected.startup.options.is_empty() {
            return None;
        }
        let workspace = self.work_dir()?;
        let bazel = Bazel::new(&expected.startup, &workspace);
        let flags = TestFlags::read(&bazel, expected.verb, &self.run.flags);
        let knows_all_configs = expected.is_here && !flags.is_uncertain;
        if expected.is_here {
            self.run.has_all_flags = knows_all_configs;
            self.run.is_on_this_machine = knows_all_configs;
        }
        let mut from_rc_files = flags_of_named_files(&flags, knows_all_configs);
        // An rc file that is not in the tree may have turned them on.
        from_rc_files.extend(flags.configs.iter().map(|name| format!("--config={name}")));
        self.run.flags.splice(..0, from_rc_files);

        for path in &flags.named.paths {
            if let Some(trigger) = trigger_for(path, &workspace) {
                self.change_settings.config.triggers.push(trigger);
            }
        }
        if expected.startup.reads_workspace_rc() || !workspace.join(".bazelrc").exists() {
            return None;
        }
        Some(
            "Bazel will not read .bazelrc, but its --deleted_packages and overrides still hold for the selection"
                .into(),
        )
    }

    /// A `--config` flag for each config that a run has only through its startup options.
    pub fn configs_of_named_rc_files(
        &self,
        expected: &ExpectedRun,
        flags: &[String],
    ) -> Vec<String> {
        let Some(workspace) = self.work_dir() else {
            return Vec::new();
        };
        let configs = |startup: &Startup| {
            TestFlags::read(&Bazel::new(startup, &workspace), expected.verb, flags).configs
        };
        let usual = configs(&Startup::default());
        let all = configs(&expected.startup);
        let added = all.difference(&usual);
        added.map(|name| format!("--config={name}")).collect()
    }
}

/// The flags in the files of `--bazelrc` that turn on a config or name a target.
fn flags_of_named_files(flags: &TestFlags, knows_all_configs: bool) -> Vec<String> {
    let mut words = Vec::new();
    for line in &flags.named.lines {
        if let Some(config) = &line.config
            && knows_all_configs
            && !flags.configs.contains(config)
        {
            continue;
        }
        for flag in bazelrc::parse_command_line(&line.words) {
            let turns_on_config =
                ["config", "enable_platform_specific_config"].contains(&&*flag.name);
            if turns_on_config || !flag.named_labels().is_empty() {
                words.push(flag.to_string());
            }
            // Another line may override this platform, so it must prune nothing.
            if flag.name == "platforms" {
                words.push("--platforms=".into());
            }
        }
    }
    words
}

/// A trigger by which an edit to an rc file selects every test. A file outside the workspace needs
/// none, and neither does one whose name tells the graph what it is.
fn trigger_for(rc_file: &Path, workspace: &Path) -> Option<Trigger> {
    let path = name_of(rc_file.strip_prefix(workspace).ok()?)?;
    if is_named_like_rc_file(RepoPath::new(&path)) {
        return None;
    }
    Some(Trigger {
        paths: vec![path],
        targets: vec!["//...".into()],
    })
}
