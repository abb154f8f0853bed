//! One file that can be loaded, and the check that its label is right.

use std::sync::{Arc, OnceLock};

use crate::label::{Label, RepoPath};
use crate::loading::context::LabelContext;
use crate::loading::reader::TreeReader;
use crate::loading::values::LoadVisibility;
use crate::package::{Input, Question};
use crate::repos::RepoTable;
use crate::starlark::{Module, Program, Result};

/// A `.bzl` file or a model.
pub struct BzlFile {
    pub context: Arc<LabelContext>,
    /// The file itself, and then the directories that decide its package. Empty for a file that is
    /// not in the tree.
    pub inputs: Vec<Input>,
    /// The compiled code. There is none if the file is in a submodule that is not checked out.
    pub program: Option<Result<Program>>,
    /// The outcome of running it, once something has loaded it.
    pub evaluated: OnceLock<Result<EvaluatedFile>>,
}

/// What running a [`BzlFile`] gives.
pub struct EvaluatedFile {
    pub module: Arc<Module>,
    pub visibility: LoadVisibility,
}

impl BzlFile {
    pub fn new(
        context: Arc<LabelContext>,
        inputs: Vec<Input>,
        program: Option<Result<Program>>,
    ) -> Self {
        Self {
            context,
            inputs,
            program,
            evaluated: OnceLock::new(),
        }
    }

    /// The file's code, if it compiles.
    pub fn compiled(&self) -> Option<&Program> {
        self.program.as_ref()?.as_ref().ok()
    }
}

/// Whether the file at `path` belongs to the package that its label names. That package must exist,
/// and no directory between it and the file may be one. The questions are added to `inputs`.
pub fn is_in_its_package(
    label: &Label,
    path: &RepoPath,
    reader: &TreeReader,
    repos: &RepoTable,
    inputs: &mut Vec<Input>,
) -> bool {
    let repo = label.repo();
    let depth = label.name().split('/').count();
    let mut is_in_package = true;
    for (index, directory) in path.parent().ancestors().take(depth).enumerate() {
        let input = reader.ask(directory, Question::IsPackage);
        let is_package = input.is_yes() && !repos.hides_package(repo, directory);
        inputs.push(input);
        if index + 1 == depth {
            is_in_package &= is_package || repos.given_build_file(label.package()).is_some();
        } else if is_package && !repos.is_optional_package(repo, directory) {
            is_in_package = false;
        }
    }
    is_in_package
}
