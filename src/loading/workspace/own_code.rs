//! What the workspace's own repository rules and extensions may read.

use bstr::ByteSlice;

use super::inputs::Hubs;
use super::names::Plain;
use crate::label;
use crate::loading::hubs;
use crate::loading::layout::Place;
use crate::loading::loader::Behind;
use crate::starlark::{Digest, Result, Value};

/// The ways in which a repository rule gets files that it does not write itself.
const FETCHES: [&str; 5] = ["download", "download_and_extract", "execute", "extract", "symlink"];

impl Hubs {
    /// A repository rule or an extension of the workspace's own. It is never run, so all that it names counts.
    pub(super) fn own_code(&mut self, hub: &str, file: &str, definition: Option<Value>) -> Result<()> {
        let behind = self.loader.behind(vec![file.to_owned()]);
        let mut digest = Digest::noting_text();
        digest.values(&definition)?;
        let uses = |names: &[&str]| {
            definition.is_none() || digest.members.iter().any(|member| names.contains(&member.as_str()))
        };
        if behind.has_externals || uses(&FETCHES) {
            self.link(hub, hubs::OWN_REPOSITORIES);
        }
        let is_local = behind.programs().any(|(program, _)| program.source.text.contains_str("local_repository("));
        if is_local || uses(&["workspace_root", "dirname"]) {
            self.paths_from_root(hub, &behind);
        }
        if uses(&["dirname"]) {
            self.folders_of_labels(hub, &behind);
        }
        let facts = digest.into_facts();
        self.mix(hub, if definition.is_some() { facts.digest } else { behind.digest() });
        self.link_origins(hub, &facts, &Place::of(&self.loader.layout, file));
        self.code(hub, &behind, Plain::Main);
        Ok(())
    }

    /// Code that finds the workspace's folder may read any path that it spells.
    fn paths_from_root(&mut self, hub: &str, behind: &Behind) {
        let literals = behind.programs().flat_map(|(program, _)| &program.literals);
        for path in literals.filter_map(|literal| path_from_root(literal.text.to_str().ok()?)) {
            self.file_or_folder(hub, &self.in_root(&path));
        }
    }

    /// Code that asks for a file's folder may read all that is in it.
    fn folders_of_labels(&mut self, hub: &str, behind: &Behind) {
        for (program, place) in behind.programs() {
            let labels = program.literals.iter().filter(|literal| literal.is_label);
            let labels = labels.filter_map(|literal| place.resolve(literal.text.to_str().ok()?).ok());
            for path in labels.filter_map(|label| place.layout.path_of(&label)) {
                if label::parent(&path) != place.layout.sites[0].folder {
                    self.folder(hub, label::parent(&path));
                }
            }
        }
    }
}

/// The path that a string such as `"%s/conf/x.txt"` has after the workspace's root.
fn path_from_root(text: &str) -> Option<String> {
    let path = text.trim_start_matches("%s").trim_start_matches("{}").trim_start_matches('/');
    label::normalize("", path).filter(|path| !path.is_empty() && !path.contains(char::is_whitespace))
}
