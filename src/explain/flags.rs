//! Finds the flag in the rc files that a step of a path stands for.

use super::locate::Location;
use crate::bazelrc::{Flag, FlagKind};
use crate::graph::Graph;
use crate::package::ImplicitNode;

/// Whether a node on a path only says again what the flag before it does.
pub fn is_told_by_flag(before: &ImplicitNode, node: &ImplicitNode) -> bool {
    let only_passes_on = matches!(
        node,
        ImplicitNode::Settings | ImplicitNode::Flag(_) | ImplicitNode::LanguageFlags(_)
    );
    before.is_about_flags() && only_passes_on
}

/// The flag that a node stands for. `that` is the name of the step before it.
pub fn flag_of<'g>(graph: &'g Graph, node: &ImplicitNode, that: &str) -> Option<&'g Flag> {
    let flags = graph.workspace.flags.iter();
    match node {
        ImplicitNode::Flag(name) => {
            let mut uses = flags.filter(|flag| flag.name == *name);
            let first = uses.next()?;
            // The graph does not tell which of several uses was edited.
            match uses.next() {
                Some(_) => None,
                None => Some(first),
            }
        }
        ImplicitNode::FlagInputs { .. } => {
            let uses = flags.filter(|flag| ImplicitNode::inputs_of(flag) == *node);
            uses.min_by_key(|flag| !names(flag, that))
        }
        _ => None,
    }
}

/// Whether a flag's value spells out a target, a repository or a file.
pub fn names(flag: &Flag, name: &str) -> bool {
    let short = match name.rsplit_once(':') {
        // `//a/b` is short for `//a/b:b`.
        Some((package, target)) if package.ends_with(&format!("/{target}")) => package,
        _ => name,
    };
    flag.value.contains(short)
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
