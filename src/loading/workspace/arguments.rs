//! What a hub reads because a repository rule, a tag or an override is given it.

use super::calls::Call;
use super::contents::Format;
use super::ecosystems::Ecosystem;
use super::inputs::Hubs;
use crate::label;
use crate::loading::builtins::Label;
use crate::loading::layout::LabelContext;
use crate::starlark::Result;

impl Hubs {
    /// `path` is the file that makes the call.
    pub(super) fn arguments(
        &mut self,
        hub: &str,
        call: &Call,
        place: &LabelContext,
        ecosystem: Option<&Ecosystem>,
        path: &str,
    ) -> Result<()> {
        let facts = call.facts()?;
        self.files_by_role(hub, call, place);
        self.take_in(hub, &facts, place);
        self.defined_in(hub, path);
        let root = &place.layout.sites[0].folder;
        for folder in ["path", "local_path"]
            .iter()
            .filter_map(|name| label::normalize(root, &call.text(name)?))
        {
            self.folder(hub, &folder);
        }
        let Some(ecosystem) = ecosystem else {
            return Ok(());
        };
        let labels = facts.texts().filter(|text| label::looks_like_label(text));
        for path in labels.filter_map(|text| place.layout.path_of(&place.resolve(&text).ok()?)) {
            let folder = label::parent(&path);
            ecosystem
                .beside
                .iter()
                .for_each(|name| self.watch(hub, label::join(folder, &format!("{name}/**"))));
            ecosystem
                .below
                .iter()
                .for_each(|name| self.watch(hub, label::join(folder, &format!("**/{name}"))));
        }
        Ok(())
    }

    /// These arguments are labels whatever they look like, and say what their files are.
    pub(super) fn files_by_role(&mut self, hub: &str, call: &Call, place: &LabelContext) {
        let patches = call
            .args
            .get("patches")
            .and_then(|patches| patches.items().ok())
            .unwrap_or_default();
        let build_file = call
            .args
            .get("build_file")
            .map(|file| (file, Format::Build));
        for (file, format) in patches
            .iter()
            .map(|patch| (patch, Format::Text))
            .chain(build_file)
        {
            if let Ok(label) = Label::resolve(file, place)
                && let Some(path) = place.layout.path_of(&label)
            {
                self.file_as(hub, &path, format);
                self.needs_package(hub, &label);
            }
        }
    }
}
