//! Finds the models that may describe a symbol of an external repository.
//!
//! A model is a Starlark file that stands in for a ruleset, whose own files are not on this
//! machine. Those in `models/` are embedded in the program, and users can add their own. The loader
//! evaluates them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use include_dir::{Dir, include_dir};

use crate::config::UNTRUSTED_MODEL;
use crate::label::{Label, RepoPath};
use crate::repos::RepoTable;
use crate::starlark::Source;

/// The text of the user's own models, by the name of the module or repository that each describes.
pub type UserModels = BTreeMap<String, Vec<u8>>;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

/// Each name of a ruleset that has an embedded model, with its name in Bazel's registry.
static RULESETS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let mut rulesets = HashMap::default();
    let directory = EMBEDDED.get_dir("rulesets");
    for file in directory.expect("the models are embedded").files() {
        if let Some(module) = file.path().file_stem().and_then(|stem| stem.to_str())
            && let Some(text) = file.contents_utf8()
        {
            for alias in aliases(text) {
                rulesets.insert(alias, module);
            }
            rulesets.insert(module, module);
        }
    }
    rulesets
});

/// The strings in a model's line `ALIASES = [...]`, which is read without evaluating the model.
fn aliases(model: &str) -> impl Iterator<Item = &str> {
    let line = match model.split_once("\nALIASES = ") {
        Some((_, rest)) => rest.lines().next().unwrap_or_default(),
        None => "",
    };
    // Every second piece lies between a pair of quotes.
    line.split('"').skip(1).step_by(2)
}

/// Returns the name in Bazel's registry of the ruleset called `name`, if it has an embedded model.
pub fn ruleset(name: &str) -> Option<&'static str> {
    RULESETS.get(name).copied()
}

/// The source of one model.
pub struct ModelSource<'m> {
    /// What errors call the model.
    pub path: String,
    pub text: &'m [u8],
}

impl<'m> ModelSource<'m> {
    /// The user's model of the module or repository `name`.
    pub fn of_user(name: &str, text: &'m [u8]) -> Self {
        Self {
            path: format!("the model of {name}"),
            text,
        }
    }

    /// The model at `path` in `models/`. Its text is empty if there is none.
    pub fn embedded(path: &str) -> Self {
        Self {
            path: format!("models/{path}"),
            text: EMBEDDED.get_file(path).map_or(&[], |file| file.contents()),
        }
    }
}

/// Returns the models that may export the symbols of an external `.bzl` file, the one that wins
/// first. `is_loading` says whether the model with some path is waiting for this symbol.
pub fn candidates<'m>(
    file: &Label,
    repos: &RepoTable,
    user_models: &'m UserModels,
    is_loading: impl Fn(&str) -> bool,
) -> Vec<ModelSource<'m>> {
    let Some(repo) = repos.external_repo(file) else {
        return Vec::new();
    };
    let module = repos.module_of(repo);
    let mut sources = Vec::with_capacity(4);

    let by_repo = user_models.get_key_value(repo.as_str());
    if let Some((name, text)) = by_repo.or_else(|| user_models.get_key_value(module)) {
        if text == UNTRUSTED_MODEL {
            return Vec::new();
        }
        // A user's model may load the embedded one that it extends.
        let source = ModelSource::of_user(name, text);
        if !is_loading(&source.path) {
            sources.push(source);
        }
    }
    sources.push(match ruleset(module) {
        Some(name) => ModelSource::embedded(&format!("rulesets/{name}.bzl")),
        None => ModelSource::embedded("generated.bzl"),
    });
    // A symbol with too common a name is modelled only in the file that is known to export it.
    let file_name = RepoPath::new(file.name()).file_name();
    sources.push(ModelSource::embedded(&format!("files/{file_name}")));
    sources.push(ModelSource::embedded("repositories.bzl"));
    sources
}

impl From<ModelSource<'_>> for Source {
    fn from(model: ModelSource) -> Self {
        Source {
            path: model.path,
            text: model.text.to_vec(),
        }
    }
}
