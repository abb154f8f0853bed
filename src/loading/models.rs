//! Finds the model that stands for a symbol of an external repository. The models are in `models/`.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use bstr::ByteSlice;
use foldhash::HashMap;
use include_dir::{Dir, include_dir};
use parking_lot::RwLock;

use super::Loader;
use super::builtins::{self, LoadVisibility};
use super::layout::LabelContext;
use crate::label;
use crate::loading::conventions::BazelConventions;
use crate::starlark::{Dialect, Module, Program, Result, Source, Value, budget};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");

/// The module that each name of a ruleset with a model means.
static RULESETS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let files = EMBEDDED
        .get_dir("rulesets")
        .into_iter()
        .flat_map(Dir::files);
    let named =
        files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)));
    let names = named.flat_map(|(module, text)| {
        let aliases = text
            .split_once("\nALIASES = ")
            .and_then(|(_, rest)| rest.lines().next())
            .unwrap_or_default();
        aliases
            .split('"')
            .skip(1)
            .step_by(2)
            .chain([module])
            .map(move |name| (name, module))
    });
    names.collect()
});

/// The name in Bazel's registry of a ruleset that has a model.
pub fn ruleset(name: &str) -> Option<&'static str> {
    RULESETS.get(name).copied()
}

pub struct Models {
    /// The user's, by module or repository.
    pub own: BTreeMap<String, Vec<u8>>,
    /// By repository and file, since a model's labels mean the repository that it was loaded as.
    loaded: RwLock<HashMap<String, Arc<Model>>>,
    native: OnceLock<Arc<Module>>,
}

struct Model {
    place: Arc<LabelContext>,
    program: Result<Program>,
    module: OnceLock<Result<(Arc<Module>, LoadVisibility)>>,
}

impl Models {
    pub fn new(own: BTreeMap<String, Vec<u8>>) -> Self {
        Self {
            own,
            loaded: RwLock::default(),
            native: OnceLock::new(),
        }
    }
}

impl Loader {
    /// The model of a symbol from the file with this canonical label.
    pub(super) fn modelled(
        &self,
        file: &str,
        symbol: &str,
        chain: &mut Vec<String>,
    ) -> Result<Option<Value>> {
        let Some(repository) = self.layout.external(file) else {
            return Ok(None);
        };
        let module = self.layout.module_of(repository);
        let own = [repository, module]
            .into_iter()
            .find_map(|name| self.models.own.get_key_value(name));
        if own.is_some_and(|(_, text)| text == crate::config::UNTRUSTED_MODEL) {
            return Ok(None);
        }
        let own = own.map(|(name, text)| (format!("the model of {name}"), text.as_slice()));
        let embedded = ruleset(module).map_or("generated.bzl".into(), |module| {
            format!("rulesets/{module}.bzl")
        });
        // A symbol with too common a name is modelled only in the file that is known to export it.
        let by_file = format!("files/{}", label::file_name(label::split(file).2));
        let embedded = [embedded, by_file, "repositories.bzl".into()]
            .map(|path| (format!("models/{path}"), text_of(&path)));
        // A user's model may load the embedded one that it extends.
        let own = own.filter(|(path, _)| !chain.contains(path));
        for (path, text) in own
            .into_iter()
            .chain(embedded)
            .filter(|(_, text)| text.contains_str(symbol))
        {
            if let Some(value) = self.model(repository, path, text, chain)?.exported(symbol) {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn model(
        &self,
        repository: &str,
        path: String,
        text: &[u8],
        chain: &mut Vec<String>,
    ) -> Result<Arc<Module>> {
        let label = label::canonical(repository, "", &path);
        let known = self.models.loaded.read().get(&label).cloned();
        let model = known.unwrap_or_else(|| {
            let place = LabelContext::of(&self.layout, &label);
            let predeclared = |name: &str| {
                builtins::in_model(&place, name).or_else(|| builtins::in_bzl(self, true, name))
            };
            let source = Source {
                path,
                text: text.to_vec(),
            };
            let program = budget::with_new_budget(|| {
                Program::compile(source, Dialect::Bzl, &BazelConventions, &predeclared)
            });
            let model = Arc::new(Model {
                place,
                program,
                module: OnceLock::new(),
            });
            self.models
                .loaded
                .write()
                .entry(label)
                .or_insert(model)
                .clone()
        });
        let program = model.program.as_ref().map_err(Clone::clone)?;
        Ok(self
            .once(&model.module, program, &model.place, chain)?
            .0
            .clone())
    }

    /// Fails if one of the user's models does not evaluate.
    pub fn check_models(&self) -> Result<()> {
        self.models.own.iter().try_for_each(|(name, text)| {
            self.model(name, format!("the model of {name}"), text, &mut Vec::new())
                .map(drop)
        })
    }

    /// The rules that are built into Bazel.
    pub(super) fn native_rules(&self) -> &Arc<Module> {
        self.models.native.get_or_init(|| {
            let place = LabelContext::of(&self.layout, "//:");
            let predeclared = |name: &str| {
                builtins::in_model(&place, name).or_else(|| crate::starlark::universe(name))
            };
            let source = Source {
                path: "models/native.bzl".into(),
                text: text_of("native.bzl").to_vec(),
            };
            let run = || {
                let program =
                    Program::compile(source, Dialect::Bzl, &BazelConventions, &predeclared)?;
                crate::starlark::Thread::new(&mut (), &BazelConventions).run(
                    &program,
                    Vec::new(),
                    place.clone(),
                )
            };
            budget::with_new_budget(run)
                .unwrap_or_else(|error| panic!("the native rules' model is embedded: {error}"))
        })
    }
}

fn text_of(path: &str) -> &'static [u8] {
    EMBEDDED.get_file(path).map_or(&[], |file| file.contents())
}
