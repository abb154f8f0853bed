//! tapsel's own environment variables.

use clap::Command;

const PREFIX: &str = "TAPSEL_";
const MAX_TYPOS: usize = 2;

/// CI systems often set a variable to nothing, which then counts as not set. No other thread may be running.
pub fn drop_empty() {
    for (name, value) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(PREFIX))
    {
        if value.to_string_lossy().trim().is_empty() {
            // SAFETY: this runs first in `main`.
            unsafe { std::env::remove_var(name) };
        }
    }
}

/// A warning for each variable that is nearly one of ours. Scripts may well have others that start the same.
pub fn misspelt(command: impl FnOnce() -> Command) -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let names: Vec<String> = names
        .filter(|name| name.to_ascii_uppercase().starts_with(PREFIX))
        .collect();
    let known = if names.is_empty() {
        Vec::new()
    } else {
        known(&command())
    };
    let warning = |name: &String| {
        let typos =
            |other: &&String| strsim::damerau_levenshtein(&name.to_ascii_uppercase(), other);
        let meant = known
            .iter()
            .min_by_key(typos)
            .filter(|meant| *meant != name && typos(meant) <= MAX_TYPOS)?;
        Some(format!("{name} has no effect; did you mean {meant}?"))
    };
    names.iter().filter_map(warning).collect()
}

fn known(command: &Command) -> Vec<String> {
    let own = command
        .get_arguments()
        .filter_map(|argument| Some(argument.get_env()?.to_str()?.to_owned()));
    own.chain(command.get_subcommands().flat_map(known))
        .collect()
}
