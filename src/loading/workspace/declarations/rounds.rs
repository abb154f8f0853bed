//! Runs the workspace's files until they give the repository table that they ran against.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::files::Declarations;
use super::repo_table::repo_table;
use crate::error::Result;
use crate::git::Tree;
use crate::label::RepoPath;
use crate::loading::loader::Loader;
use crate::loading::models::UserModels;
use crate::loading::reader::TreeReader;
use crate::loading::workspace::rc::RcFiles;
use crate::repos::RepoTable;

/// The most times that the files are run. Each round can learn of names and repositories that the
/// next one loads files from.
const MAX_ROUNDS: usize = 32;

/// Reads the flags and runs the files of the workspace at `root`.
pub fn read(tree: &Tree, root: &RepoPath, models: &UserModels) -> Result<Declarations> {
    let reader = TreeReader::new(tree.clone());
    let mut rc_inputs = BTreeSet::new();
    let rc_files = Rc::new(RcFiles::read(&reader, root, &mut rc_inputs));
    reader.check()?;

    let mut repos = RepoTable::default();
    repos.main.directory = root.to_owned();
    let mut round = 1;
    loop {
        let loader = Loader::new(tree.clone(), repos, models);
        let mut declarations = Declarations::new(loader, rc_files.clone(), rc_inputs.clone());
        repos = run_round(&mut declarations, round);
        declarations.loader.reader.check()?;
        declarations.is_settled = repos == *declarations.loader.repos;
        if declarations.is_settled || round == MAX_ROUNDS {
            tracing::debug!(rounds = round, "ran the module and WORKSPACE files");
            return Ok(declarations);
        }
        round += 1;
    }
}

/// Runs the files once, and returns the repository table that they give.
fn run_round(declarations: &mut Declarations, round: usize) -> RepoTable {
    declarations.run_module_files();
    // WORKSPACE files are the slow ones, so they wait for what the module files say.
    if round == 1 {
        let repos = repo_table(declarations);
        if repos != *declarations.loader.repos {
            return repos;
        }
    }
    declarations.run_workspace_files();
    repo_table(declarations)
}
