//! Tells the search whether a change that reaches a node matters on the target platform.
//!
//! A change may come through a branch of a `select` that the target platform does not take. It then
//! affects the user only *elsewhere*: where that is built for another platform. It goes on like that
//! until it meets a transition, an exec edge or a rule that tapsel cannot see, which may ask for
//! such a platform. From there on it matters again.

use std::cell::RefCell;

use foldhash::HashMap;

use super::conditions::TargetPlatform;
use crate::graph::{EdgeUseId, Graph, NodeId};
use crate::package::{Configuration, NodeKind};

/// The edges of a graph, as the target platform takes them.
pub struct Routes<'g> {
    pub(super) graph: &'g Graph,
    pub(super) platform: Option<TargetPlatform<'g>>,
    /// The uses of edges that have been evaluated.
    uses: RefCell<HashMap<EdgeUseId, EvaluatedUse>>,
}

/// One use of an edge, on the target platform.
#[derive(Clone, Copy)]
struct EvaluatedUse {
    /// Whether the user has the dependency, if that is known.
    is_taken: Option<bool>,
    is_for_same_platform: bool,
}

impl<'g> Routes<'g> {
    pub fn new(graph: &'g Graph, platform: Option<TargetPlatform<'g>>) -> Self {
        Self {
            graph,
            platform,
            uses: RefCell::default(),
        }
    }

    /// Whether some edge may not count. None is left out where the platform can be any.
    pub fn prunes(&self) -> bool {
        self.platform.is_some()
    }

    /// Whether a change to a dependency affects its user on the target platform.
    /// `is_only_elsewhere` says that it does not affect the dependency there.
    pub fn affects(&self, user: NodeId, dependency: NodeId, is_only_elsewhere: bool) -> bool {
        if !self.keeps_platform(user) {
            return true;
        }
        self.any_use(user, dependency, |usage| {
            usage.is_taken != Some(false) && !(is_only_elsewhere && usage.is_for_same_platform)
        })
    }

    /// Whether a user that is built for the target platform surely needs a declared dependency to
    /// be built for it too.
    pub(super) fn surely_needs(&self, user: NodeId, dependency: NodeId) -> bool {
        self.keeps_platform(user)
            && self.any_use(user, dependency, |usage| {
                usage.is_taken == Some(true) && usage.is_for_same_platform
            })
    }

    fn keeps_platform(&self, node: NodeId) -> bool {
        self.graph.kind(node) == NodeKind::Generated || self.graph.rule_info(node).keeps_platform
    }

    fn any_use(
        &self,
        user: NodeId,
        dependency: NodeId,
        is_wanted: impl Fn(EvaluatedUse) -> bool,
    ) -> bool {
        let uses = self.graph.uses_of(user, dependency);
        if uses.is_empty() {
            return is_wanted(EvaluatedUse {
                is_taken: Some(true),
                is_for_same_platform: true,
            });
        }
        uses.into_iter().any(|id| is_wanted(self.evaluate(id)))
    }

    fn evaluate(&self, id: EdgeUseId) -> EvaluatedUse {
        *self.uses.borrow_mut().entry(id).or_insert_with(|| {
            let usage = self.graph.edge_use(id);
            let is_taken = match (&usage.branch, &self.platform) {
                (None, _) => Some(true),
                (Some(branch), Some(platform)) => platform.takes(branch),
                (Some(_), None) => None,
            };
            EvaluatedUse {
                is_taken,
                is_for_same_platform: usage.configuration == Configuration::Same,
            }
        })
    }
}
