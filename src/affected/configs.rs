//! Finds the configs that can be in use in a run.

use std::collections::BTreeSet;
use std::env;

use crate::bazelrc::{ConfigsInUse, Flag};
use crate::config::{BazelRun, Platform};
use crate::graph::Graph;

/// The configs that a run can have at either end of a change.
pub fn configs_in_use(base: &Graph, head: &Graph, run: &BazelRun) -> ConfigsInUse {
    let mut asked_for = BTreeSet::new();
    match &run.configs {
        Some(names) => asked_for.extend(names.iter().map(String::from)),
        // A launcher such as `tools/bazel` can add any flag.
        None if run.has_all_flags && !head.workspace.has_launcher => {}
        None => return ConfigsInUse::Any,
    }
    let command_line = run.parsed_flags();
    let flags: Vec<&Flag> = command_line
        .iter()
        .chain(&base.workspace.flags)
        .chain(&head.workspace.flags)
        .collect();
    // Bazel refuses a config that nothing defines. The tests that the user meant must run to show it.
    if run.configs.is_none() && asks_for_undefined_config(&command_line, &flags) {
        return ConfigsInUse::Any;
    }
    let mut system = None;
    if run.is_on_this_machine || run.platform == Some(Platform::Host) {
        system = Some(env::consts::OS);
    }
    ConfigsInUse::starting_from(asked_for, &flags, system)
}

/// Whether a command line has a `--config` under which none of `flags` stands.
fn asks_for_undefined_config(command_line: &[Flag], flags: &[&Flag]) -> bool {
    let is_defined = |name: &str| {
        let mut configs = flags.iter().map(|flag| flag.scope.config.as_deref());
        configs.any(|config| config == Some(name))
    };
    let mut asked_for = command_line.iter().filter(|flag| flag.name == "config");
    asked_for.any(|flag| !is_defined(&flag.value))
}

/// Returns a warning for each listed config that no rc file defines. That is no error, since an rc
/// file outside the repository may.
pub fn check_configs(base: &Graph, head: &Graph, run: &BazelRun) -> Vec<String> {
    let flags = head.workspace.flags.iter().chain(&base.workspace.flags);
    let defined: BTreeSet<&str> = flags
        .filter_map(|flag| flag.scope.config.as_deref())
        .collect();
    let mut warnings = Vec::new();
    for name in run.configs.iter().flat_map(|names| names.iter()) {
        if !defined.contains(name) {
            warnings.push(format!(
                "no rc file of the workspace defines the config `{name}`, so check its spelling"
            ));
        }
    }
    warnings
}
