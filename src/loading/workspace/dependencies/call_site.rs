//! One call in a MODULE.bazel, WORKSPACE or REPO.bazel file, with what is needed to understand it.

use crate::loading::context::LabelContext;
use crate::loading::values::Call;
use crate::loading::workspace::declarations::{Declarations, RecordedFile};
use crate::loading::workspace::nodes::NodeEditor;
use crate::package::PackageManager;
use crate::starlark::{Provenance, Value};

/// A call, and where it is made.
pub struct CallSite<'c> {
    pub call: &'c Call,
    /// The digest and the strings of its arguments.
    pub arguments: Provenance,
    pub file: &'c RecordedFile,
    /// The root package of the file's repository, in which Bazel resolves the call's labels even
    /// if the file is included from another package.
    pub context: &'c LabelContext,
    pub declarations: &'c Declarations,
}

impl CallSite<'_> {
    /// The definition of a repository rule or an extension, if it is in the tree or has a model.
    pub fn definition(&self, callee: &Value) -> Option<Value> {
        self.declarations.definition(callee, self.context)
    }

    /// Adds the arguments of a repository rule or a tag to a node, with all that they name.
    /// `manager` is the package manager that gets them, if one does.
    pub fn add_arguments_to(&self, node: &mut NodeEditor, manager: Option<PackageManager>) {
        // These come first, so that their files are not read as what their names suggest.
        node.add_patches_and_build_file(self.call, self.context);
        node.add_value(&self.arguments, self.context);
        node.add_source(&self.file.path);
        node.add_directory_arguments(self.call);
        if let Some(manager) = manager {
            node.watch_implied_files(manager, &self.arguments, self.context);
        }
    }
}
