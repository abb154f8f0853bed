//! `PROJECT.scl`, from which Bazel takes flags.
//!
//! What the file loads and the targets that its flags name are settings too. They become one node
//! of the file's package, which the graph links to the implicit node for Bazel's settings.

use bstr::ByteSlice;

use crate::label;
use crate::loading::loader::Loader;
use crate::loading::targets::PackageState;
use crate::package::{NodeKind, Placeholder};

const FILE_NAME: &str = "PROJECT.scl";

/// Adds the node for the package's project file, if it has one.
pub fn add_project_flags(state: &mut PackageState, loader: &Loader) {
    if !state.files.is_file(FILE_NAME) {
        return;
    }
    let builder = &mut state.builder;
    let loads = loader.transitive_loads(vec![builder.id().label(FILE_NAME)]);
    state.inputs.extend_from_slice(&loads.inputs);
    let name = Placeholder::ProjectFlags.name();
    let slot = builder.add(&name, NodeKind::Unsure, loads.digest());
    builder.add_flag_node(slot);
    for (program, context) in loads.programs() {
        for literal in &program.literals {
            let text = literal.text.to_str_lossy();
            // A label outside a flag is one of the targets that the flags are for.
            let Some(flag) = text.strip_prefix("--") else {
                continue;
            };
            for word in flag.split(['=', ',']) {
                if label::points_somewhere(word) && label::looks_like_label(word) {
                    builder.depend_on_text(slot, word, context);
                }
            }
        }
    }
}
