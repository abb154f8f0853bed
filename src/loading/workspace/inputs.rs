//! The hubs while they are being built: what each one's definition is made of, and what it depends on.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::declarations::Declarations;
use super::{FAMILIES, Setup, Workspace};
use crate::git::Entry;
use crate::label;
use crate::loading::draft::{PackageBuilder, Slot};
use crate::loading::loader::TransitiveLoads;
use crate::loading::{Input, Kind, Loader, Note, Package, hubs};

pub struct Hubs {
    pub loader: Arc<Loader>,
    pub setup: Setup,
    pub note: Option<Note>,
    /// The hub that gets the edges to the main repository's targets, if not the one that names them.
    pub(super) user: Option<String>,
    pub(super) draft: PackageBuilder,
    pub(super) inputs: BTreeSet<Input>,
    /// Paths that a hub has read already.
    seen: HashSet<(Slot, String)>,
}

impl Hubs {
    pub fn new(declarations: &Declarations) -> Self {
        let loader = declarations.loader.clone();
        let setup = Setup {
            layout: loader.layout.as_ref().clone(),
            ..Setup::default()
        };
        let (draft, inputs) = (
            PackageBuilder::new(hubs::PACKAGE),
            declarations.inputs.clone(),
        );
        let mut hubs = Self {
            loader,
            setup,
            note: None,
            user: None,
            draft,
            inputs,
            seen: HashSet::default(),
        };
        hubs.draft.add(hubs::SETTINGS, Kind::GlobalHub, 0);
        hubs.draft.add(hubs::EVERY_TOOLCHAIN, Kind::ToolchainHub, 0);
        hubs.draft.add(hubs::ANY_TOOLCHAIN, Kind::ToolchainHub, 0);
        for family in FAMILIES.map(hubs::toolchain) {
            hubs.draft.add(&family, Kind::ToolchainHub, 0);
            hubs.link(hubs::ANY_TOOLCHAIN, &family);
        }
        let always = [
            hubs::repository("bazel_tools"),
            hubs::repository("platforms"),
            hubs::repository("local_config_platform"),
            hubs::packages("go"),
            hubs::packages("maven"),
        ];
        for hub in always
            .iter()
            .map(String::as_str)
            .chain([hubs::MODULES, hubs::WORKSPACE_REPOSITORIES])
        {
            hubs.hub(hub);
        }
        hubs.link(hubs::OWN_REPOSITORIES, hubs::WORKSPACE_REPOSITORIES);
        hubs.link(hubs::EXTERNAL_TARGETS, hubs::ANY_TOOLCHAIN);
        hubs.link(hubs::ANY_REPOSITORY, &hubs::area(&hubs::repository("")));
        // Such a file decides what the packages are, which only comparing two revisions can narrow.
        for name in [".bazelignore", "MODULE.bazel.lock"]
            .into_iter()
            .chain(super::MARKERS)
        {
            hubs.defined_in(
                if name == ".bazelignore" {
                    hubs::SETTINGS
                } else {
                    hubs::MODULES
                },
                &hubs.in_root(name),
            );
        }
        hubs
    }

    pub fn in_root(&self, path: &str) -> String {
        label::join(&self.loader.layout.sites[0].folder, path)
    }

    /// Declares a hub, unless it exists.
    pub fn hub(&mut self, hub: &str) -> Slot {
        if self.draft.node(hubs::display(hub)).is_none() {
            self.draft.add(hub, Kind::ExternalHub, 0)
        } else {
            self.draft.slot(hub)
        }
    }

    /// Makes `digest` a part of the hub's definition.
    pub fn mix(&mut self, hub: &str, digest: u64) {
        let kind = self
            .draft
            .node(hubs::display(hub))
            .map_or(Kind::ExternalHub, |node| node.kind);
        self.draft.add(hub, kind, digest);
    }

    pub fn link(&mut self, hub: &str, dependency: &str) {
        let slot = self.hub(hub);
        self.draft.depend(slot, dependency);
    }

    /// Runs `read` with [`Hubs::user`] set.
    pub fn for_user<T>(&mut self, user: Option<String>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.user, user);
        let result = read(self);
        self.user = outer;
        result
    }

    pub(super) fn uses(&mut self, hub: &str, target: &str) {
        self.link(self.user.clone().as_deref().unwrap_or(hub), target);
    }

    pub fn defined_in(&mut self, hub: &str, path: &str) {
        self.setup.sources.push((path.to_owned(), hub.to_owned()));
    }

    pub fn watch(&mut self, hub: &str, pattern: String) {
        self.setup.watches.push((pattern, hub.to_owned()));
    }

    /// Watches the files in any folder whose path ends like this.
    pub fn watch_anywhere(&mut self, hub: &str, end: &str) {
        self.setup
            .loose_watches
            .push((self.in_root(&format!("**/{end}")), hub.to_owned()));
    }

    /// Only the files count, since what they compute is hashed by value.
    pub fn runs(&mut self, hub: &str, behind: &TransitiveLoads) {
        behind
            .inputs
            .iter()
            .for_each(|input| self.defined_in(hub, &input.path));
        self.inputs.extend(behind.inputs.iter().cloned());
    }

    pub(super) fn is_new(&mut self, hub: &str, path: &str) -> bool {
        let slot = self.hub(hub);
        self.seen.insert((slot, path.to_owned()))
    }

    pub(super) fn probe(&mut self, path: &str) -> Option<Entry> {
        let (entry, input) = self.loader.probe(path);
        self.inputs.insert(input);
        entry
    }

    pub(super) fn is_package(&mut self, folder: &str) -> bool {
        let (_, input) = self
            .loader
            .probe(&label::join(folder, Input::ANY_BUILD_FILE));
        let has_build_file = input.fingerprint != 0;
        self.inputs.insert(input);
        has_build_file
    }

    /// Makes any change reach every rule, for a workspace whose repositories could not all be found.
    pub fn doubt_layout(&mut self) {
        self.watch(hubs::MODULES, "**".into());
        self.note.get_or_insert(Note {
            why: "its repositories could not all be found, so any change reaches every test".into(),
            failure: None,
        });
    }

    pub fn finish(mut self) -> Workspace {
        for list in [
            &mut self.setup.sources,
            &mut self.setup.watches,
            &mut self.setup.loose_watches,
        ] {
            list.sort_unstable();
            list.dedup();
        }
        let hubs = Package {
            inputs: self.inputs.into_iter().collect(),
            note: self.note,
            ..self.draft.finish()
        };
        Workspace {
            setup: self.setup,
            hubs,
        }
    }
}
