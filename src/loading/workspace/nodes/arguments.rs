//! Adds what an implicit node reads because a repository rule, a tag or an override is given it.

use super::editor::NodeEditor;
use super::file_format::FileFormat;
use crate::label;
use crate::loading::context::LabelContext;
use crate::loading::ecosystems::implied_files;
use crate::loading::values::{Call, LabelValue};
use crate::package::PackageManager;
use crate::starlark::{Provenance, Value};

/// The attributes whose value is a directory that becomes a repository's content, from the
/// workspace's root, as in `new_local_repository(path = "vendor/zlib")`.
const DIRECTORY_ATTRIBUTES: [&str; 2] = ["path", "local_path"];

impl NodeEditor<'_, '_> {
    /// Adds the files in a call's `patches` and `build_file`. These attributes hold labels even
    /// where they do not look it, and say what their files are whatever those are called.
    pub fn add_patches_and_build_file(&mut self, call: &Call, context: &LabelContext) {
        if let Some(patches) = call.args.get("patches") {
            for patch in patches.items().unwrap_or_default() {
                self.add_file_argument(&patch, FileFormat::Text, context);
            }
        }
        if let Some(build_file) = call.args.get("build_file") {
            self.add_file_argument(build_file, FileFormat::BuildFile, context);
        }
    }

    fn add_file_argument(&mut self, file: &Value, format: FileFormat, context: &LabelContext) {
        if let Ok(label) = LabelValue::resolve(file, context)
            && let Some(path) = self.repos().path_of(&label)
        {
            self.add_file_as(&path, format);
            self.require_package(&label);
        }
    }

    /// Adds the directories that a call takes its repository's content from.
    pub fn add_directory_arguments(&mut self, call: &Call) {
        for attribute in DIRECTORY_ATTRIBUTES {
            if let Some(path) = call.text(attribute)
                && let Some(directory) = self.root().resolve(&path)
            {
                self.add_directory(&directory);
            }
        }
    }

    /// Watches the files that a package manager finds from those in a call's arguments. Given
    /// `go_mod = "//:go.mod"`, for example, it reads `go.sum` too.
    pub fn watch_implied_files(
        &mut self,
        manager: PackageManager,
        arguments: &Provenance,
        context: &LabelContext,
    ) {
        let implied = implied_files(manager);
        for text in arguments.texts() {
            if label::looks_like_label(&text)
                && let Some(path) = context.path_of_text(&text)
            {
                // `name/**` matches a file of that name as well as all in a directory.
                for name in implied.beside {
                    self.watch(&path.parent().join(&format!("{name}/**")));
                }
                for name in implied.below {
                    self.watch(&path.parent().join(&format!("**/{name}")));
                }
            }
        }
    }
}
