//! Evaluates one BUILD file.

use std::cell::Cell;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::builtins::{self, Macro};
use super::draft::{PackageBuilder, Slot};
use super::files::Files;
use super::layout::LabelContext;
use super::loader::{TransitiveLoads, loaded_labels, reads_existing_rules};
use super::refusals::{RULE_NOT_LOADED, has_left_bazel};
use super::{Details, Input, Kind, Loader, Node, Note, Package, helpers, hubs};
use crate::git::Entry;
use crate::label;
use crate::loading::conventions::BazelConventions;
use crate::starlark::{
    Args, Dialect, Digest, Error, Name, Program, Provenance, Result, Source, Span, Thread, Value,
    budget,
};

/// Bazel loads this file's symbols into every BUILD file of the main repository.
const PRELUDE: &str = "//tools/build_rules:prelude_bazel";

/// The state of a package while its BUILD file runs.
pub struct Build {
    pub loader: Arc<Loader>,
    pub place: Arc<LabelContext>,
    pub files: Files,
    pub draft: PackageBuilder,
    pub defaults: Defaults,
    /// What `existing_rules` shows, if the package may ask.
    pub existing: Option<IndexMap<Name, Value, RandomState>>,
    /// The keys that code which reads `existing_rules` looks up with `get`.
    pub asked_attributes: Vec<Name>,
    /// Symbolic macros that run after all else.
    pub finalizers: Vec<(Arc<Macro>, Args)>,
    /// Whether they have started. `existing_rules` does not show what they declare.
    pub is_finalizing: bool,
    /// The packages that define the symbolic macros which are running. They decide what a target may see.
    pub macro_homes: Vec<Name>,
    /// Suites that list no tests, and so hold those of the package.
    pub open_suites: Vec<Slot>,
    /// Hidden rules that may be tests.
    pub maybe_tests: Vec<Slot>,
    /// Why some rule is hidden.
    pub why_hidden: Option<String>,
    /// Whether a model's macro has run, which may leave out targets that `existing_rules` would show.
    pub omits_helpers: bool,
    /// The targets of models' macros that Bazel is given by name, and that build the helpers which they depend on.
    pub helper_owners: Vec<Slot>,
    /// Calls that may have declared anything, each with the reason.
    pub unsure_calls: Vec<(String, Provenance)>,
    /// The `name` that each of them was given.
    unsure_names: Vec<Name>,
    /// Files that were read, other than by `load`.
    pub inputs: Vec<Input>,
    pub digest: Digest,
}

/// What `package()` and `licenses()` set for the targets that follow.
#[derive(Default)]
pub struct Defaults {
    pub digest: u64,
    pub visibility: u64,
    pub visibility_list: Option<Value>,
    /// The package groups in the default visibility.
    pub groups: Vec<String>,
    pub licenses: Vec<String>,
}

impl Build {
    pub fn of<'t>(thread: &'t mut Thread) -> Result<&'t mut Build> {
        thread.host().ok_or_else(|| {
            Error::runtime("this can only be called while a BUILD file is evaluated")
        })
    }
}

/// `is_listed` says whether `//...` finds the package.
pub fn evaluate(
    loader: &Arc<Loader>,
    name: &str,
    file: &Entry,
    mut files: Files,
    is_listed: bool,
) -> Package {
    files.sort();
    let label = [name, &file.name].concat();
    let mut build = Build {
        loader: loader.clone(),
        place: LabelContext::of(&loader.layout, &label),
        files,
        draft: PackageBuilder::new(name),
        defaults: Defaults::default(),
        existing: None,
        asked_attributes: Vec::new(),
        finalizers: Vec::new(),
        macro_homes: Vec::new(),
        is_finalizing: false,
        open_suites: Vec::new(),
        maybe_tests: Vec::new(),
        why_hidden: None,
        omits_helpers: false,
        helper_owners: Vec::new(),
        unsure_calls: Vec::new(),
        unsure_names: Vec::new(),
        inputs: Vec::new(),
        digest: Digest::default(),
    };
    let prelude = loader
        .prelude(PRELUDE)
        .filter(|_| build.place.repository.is_empty());
    let lacks_load = Cell::new(false);
    let predeclared = |name: &str| {
        lacks_load
            .set(lacks_load.get() || loader.layout.rules_must_be_loaded && has_left_bazel(name));
        prelude
            .as_ref()
            .and_then(|prelude| prelude.as_ref().ok()?.global(name))
            .or_else(|| builtins::in_build(loader, name))
    };
    let source = Source {
        path: loader.layout.path_of(&label).unwrap_or_default(),
        text: loader.source(file),
    };
    let program = budget::with_new_budget(|| {
        Program::compile(source, Dialect::Build, &BazelConventions, &predeclared)
    });
    if lacks_load.get() {
        build.draft.refuse(RULE_NOT_LOADED);
    }

    let mut loads = program
        .as_ref()
        .map(|program| loaded_labels(program, &build.place))
        .unwrap_or_default();
    loads.push(PRELUDE.into());
    let behind = loader.behind(loads);
    let outcome = budget::with_new_budget(|| {
        prelude.transpose()?;
        build.run(program.as_ref().map_err(Error::clone)?, &behind)
    });
    let (failure, program) = (outcome.err(), program.ok());
    if failure.is_some() || !build.unsure_calls.is_empty() {
        build.add_unknown_targets(program.as_ref(), &behind, failure.is_some());
    }
    if failure.is_some() {
        build.draft.mix_in(Digest::of((
            program.as_ref().map_or(file.fingerprint(), Program::digest),
            behind.digest(),
        )));
    }
    build.finish(failure, &behind, is_listed)
}

impl Build {
    fn run(&mut self, program: &Program, behind: &TransitiveLoads) -> Result<()> {
        self.existing =
            (behind.reads_existing_rules || reads_existing_rules(program)).then(IndexMap::default);
        if self.existing.is_some() {
            let programs = behind.programs().map(|(program, _)| program);
            for reader in programs
                .chain([program])
                .filter(|it| reads_existing_rules(it))
            {
                self.asked_attributes
                    .extend(builtins::existing::asked_attributes(&reader.source.text));
            }
        }
        let (loaded, place) = (
            self.loader.symbols(program, &self.place, &mut Vec::new())?,
            self.place.clone(),
        );
        let mut thread = Thread::new(self, &BazelConventions);
        let outcome = thread.run(program, loaded, place).and_then(|_module| {
            Build::of(&mut thread)?.is_finalizing = true;
            while let finalizers @ [_, ..] =
                &mut std::mem::take(&mut Build::of(&mut thread)?.finalizers)[..]
            {
                finalizers.iter_mut().try_for_each(|(finalizer, args)| {
                    finalizer.expand(&mut thread, std::mem::take(args))
                })?;
            }
            Ok(())
        });
        let Thread {
            unknown_calls,
            failure_conditions: assumptions,
            ..
        } = thread;
        self.draft
            .mix_in(assumptions.wrapping_add(behind.assumptions()));
        for call in unknown_calls {
            self.unsure_names.extend(call.name);
            self.unsure_calls.push((
                format!(
                    "{} calls {}, which has no model",
                    call.location.as_deref().unwrap_or("it"),
                    origin(&call.callee)
                ),
                call.provenance,
            ));
        }
        // Each such suite gets an edge to every test. A package that is past a limit is selected whole without them.
        let edges = self.open_suites.len()
            * self
                .draft
                .nodes()
                .take_while(|_| !self.open_suites.is_empty())
                .count();
        let affordable = budget::charge_steps(edges).inspect_err(|_| self.open_suites.clear());
        outcome.and(affordable.map_err(|error| error.at(&program.source, Span::default())))
    }

    /// What the unsure calls were given: by those whose text is all known, and by the others.
    fn unsure_facts(&self) -> [Provenance; 2] {
        let mut all = <[Provenance; 2]>::default();
        self.unsure_calls
            .iter()
            .for_each(|(_, call)| all[usize::from(call.has_unknown_text)].add_contents_of(call));
        all
    }

    /// Stands for whatever the code that could not be followed has declared.
    fn add_unknown_targets(
        &mut self,
        program: Option<&Program>,
        behind: &TransitiveLoads,
        has_failed: bool,
    ) {
        let calls: Vec<u64> = self
            .unsure_calls
            .iter()
            .map(|(_, call)| call.digest)
            .collect();
        let inputs = self.draft.add(
            "<labels in its files>",
            Kind::Unsure,
            Digest::of((calls, self.defaults.digest, self.defaults.visibility)),
        );
        let given = self.unsure_facts();
        given
            .iter()
            .for_each(|facts| self.draft.depend_on_mentions(inputs, facts, &self.place));
        // Code that ran gave its labels to the calls. Code that did not, or that a call may run, can hold any.
        let may_run_more = has_failed || given.iter().any(|facts| facts.has_function);
        for (program, place) in behind
            .programs()
            .filter(|_| may_run_more)
            .chain(program.map(|program| (program, &self.place)))
        {
            self.draft
                .depend_on_literals(inputs, &program.literals, place);
        }
        for label in [hubs::EXTERNAL_TARGETS].into_iter().chain(
            self.defaults
                .licenses
                .iter()
                .chain(&self.defaults.groups)
                .map(String::as_str),
        ) {
            self.draft.depend(inputs, label);
        }
        // Any word that the calls were given may be a tag.
        let words = given.iter().flat_map(Provenance::texts);
        let tags = words
            .filter(|word| word != "manual" && !word.contains(['\n', '/', '.']))
            .sorted()
            .dedup()
            .join("\n");
        let targets = self.draft.slot("<unknown targets>");
        self.draft
            .declare(targets, Kind::Hidden, &format!("\n\n{tags}"), 0);
        self.draft.depend(targets, &hubs::area(&self.draft.name));
        self.draft
            .toolchains
            .push((targets, hubs::EVERY_TOOLCHAIN.into()));
        self.maybe_tests.push(targets);
    }

    fn finish(
        mut self,
        failure: Option<Error>,
        behind: &TransitiveLoads,
        is_listed: bool,
    ) -> Package {
        self.fill_suites();
        // An unknown macro names its targets and outputs after what it is given.
        let given: HashSet<Name> = self
            .unsure_facts()
            .iter()
            .flat_map(Provenance::texts)
            .collect();
        let may_be_declared = |name: &str| {
            let ends = name
                .match_indices(['_', '.', '-'])
                .map(|(at, _)| at)
                .chain([name.len()]);
            !given.is_empty()
                && name != "."
                && ends
                    .filter(|end| *end > 0)
                    .any(|end| given.contains(&name[..end]))
        };
        // A lone dot is far more often a prefix to strip than a source.
        let exists =
            |name: &str| self.files.is_file(name) || name != "." && self.files.is_folder(name);
        self.draft.settle_guesses(exists, may_be_declared);
        helpers::attach_to_owners(&mut self.draft, &self.helper_owners);
        if self.crosses_boundary() {
            self.draft.refuse("a label crosses into a subpackage");
        }
        self.add_sources();
        self.add_loaded_repositories(behind);
        super::project_file::add(&mut self);
        let why = self
            .unsure_calls
            .first()
            .map(|(why, _)| why.clone())
            .or(self.why_hidden.take());
        let note = failure
            .as_ref()
            .map(Note::of)
            .or(why.map(|why| Note { why, failure: None }));
        if note.is_some() {
            self.doubt_sources();
            self.add_wildcard();
        }
        let mut package = self.draft.finish();
        if !is_listed {
            package
                .nodes
                .iter_mut()
                .for_each(|node| node.kind = node.kind.manual());
        }
        self.inputs.extend_from_slice(if self.inputs.is_empty() {
            &[]
        } else {
            &behind.inputs
        });
        let inputs = if self.inputs.is_empty() {
            behind.inputs.clone()
        } else {
            self.inputs.into()
        };
        Package {
            is_approximate: behind.has_externals || note.is_some(),
            inputs,
            note,
            ..package
        }
    }

    /// Links the BUILD file to the names of the repositories that it loads from, without which the package fails.
    fn add_loaded_repositories(&mut self, loads: &TransitiveLoads) {
        for repository in &loads.repositories {
            // The loss of a ruleset reaches every rule anyway.
            if super::models::ruleset(self.place.layout.module_of(repository)).is_none() {
                let file = self.draft.slot(&self.place.file);
                self.draft.depend(file, &hubs::repository_name(repository));
            }
        }
    }

    fn crosses_boundary(&self) -> bool {
        let mut names = self
            .draft
            .undeclared()
            .chain(self.draft.nodes().map(|(_, name, ..)| name));
        !self.files.subpackages.is_empty() && names.any(|name| self.files.is_in_subpackage(name))
    }

    fn fill_suites(&mut self) {
        let mut members = Vec::new();
        for (suite, _, _, details) in self
            .draft
            .nodes()
            .filter(|(slot, ..)| self.open_suites.contains(slot))
        {
            let filter = Details(details).suite_filter();
            let tests = self.draft.nodes().filter(|(_, _, node, details)| {
                node.kind == Kind::Test && Details(details).passes(&filter)
            });
            members.extend(
                tests
                    .map(|(test, ..)| test)
                    .chain(self.maybe_tests.iter().copied())
                    .map(|test| (suite, test)),
            );
        }
        members
            .into_iter()
            .for_each(|(suite, test)| self.draft.link_as_defined(suite, test));
    }

    /// Other packages can use a file only if this one mentions it, and then under its default visibility.
    fn add_sources(&mut self) {
        let folders: Vec<Name> = self
            .draft
            .undeclared()
            .filter(|name| self.files.is_folder(name))
            .cloned()
            .collect();
        for name in self
            .files
            .files
            .iter()
            .chain(&folders)
            .filter(|name| !name.contains(':'))
        {
            if self.draft.node(name).is_none() {
                let is_mentioned = self.draft.is_mentioned(name);
                let slot = self.draft.add(
                    name,
                    Kind::Source,
                    if is_mentioned {
                        !self.defaults.visibility
                    } else {
                        0
                    },
                );
                self.defaults
                    .groups
                    .iter()
                    .filter(|_| is_mentioned)
                    .for_each(|group| self.draft.depend(slot, group));
            }
        }
    }

    /// A target that could not be seen takes the label of a file or folder with its name.
    fn doubt_sources(&mut self) {
        self.unsure_names.sort_unstable();
        let may_be_target = |name: &Name| {
            self.files.is_folder(name) || self.unsure_names.binary_search(name).is_ok()
        };
        let sources = self
            .draft
            .nodes()
            .filter(|(_, name, node, _)| node.kind == Kind::Source && may_be_target(name));
        let area = hubs::area(&self.draft.name);
        sources
            .map(|(slot, ..)| slot)
            .collect_vec()
            .into_iter()
            .for_each(|slot| self.draft.depend(slot, &area));
    }

    fn add_wildcard(&mut self) {
        let given = self.unsure_facts();
        let is_taken = |name: &str| {
            self.draft.is_mentioned(name) || given.iter().flat_map(Provenance::texts).contains(name)
        };
        let name = label::WILDCARDS
            .into_iter()
            .find(|name| !is_taken(name))
            .unwrap_or("*");
        let wildcard = self.draft.add(name, Kind::Wildcard, 0);
        // A suite adds nothing if the wildcard, or the list of known tests, has its members anyway.
        let is_covered = |(name, node): (&Name, Option<Node>)| match node {
            Some(node) => {
                matches!(node.kind, Kind::Test | Kind::Group | Kind::Rule)
                    || self.draft.is_among(name, &self.maybe_tests)
            }
            None => {
                name.starts_with(hubs::PACKAGE) && hubs::area_prefix(name).is_none()
                    || self.defaults.licenses.iter().any(|license| name == license)
            }
        };
        let suites = self
            .draft
            .nodes()
            .filter(|(.., details)| Details(details).class() == "test_suite")
            .map(|(slot, ..)| slot);
        let idle: Vec<Slot> = suites
            .filter(|suite| {
                self.maybe_tests.contains(suite) && self.draft.dependencies(*suite).all(is_covered)
            })
            .collect();
        self.maybe_tests
            .iter()
            .filter(|test| !idle.contains(test))
            .for_each(|test| self.draft.link(wildcard, *test));
    }
}

/// Names the symbol that an unknown comes from.
pub fn origin(facts: &Provenance) -> String {
    let names: Vec<String> = facts
        .unknown_symbols()
        .map(|(file, symbol)| {
            if file.is_empty() {
                symbol.to_string()
            } else {
                format!("{symbol} from {file}")
            }
        })
        .collect();
    match &names[..] {
        [] => "a value that is unknown".into(),
        [first, second, _, ..] => format!("{first}, {second} or others"),
        _ => names.join(" or "),
    }
}
