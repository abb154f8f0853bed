//! Finds the line of an rc file that a flag's node on a path stands for.
//!
//! One node serves every use of a flag. The use to show is the one that the change edits, or that
//! names the step before it.

use super::locate::Location;
use crate::bazelrc::{Flag, FlagKind};
use crate::package::ImplicitNode;
use crate::repos::WorkspaceInfo;

/// The flags of the rc files on the two sides of a change.
#[derive(Clone, Copy)]
pub struct RcFlags<'f> {
    base: &'f [Flag],
    head: &'f [Flag],
}

impl<'f> RcFlags<'f> {
    pub fn new(base: &'f WorkspaceInfo, head: &'f WorkspaceInfo) -> Self {
        Self {
            base: &base.flags,
            head: &head.flags,
        }
    }

    /// The flag that a node stands for. `that` is the name of the step before it, which is the
    /// changed file if the node `is_seed`.
    pub fn behind(self, node: &ImplicitNode, that: &str, is_seed: bool) -> Option<&'f Flag> {
        match node {
            ImplicitNode::FlagInputs { flag, config } => {
                let uses = self.head.iter();
                let uses = uses.filter(|used| used.name == *flag && used.scope.config == *config);
                uses.min_by_key(|used| !names(used, that))
            }
            _ if !is_seed => None,
            ImplicitNode::Flag(name) => self.edited(that, |flag| flag.name == *name),
            ImplicitNode::LanguageFlags(language) => {
                self.edited(that, |flag| flag.kind == FlagKind::Language(*language))
            }
            ImplicitNode::Settings => self.edited(that, |flag| {
                matches!(flag.kind, FlagKind::Global | FlagKind::BuildSetting)
            }),
            _ => None,
        }
    }

    /// The first flag whose value names a target or a repository.
    pub fn naming(self, name: &str) -> Option<&'f Flag> {
        self.head.iter().find(|flag| names(flag, name))
    }

    /// Whether the change takes a flag away.
    pub fn is_removed(self, flag: &Flag) -> bool {
        !has(self.head, flag)
    }

    /// A wanted flag of a file that only one side has. One under no config comes first, since every
    /// run has it.
    fn edited(self, file: &str, is_wanted: impl Fn(&Flag) -> bool) -> Option<&'f Flag> {
        let mut edited = Vec::new();
        for (own, other) in [(self.head, self.base), (self.base, self.head)] {
            for flag in own {
                if flag.place.path == file && is_wanted(flag) && !has(other, flag) {
                    edited.push(flag);
                }
            }
        }
        let edited = edited.into_iter();
        edited.min_by_key(|flag| flag.scope.config.is_some())
    }
}

fn has(flags: &[Flag], wanted: &Flag) -> bool {
    flags.iter().any(|flag| flag.means_the_same_as(wanted))
}

/// Whether a flag's value has a name in it. It may spell `//a/b:b` as `//a/b`.
fn names(flag: &Flag, name: &str) -> bool {
    let is_short_form = name.rsplit_once(':').is_some_and(|(package, target)| {
        package.rsplit('/').next() == Some(target) && flag.value.ends_with(package)
    });
    is_short_form || flag.value.contains(name)
}

/// Whether a node on a path only says again what the flag before it does.
pub fn is_told_by_flag(before: &ImplicitNode, node: &ImplicitNode) -> bool {
    let only_passes_on = matches!(
        node,
        ImplicitNode::Settings | ImplicitNode::Flag(_) | ImplicitNode::LanguageFlags(_)
    );
    before.is_about_flags() && only_passes_on
}

/// Says under which config a flag holds, and what it can alter.
pub fn describe(flag: &Flag) -> String {
    let readers = match flag.kind {
        FlagKind::Harmless => "can alter only what tests its value".into(),
        FlagKind::Language(language) => format!("can alter {} rules", language.name()),
        FlagKind::BuildSetting => "sets a build setting".into(),
        FlagKind::Global => String::from("can alter every test"),
    };
    match &flag.scope.config {
        Some(config) => format!("flag of --config={config}, which {readers}"),
        None => format!("flag, which {readers}"),
    }
}

pub fn location_of(flag: &Flag) -> Location {
    Location::new(&flag.place.path, Some(flag.place.line as usize))
}
