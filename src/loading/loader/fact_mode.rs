//! What a loader does about the facts of a sync.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::facts::{Facts, Symbol};
use crate::label::{PackageIdBuf, RepoNameBuf};

/// What becomes of each package once it has been evaluated.
#[derive(Clone)]
pub enum FactMode {
    /// It stays as it is.
    Ignore,
    /// These facts are laid over it.
    Apply(Arc<Facts>),
    /// It stays as it is, and what a sync needs to know of it is added here.
    Record(Arc<Mutex<BTreeMap<PackageIdBuf, Evaluation>>>),
}

/// What a sync needs to know of a package, besides its nodes and edges.
pub struct Evaluation {
    /// The key under which its facts hold.
    pub key: u64,
    /// The rules and macros that it loads from models.
    pub modelled: BTreeSet<Symbol>,
    /// The external repositories that its files in the tree load from.
    pub loaded_repos: BTreeSet<RepoNameBuf>,
}
