//! What holds for the whole workspace: flags, external repositories and registered toolchains.
//!
//! It all becomes one package of [hubs](super::hubs), which is compared between revisions like any other.

mod arguments;
mod calls;
pub mod cargo;
mod contents;
mod declarations;
mod ecosystems;
mod generated;
mod inputs;
mod lock;
mod manifests;
mod names;
mod own_code;
pub mod pnpm;
mod rc;
mod repositories;
mod scripts;

use std::collections::BTreeMap;

pub use calls::Calls;
use declarations::Declarations;
pub use ecosystems::{FAMILIES, shared_packages, toolchain_hub};
use inputs::Hubs;
pub use lock::locked_hubs;
use rkyv::{Archive, Deserialize, Serialize};
pub use scripts::is_named_like_rc_file;

use super::{Package, RepoTable};
use crate::error::{Error, Result};
use crate::git::Tree;
use crate::starlark::budget;

/// The files that make a folder the root of a workspace.
pub const MARKERS: [&str; 4] = ["MODULE.bazel", "REPO.bazel", "WORKSPACE.bazel", "WORKSPACE"];

pub struct Workspace {
    pub setup: Setup,
    pub hubs: Package,
}

#[derive(Clone, Debug, Default, Archive, Serialize, Deserialize)]
pub struct Setup {
    pub layout: RepoTable,
    /// The canonical patterns of the toolchains in the tree that are registered, in order.
    pub toolchains: Vec<String>,
    /// The files and folders that define each hub, as path and hub.
    pub sources: Vec<(String, String)>,
    /// Path patterns that reach a hub by any change, as pattern and hub.
    pub watches: Vec<(String, String)>,
    /// The same for files that could be anywhere, and so do not make every link and submodule count.
    pub loose_watches: Vec<(String, String)>,
}

impl Workspace {
    /// `root` is the workspace's folder in the tree, and `models` holds the text of the user's models.
    pub fn load(tree: &Tree, root: &str, models: &BTreeMap<String, Vec<u8>>) -> Result<Workspace> {
        // Each file has a budget of its own. This one is for looking at what they declared.
        let (workspace, within_budget) =
            budget::with_new_budget(|| (Self::read(tree, root, models), budget::charge_steps(0)));
        within_budget
            .map_err(|error| Error::workspace(format!("the workspace's repositories: {error}")))
            .and(workspace)
    }

    fn read(tree: &Tree, root: &str, models: &BTreeMap<String, Vec<u8>>) -> Result<Workspace> {
        let declarations = Declarations::read(tree, root, models)?;
        let mut hubs = Hubs::new(&declarations);
        rc::add(&mut hubs, &declarations);
        repositories::add(&mut hubs, &declarations);
        if !declarations.is_settled {
            hubs.doubt_layout();
        }
        declarations.loader.check()?;
        Ok(hubs.finish())
    }
}
