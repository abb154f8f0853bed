//! Helper targets: what a model's macro declares under another name than the one its caller gave.
//!
//! Their names vary with a ruleset's release and options, and Bazel rejects a name that does not
//! exist. So a helper is only ever built through a target that depends on it, or through its
//! package's wildcard. This file finds the call of a macro that a target comes from, and the
//! helpers that need the wildcard.

use foldhash::HashSet;
use itertools::Itertools;

use crate::loading::builder::{PackageBuilder, Slot};
use crate::loading::context::LabelContext;
use crate::loading::values::RuleClass;
use crate::package::NodeKind;
use crate::starlark::{Args, CrossFileCall, OptionalArg, Thread, Value};

/// The call of a model's macro that is in progress.
pub struct ModelCall {
    /// The `name` that the outermost macro of a model was given.
    name: Option<Value>,
    /// The `tags` that the model's own code was given. There are none while a callback of the
    /// user's runs.
    tags: Option<Value>,
}

impl ModelCall {
    /// Returns the call, unless no code of a model is running.
    pub fn current(thread: &Thread) -> Option<ModelCall> {
        let calls = thread.cross_file_calls();
        let outermost = calls.iter().find(|call| enters_model(call))?;
        // One model may call another. The tags are those of the last call that the user's code
        // made.
        let from_user = calls.iter().rev().take_while(|call| enters_model(call));
        Some(ModelCall {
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

    /// Gives a rule the tags of the macro's caller, unless the model sets its own.
    ///
    /// Nearly every real macro passes its tags on. Tests and suites are left alone, since a wrong
    /// `manual` would hide them.
    pub fn pass_tags_on(&self, class: &RuleClass, args: &mut Args) {
        let has_own_tags =
            args.get("tags").unless_none().is_some() || class.default_tags().is_some();
        if class.may_run_tests() || has_own_tags || !args.unknown_unpacked.is_empty() {
            return;
        }
        if let Some(tags) = &self.tags {
            args.set("tags", tags.clone());
        }
    }
}

fn enters_model(call: &CrossFileCall) -> bool {
    let context = call.callee.context::<LabelContext>();
    context.is_some_and(LabelContext::is_model)
}

/// Turns each [`NodeKind::StandaloneHelper`] that is built along with one of `owners` into a
/// [`NodeKind::Helper`].
pub fn attach_helpers_to_owners(builder: &mut PackageBuilder, owners: &[Slot]) {
    let is_standalone = |kind: NodeKind| kind == NodeKind::StandaloneHelper;
    if owners.is_empty() || !builder.nodes().any(|node| is_standalone(node.kind)) {
        return;
    }
    let dependencies = builder.edges().into_group_map();
    let mut visited = HashSet::default();
    let mut pending = owners.to_vec();
    while let Some(slot) = pending.pop() {
        for &dependency in dependencies.get(&slot).into_iter().flatten() {
            let Some(node) = builder.node_mut(dependency) else {
                continue;
            };
            if is_standalone(node.kind) {
                node.kind = NodeKind::Helper;
            }
            let passes_on = matches!(node.kind, NodeKind::Helper | NodeKind::Generated);
            if passes_on && visited.insert(dependency) {
                pending.push(dependency);
            }
        }
    }
}
