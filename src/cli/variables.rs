//! Tidies tapsel's own environment variables before clap reads them.
//!
//! An empty variable counts as not set, and one whose name is mistyped gets a warning.

use std::env;

use clap::Command;

const PREFIX: &str = "TAPSEL_";
/// The largest edit distance at which a name is taken for a typo. Scripts may well have variables
/// of their own with the same prefix.
const MAX_TYPOS: usize = 2;

/// Unsets each of tapsel's variables that is blank, as CI systems often leave one.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn remove_empty() {
    for (name, value) in env::vars_os() {
        if name.to_string_lossy().starts_with(PREFIX) && value.to_string_lossy().trim().is_empty() {
            // SAFETY: the caller promises that no other thread reads the environment.
            unsafe { env::remove_var(name) };
        }
    }
}

/// Returns a warning for each variable whose name is nearly one of tapsel's.
///
/// `root` builds the definition of all commands, which most runs have no need to pay for.
pub fn typo_warnings(root: impl FnOnce() -> Command) -> Vec<String> {
    let names: Vec<String> = env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| name.to_ascii_uppercase().starts_with(PREFIX))
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let known = known_names(&root());
    let mut warnings = Vec::new();
    for name in &names {
        let upper_case = name.to_ascii_uppercase();
        let typos = |other: &str| strsim::damerau_levenshtein(&upper_case, other);
        if let Some(nearest) = known.iter().min_by_key(|other| typos(other))
            && nearest != name
            && typos(nearest) <= MAX_TYPOS
        {
            warnings.push(format!("{name} has no effect; did you mean {nearest}?"));
        }
    }
    warnings
}

/// Lists the variables that a command and its subcommands read.
fn known_names(command: &Command) -> Vec<String> {
    let mut names = Vec::new();
    for argument in command.get_arguments() {
        if let Some(name) = argument.get_env() {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    for subcommand in command.get_subcommands() {
        names.extend(known_names(subcommand));
    }
    names
}
