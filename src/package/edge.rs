//! Dependencies, with when and in which configuration they are built.

use std::num::NonZeroU32;

use rkyv::{Archive, Deserialize, Serialize};

use crate::label::LabelBuf;

/// A dependency of one node on another, by their local indexes in a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub user: u32,
    pub dependency: u32,
    /// A position in the package's `edge_uses`, counted from one. `None` is the plain use: the
    /// dependency is always built, in its user's configuration.
    pub usage: Option<NonZeroU32>,
}

/// When a dependency is built, and in which configuration.
///
/// The graph is free of any one configuration. It keeps these so that a search can leave out the
/// edges that a given platform does not take.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub struct EdgeUse {
    /// The branch of a `select` that holds the dependency, if it is in one.
    pub branch: Option<Branch>,
    pub configuration: Configuration,
}

/// One branch of a `select`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum Branch {
    /// The branch of this `config_setting` or `constraint_value`.
    When(LabelBuf),
    /// `//conditions:default`, which is taken when none of these conditions holds.
    Unless(Vec<LabelBuf>),
}

/// The configuration in which a dependency is built, as seen from its user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub enum Configuration {
    /// One for the user's own platform.
    #[default]
    Same,
    /// That of the machine which runs the user's actions: `cfg = "exec"`.
    Exec,
    /// One that a transition chooses, or that tapsel cannot tell. An edge that is only a guess has
    /// this too.
    Other,
}

impl EdgeUse {
    /// Whether the dependency is always built, in its user's configuration.
    pub fn is_plain(&self) -> bool {
        self.branch.is_none() && self.configuration == Configuration::Same
    }
}
