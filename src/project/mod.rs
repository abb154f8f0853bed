//! The library's front door: from revisions to a plan.

pub mod advice;
mod analysis;
mod checkout;
mod faults;
mod filter_checks;
mod lessons;
mod main_line;
mod memory;
mod model_versions;
mod open;
mod outlook;
mod settings;
mod span;
pub mod walk;
mod watch;

use std::sync::LazyLock;

pub use analysis::{Analysis, Filter};
pub use checkout::Checkout;
pub use filter_checks::check_tags;
pub use main_line::main_line;
pub use memory::ModelStore;
use model_versions::ModelledTarget;
use open::is_workspace;
pub use open::{Options, Project};
pub use outlook::{Parts, PlanInputs, Standing};
use rayon::{ThreadPool, ThreadPoolBuilder};
use settings::ChangeSettings;

use crate::affected::Change;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{Changelist, Commit, Revisions, Tree};
use crate::graph::{Cache, Graph, Graphs, Stored};
use crate::risk;
use crate::starlark::budget;

/// Evaluation needs deep stacks.
static POOL: LazyLock<Result<ThreadPool>> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new()
        .stack_size(budget::STACK_BYTES)
        .build();
    pool.map_err(|error| {
        Error::request(format!("cannot start threads: {error}"))
            .hint("raise the limit on virtual memory")
    })
});

/// What to treat as changed.
#[derive(Clone, Debug)]
pub enum Request {
    Revisions(Revisions),
    /// Paths from the root of the git repository.
    Files(Vec<String>),
}

/// Runs `work` on tapsel's own threads.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    POOL.as_ref().map_err(Clone::clone)?.install(work)
}

/// The time from which changes count as recent at a commit.
fn window_start(commit: &Commit) -> i64 {
    commit.time.saturating_sub(risk::WINDOW_DAYS * 24 * 60 * 60)
}

impl Project {
    /// `on_package` is called for each package that is evaluated.
    pub fn analyze(&self, on_package: &(dyn Fn() + Sync)) -> Result<Analysis> {
        let settings = &self.change_settings;
        let mut graphs = Graphs::new(&self.cache, &self.root, &settings.models, on_package);
        let (loaded, log) =
            in_pool(|| Ok(rayon::join(|| self.load_both(&mut graphs), || self.log())))?;
        let (base, head, change) = loaded?;
        let risks = risk::assess(
            &change.paths,
            &log,
            self.repository.identities(&self.head.tree),
        );
        in_pool(|| {
            let modelled = self.search_model_versions(settings, |graphs| self.load_both(graphs))?;
            Analysis::new(self, base.as_ref(), head, change, risks, &modelled)
        })
    }

    /// Lists what a change affects under each version of the models that it edits. `load` gives the base's graph unless
    /// it is the head's, the head's graph and the change.
    fn search_model_versions(
        &self,
        settings: &ChangeSettings,
        load: impl Fn(&mut Graphs) -> Result<(Option<Graph>, Graph, Change)>,
    ) -> Result<Vec<ModelledTarget>> {
        let mut targets = Vec::new();
        for models in &settings.model_versions {
            match load(&mut Graphs::new(&self.cache, &self.root, models, &|| ())) {
                Ok((base, head, change)) => {
                    let base = base.as_ref().unwrap_or(&head);
                    targets.extend(ModelledTarget::find_all(
                        base,
                        &head,
                        &change,
                        &settings.config,
                    ));
                }
                // An old model that does not evaluate knew no dependencies, and this change may be its mend.
                Err(error) if error.kind == ErrorKind::Workspace && *models != self.models => {}
                Err(error) => return Err(error),
            }
        }
        Ok(targets)
    }

    /// The graph of the head revision alone.
    pub fn graph(&self, on_package: &(dyn Fn() + Sync)) -> Result<Graph> {
        let mut graphs = Graphs::new(&self.cache, &self.root, &self.models, on_package);
        in_pool(|| {
            self.with_head(&mut graphs, |_| Ok(()))
                .map(|(_, graph, ())| graph)
        })
    }

    /// The base's graph, unless it is the head's, then the head's and the change.
    fn load_both(&self, graphs: &mut Graphs) -> Result<(Option<Graph>, Graph, Change)> {
        match (&self.request, &self.base) {
            (Request::Files(paths), _) => {
                let (tree, head, ()) = self.with_head(graphs, |_| Ok(()))?;
                let (change, before) = Change::named(paths.clone(), &tree)?;
                Ok((
                    (before.root != tree.root)
                        .then(|| graphs.near(&head, &before))
                        .transpose()?,
                    head,
                    change,
                ))
            }
            (_, base) => {
                let base: &Commit = base.as_ref().unwrap_or(&self.head);
                // This also fetches, in one request, what a partial clone lacks for the base.
                let committed = Change::between(&base.tree, &self.head.tree, &self.root)?;
                let (tree, head, before) =
                    self.with_head(graphs, |graphs| graphs.of_commit(base))?;
                let is_clean = tree.root == self.head.tree.root;
                let change = if is_clean {
                    committed
                } else {
                    Change::between(&base.tree, &tree, &self.root)?
                };
                Ok((Some(before), head, change))
            }
        }
    }

    /// The head's tree and graph. The commit is loaded, and then `meanwhile` runs, while git looks at the work tree.
    fn with_head<T>(
        &self,
        graphs: &mut Graphs,
        meanwhile: impl FnOnce(&mut Graphs) -> Result<T>,
    ) -> Result<(Tree, Graph, T)> {
        std::thread::scope(|scope| {
            let status = self
                .with_work_tree
                .then(|| scope.spawn(|| self.repository.work_tree(&self.head.tree)));
            let (committed, other) = (graphs.of_commit(&self.head)?, meanwhile(graphs)?);
            let tree = status.map_or(Ok(self.head.tree.clone()), |status| {
                status.join().expect("reading the status does not panic")
            })?;
            if self.with_work_tree {
                self.work_tree.get_or_init(|| tree.clone());
            }
            if is_workspace(&self.head.tree, &self.root) && !is_workspace(&tree, &self.root) {
                return Err(Error::request(
                    "the work tree has lost its MODULE.bazel or WORKSPACE file",
                )
                .hint("restore it, or compare commits with A..B"));
            }
            let graph = if tree.root == self.head.tree.root {
                committed
            } else {
                graphs.near(&committed, &tree)?
            };
            Ok((tree, graph, other))
        })
    }

    /// Recent history, of which only the commits that the cache has not seen are read.
    fn log(&self) -> Vec<Changelist> {
        let name = Cache::prefix("log", &());
        let stored = self.cache.read::<Vec<Changelist>>(&name);
        let known = stored
            .and_then(|log| {
                rkyv::deserialize::<Vec<Changelist>, rkyv::rancor::Error>(log.get()).ok()
            })
            .unwrap_or_default();
        let (log, fresh) = self.repository.log(
            &self.head,
            window_start(&self.head),
            risk::MAX_CHANGELISTS,
            &known,
        );
        if fresh > 0 {
            self.cache.write(&name, &Stored::new(&log, 1 << 16));
        }
        log
    }
}
