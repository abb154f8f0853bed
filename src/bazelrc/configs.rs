//! Works out which configs can be in use, from those that a run asks for.

use std::collections::BTreeSet;

use super::flag::Flag;

/// The configs that `--enable_platform_specific_config` turns on, each on its own system. Rust has
/// the same names for those.
const SYSTEM_CONFIGS: [&str; 5] = ["linux", "macos", "windows", "freebsd", "openbsd"];

/// The configs whose lines a run of Bazel may get.
#[derive(Clone, Debug, Default)]
pub enum ConfigsInUse {
    #[default]
    Any,
    Only(BTreeSet<String>),
}

impl ConfigsInUse {
    /// The configs that are `asked_for`, and all that `flags` turn on under those or under none.
    /// `system` is the operating system that Bazel runs on, if that is known.
    pub fn starting_from(
        asked_for: BTreeSet<String>,
        flags: &[&Flag],
        system: Option<&str>,
    ) -> Self {
        let mut names = asked_for;
        loop {
            let count_before = names.len();
            for flag in flags {
                let config = flag.scope.config.as_ref();
                if config.is_none_or(|config| names.contains(config)) {
                    names.extend(turned_on_by(flag, system).into_iter().map(String::from));
                }
            }
            if names.len() == count_before {
                return Self::Only(names);
            }
        }
    }

    /// Whether the lines under a config, or under none, may hold.
    pub fn includes(&self, config: Option<&str>) -> bool {
        match (self, config) {
            (Self::Only(names), Some(config)) => names.contains(config),
            _ => true,
        }
    }

    /// Whether a run may get this flag.
    pub fn allows(&self, flag: &Flag) -> bool {
        self.includes(flag.scope.config.as_deref())
    }
}

/// The configs that one flag may turn on.
fn turned_on_by<'f>(flag: &'f Flag, system: Option<&'f str>) -> Vec<&'f str> {
    match (flag.name.as_str(), system) {
        ("config", _) => vec![&flag.value],
        ("enable_platform_specific_config", _) if !flag.is_on() => Vec::new(),
        ("enable_platform_specific_config", Some(system)) => vec![system],
        ("enable_platform_specific_config", None) => SYSTEM_CONFIGS.to_vec(),
        _ => Vec::new(),
    }
}
