//! `PROJECT.scl`, from which Bazel takes flags. What the file loads and the targets that it names are settings too.
//! They become one node of the file's package, which the graph links to [`hubs::SETTINGS`].

use bstr::ByteSlice;

use super::build_file::Build;
use super::{Kind, hubs};
use crate::label;

const FILE_NAME: &str = "PROJECT.scl";

/// Adds the node for the package's project file, if it has one.
pub fn add(build: &mut Build) {
    if !build.files.is_file(FILE_NAME) {
        return;
    }
    let file = [&build.draft.name, FILE_NAME].concat();
    let loads = build.loader.behind(vec![file]);
    build.inputs.extend(loads.inputs.iter().cloned());
    let slot = build
        .draft
        .add("<project flags>", Kind::Unsure, loads.digest());
    build.draft.toolchains.push((slot, hubs::SETTINGS.into()));
    for (program, place) in loads.programs() {
        for literal in &program.literals {
            let text = literal.text.to_str_lossy();
            // Other labels are the targets that the flags are for.
            let Some(flag) = text.strip_prefix("--") else {
                continue;
            };
            for word in flag.split(['=', ',']) {
                if label::points_somewhere(word) && label::looks_like_label(word) {
                    build.draft.depend_on_text(slot, word, place);
                }
            }
        }
    }
}
