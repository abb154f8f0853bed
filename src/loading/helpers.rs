//! Helper targets: what a model's macro declares under another name than the one that its caller gave.
//!
//! Their names vary with a ruleset's release and options, and Bazel rejects a name that does not exist. So a helper
//! is only ever built through a target that depends on it, or through its package's wildcard. This file finds the
//! call of a macro that a target comes from, and the helpers that need the wildcard.

use foldhash::HashSet;
use itertools::Itertools;

use super::Kind;
use super::draft::{PackageBuilder, Slot};
use super::layout::LabelContext;
use crate::starlark::{CrossFileCall, Thread, Value};

/// The call of a model's macro that is in progress.
pub struct MacroCall {
    /// The `name` that the outermost macro of a model was given.
    name: Option<Value>,
    /// The `tags` that the model's own code was given. Absent while a callback of the user's runs.
    pub tags: Option<Value>,
}

impl MacroCall {
    /// Returns nothing if no code of a model is running.
    pub fn current(thread: &Thread) -> Option<MacroCall> {
        let calls = thread.cross_file_calls();
        let outermost = calls.iter().find(|call| enters_model(call))?;
        // One model may call another. The tags are those of the last call that the user's code made.
        let from_user = calls.iter().rev().take_while(|call| enters_model(call));
        Some(MacroCall {
            name: outermost.name.clone(),
            tags: from_user.last().and_then(|call| call.tags.clone()),
        })
    }

    /// Whether the caller chose this name itself.
    pub fn has_name(&self, name: &str) -> bool {
        match &self.name {
            Some(given) => given.text().is_ok_and(|given| given == name),
            None => false,
        }
    }
}

fn enters_model(call: &CrossFileCall) -> bool {
    let context = call.callee.context::<LabelContext>();
    context.is_some_and(LabelContext::is_model)
}

/// Turns each [`Kind::StandaloneHelper`] that is built along with one of `owners` into a [`Kind::Helper`].
pub fn attach_to_owners(draft: &mut PackageBuilder, owners: &[Slot]) {
    let is_standalone = |kind: Kind| kind == Kind::StandaloneHelper;
    if owners.is_empty()
        || !draft
            .nodes()
            .any(|(_, _, node, _)| is_standalone(node.kind))
    {
        return;
    }
    let dependencies = draft.edges().iter().copied().into_group_map();
    let mut visited = HashSet::default();
    let mut pending = owners.to_vec();
    while let Some(slot) = pending.pop() {
        for &dependency in dependencies.get(&slot).into_iter().flatten() {
            let Some(node) = draft.node_mut(dependency) else {
                continue;
            };
            if node.kind == Kind::StandaloneHelper {
                node.kind = Kind::Helper;
            }
            if matches!(node.kind, Kind::Helper | Kind::Generated) && visited.insert(dependency) {
                pending.push(dependency);
            }
        }
    }
}
