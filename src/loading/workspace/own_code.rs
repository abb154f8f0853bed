//! What the workspace's own repository rules and extensions may read.

use bstr::ByteSlice;

use super::calls::Call;
use super::inputs::Hubs;
use super::names::Plain;
use crate::label;
use crate::loading::hubs;
use crate::loading::layout::LabelContext;
use crate::starlark::{Digest, Result, Value};

/// The ways in which a repository rule gets files that it does not write itself.
const FETCHES: [&str; 5] = [
    "download",
    "download_and_extract",
    "execute",
    "extract",
    "symlink",
];

/// The ways in which code can get to files that no label names.
#[derive(Clone, Copy, Default)]
pub struct FileAccess {
    /// It finds the workspace's folder, and so may read any path.
    from_root: bool,
    /// It asks for a file's folder, and so may read all that is in it.
    from_labels: bool,
}

impl Hubs {
    /// A repository rule or an extension of the workspace's own. It is never run, so all that it names counts.
    pub(super) fn own_code(
        &mut self,
        hub: &str,
        file: &str,
        definition: Option<Value>,
    ) -> Result<FileAccess> {
        let behind = self.loader.behind(vec![file.to_owned()]);
        let mut digest = Digest::collecting_text();
        digest.add_values(&definition)?;
        let uses = |names: &[&str]| {
            definition.is_none()
                || digest
                    .members
                    .iter()
                    .any(|member| names.contains(&member.as_str()))
        };
        if behind.has_externals || uses(&FETCHES) {
            self.link(hub, hubs::OWN_REPOSITORIES);
        }
        let is_local = behind
            .programs()
            .any(|(program, _)| program.source.text.contains_str("local_repository("));
        let from_labels = uses(&["dirname"]);
        let roaming = FileAccess {
            from_root: from_labels || is_local || uses(&["workspace_root"]),
            from_labels,
        };
        for (program, place) in behind.programs() {
            for literal in &program.literals {
                let text = literal.text.to_str_lossy();
                self.roam(hub, roaming, &text, literal.is_reference, place);
                self.end_of_label(hub, &text);
            }
        }
        let facts = digest.into_provenance();
        self.mix(
            hub,
            if definition.is_some() {
                facts.digest
            } else {
                behind.digest()
            },
        );
        self.link_origins(hub, &facts, &LabelContext::of(&self.loader.layout, file));
        self.code(hub, &behind, Plain::Main);
        Ok(roaming)
    }

    /// The code gets as far from a call's arguments as from the strings that are written in it.
    pub(super) fn roam_from_call(
        &mut self,
        hub: &str,
        roaming: FileAccess,
        call: &Call,
        place: &LabelContext,
    ) -> Result<()> {
        call.facts()?
            .texts()
            .for_each(|text| self.roam(hub, roaming, &text, label::looks_like_label(&text), place));
        Ok(())
    }

    /// A string such as `"%s/zlib:fix.patch"` may name a file once its start is computed.
    fn end_of_label(&mut self, hub: &str, text: &str) {
        let end = text
            .rsplit("%s")
            .next()
            .and_then(|rest| rest.rsplit('}').next())
            .unwrap_or(text);
        let names_file = end
            .split_once(':')
            .is_some_and(|(_, name)| name.contains('.') && !label::is_build_file(name));
        let is_input = [".patch", ".diff", ".BUILD"]
            .iter()
            .any(|kind| text.ends_with(kind) && text != *kind);
        if !(names_file || is_input)
            || text.contains(|it: char| it.is_whitespace() || "*?".contains(it))
        {
            return;
        }
        let path = end.replace(':', "/");
        if end.starts_with("//") && end != text {
            self.file(hub, &self.in_root(path.trim_start_matches('/')));
        } else if !text.contains("//") {
            let start = if end == text || path.starts_with('/') {
                ""
            } else {
                "*"
            };
            self.watch_anywhere(hub, &[start, path.trim_start_matches('/')].concat());
        }
    }

    fn roam(
        &mut self,
        hub: &str,
        roaming: FileAccess,
        text: &str,
        is_label: bool,
        place: &LabelContext,
    ) {
        if roaming.from_root
            && let Some(path) = path_from_root(text)
        {
            self.file_or_folder(hub, &self.in_root(&path));
        }
        if roaming.from_labels
            && is_label
            && let Some(path) = place
                .resolve(text)
                .ok()
                .and_then(|label| place.layout.path_of(&label))
            && label::parent(&path) != place.layout.sites[0].folder
        {
            self.folder(hub, label::parent(&path));
        }
    }
}

/// The path that a string such as `"%s/conf/x.txt"` has after the workspace's root.
fn path_from_root(text: &str) -> Option<String> {
    let path = text
        .trim_start_matches("%s")
        .trim_start_matches("{}")
        .trim_start_matches('/');
    label::normalize("", path)
        .filter(|path| !path.is_empty() && !path.contains(char::is_whitespace))
}
