//! Replaces the short names that `--flag_alias` gives to build settings by their labels.

use crate::bazelrc::{Command, Flag, FlagKind};

/// One `--flag_alias=NAME=LABEL`.
struct Alias {
    name: String,
    label: String,
    /// The index of its flag.
    index: usize,
}

/// Renames each flag that surely stands for a build setting. One that only may is made global.
pub fn resolve_aliases(flags: &mut [Flag]) {
    let mut aliases = Vec::new();
    for (index, flag) in flags.iter().enumerate() {
        if flag.name == "flag_alias"
            && let Some((name, label)) = flag.value.split_once('=')
        {
            aliases.push(Alias {
                name: name.to_owned(),
                label: label.to_owned(),
                index,
            });
        }
    }
    for index in 0..flags.len() {
        let name = &flags[index].name;
        let named: Vec<&Alias> = aliases.iter().filter(|alias| alias.name == *name).collect();
        match named[..] {
            [] => {}
            [alias] if alias.index < index && holds_for(&flags[alias.index], &flags[index]) => {
                let flag = &mut flags[index];
                flag.name.clone_from(&alias.label);
                flag.kind = FlagKind::BuildSetting;
                if !flag.has_written_value {
                    flag.value = "true".into();
                }
            }
            _ => flags[index].kind = FlagKind::Global,
        }
    }
}

/// Whether Bazel has read an alias in every run that gets a later flag.
fn holds_for(alias: &Flag, flag: &Flag) -> bool {
    alias.is_certain
        && flag.is_certain
        && !alias.scope.is_conditional()
        && alias.scope.import_conditions.is_empty()
        && alias.scope.command != Command::Startup
        && alias.scope.command <= flag.scope.command
}
