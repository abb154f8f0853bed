//! What a graph asks of loading: the workspace, a scan of the tree, and stale packages anew.

use std::sync::Arc;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::git::Tree;
use crate::label::{PackageId, RepoPath};
use crate::loading::{
    EarlierScan, FactMode, Loader, PackageScan, PackageSource, UserModels, Workspace,
};
use crate::package::Package;
use crate::repos::RepoTable;

/// How many stale packages a thread evaluates before it looks for other work.
const MAX_PACKAGES_A_TASK: usize = 8;

/// What loading needs to know besides the tree.
#[derive(Clone, Copy)]
pub struct LoadOptions<'o> {
    /// The directory of the main repository.
    pub root: &'o RepoPath,
    pub models: &'o UserModels,
    /// The facts of the last sync.
    pub facts: Option<&'o Arc<Facts>>,
    /// Called for each package that is evaluated, to show progress.
    pub on_package: &'o (dyn Fn() + Sync),
}

impl LoadOptions<'_> {
    pub fn workspace(&self, tree: &Tree) -> Result<Workspace> {
        let mut workspace = Workspace::load(tree, self.root, self.models)?;
        if let Some(facts) = self.facts {
            workspace.apply_facts(facts, tree)?;
        }
        Ok(workspace)
    }

    pub fn loader(&self, tree: &Tree, repos: RepoTable) -> Arc<Loader> {
        let fact_mode = match self.facts {
            Some(facts) => FactMode::Apply(facts.clone()),
            None => FactMode::Ignore,
        };
        Loader::with_fact_mode(tree.clone(), repos, self.models, fact_mode)
    }
}

/// A package that is to be evaluated again, though its own directory is as it was.
pub struct StalePackage<'s> {
    pub id: &'s PackageId,
    pub source: &'s str,
}

/// Walks the loader's tree, and evaluates the packages that `earlier` does not have as they are.
pub fn scan(
    loader: &Arc<Loader>,
    earlier: Option<&dyn EarlierScan>,
    options: LoadOptions,
) -> Result<PackageScan> {
    let _span = tracing::info_span!("evaluate packages").entered();
    loader.check_models()?;
    let scan = PackageScan::of(loader, earlier, options.on_package)?;
    tracing::info!(
        "read {} directories and evaluated {} packages",
        scan.directories.len(),
        scan.packages.len()
    );
    Ok(scan)
}

/// Evaluates packages from their sources, in parallel.
pub fn evaluate_again(
    packages: &[StalePackage],
    loader: &Loader,
    options: LoadOptions,
) -> Result<Vec<Package>> {
    let _span = tracing::info_span!("evaluate stale packages", count = packages.len()).entered();
    let evaluate = |package: &StalePackage| {
        (options.on_package)();
        let Some(source) = PackageSource::decode(package.source, &loader.reader.tree) else {
            let error = Error::io("a snapshot in the cache is damaged").hint("run with --no-cache");
            loader.reader.note_failure(error);
            return Package::default();
        };
        source.evaluate(loader, package.id)
    };
    // The room to spare is for the few other packages that the list is joined with.
    let mut evaluated = Vec::with_capacity(packages.len() + packages.len() / 8);
    // One package may take as long as hundreds, so threads take few at a time.
    let packages = packages.par_iter().with_max_len(MAX_PACKAGES_A_TASK);
    packages.map(evaluate).collect_into_vec(&mut evaluated);
    loader.reader.check()?;
    Ok(evaluated)
}
