//! Loads a workspace from a tree.

use super::declarations;
use super::dependencies;
use super::nodes::NodesBuilder;
use crate::error::{Error, Result};
use crate::git::Tree;
use crate::label::RepoPath;
use crate::loading::models::UserModels;
use crate::package::{ImplicitNode, Package, UnsureNote};
use crate::repos::WorkspaceInfo;
use crate::starlark::budget;

/// All that a workspace's root says, and that no BUILD file does.
pub struct Workspace {
    pub info: WorkspaceInfo,
    pub implicit_nodes: Package,
}

impl Workspace {
    /// Loads the workspace whose root is the directory `root` of the tree.
    pub fn load(tree: &Tree, root: &RepoPath, models: &UserModels) -> Result<Workspace> {
        let _span = tracing::info_span!("load workspace").entered();
        // Each file has a budget of its own. This one is for looking at what they declared.
        budget::with_new_budget(|| {
            let workspace = Self::read(tree, root, models);
            if let Err(error) = budget::check() {
                let message = format!("the workspace's repositories: {error}");
                return Err(Error::workspace(message));
            }
            workspace
        })
    }

    fn read(tree: &Tree, root: &RepoPath, models: &UserModels) -> Result<Workspace> {
        let declarations = declarations::read(tree, root, models)?;
        let mut nodes = NodesBuilder::new(&declarations.loader, declarations.inputs.clone());
        dependencies::add_fixed_nodes(&mut nodes);
        let flags = dependencies::add_flags(&mut nodes, &declarations);
        let toolchain_patterns = dependencies::add_calls(&mut nodes, &declarations);
        if !declarations.is_settled {
            // Any file may belong to a repository that is missing from the table.
            nodes.edit(ImplicitNode::Modules).watch("**");
            nodes.mark_unsure(UnsureNote::new(
                "its repositories could not all be found, so any change reaches every test",
            ));
        }
        declarations.loader.reader.check()?;
        let (mut info, implicit_nodes) = nodes.finish(toolchain_patterns);
        info.flags = flags;
        info.has_launcher = declarations.rc_files.scripts.has_launcher;
        Ok(Workspace {
            info,
            implicit_nodes,
        })
    }
}
