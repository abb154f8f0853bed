//! Adds to a repository's nodes what a simulated run of its rule has shown.

use super::editor::NodeEditor;
use super::file_format::FileFormat;
use super::labels::Audience;
use crate::label::Label;
use crate::loading::context::LabelContext;
use crate::loading::workspace::declarations::{RuleRun, WrittenFiles};
use crate::starlark::Result;

impl NodeEditor<'_, '_> {
    /// All the files of a run's repository, if they are known.
    pub fn files_written_by(&mut self, run: &RuleRun) -> Option<WrittenFiles> {
        run.written_files(self.loader(), &mut self.nodes.inputs)
    }

    /// Adds all that a repository holds. A label in its files is an edge of its users.
    pub fn add_written_files(&mut self, run: &RuleRun, files: &WrittenFiles) -> Result<()> {
        for call in &run.simulation.calls {
            self.add_digest(call.provenance()?.digest);
        }
        for template in &files.templates {
            if let Some(path) = self.repos().path_of(template) {
                // Its labels are followed below, with the placeholders filled in.
                self.add_file_as(&path, FileFormat::Opaque);
                self.require_package(template);
            }
        }
        for text in files.texts.values() {
            // This is how `repr` spells a label of the main repository.
            let text = text.replace("Label(\"//", "Label(\"@@//");
            self.follow_embedded_labels(text.as_bytes());
        }
        Ok(())
    }

    /// Follows the labels that a run passed to the methods of `ctx`, and those inside the text that
    /// it passed. The code may have computed them, and then no string in it spells them out.
    pub fn follow_labels_used_by(&mut self, run: &RuleRun, context: &LabelContext) -> Result<()> {
        for call in &run.simulation.calls {
            for text in call.provenance()?.texts() {
                if text.starts_with("@@")
                    && let Ok(label) = context.resolve(&text)
                {
                    self.follow_label(&label, Audience::Main);
                    if call.is_to("symlink") || call.is_to("template") {
                        self.add_copied_file(&label);
                    }
                } else {
                    self.follow_embedded_labels(text.as_bytes());
                }
            }
        }
        Ok(())
    }

    /// Adds a file that goes into the repository. It may be a BUILD file there, whatever it is
    /// called here.
    fn add_copied_file(&mut self, label: &Label) {
        if let Some(path) = self.repos().path_of(label)
            && FileFormat::of(&path) == FileFormat::Opaque
        {
            self.add_file_as(&path, FileFormat::Text);
        }
    }
}
