//! Evaluates the commit that is synced, and keeps its packages as they are before they are packed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;
use crate::facts::Symbol;
use crate::label::PackageIdBuf;
use crate::loading::{Evaluation, FactMode, Loader, PackageScan, Workspace};
use crate::package::Package;
use crate::project::Project;

/// The packages of the main repository, as tapsel evaluates them.
pub struct Evaluated {
    pub packages: Vec<Package>,
    pub evaluations: BTreeMap<PackageIdBuf, Evaluation>,
}

/// Evaluates the head commit with some symbols unknown.
pub fn evaluate(
    project: &Project,
    workspace: &Workspace,
    contradicted: &BTreeSet<Symbol>,
) -> Result<Evaluated> {
    let mut repos = workspace.info.repos.clone();
    repos.contradicted = contradicted.iter().cloned().collect();
    let evaluations = Arc::new(Mutex::default());
    let mode = FactMode::Record(evaluations.clone());
    let loader = Loader::with_fact_mode(project.head.tree.clone(), repos, &project.models, mode);
    let mut packages = PackageScan::of(&loader, None, &|| ())?.packages;
    packages.retain(|package| package.id.starts_with("//"));
    Ok(Evaluated {
        packages,
        evaluations: std::mem::take(&mut *evaluations.lock()),
    })
}
